package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/safetext"
	"yoke/internal/tokens"
)

// host answers the agent's own tools, on the live run's goroutine.
type host struct{ agent *Agent }

func (h host) inRun(work func(*run) (string, error)) (string, error) {
	r := h.agent.running()
	if r == nil {
		return "", errors.New("this tool works only during a run")
	}
	return work(r)
}

func (h host) Plan(ctx context.Context, steps, sites []string, done int) (string, error) {
	return h.inRun(func(r *run) (string, error) { return r.replan(ctx, steps, sites, done) })
}

func (h host) HandOver(ctx context.Context, reason string) (string, error) {
	return h.inRun(func(r *run) (string, error) {
		r.cut = r.handOver(ctx, safetext.Clip(reason, 300))
		return "Handed over.", nil
	})
}

func (h host) Ask(ctx context.Context, question string, options []string) (string, error) {
	return h.inRun(func(r *run) (string, error) {
		answer, err := r.askQuestion(ctx, question, options)
		if errors.Is(err, gate.ErrNobody) {
			r.cut = &cutShort{event.NeedsPerson, "The model has a question, and nobody is there to answer it: " + question}
		}
		if err != nil {
			return "", err
		}
		if err := r.checkLength(answer); err != nil {
			r.journal.warn("That was not sent: %v.", err)
			return "", errors.New("the person's answer was too long to show; ask again")
		}
		r.journal.emit(event.Said{Text: answer})
		if !slices.Contains(options, answer) { // An option is the model's wording, which grants nothing.
			r.grantFor(answer)
		}
		r.memory.Said = append(r.memory.Said, safetext.Defuse(fmt.Sprintf("(asked %q) %s", safetext.Clip(question, 120), answer)))
		return "The person answers: " + answer, nil
	})
}

func (h host) Note(text string, replace bool) (string, error) {
	return h.inRun(func(r *run) (string, error) {
		notes := slices.Clone(r.memory.Notes)
		if replace {
			notes = nil
		}
		if text = safetext.Defuse(text); text != "" && !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
		if room := r.frame.share() * 3 / 2; tokens.Estimate(strings.Join(notes, "\n")) > room {
			return "", fmt.Errorf("not kept: the notes would take over %d tokens. Write them all again, shorter, with replace: true", room)
		}
		r.memory.Notes = notes
		return "Noted.", nil
	})
}

func (h host) Done(ctx context.Context, claim tools.Claim) (string, error) {
	return h.inRun(func(r *run) (string, error) {
		if err := r.weigh(ctx, claim); err != nil {
			return "", err
		}
		return "The task has ended.", nil
	})
}

func (h host) Attachment(ctx context.Context, name string) (string, error) {
	return h.inRun(func(r *run) (string, error) { return r.readFile(ctx, name) })
}

// replan replaces the plan. Steps that the person must review, or has, change only with their yes.
func (r *run) replan(ctx context.Context, steps, sites []string, done int) (string, error) {
	if tokens.Estimate(strings.Join(steps, "\n")) > r.frame.share() {
		return "", errors.New("the plan is too long; give fewer and shorter steps")
	}
	told, plan := "The plan is set.", r.memory.Plan
	r.planEdited = false
	if (r.mustPlan || plan.Pinned && !slices.Equal(steps, plan.Steps)) && r.options.Attended {
		approved, err := await[[]string](ctx, r.Agent, func(id int) event.Event { return event.Proposal{ID: id, Steps: steps, Sites: sites} })
		if err != nil {
			return "", err
		}
		if len(approved) == 0 {
			r.cut = &cutShort{event.Stopped, "The plan was rejected."}
			return "", errors.New("the person rejected this plan")
		}
		if told, plan.Pinned = "The person approved the plan. Follow it.", true; !slices.Equal(approved, steps) {
			steps, done, r.planEdited = approved, 0, true
			told = "The person changed the plan. Follow this one:\n" + strings.Join(planLines(event.Plan{Steps: steps}), "\n")
		}
	}
	plan.Steps, plan.Done = steps, done
	r.memory.Plan, r.mustPlan = plan, false
	r.journal.emit(plan)
	return told, r.gate.Plan(ctx, steps, sites)
}
