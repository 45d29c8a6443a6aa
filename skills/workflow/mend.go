package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/cdp"
)

// mendSteps is how many replies the model gets for one step.
const mendSteps = 6

// Repair is the steps that took the place of a lost one.
type Repair struct {
	Index int    `json:"index"`
	Steps []Step `json:"steps"`
}

// Describe says what a repair changes.
func (w *Workflow) Describe(repairs []Repair) string {
	var lines []string
	for _, repair := range repairs {
		var now []string
		for _, step := range repair.Steps {
			now = append(now, step.String())
		}
		lines = append(lines, fmt.Sprintf("Step %d was %s, and is now %s.", repair.Index+1, w.Steps[repair.Index], strings.Join(now, ", then ")))
	}
	return strings.Join(lines, "\n")
}

func isCovered(err error) bool {
	page, ok := errors.AsType[*cdp.PageError](err)
	return ok && strings.Contains(page.Reason, "is covered")
}

// mend has the model do one step that could not be done, and holds the result to the step's own checks.
func (p *player) mend(ctx context.Context, index int, cause error) error {
	written := p.Workflow.Steps[index]
	step := written.with(p.Values)
	if page, err := p.script.Session().Page(ctx); err == nil && page.Wall != "" && !p.Workflow.hasSecret() {
		if err := p.script.HandOver(ctx, "The page wants a person before the workflow can go on"); err != nil {
			return err
		}
		return p.aimed(ctx, step)
	}
	if !p.Mend || p.GivesSecret() {
		return cause
	}
	if err := p.script.OpenModel(ctx); err != nil {
		return fmt.Errorf("%w, and there is no model to mend it: %w", cause, err)
	}
	if p.Sending != nil {
		if err := p.Sending(); err != nil {
			return err
		}
	}
	p.script.Emit(event.Notice{Warning: true, Text: fmt.Sprintf("Step %d is lost: %v. Asking the model to mend it.", index+1, cause)})
	covered := isCovered(cause)
	done, err := p.script.Mend(ctx, instruction(step, covered), mendSteps, func(call agent.Done) bool { return settles(call, step, covered) })
	done = slices.DeleteFunc(done, func(call agent.Done) bool {
		p.account(ctx, Step{}, call.Result)
		return len(deedsOf(call)) == 0
	})
	switch {
	case p.report.Unknown:
		return errUnknown
	case err != nil:
		return fmt.Errorf("%w, and the model could not mend it: %w", cause, err)
	case len(done) == 0:
		return fmt.Errorf("%w, and the model found nothing to use in its place", cause)
	}
	last := done[len(done)-1]
	deeds := deedsOf(last)
	if did := deeds[0]; len(deeds) > 1 || !standsFor(did, step) || covered && !sameWords(did.spot().Name, step.Target.Name) {
		// It only cleared the way, so the step is still to do, unless that could send something twice.
		if !covered && last.Result.Wrote && p.mayWrite(step) {
			return fmt.Errorf("%w, and the model sent something else instead; look at the page", cause)
		}
		err = p.aimed(ctx, step)
	} else {
		done = done[:len(done)-1]
		written.Target, _ = p.compiler().describe(did.spot(), did.Trail.From)
		if err = p.check(ctx, step, last.Result); err == nil {
			err = p.makeGood(ctx, step, did)
		}
	}
	if err != nil {
		return fmt.Errorf("after the model's mending, %w", err)
	}
	p.report.Repairs = append(p.report.Repairs, Repair{index, append(p.leadIn(done), written)})
	return nil
}

func (w *Workflow) hasSecret() bool {
	return slices.ContainsFunc(w.Parameters, func(p Parameter) bool { return p.Secret })
}

func (p *player) compiler() *compiler {
	return &compiler{Draft: Draft{Workflow: &Workflow{Parameters: p.Workflow.Parameters}, Values: p.Values}}
}

// makeGood enters the step's own value where the model entered another.
func (p *player) makeGood(ctx context.Context, step Step, did Deed) error {
	if !did.enters() || did.Value == step.Value && did.Submit == step.Submit && (step.Value != "" || did.Verb == step.Verb) {
		return nil
	}
	if did.Submit {
		return errors.New("it submitted a value other than the step's; look at the page")
	}
	tool, args := step.call(did.spot().Ref, 0)
	return p.check(ctx, step, p.do(ctx, step, tool, args))
}

// leadIn keeps the presses that cleared the way, as steps that are passed over when they are not needed.
func (p *player) leadIn(done []agent.Done) []Step {
	var steps []Step
	for _, call := range done {
		if deed := deedsOf(call)[0]; deed.Verb == "click" || deed.Verb == "hover" {
			target, _ := p.compiler().describe(deed.spot(), deed.Trail.From)
			steps = append(steps, Step{Verb: deed.Verb, Target: target, Optional: true})
		}
	}
	return steps
}

func deedsOf(call agent.Done) []Deed {
	if call.Result.Err != nil || call.Result.Trail == nil {
		return nil
	}
	deeds, _ := deedsOfCall(call.Tool, call.Args, call.Result.Trail) // What cannot be a step cannot stand for one.
	for i := range deeds {
		deeds[i] = asToggle(deeds[i])
	}
	return deeds
}

// standsFor reports whether a deed is the step, done on another control of the same item.
func standsFor(deed Deed, step Step) bool {
	entry := Deed{Step: step}.enters()
	if deed.enters() != entry || !entry && deed.Verb != step.Verb || !hasRow(deed.spot().Row, step.Target.Row) {
		return false
	}
	return entry || step.Expect.unmet(deed.Trail) == "" && (deed.Trail.Wrote || pathFits(step.Expect.Page, deed.Trail.To))
}

// settles ends the model's turn once it has done the step, or anything that cannot be taken back.
func settles(call agent.Done, step Step, covered bool) bool {
	return call.Result.Wrote || slices.ContainsFunc(deedsOf(call), func(deed Deed) bool {
		return covered || deed.moves() || deed.enters() || standsFor(deed, step)
	})
}

func instruction(step Step, covered bool) string {
	target := step.Target.described()
	if covered {
		return fmt.Sprintf("Something covers %s. Close or dismiss it, agreeing to as little as you can. Do nothing else.", target)
	}
	action := step.Verb + " it"
	switch step.Verb {
	case "type", "set", "select", "upload":
		action = fmt.Sprintf("give it the value %q", step.Value)
	case "amend":
		action = fmt.Sprintf("amend it, with old %q and text %q", step.Old, step.Value)
	case "drag":
		action += " onto " + step.Onto.described()
	}
	return fmt.Sprintf("This page used to have %s. Find the control that now does its job, and %s. Do nothing else. If there is none, say so.", target, action)
}
