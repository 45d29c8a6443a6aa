package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/port"
	"yoke/internal/safetext"
)

// largestArguments bounds one call, in bytes.
const largestArguments = 4 << 20

// Result is what a call came to. With an error, Text may still say what the page did.
type Result struct {
	Text       string
	Image      []byte // a screenshot
	PDF        []byte // for the person's own pdf command, which saves it where they say
	Err        error
	Summary    string // such as `click "Save"`; it never holds typed text
	Departed   bool   // the page is no longer the one that later calls were made for
	Wrote      bool   // a request that may change something was sent
	Secret     bool   // the call was aimed at a secret field, so its arguments must not be kept
	Page       cdp.Page
	Value      *cdp.Evaluation // what a script came to; it may be shown only if Err is nil
	Loaded     bool            // the tab has a new document, which Text shows whole
	Downloaded []string        // the paths of the files that it saved
	Trail      *event.Trail    // for an action of the agent's, what a workflow needs to do it again
}

// String is the result as a model reads it.
func (r Result) String() string {
	if r.Err == nil {
		return r.Text
	}
	return strings.TrimSpace("Error: " + safetext.Defuse(r.Err.Error()) + "\n" + r.Text)
}

// call is a step on its way through the session.
type call struct {
	step
	session  *Session
	byPerson bool
	on       *cdp.Tab
	numbers  []int // the step's refs, resolved
	notes    []string
	frames   []string
	result   Result
}

func (c *call) say(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// Call runs a tool for a model or an outside client. It is the one choke point:
// the gate decides the call, each request that it sets off, and what may be read back.
func (s *Session) Call(ctx context.Context, name string, args json.RawMessage) Result {
	return s.dispatch(ctx, name, args, false)
}

// CallAsPerson runs a command that the person typed. It asks nothing, and works during a take-over.
func (s *Session) CallAsPerson(ctx context.Context, name string, args json.RawMessage) Result {
	return s.dispatch(ctx, name, args, true)
}

func (s *Session) dispatch(ctx context.Context, name string, args json.RawMessage, byPerson bool) Result {
	tool := Lookup(name)
	if tool == nil || tool.AgentOnly && s.options.Host == nil {
		return Result{Err: unknownTool(name, s.options.Gate.Mode()), Summary: name}
	}
	st, err := tool.stepFor(s, args)
	if err != nil {
		return Result{Err: err, Summary: name}
	}
	// Any tool may name the tab that it works in.
	var named struct {
		Tab Text `json:"tab"`
	}
	if json.Unmarshal(args, &named) == nil && !st.tab.fresh && named.Tab != "" {
		st.tab.id, st.tab.keep = string(named.Tab), st.tab.keep && name == "tabs"
	}
	return s.carryOut(ctx, tool, st, byPerson)
}

func (t *Tool) stepFor(s *Session, args json.RawMessage) (step, error) {
	if len(args) > largestArguments {
		return step{}, usagef("the arguments are over %d MB; send less at a time", largestArguments>>20)
	}
	if len(args) == 0 {
		args = json.RawMessage("{}")
	}
	return t.prepare(s, args)
}

func (s *Session) carryOut(ctx context.Context, tool *Tool, st step, byPerson bool) Result {
	st.intent.Tool, st.intent.Effect = tool.Name, cmp.Or(st.intent.Effect, tool.Effect)
	c := &call{step: st, session: s, byPerson: byPerson, result: Result{Summary: cmp.Or(st.summary, tool.Name)}}
	if !byPerson && !tool.allowedIn(s.options.Gate.Mode()) {
		_, c.result.Err = s.options.Gate.Check(ctx, gate.Intent{Tool: tool.Name, Effect: tool.Effect})
	}
	switch {
	case c.result.Err != nil:
	case st.plain != nil:
		c.result.Text, c.result.Err = st.plain(ctx, c)
	default:
		c.result.Err = c.run(ctx)
	}
	if dialog, blocked := errors.AsType[*cdp.DialogError](c.result.Err); blocked && byPerson {
		c.result.Err = c.forCaller(dialog)
	}
	c.result.Text, c.result.Err = safetext.Defuse(c.result.Text), s.explainClosed(ctx, c.result.Err)
	return c.result
}

func (c *call) run(ctx context.Context) (err error) {
	s := c.session
	if c.on, err = s.existingTab(ctx, c.tab); err != nil {
		return err
	}
	var guard cdp.Guard
	fresh := c.on == nil
	if fresh {
		// The gate speaks first, so that a refusal leaves no empty tab behind.
		c.intent.Page, c.intent.Public = "about:blank", c.tab.public
		if guard, err = c.check(ctx); err != nil {
			return err
		}
		if c.on, err = c.newTab(ctx); err != nil {
			return err
		}
	}
	release, err := c.on.Take(ctx)
	if err != nil {
		return err
	}
	defer release()
	defer c.leave(ctx)
	if err := s.engage(ctx, c.on, c.byPerson); err != nil {
		return err
	}
	if !fresh {
		if guard, err = c.clear(ctx); err != nil {
			return c.report(ctx, err)
		}
	}
	if c.tab.close {
		c.result.Text = "Closed " + c.on.Page().Tab + "."
		return c.closeTab(ctx)
	}
	if c.tab.keep {
		s.makeCurrent(c.on)
	}
	if s.options.Gate.Mode() == gate.Dev {
		c.on.WatchLogs()
	}
	if c.act == nil {
		return c.report(ctx, nil)
	}
	if err = c.perform(ctx, guard); err != nil && c.on.Disconnected() {
		err = port.ErrClosed // Not a refusal that the drop caused: its request may have left.
	}
	err = c.report(ctx, err)
	// With the connection gone, a request may have left unseen. With the page gone, so has its answer.
	if errors.Is(err, port.ErrClosed) && guard != nil || c.result.Wrote && errors.Is(err, cdp.ErrCrashed) {
		s.options.Gate.OutcomeUnknown()
	}
	return err
}

func (c *call) newTab(ctx context.Context) (*cdp.Tab, error) {
	b, err := c.session.connect(ctx)
	if err != nil {
		return nil, err
	}
	return b.NewTab(ctx, c.tab.public)
}

func (c *call) leave(ctx context.Context) {
	switch {
	case c.tab.aside:
		_ = c.on.Close(context.WithoutCancel(ctx)) // At worst a tab stays open.
	case c.byPerson:
		c.session.rest(c.on, 0)
	default:
		c.session.rest(c.on, restAfter)
	}
}

func (c *call) check(ctx context.Context) (cdp.Guard, error) {
	if c.byPerson {
		return nil, nil //nolint:nilnil // A nil guard holds nothing.
	}
	return c.session.options.Gate.Check(ctx, c.intent)
}

// clear puts the call to the gate as the browser would carry it out, and makes
// sure that what was approved is still so.
func (c *call) clear(ctx context.Context) (cdp.Guard, error) {
	targets, err := c.describe(ctx)
	page, dialog, cards := c.on.Page().URL, c.on.Dialog(), c.session.options.Gate.CardsShown()
	c.intent.Page, c.intent.Public, c.intent.Targets = page, c.on.Public(), slices.Clone(targets)
	c.result.Secret = slices.ContainsFunc(targets, func(target cdp.Control) bool { return target.Secret != "" })
	if c.probes() {
		err = cmp.Or(c.reveal(ctx, page), err)
	}
	if err != nil {
		return nil, err
	}
	c.intent.ErrorPage = !c.byPerson && c.intent.Effect.IsInput() && c.on.ShowsErrorPage(ctx)
	if len(targets) == 1 && c.summary == "" {
		c.result.Summary = fmt.Sprintf("%s %q", c.intent.Tool, safetext.Clip(cmp.Or(targets[0].Name, targets[0].Role), 60))
	}
	if c.refine != nil {
		if err := c.refine(ctx, c); err != nil {
			return nil, err
		}
	}
	guard, err := c.check(ctx)
	if err != nil || c.session.options.Gate.CardsShown() == cards || c.act == nil || c.intent.Effect == gate.Open {
		return guard, err
	}
	now, err := c.describe(ctx)
	if err == nil && (gate.Site(c.on.Page().URL) != gate.Site(page) || c.on.Dialog() != dialog || !reflect.DeepEqual(now, targets)) {
		err = &cdp.PageError{Reason: "the page changed while this waited for approval, so nothing was done; look at it and try again", Stale: true}
	}
	return guard, err
}

// probes reports whether the caller can learn of the page from more than the final look:
// from whether a selector matched, or from code that reads the page and then leaves it.
func (c *call) probes() bool {
	return c.intent.Code != "" || slices.ContainsFunc(c.refs, func(ref Ref) bool { return ref.Selector != "" })
}

// reveal asks whether the caller may learn what a page and its frames hold.
func (c *call) reveal(ctx context.Context, page string, frames ...string) error {
	if c.byPerson {
		return nil
	}
	return c.session.options.Gate.Reveal(ctx, page, c.on.Public(), frames...)
}

func (c *call) describe(ctx context.Context) ([]cdp.Control, error) {
	var one cdp.Control
	var err error
	switch {
	case len(c.refs) > 0:
		c.numbers = c.numbers[:0]
		for _, ref := range c.refs {
			if ref.Selector != "" {
				if ref.Number, err = c.on.RefOf(ctx, ref.Selector); err != nil {
					return nil, err
				}
			}
			c.numbers = append(c.numbers, ref.Number)
		}
		return c.on.Describe(ctx, len(c.refs) <= 2 && c.intent.Effect != gate.Read, c.numbers...)
	case c.point != nil:
		one, err = c.on.DescribeAt(ctx, *c.point)
	case c.focus:
		one, err = c.on.DescribeFocus(ctx)
	default:
		return nil, nil
	}
	return []cdp.Control{one}, err
}

func (c *call) perform(ctx context.Context, guard cdp.Guard) error {
	c.beginTrail(ctx)
	outcome, err := c.on.Do(ctx, guard, func(ctx context.Context, a *cdp.Action) error {
		if c.intent.Effect.IsInput() {
			defer c.session.keepKeyboard()()
		}
		return c.act(ctx, a, c)
	})
	c.result.Loaded = outcome.Navigated
	// A note says that a field did not keep its value, which must be read back before it is sent.
	c.result.Wrote, c.result.Departed = outcome.Wrote, outcome.Navigated || len(outcome.Notes) > 0
	if len(outcome.Unanswered) > 0 || outcome.Wrote && err != nil && outcome.Refused == nil {
		c.session.options.Gate.OutcomeUnknown()
		c.say("A request%s was sent and has had no answer, so it may or may not have taken effect. Check before sending it again.", toFirst(outcome.Unanswered))
	}
	c.notes = append(c.notes, outcome.Notes...)
	c.tell(ctx, outcome)
	c.endTrail(outcome)
	if outcome.Closed {
		c.session.replaceClosed(c.on, c)
	}
	return cmp.Or(outcome.Refused, err)
}

// report looks at the page, and adds what the gate lets the caller see of it.
func (c *call) report(ctx context.Context, failure error) error {
	pageError, isPageError := errors.AsType[*cdp.PageError](failure)
	_, isDialog := errors.AsType[*cdp.DialogError](failure)
	_, isRefusal := errors.AsType[*gate.Refusal](failure)
	acted := c.result.Departed || c.result.Wrote || len(c.notes) > 0
	if failure != nil && !isPageError && !isDialog && (!isRefusal || !acted) {
		return failure
	}
	var sight cdp.Sight
	var err error
	switch {
	case isPageError && pageError.Stale && !acted:
		sight, err = c.on.View(ctx, c.budget())
	case failure != nil || c.look == nil:
		sight, err = c.on.Changes(ctx, c.budget())
	default:
		sight, err = c.look(ctx, c)
	}
	if dialog, blocked := errors.AsType[*cdp.DialogError](err); blocked && (c.act != nil || failure != nil) {
		if err, c.result.Departed = nil, true; !isDialog {
			sight.Text = c.forCaller(dialog).Error()
		}
	} else if errors.Is(err, cdp.ErrTabClosed) && c.act != nil {
		err = nil
		if !slices.Contains(c.notes, tabClosed) {
			c.session.replaceClosed(c.on, c)
		}
	}
	page := c.on.Page()
	if sight.Page.URL != "" {
		page = sight.Page
	}
	if refusal := c.reveal(ctx, page.URL, sight.Frames...); refusal != nil {
		c.on.Forget()
		c.result.Image, c.result.PDF = nil, nil
		if c.act != nil && failure == nil {
			c.result.Text = "The call ran, and the tab now shows a page that you may not read."
		}
		return refusal
	}
	c.result.Page, c.result.Departed = page, c.result.Departed || sight.Departed
	c.noteChange(page, sight)
	c.result.Text = strings.TrimSpace(strings.Join(append(c.notes, sight.Text), "\n"))
	if c.result.Text == "" && failure == nil && err == nil {
		c.result.Text = "Done. Nothing new is in view."
	}
	if err != nil && failure == nil && c.act != nil && !errors.Is(err, port.ErrClosed) {
		return fmt.Errorf("the call ran, but its effect could not be read: %w", err)
	}
	return cmp.Or(failure, err)
}

func (c *call) budget() int {
	tokens, _ := c.session.viewTokens()
	return tokens
}
