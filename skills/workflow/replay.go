package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/cdp"
)

const (
	// DefaultPatience is how long a page is given to show a step's target, or its outcome.
	DefaultPatience = 5 * time.Second
	// recheck bounds one wait, since frames change unseen by the top document.
	recheck = 250 * time.Millisecond
)

// Replay is a workflow with its values, ready to run.
type Replay struct {
	Workflow *Workflow
	Values   map[string]string
	Folder   string // where screenshots are saved
	Mend     bool   // a lost step is put to the model
	Raise    bool   // a tab that it opens is brought to the front
	Patience time.Duration
	// Tab is the tab to start in. Without one it is the current tab if that is blank, and else a new one.
	Tab string
	// Sending is called before each step that may change something, and can stop it.
	Sending func() error
}

// Report is how a replay went.
type Report struct {
	event.Ended
	Tab     string // where it started
	Repairs []Repair
	Sent    bool // something may have been changed, so running it again may do that twice
	Unknown bool // a request got no answer
}

// Runner is an agent, which lends a replay its browser, its gate and its history.
type Runner interface {
	Replay(ctx context.Context, title string, steps func(context.Context, *agent.Script) (string, error)) event.Ended
}

// Run does the steps in order, and stops at the first that goes wrong.
func (r Replay) Run(ctx context.Context, runner Runner) Report {
	return r.runAs(ctx, runner, r.Workflow.Title())
}

func (r Replay) runAs(ctx context.Context, runner Runner, title string) Report {
	r.Patience = cmp.Or(r.Patience, DefaultPatience)
	p := &player{Replay: r}
	p.report.Ended = runner.Replay(ctx, title, func(ctx context.Context, script *agent.Script) (string, error) {
		p.script = script
		err := p.play(ctx)
		return strings.Join(p.output, "\n\n"), err
	})
	if len(p.tabs) > 0 {
		p.report.Tab = p.tabs[0]
	}
	return p.report
}

// player is one replay under way.
type player struct {
	Replay
	script *agent.Script
	tabs   []string
	output []string
	report Report
	// complaints are the error messages that the page showed before the step.
	complaints []string
}

func (p *player) play(ctx context.Context) error {
	w, g := p.Workflow, p.script.Gate()
	if mode, needed := g.Mode(), w.Mode(); mode != needed && mode != gate.Dev && needed != gate.Ask {
		return fmt.Errorf("%s needs %s mode, and this is %s mode", w.Name, needed, mode)
	}
	for i, written := range w.Steps {
		if err := written.checkAmendment(p.Values); err != nil {
			return w.atStep(i, err)
		}
	}
	if err := p.begin(ctx); err != nil {
		return err
	}
	for i := 0; i < len(w.Steps); i++ {
		err := p.step(ctx, i)
		if moved, ok := errors.AsType[*personMovedError](err); ok {
			i, err = p.caughtUp(i, moved.page), nil
		}
		if err != nil {
			return w.atStep(i, err)
		}
	}
	if len(p.output) == 0 {
		p.output = []string{fmt.Sprintf("%s is done.", w.Name)}
	}
	return nil
}

func (w *Workflow) atStep(i int, err error) error {
	return fmt.Errorf("%s:%d: step %d of %d, %s: %w", w.Path, w.Steps[i].line, i+1, len(w.Steps), w.Steps[i], err)
}

// checkAmendment refuses empty values, with which amend would append, delete or only read.
func (s Step) checkAmendment(values map[string]string) error {
	switch filled := s.with(values); {
	case s.Verb != "amend":
	case s.Old != "" && filled.Old == "":
		return fmt.Errorf("%s is empty; give the text to replace", s.Old)
	case s.Value != "" && filled.Value == "":
		return fmt.Errorf("%s is empty; give the new text, or delete with a step that has old and no value", s.Value)
	}
	return nil
}

// begin tells the gate what the person chose by running this: its first site, and the files that they gave.
func (p *player) begin(ctx context.Context) error {
	var files []string
	for _, step := range p.Workflow.Steps {
		for _, name := range step.uses() {
			if parameter, _ := p.Workflow.parameter(name); step.Verb == "upload" && p.Values[name] != parameter.Default {
				files = append(files, `"`+strings.ReplaceAll(p.Values[name], "\n", `" "`)+`"`)
			}
		}
	}
	page, err := p.script.Session().Page(ctx)
	if err != nil {
		return err
	}
	first, start := p.Workflow.Steps[0].with(p.Values), page.URL
	if first.Verb == "go" {
		start = first.Subject
	}
	p.script.Gate().Begin(start, strings.Join(files, " "))
	if first.Verb != "go" || page.Tab == p.Tab || !isWeb(page.URL) && (page.URL == "about:blank" || strings.Contains(page.URL, "new")) {
		p.tabs = []string{page.Tab}
	}
	return nil
}

// personMovedError says that the person, given the browser for a step, went on to another page.
type personMovedError struct{ page string }

func (*personMovedError) Error() string { return "the person moved on" }

// caughtUp returns the last step that the person has done: the one that leaves this page, if it leads where they are.
func (p *player) caughtUp(from int, page string) int {
	for i, step := range p.Workflow.Steps[from:] {
		if step.Expect.Page != "" && pathFits(step.with(p.Values).Expect.Page, page) {
			return from + i
		} else if step.Expect.Page != "" && !p.wantsSecret(from+i+1) {
			break
		}
	}
	return from
}

func (p *player) wantsSecret(index int) bool {
	return index < len(p.Workflow.Steps) && slices.ContainsFunc(p.Workflow.Steps[index].uses(), func(name string) bool {
		parameter, _ := p.Workflow.parameter(name)
		return parameter.Secret
	})
}

func (p *player) step(ctx context.Context, index int) error {
	step := p.Workflow.Steps[index].with(p.Values)
	v, _ := verbNamed(step.Verb)
	switch step.secret = p.wantsSecret(index); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case step.Verb == "hand_over":
		p.report.Sent = true
		return p.handOver(ctx, step.Subject)
	case step.secret && step.Value == "":
		return p.handOverSecret(ctx, step)
	case step.Verb == "select" && step.Value == "":
		return nil
	case !v.aimed:
		return p.unaimed(ctx, step)
	}
	err := p.aimed(ctx, step)
	if refusal, ok := errors.AsType[*gate.Refusal](err); ok && refusal.HandOver && step.Verb == "type" {
		return p.handOverSecret(ctx, step)
	}
	lost, isLost := errors.AsType[*LostError](err)
	switch {
	case isLost && step.Optional && lost.Ties == 0:
		return nil
	case isLost && !lost.Absent && lost.Ties == 0, isCovered(err):
		return p.mend(ctx, index, err)
	}
	return err
}

func (p *player) handOverSecret(ctx context.Context, step Step) error {
	reason := fmt.Sprintf("Fill in %q", step.Target.Name)
	if step.Submit {
		reason += " and press Enter"
	}
	return p.handOver(ctx, reason)
}

func (p *player) handOver(ctx context.Context, reason string) error {
	before, err := p.script.Session().Page(ctx)
	if err == nil {
		err = p.script.HandOver(ctx, reason)
	}
	if err != nil {
		return err
	}
	after, err := p.script.Session().Page(ctx)
	if err == nil && after.URL != before.URL {
		return &personMovedError{after.URL}
	}
	return err
}

// aimed finds a step's targets and acts on them. It tries again only while nothing has been done.
func (p *player) aimed(ctx context.Context, step Step) error {
	patience := p.Patience
	if step.Optional {
		patience = 0
	}
	look := tools.SurveyOptions{Spots: true, Complaints: p.mayWrite(step)}
	if step.Target.Role == "text" {
		look.Text = step.Target.Name
	}
	for until := time.Now().Add(patience); ; look.After = recheck {
		survey, err := p.survey(ctx, look)
		if err != nil {
			return err
		}
		p.complaints = survey.Complaints
		spot, err := step.Target.find(survey.Spots, survey.Page.URL)
		var onto cdp.Spot
		if err == nil && step.Verb == "drag" {
			onto, err = step.Onto.find(survey.Spots, survey.Page.URL)
		}
		if err == nil && step.secret && spot.Secret == "" {
			return errors.New("the field would show the secret, so it was not typed")
		}
		if err == nil {
			tool, args := step.call(spot.Ref, onto.Ref)
			result := p.do(ctx, step, tool, args)
			page, isPageError := errors.AsType[*cdp.PageError](result.Err)
			if untouched := isPageError && page.Stale && !result.Wrote || errors.Is(result.Err, cdp.ErrYielded) && result.Trail == nil; !untouched {
				return p.check(ctx, step, result)
			}
			if err = result.Err; !isPageError {
				until = time.Now().Add(patience + recheck)
			}
		}
		if time.Now().After(until) {
			return err
		}
	}
}

// survey waits out a take-over, as a call does.
func (p *player) survey(ctx context.Context, look tools.SurveyOptions) (tools.Survey, error) {
	for {
		survey, err := p.script.Session().Survey(ctx, look)
		if !errors.Is(err, cdp.ErrYielded) {
			return survey, err
		}
		if result := p.call(ctx, "snapshot", map[string]any{}); result.Err != nil && !errors.Is(result.Err, cdp.ErrYielded) {
			return survey, result.Err
		}
	}
}

func (p *player) unaimed(ctx context.Context, step Step) error {
	if p.complaints = nil; step.Verb == "press" {
		survey, err := p.survey(ctx, tools.SurveyOptions{Complaints: true})
		if p.complaints = survey.Complaints; err != nil {
			return err
		}
	}
	opens := step.Verb == "open" || step.Verb == "go" && len(p.tabs) == 0
	tool, args := step.call(0, 0)
	switch number, _ := strconv.Atoi(step.Subject); { // Only a tab step has a number.
	case opens:
		tool, args["action"] = "tabs", "new"
	case step.Verb == "tab" && number > len(p.tabs):
		return fmt.Errorf("the workflow has opened only %d", len(p.tabs))
	case step.Verb == "tab":
		tool, args = "tabs", map[string]any{"action": "select", "tab": p.tabs[number-1]}
	}
	result := p.do(ctx, step, tool, args)
	if opens && result.Page.Tab != "" {
		p.tabs = append(p.tabs, result.Page.Tab)
		if p.Raise {
			_ = p.script.Session().Raise(ctx) // The replay goes as well unseen.
		}
	}
	if result.Err == nil && step.Verb == "go" && result.Page.Wall != "" && !pathFits(step.Expect.Page, result.Page.URL) {
		if err := p.script.HandOver(ctx, "Sign in, so that the workflow can go on"); err != nil {
			return err
		}
		result = p.call(ctx, "navigate", map[string]any{"url": step.Subject})
	}
	if err := p.check(ctx, step, result); err != nil {
		return err
	}
	return p.keepOutput(ctx, step, result)
}

// call is the tool and the arguments that carry a step out.
func (s Step) call(ref, onto int) (tool string, args map[string]any) {
	tool, args = s.Verb, map[string]any{}
	fill := func(value string) { tool, args["fields"] = "fill", []any{map[string]any{"ref": ref, "value": value}} }
	switch s.Verb {
	case "go", "open":
		tool, args["url"], args["public"] = "navigate", s.Subject, s.Public
	case "click":
		args["ref"], args["how"] = ref, s.How
	case "hover":
		args["ref"] = ref
	case "drag":
		args["ref"], args["to"] = ref, onto
	case "type":
		args["ref"], args["text"], args["submit"] = ref, s.Value, s.Submit
	case "amend":
		args["ref"], args["old"], args["text"] = ref, s.Old, s.Value
	case "set":
		fill(s.Value)
	case "check", "uncheck":
		fill(strconv.FormatBool(s.Verb == "check"))
	case "select":
		args["ref"], args["values"] = ref, strings.Split(s.Value, "\n")
	case "upload":
		args["ref"], args["paths"] = ref, strings.Split(s.Value, "\n")
	case "dialog":
		args["accept"], args["text"] = s.Subject == "accept", s.Value
	case "wait":
		args["text"], args["gone"] = s.Subject, s.How == "gone"
	case "screenshot":
		args["full"] = s.How == "full"
	default:
		args[map[string]string{"press": "key", "paste": "text", "scroll": "direction", "read": "url", "eval": "code"}[s.Verb]] = s.Subject
	}
	for key, value := range args {
		if value == false || value == "" && s.Verb != "type" {
			delete(args, key)
		}
	}
	return tool, args
}

func (p *player) call(ctx context.Context, tool string, args map[string]any) tools.Result {
	return p.script.Call(ctx, tool, encode(args))
}

func encode(args map[string]any) json.RawMessage {
	encoded, _ := json.Marshal(args) //nolint:errchkjson // They are plain data.
	return encoded
}

func (p *player) mayWrite(step Step) bool {
	v, _ := verbNamed(step.Verb)
	return v.mayWrite || step.Submit || step.Expect.Sends
}

// isDecisive reports whether a step is to be taken as changing something, whatever is seen of it.
// A workflow that marks no step as sending may be on a site whose changes cannot be seen.
func (p *player) isDecisive(step Step) bool {
	return step.Expect.Sends || p.mayWrite(step) && !slices.ContainsFunc(p.Workflow.Steps, func(s Step) bool { return s.Expect.Sends })
}

// do makes a step's call, and keeps account of what it may have changed.
func (p *player) do(ctx context.Context, step Step, tool string, args map[string]any) tools.Result {
	if p.Sending != nil && p.isDecisive(step) {
		if err := p.Sending(); err != nil {
			return tools.Result{Err: err}
		}
	}
	send := p.script.Call
	if step.secret {
		send = p.script.CallWithSecret
	}
	result := send(ctx, tool, encode(args))
	p.account(ctx, step, result)
	return result
}

func (p *player) account(ctx context.Context, step Step, result tools.Result) {
	trail := result.Trail
	if trail == nil {
		return
	}
	const firstServerError = 500
	turnedDown := trail.Status != 0 && trail.Status < firstServerError
	_, refused := errors.AsType[*gate.Refusal](result.Err)
	_, missed := errors.AsType[*cdp.PageError](result.Err)
	unseen := p.isDecisive(step) && !trail.Wrote && !refused && !missed && (result.Err != nil || ctx.Err() != nil || !step.Expect.Sends)
	p.report.Sent = p.report.Sent || trail.Wrote && !turnedDown || unseen
	p.report.Unknown = p.report.Unknown || trail.Unknown
	if trail.Opened != "" {
		p.tabs = append(p.tabs, trail.Opened)
	}
}
