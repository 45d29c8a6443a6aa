package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/internal/safetext"
	"yoke/internal/tokens"
	"yoke/llm"
)

// largestPage bounds the text of a watched page, in bytes.
const largestPage = 512 << 10

// check loads a watch's page. Only if that differs from the baseline is a model asked, or a run recorded.
func (r Runner) check(ctx context.Context) Report {
	job := r.Job
	var v verdict
	var isEvent, unclear bool
	report := r.withAgent(ctx, "", func(ctx context.Context, a *agent.Agent) event.Ended {
		at, page, failure := r.look(ctx, a)
		switch {
		case ctx.Err() != nil:
			return event.Ended{Outcome: event.Stopped}
		case failure == nil && samePage(job.Memory.Page, page):
			return event.Ended{Outcome: event.Success, Answer: "The page is unchanged. " + job.Memory.Answer}
		}
		return a.Replay(ctx, "Watch: "+job.Task, func(ctx context.Context, script *agent.Script) (string, error) {
			if failure != nil {
				return "", failure
			}
			reply, err := r.ask(ctx, script, page)
			if err != nil {
				return "", err // The baseline stays, so the next check judges this change.
			}
			memory := job.Memory
			if v, err = readVerdict(reply); err != nil {
				// Asking again would get the same reply, so the person is told instead.
				memory.Page, unclear = page, true
				failure = fmt.Errorf("the page could not be judged, so look at it yourself. The model said: %s", safetext.Clip(safetext.Line(reply), 200))
			} else {
				isEvent = memory.take(v, page, job.Task)
			}
			memory.At, memory.Walled = job.Began, at.walled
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

// look returns the lines of the watched page.
func (r Runner) look(ctx context.Context, a *agent.Agent) (arrival, []string, error) {
	at, err := r.arrive(ctx, a)
	if err != nil {
		return at, nil, err
	}
	if at.status >= http.StatusInternalServerError || at.status == http.StatusTooManyRequests {
		return at, nil, fmt.Errorf("the server answered %d", at.status)
	}
	result := a.Session().Call(ctx, "snapshot", json.RawMessage(`{"full":true}`))
	if len(result.Text) > largestPage {
		return at, nil, fmt.Errorf("the page holds over %d KB of text; watch a smaller one", largestPage>>10)
	}
	return at, linesOf(result.Text), result.Err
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
