package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/safetext"
	"yoke/internal/tokens"
	"yoke/llm"
)

// largestPage bounds the text of a watched page, in bytes.
const largestPage = 512 << 10

// sight is a watched page, once loaded.
type sight struct {
	lines  []string
	walled bool // it asks for a password, a code or a CAPTCHA
}

// check loads a watch's page. Only if that differs from the baseline is a model asked, or a run recorded.
func (r Runner) check(ctx context.Context) Report {
	job := r.Job
	var v verdict
	var isEvent, unclear bool
	report := r.withAgent(ctx, "", func(ctx context.Context, a *agent.Agent) event.Ended {
		seen, failure := r.look(ctx, a)
		switch {
		case ctx.Err() != nil:
			return event.Ended{Outcome: event.Stopped}
		case failure == nil && samePage(job.Memory.Page, seen.lines):
			return event.Ended{Outcome: event.Success, Answer: "The page is unchanged. " + job.Memory.Answer}
		}
		return a.Replay(ctx, "Watch: "+job.Task, func(ctx context.Context, script *agent.Script) (string, error) {
			if failure != nil {
				return "", failure
			}
			reply, err := r.ask(ctx, script, seen.lines)
			if err != nil {
				return "", err // The baseline stays, so the next check judges this change.
			}
			memory := job.Memory
			if v, err = readVerdict(reply); err != nil {
				// Asking again would get the same reply, so the person is told instead.
				memory.Page, unclear = seen.lines, true
				failure = fmt.Errorf("the page could not be judged, so look at it yourself. The model said: %s", safetext.Clip(safetext.Line(reply), 200))
			} else {
				isEvent = memory.take(v, seen.lines, job.Task)
			}
			memory.Walled = seen.walled
			// This is stored before any action, so that a crash cannot repeat one.
			return v.Shows, errors.Join(failure, r.Save(func(stored *Job) {
				if stored.Memory = memory; isEvent && !job.Keep {
					stored.Due = time.Time{}
				}
			}))
		})
	})
	switch {
	case report.Outcome != event.Success:
		report.news = unclear
		return report
	case !isEvent:
		report.Outcome = Watching
		return report
	case v.Act:
		report = r.withAgent(ctx, "The page now shows: "+v.Shows, func(ctx context.Context, a *agent.Agent) event.Ended {
			return a.RunAt(ctx, job.URL, "What I was waiting for has just happened. Do once what I asked for in that case: "+job.Task)
		})
		report.Text = v.Shows + "\n" + report.Text
	}
	if report.news = true; report.Outcome == event.Success {
		report.Outcome = Alert
	}
	return report
}

func (r Runner) look(ctx context.Context, a *agent.Agent) (sight, error) {
	session, before := a.Session(), r.Job.Memory
	if err := session.Open(ctx, r.Job.URL); err != nil {
		return sight{}, err
	}
	page, err := session.Page(ctx)
	if err != nil {
		return sight{}, err
	}
	a.Gate().Begin(page.URL, r.Job.URL)
	session.SetViewTokens(0)
	result := session.Call(ctx, "snapshot", json.RawMessage(`{"full":true}`))
	if result.Err != nil {
		return sight{}, result.Err
	}
	status, err := session.HTTPStatus(ctx)
	seen := sight{linesOf(result.Text), result.Page.Wall != ""}
	// A sign-in box that was on the page from the start is part of it.
	isNewWall := before.Page != nil && !before.Walled || before.Page == nil && !strings.Contains(withoutQuery(result.Page.URL), withoutQuery(r.Job.URL))
	switch {
	case err != nil:
		return seen, err
	case seen.walled && isNewWall, status == http.StatusUnauthorized, status == http.StatusForbidden:
		return seen, &gate.Refusal{Reason: gate.Site(page.URL) + " asks for a sign-in or a challenge", Instead: "Pass it in yoke's browser.", HandOver: true}
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests:
		return seen, fmt.Errorf("the server answered %d", status)
	case len(result.Text) > largestPage:
		return seen, fmt.Errorf("the page holds over %d KB of text; watch a smaller one", largestPage>>10)
	}
	return seen, nil
}

func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	address, _, _ = strings.Cut(address, "#")
	return strings.TrimSuffix(address, "/")
}

// ask puts the page to the judging model, and the exchange in the trace.
func (r Runner) ask(ctx context.Context, script *agent.Script, page []string) (string, error) {
	model, err := r.Options.ModelFor(llm.Judging)
	if model == nil && err == nil {
		model, err = r.Options.Model(ctx)
	}
	if err != nil {
		return "", err
	}
	info, err := model.Info(ctx)
	if err != nil {
		return "", err
	}
	request := question(r.Job, page, min(info.Context, largestQuestion))
	script.Emit(event.Request{
		Step: 1, System: request.System, Messages: request.Messages, Window: info.Context,
		Tokens: tokens.Estimate(request.System + request.Messages[0].Text),
	})
	began := time.Now()
	reply, err := model.Chat(ctx, request, nil)
	if err == nil {
		script.Emit(event.Reply{Step: 1, Text: reply.Message.Text, Thinking: reply.Message.Thinking, Usage: reply.Usage, Took: time.Since(began)})
	}
	return reply.Message.Text, err
}
