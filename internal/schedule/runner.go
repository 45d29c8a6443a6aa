package schedule

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/safetext"
)

// longestAnswer bounds what a report holds, in characters. The history has all of it.
const longestAnswer = 20_000

// Runner does one run of a job, in tabs of its own and with nobody to ask.
type Runner struct {
	Job Job
	// Options come from the job's Setting. The Runner withdraws every grant to write but the job's own.
	Options agent.Options
	// Replay runs the job's workflow.
	Replay func(context.Context, *agent.Agent) event.Ended
	// Save stores a change to the job.
	Save func(func(*Job)) error
}

// Run reports every failure in its Report.
func (r Runner) Run(ctx context.Context) Report {
	switch job := r.Job; {
	case job.Watch:
		return r.check(ctx)
	case job.Workflow != "":
		return r.withAgent(ctx, "", r.Replay)
	default:
		return r.task(ctx)
	}
}

func (r Runner) task(ctx context.Context) Report {
	job, before := r.Job, r.Job.Memory
	aside := "It is now " + job.Clock(job.Began) + "."
	if before.Answer != "" {
		aside += fmt.Sprintf(" This task last ran on %s, and the answer then was:\n%s", job.Clock(before.At), before.Answer)
	}
	return r.withAgent(ctx, aside, func(ctx context.Context, a *agent.Agent) event.Ended {
		// The model reads the last answer, so it has read what that came from.
		state := a.Gate().State()
		for _, source := range before.Sources {
			state.Ledger[source] = true
		}
		a.Gate().Restore(state)

		at, err := r.arrive(ctx, a)
		if err != nil {
			return a.Replay(ctx, job.Task, func(context.Context, *agent.Script) (string, error) { return "", err })
		}
		ended := a.Run(ctx, job.Task)
		if job.Fresh || ended.Answer == "" || ended.Outcome == event.Failed || ended.Outcome == event.NeedsPerson {
			return ended
		}
		if err := r.Save(func(stored *Job) {
			stored.Memory = Memory{
				Answer: safetext.Clip(ended.Answer, longestAnswer), At: job.Began, Walled: at.walled,
				Sources: slices.Sorted(maps.Keys(a.Gate().State().Ledger)),
			}
		}); err != nil {
			ended.Message += " The next run will not see this answer: " + err.Error()
		}
		return ended
	})
}

// arrival is how the job's page loaded.
type arrival struct {
	status int
	walled bool // it asks for a password, a code or a CAPTCHA
}

// arrive opens the job's page, if it has one. It tells a wall without a model, which might answer from it.
func (r Runner) arrive(ctx context.Context, a *agent.Agent) (at arrival, err error) {
	session, before := a.Session(), r.Job.Memory
	if r.Job.URL == "" {
		return at, nil
	}
	if err := session.Open(ctx, r.Job.URL); err != nil {
		return at, err
	}
	page, err := session.Page(ctx)
	if err != nil {
		return at, err
	}
	a.Gate().Begin(page.URL, r.Job.URL)
	at.walled = page.Wall != ""
	if at.status, err = session.HTTPStatus(ctx); err != nil {
		return at, err
	}
	// A sign-in box that was at this very address from the start is part of the page.
	belongs := before.Walled || before.At.IsZero()
	redirected := !strings.HasSuffix(withoutQuery(page.URL), withoutQuery(r.Job.URL))
	if at.walled && (redirected || !belongs) || at.status == http.StatusUnauthorized || at.status == http.StatusForbidden {
		return at, wallError{gate.Site(page.URL)}
	}
	return at, nil
}

// withoutQuery also drops what a site commonly adds by itself.
func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	address, _, _ = strings.Cut(address, "#")
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(address, "http://"), "https://"), "/")
}

type wallError struct{ site string }

func (e wallError) Error() string {
	return e.site + " asks for a sign-in or a challenge, which only you can pass"
}

// Unwrap makes the run end as needing a person.
func (wallError) Unwrap() error { return &gate.Refusal{HandOver: true} }

// withAgent lends work an agent, closes its tabs afterwards, and reports on its run.
func (r Runner) withAgent(ctx context.Context, aside string, work func(context.Context, *agent.Agent) event.Ended) (report Report) {
	options := r.Options
	options.Aside, options.Unattended, options.Browser.Background = aside, true, true
	options.Emit = func(e event.Event) {
		switch e := e.(type) {
		case event.Started:
			report.Conversation = e.Conversation
		case event.Page:
			report.URL = strings.TrimPrefix(e.URL, "about:blank")
		}
		if r.Options.Emit != nil {
			r.Options.Emit(e)
		}
	}
	if err := r.confine(&options.Gate); err != nil {
		return Failure(err)
	}
	a, err := agent.New(ctx, options)
	if err != nil {
		return Failure(err)
	}
	defer a.Close()
	ended := work(ctx, a)
	report.Outcome, report.Text = ended.Outcome, safetext.Clip(strings.TrimSpace(ended.Answer+"\n"+ended.Message), longestAnswer)
	if report.Conversation != 0 {
		looking, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		if runs, _ := options.Store.Runs(looking, report.Conversation); len(runs) > 0 { // The report stands without the id.
			report.Run = runs[0].ID
		}
	}
	return report
}

// confine leaves a job the sites that the settings trust, but only to read.
func (r Runner) confine(options *gate.Options) (err error) {
	options.Unattended, options.Yes, options.Asker = true, false, nil
	options.Allow = slices.Concat(options.Allow, options.Trust)
	options.Trust, err = gate.ParsePatterns(r.Job.Trust)
	return err
}

// Failure is the report of a run that could not start.
func Failure(err error) Report { return Report{Outcome: event.Failed, Text: err.Error()} }
