package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/agent/salvage"
	"yoke/agent/tools"
	"yoke/cdp"
	"yoke/internal/port"
	"yoke/internal/safetext"
	"yoke/llm"
)

// mostCalls bounds one reply, whose every call needs a result in the prompt.
const mostCalls = 40

// The reasons to drop a call that leave it still wanted.
const (
	noRoom        = "there is no room for more results in one turn"
	earlierFailed = "an earlier call failed"
	pageChanged   = "the page changed first; check it, and call again if this is still right"
)

// Done is a call that was made.
type Done struct {
	Tool   string
	Args   json.RawMessage
	Result tools.Result
}

// act runs a reply's calls in order, until the page or the person departs from what they assumed.
func (r *run) act(ctx context.Context, calls []llm.Call) error {
	var skip string
	var hints []string
	for i, call := range calls {
		if pending := r.control.pending(); pending != nil {
			skip = map[bool]string{true: "the person has sent a message", false: "the person took over"}[errors.Is(pending, errSteered)]
		} else if skip == "" && (i >= mostCalls || i > 0 && r.memory.unseen() > 2*r.frame.view()) {
			skip = noRoom
		}
		name, args, err := r.understand(call)
		if skip != "" && name != "note" {
			r.drop(call, name, skip)
			continue
		}
		done := Done{name, args, tools.Result{Err: err, Summary: name}}
		if err == nil {
			done.Result = r.perform(ctx, name, args)
		} else {
			r.journal.action(event.Action{Tool: name, Args: json.RawMessage("{}")}, func() tools.Result { return done.Result })
		}
		r.remember(ctx, call, done)
		r.checkpoint(r.gate.State())
		if err := cmp.Or(r.fatal(ctx, done.Result.Err), r.cut); err != nil {
			return err
		}
		hint, err := r.react(ctx, done)
		if err != nil {
			return err
		}
		if hint != "" && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
		skip = cmp.Or(skip, r.reasonToPause(done, calls[i+1:]))
	}
	for _, hint := range hints {
		r.hint(hint)
	}
	return nil
}

// drop tells the model and the person that a call was not run.
func (r *run) drop(call llm.Call, name, reason string) {
	r.memory.answer(call, "Not run: "+reason+".")
	cause, _, _ := strings.Cut(reason, ";")
	result := tools.Result{Summary: name, Err: errors.New("not run: " + cause)}
	// The arguments are left out: nothing has checked whether they hold a secret.
	r.journal.action(event.Action{Tool: name, Args: json.RawMessage("{}")}, func() tools.Result { return result })
	if isInput(name, r.gate.Mode()) && slices.Contains([]string{noRoom, earlierFailed, pageChanged}, reason) {
		r.claims.failed = cmp.Or(r.claims.failed, name)
	}
}

// reasonToPause says why the calls after one must not run, if they must not.
func (r *run) reasonToPause(done Done, rest []llm.Call) string {
	switch {
	case r.finished:
		return "the task had ended"
	case done.Result.Err != nil:
		return earlierFailed
	case done.Tool == "ask" || done.Tool == "plan" && r.planEdited:
		return "the person's answer comes first"
	case done.Result.Departed && slices.ContainsFunc(rest, r.assumesPage):
		return pageChanged
	}
	return ""
}

// assumesPage reports whether a call was aimed at the page as the model last saw it.
func (r *run) assumesPage(call llm.Call) bool {
	name, args, _ := r.understand(call)
	switch name {
	case "read", "find", "snapshot", "search", "wait", "note", "plan", "attachments", "screenshot":
		return false
	case "navigate":
		return gjson.GetBytes(args, "url").Int() != 0 // A link's ref.
	case "tabs":
		return gjson.GetBytes(args, "action").String() == "close"
	}
	return true
}

// understand returns the tool and the arguments that a call was meant to have.
func (r *run) understand(call llm.Call) (name string, args json.RawMessage, err error) {
	name, text := call.Name, call.Arguments
	if name == useTool {
		name, text = salvage.Inner(text)
	}
	name, text = salvage.Mistyped(name, text, func(name string) bool { return r.schemaOf(name) != nil })
	if r.schemaOf(name) == nil {
		name = salvage.Name(name)
	}
	schema := r.schemaOf(name)
	if schema == nil {
		var names []string
		for _, tool := range r.offered(r.gate.Mode(), r.frame.info) {
			names = append(names, tool.Name)
		}
		name = safetext.Clip(safetext.Line(name), 40)
		return name, nil, fmt.Errorf("there is no tool %q; the tools are %s", name, strings.Join(names, ", "))
	}
	if args, err = salvage.Arguments(text, schema); err != nil {
		return name, nil, fmt.Errorf("%w; %s takes %s", err, name, schema)
	}
	return name, args, nil
}

// perform makes one call through the gate, with its events. A take-over cuts it short.
func (r *run) perform(ctx context.Context, name string, args json.RawMessage) tools.Result {
	step, done := r.control.during(ctx, false)
	defer done()
	if tool := tools.Lookup(name); tool == nil || !tool.AgentOnly || tool.Effect != gate.None {
		r.setInCall(true)
		defer r.setInCall(false)
	}
	result := r.journal.action(event.Action{Tool: name, Args: args}, func() tools.Result {
		result := r.dispatch(step, name, args)
		if result.Err != nil && errors.Is(context.Cause(step), cdp.ErrYielded) {
			result.Err = cdp.ErrYielded
		}
		return result
	})
	if errors.Is(result.Err, cdp.ErrYielded) {
		r.control.noticeYield()
	}
	if result.Page.URL != "" && !readsAside(name, args) {
		r.journal.emit(pageEvent(result.Page))
	}
	return result
}

// readsAside reports whether a call works in a tab other than the current one.
func readsAside(name string, args json.RawMessage) bool {
	return name == "read" && gjson.GetBytes(args, "url").String() != "" || name != "tabs" && gjson.GetBytes(args, "tab").String() != ""
}

func (r *run) dispatch(ctx context.Context, name string, args json.RawMessage) tools.Result {
	tool, extra := tools.Lookup(name), r.extraTool(name)
	readOnly := extra != nil && extra.ReadOnly || tool != nil && slices.Contains(tools.For(gate.Ask), tool)
	switch {
	case ctx.Err() != nil:
		return tools.Result{Summary: name, Err: ctx.Err()}
	case r.mustPlan && !readOnly:
		return tools.Result{Summary: name, Err: errors.New("call plan first: the person wants to review it before anything changes")}
	case extra != nil:
		return r.callExtra(ctx, extra, args)
	case name == "screenshot" && !r.scripted:
		return r.screenshot(ctx, args)
	case name == "click_at" && r.vision.scale > 0:
		args, r.vision.clicked = scalePoint(args, r.vision.scale), true
	}
	return r.session.Call(ctx, name, args)
}

func (r *run) callExtra(ctx context.Context, tool *ExtraTool, args json.RawMessage) tools.Result {
	result := tools.Result{Summary: tool.Name}
	for _, required := range gjson.GetBytes(tool.Schema, "required").Array() {
		if !gjson.GetBytes(args, gjson.Escape(required.String())).Exists() {
			result.Err = fmt.Errorf("%s is missing. %s: %s It takes %s", required, tool.Name, tool.Description, tool.Schema)
			return result
		}
	}
	text, err := tool.Run(ctx, r.gate, args)
	if result.Text, result.Err = clipTokens(safetext.Defuse(text), 2*r.frame.view()), err; len(result.Text) < len(text) {
		result.Text += "\n(The rest is cut for lack of room; ask for less.)"
	}
	return result
}

// fatal returns the error that ends the run, if a call's failure is one.
func (r *run) fatal(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	refusal, refused := errors.AsType[*gate.Refusal](err)
	switch {
	case errors.Is(err, port.ErrClosed):
		return err
	case !refused || !refusal.NeedsPerson && !refusal.HandOver:
	case r.options.Unattended:
		return &cutShort{event.NeedsPerson, "This needs a person: " + refusal.Reason}
	case refusal.NeedsPerson:
		r.claims.refusal = "This needs a person: " + sentence(refusal.Reason) + " Run it at a terminal, or with --wait-approval, --allow or --trust."
	}
	return nil
}

// remember adds a call's result to the conversation, and its line to the log.
func (r *run) remember(ctx context.Context, call llm.Call, done Done) {
	result, before := done.Result, r.page
	text := result.String()
	switch {
	case result.Err != nil && (ctx.Err() != nil || errors.Is(result.Err, cdp.ErrYielded) || errors.Is(result.Err, port.ErrClosed)):
		text = "This was cut off, so it may be partly done. Check the page before repeating it."
	case errors.Is(result.Err, tools.ErrUsage) && call.Name == useTool:
		tool := tools.Lookup(done.Tool)
		text += fmt.Sprintf("\n%s: %s It takes %s", tool.Name, tool.Description, tool.Schema())
	case errors.Is(result.Err, tools.ErrUsage) && tools.Lookup(done.Tool) != nil:
		text += "\nCall it as " + signature(llm.Tool{Name: done.Tool}) + "."
	}
	if r.saw(result.Page); readsAside(done.Tool, done.Args) {
		r.page = before
	}
	turn := r.memory.answer(call, text)
	if turn.View = showsWholePage(done); turn.View {
		r.lostView = false
	}
	if result.Image != nil && r.frame.info.Vision {
		turn.Images = []llm.Image{{MediaType: "image/jpeg", Data: result.Image}}
	}
	for _, path := range result.Downloaded {
		r.memory.Files = append(r.memory.Files, path)
		turn.Text += fmt.Sprintf("\n(To read it, call attachments with name %q.)", safetext.Defuse(filepath.Base(path)))
	}
	if tool := tools.Lookup(done.Tool); tool != nil && tool.AgentOnly && tool.Effect == gate.None && done.Tool != "attachments" {
		return // Plans, notes and answers have their own places in the digest.
	}
	r.memory.Log = append(r.memory.Log, logEntry(done, before))
	if result.Err == nil {
		r.lastDeed = result.Summary
	}
}

func showsWholePage(done Done) bool {
	result := done.Result
	whole := slices.Contains([]string{"navigate", "snapshot", "search", "tabs"}, done.Tool) || result.Loaded
	return whole && result.Err == nil && result.Page.URL != "" && !readsAside(done.Tool, done.Args)
}

// logEntry is a step in one line.
func logEntry(done Done, before cdp.Page) entry {
	result := done.Result
	line, values := result.Summary, entered(done)
	if values != "" && !result.Secret {
		line += ": " + clipTokens(values, 24)
	}
	if page := gjson.GetBytes(done.Args, "page").Int(); page > 0 {
		line += fmt.Sprint(" page ", page)
	}
	switch {
	case result.Err != nil:
		line += " failed: " + clipTokens(result.Err.Error(), 16)
	case result.Page.URL != "" && result.Page.URL != before.URL:
		line += " → " + clipTokens(cmp.Or(result.Page.Title, result.Page.URL), 12)
	}
	if result.Wrote {
		line += " (sent)"
	}
	return entry{safetext.Defuse(safetext.Line(line)), result.Wrote || values != "" && result.Err == nil}
}

// entered returns the values that a call puts in a page.
func entered(done Done) string {
	var values []string
	if slices.Contains([]string{"type", "amend", "fill", "select", "paste"}, done.Tool) {
		for _, found := range gjson.GetManyBytes(done.Args, "text", "fields.#.value", "values", "rows") {
			for _, value := range found.Array() {
				values = append(values, value.String())
			}
		}
	}
	return strings.Join(values, ", ")
}

// react answers what a call shows of the run as a whole. It returns any hint for the model.
func (r *run) react(ctx context.Context, done Done) (hint string, err error) {
	r.claims.observe(done, r.gate.Mode())
	if r.afterCall != nil && r.afterCall(done) {
		r.finished = true
		return "", nil
	}
	if errors.Is(done.Result.Err, cdp.ErrYielded) {
		return "", nil
	}
	if refusal, ok := errors.AsType[*gate.Refusal](done.Result.Err); ok && refusal.HandOver {
		if r.canHandOver(ctx) {
			return "", r.handOver(ctx, sentence(refusal.Reason))
		}
		r.claims.neededPerson, r.claims.refusal = true, "This needs a person in the browser: "+sentence(refusal.Reason)
	}
	verdict := r.loops.observe(done)
	switch {
	case verdict.stuck == "":
		r.vision.wanted = r.vision.wanted || verdict.hint != ""
		return verdict.hint, nil
	case r.options.Attended && !r.scripted:
		return "", r.handOver(ctx, "The model is stuck: "+verdict.stuck+". Help it on and resume, or stop it.")
	}
	return "", errors.New("the model is stuck: " + verdict.stuck)
}
