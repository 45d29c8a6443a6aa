package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/safetext"
	"yoke/llm"
)

const mostSchemaRetries = 2

// claims is what a run has shown that bears on how it ended.
type claims struct {
	failed       string // the last input, if it failed
	miscalled    bool   // it failed for being wrongly put, so it is worth another try
	rejected     string // the field that the page marked invalid after the last press
	acted        bool
	doubted      bool // the model has been sent back to check once
	misfits      int  // answers that did not fit the schema
	neededPerson bool
	refusal      string // what needed one
}

// isInput reports whether a claim of success may rest on a call to this tool.
func isInput(name string, mode gate.Mode) bool {
	tool := tools.Lookup(name)
	return tool != nil && mode != gate.Ask && slices.Contains([]gate.Effect{gate.Enter, gate.Activate, gate.Upload, gate.Open}, tool.Effect)
}

func (c *claims) observe(done Done, mode gate.Mode) {
	if !isInput(done.Tool, mode) {
		return
	}
	tool := tools.Lookup(done.Tool)
	c.failed, c.rejected, c.acted = "", "", c.acted || tool.Effect != gate.Open
	c.miscalled = errors.Is(done.Result.Err, tools.ErrUsage)
	if done.Result.Err != nil {
		c.failed = done.Result.Summary
	} else if tool.Effect == gate.Activate || strings.Contains(string(done.Args), `"submit":true`) {
		c.rejected = invalidField(done.Result.Text)
	}
}

// invalidField returns the line of a view that shows a field as invalid. The mark stands outside any quotes.
func invalidField(view string) string {
	for line := range strings.Lines(view) {
		parts := strings.Split(strings.ReplaceAll(line, `\"`, ""), `"`)
		for i := 2; i < len(parts); i += 2 {
			words := strings.Fields(parts[i])
			at := slices.Index(words, "invalid")
			if at >= 0 && at <= 2 && strings.Contains(parts[0], "] ") && !strings.HasSuffix(strings.TrimSpace(parts[0]), "link") {
				return safetext.Clip(strings.TrimSpace(line), 160)
			}
		}
	}
	return ""
}

// takeAnswer ends the run on a reply of plain text, unless the model has to think again.
func (r *run) takeAnswer(ctx context.Context, text string) error {
	if r.mustPlan {
		// A small model writes its plan out instead of calling the tool.
		told, err := r.replan(ctx, listedSteps(text), nil, 0)
		if r.cut == nil && err == nil {
			r.memory.tell(told)
		}
		return cmp.Or(r.cut, ctx.Err())
	}
	if err := r.weigh(ctx, tools.Claim{Answer: tools.Text(text)}); err != nil && r.cut == nil && ctx.Err() == nil {
		r.hint(err.Error())
	}
	return cmp.Or(r.cut, ctx.Err())
}

func listedSteps(text string) (steps []string) {
	for line := range strings.Lines(text) {
		if step := safetext.Line(strings.TrimLeft(line, "0123456789.)-*# \t")); step != "" {
			steps = append(steps, step)
		}
	}
	return steps
}

// weigh ends the run on a claim, or returns what the model must see to first.
func (r *run) weigh(ctx context.Context, claim tools.Claim) error {
	answer := strings.TrimSpace(string(claim.Answer))
	outcome, message := event.Outcome(cmp.Or(claim.Outcome, string(event.Success))), ""
	if schema := r.options.Schema; schema != nil && outcome != event.Failed && !r.scripted {
		fitting, err := schema.Check(answer)
		if r.claims.misfits++; err != nil && r.claims.misfits > mostSchemaRetries {
			r.cut = fmt.Errorf("the answer does not fit the schema: %w", err)
		}
		if err != nil {
			return fmt.Errorf("the answer does not fit the schema: %s. Give it again, as JSON alone", safetext.Clip(err.Error(), 400))
		}
		answer = fitting
	}
	if outcome == event.Success {
		doubt := r.doubt(ctx, claim)
		switch {
		case doubt != "" && !r.claims.doubted:
			r.claims.doubted = true
			return errors.New("not finished yet: " + doubt + ". Put that right, or call done with outcome partial or failed")
		case doubt != "":
			outcome, message = event.Unconfirmed, "Check this answer: "+doubt+"."
		case r.claims.failed != "":
			outcome, message = event.Unconfirmed, "Check this answer: the last action, "+r.claims.failed+", did not go through."
		}
	}
	r.ended.Outcome, r.ended.Answer, r.ended.Message, r.finished = outcome, answer, message, true
	m := &r.memory
	if outcome == event.Success && m.Plan.Done < len(m.Plan.Steps) {
		m.Plan.Done = len(m.Plan.Steps)
		r.journal.emit(m.Plan)
	}
	exchange := clipTokens(safetext.Line(m.Task), 100) + " → " + clipTokens(safetext.Line(answer), r.frame.share()/2)
	m.Earlier = append(m.Earlier, entry{Text: safetext.Defuse(exchange)})
	return nil
}

// doubt returns what on the page speaks against a claim of success, if anything does.
func (r *run) doubt(ctx context.Context, claim tools.Claim) string {
	if r.claims.rejected != "" {
		return "the page marks a field as invalid: " + r.claims.rejected
	}
	if r.claims.miscalled {
		return "the last call, " + r.claims.failed + ", was wrongly put and did nothing"
	}
	if proof := strings.Trim(safetext.Line(string(claim.Proof)), `"'.`); proof != "" && !r.onPage(ctx, proof) {
		return fmt.Sprintf("the page does not show %q", safetext.Clip(proof, 120))
	}
	if !r.claims.acted {
		return ""
	}
	verdict, err := r.judge(ctx, string(claim.Answer))
	if err != nil && ctx.Err() == nil {
		r.journal.warn("The answer could not be judged: %v", err)
	}
	return verdict
}

// onPage reports whether the page as it is, or a result that still bears on it, holds some words.
func (r *run) onPage(ctx context.Context, words string) bool {
	holds := func(text string) bool { return strings.Contains(wording(text), wording(words)) }
	turns := r.memory.Turns
	if r.claims.acted {
		const recent = 4 // A message such as "Saved" is soon gone from the page.
		turns = turns[max(0, len(turns)-recent):]
	}
	if slices.ContainsFunc(turns, func(t turn) bool {
		return t.Role == llm.ToolResult && !strings.HasPrefix(t.Text, "Error:") && holds(t.Text)
	}) {
		return true
	}
	query, _ := json.Marshal(map[string]string{"query": words}) //nolint:errchkjson // It is plain data.
	return holds(r.session.Call(ctx, "find", query).Text) || holds(r.session.Call(ctx, "read", nil).Text)
}

// wording is text as a person would read it out: without refs, roles, case or punctuation.
func wording(text string) string {
	var words []string
	isRole := false
	for field := range strings.FieldsSeq(strings.ToLower(text)) {
		if isRef := withoutRefs(field) == "[]"; isRef || isRole {
			isRole = isRef
			continue
		}
		words = append(words, strings.FieldsFunc(field, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })...)
	}
	return strings.Join(words, " ")
}

// judge asks the model that the settings give to judging, if they give one.
func (r *run) judge(ctx context.Context, answer string) (doubt string, err error) {
	model, err := r.modelFor(llm.Judging)
	if model == nil || err != nil {
		return "", err
	}
	verdict, err := r.consult(ctx, model, llm.Message{Role: llm.User, Text: fmt.Sprintf(
		"A browser agent had this task: %s\nIts steps:\n%s\nIt reports: %s\nThe page now shows:\n%s\n\n"+
			"Is the task done? Reply YES, or NO and one sentence that says what is missing.",
		r.memory.Task, strings.Join(r.memory.steps(r.frame.share()), "\n"), answer, r.session.Call(ctx, "snapshot", nil))})
	if reason, no := strings.CutPrefix(strings.TrimLeft(safetext.Line(verdict), "*"), "NO"); no {
		return "a second model finds it undone (" + safetext.Clip(strings.Trim(reason, "*.,:- "), 200) + ")", nil
	}
	return "", err
}
