package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/agent/salvage"
	"yoke/llm"
)

const (
	// mostStumbles is how many requests in a row may be refused for their size, or answered with nothing usable.
	mostStumbles = 3
	// smallestView is the least that a page can be worked from.
	smallestView         = 150
	longestReply         = 4096
	longestThinkingReply = 16384
)

// errAskAgain is the result of a request whose reply was dropped.
var errAskAgain = errors.New("the model must be asked again")

// mind is the model as one run has found it.
type mind struct {
	model     llm.Model
	mode      gate.Mode
	frame     frame
	announced event.Model
	traced    int     // the size of the frame that the trace last got
	overcount float64 // the server's count of the last prompt over our estimate
	window    int     // if the server has refused a prompt, the smaller window that follows
	noTools   bool    // the server has refused tools
	stumbles  int
}

func (m *mind) scale() float64 { return min(max(m.overcount, 1), 2) }

// used is the size of the prompt as it stands.
func (r *run) used() int { return int(float64(r.frame.tokens+r.memory.tokens()) * r.scale()) }

// refreshMind follows a change of model or mode.
func (r *run) refreshMind(ctx context.Context) error {
	model, info, err := r.currentModel(ctx)
	if err != nil {
		return err
	}
	if model != r.mind.model {
		r.mind = mind{model: model, mode: r.mode}
	}
	if mode := r.gate.Mode(); mode != r.mode {
		r.mode, r.traced = mode, 0
		r.journal.emit(event.Mode{Mode: mode})
	}
	r.gate.Forbid(info.Address)
	r.loadExtra(ctx)
	info.Tools = info.Tools && !r.noTools
	r.frame = r.frameFor(info, cmp.Or(r.window, info.Context))
	if r.frame.view() < smallestView {
		return r.tooSmall()
	}
	r.session.SetViewTokens(int(float64(r.frame.view()) / r.scale()))
	now := event.Model{Provider: info.Provider, Model: info.Model, Context: info.Context, Tools: info.Tools, Vision: info.Vision, Thinking: info.Thinking}
	if now != r.announced {
		r.announced = now
		r.journal.emit(now)
		r.remarkOn(info)
	}
	return nil
}

func (r *run) remarkOn(info llm.Info) {
	if !info.Vision {
		r.journal.notice("%s has no vision, so it works from the page's text alone.", info.Model)
	}
	if !info.Thinking {
		r.journal.notice("%s does not report its reasoning.", info.Model)
	}
	if !info.Tools {
		r.journal.notice("%s cannot call tools, so its replies are held to a schema.", info.Model)
	}
}

// think asks the model for its next turn, and adds that to the conversation.
func (r *run) think(ctx context.Context) (llm.Message, error) {
	model, err := r.thinker()
	if err == nil {
		err = r.afford(ctx, model)
	}
	if err != nil {
		return llm.Message{}, err
	}
	step, done := r.control.during(ctx, true)
	defer done()
	if step.Err() != nil {
		return llm.Message{}, cmp.Or(ctx.Err(), errAskAgain)
	}
	request := r.frame.request(r.memory.messages())
	if request.MaxTokens = min(r.frame.window-r.used(), longestReply); r.frame.info.Thinking {
		request.MaxTokens = min(r.frame.window-r.used(), longestThinkingReply)
	}
	r.trace(request)
	r.checkpoint(r.gate.State())

	began, estimate := time.Now(), r.frame.tokens+r.memory.tokens()
	reply, err := model.Chat(step, request, r.stream)
	r.ended.Usage = r.ended.Usage.Plus(reply.Usage)
	if step.Err() != nil {
		return llm.Message{}, cmp.Or(ctx.Err(), errAskAgain)
	}
	message := r.salvaged(reply.Message, err)
	if err != nil && len(message.Calls) == 0 {
		return llm.Message{}, r.recoverFrom(err)
	}
	if reply.Usage.Input > 0 {
		r.overcount = float64(reply.Usage.Input) / float64(estimate)
	}
	r.stumbles = 0
	r.ended.Steps++
	r.journal.emit(event.Reply{
		Step: r.ended.Steps, Text: message.Text, Thinking: message.Thinking, Calls: message.Calls, Usage: reply.Usage, Took: time.Since(began),
	})
	r.memory.add(message)
	return message, nil
}

// thinker returns the model for this turn: a plan under review may have one of its own.
func (r *run) thinker() (llm.Model, error) {
	if !r.mustPlan {
		return r.mind.model, nil
	}
	planner, err := r.modelFor(llm.Planning)
	return cmp.Or(planner, r.mind.model), err
}

func (a *Agent) modelFor(job llm.Job) (llm.Model, error) {
	if a.options.ModelFor == nil {
		return nil, nil //nolint:nilnil // No job has a model of its own.
	}
	return a.options.ModelFor(job)
}

// afford says whether the spending cap allows another request to a model.
func (r *run) afford(ctx context.Context, model llm.Model) error {
	info, err := model.Info(ctx)
	if err != nil {
		return err
	}
	r.gate.Forbid(info.Address)
	return r.options.Budget.Check(info, r.ended.Usage)
}

// consult puts one question to a model that has a job of its own.
func (r *run) consult(ctx context.Context, model llm.Model, question llm.Message) (string, error) {
	if err := r.afford(ctx, model); err != nil {
		return "", err
	}
	reply, err := model.Chat(ctx, llm.Request{Messages: []llm.Message{question}, MaxTokens: replyTokens}, nil)
	r.ended.Usage = r.ended.Usage.Plus(reply.Usage)
	return reply.Message.Text, err
}

// trace emits what is new in a request.
func (r *run) trace(request llm.Request) {
	m := &r.memory
	if r.traced == 0 && r.ended.Steps == 0 {
		m.sent = 0 // Each run's trace stands by itself.
	}
	sent := event.Request{Step: r.ended.Steps + 1, Kept: m.sent, Messages: slices.Clone(request.Messages[m.sent:]), Tokens: r.used(), Window: r.frame.window}
	if r.traced != r.frame.tokens {
		sent.System, sent.Tools = request.System, request.Tools
	}
	for i := range sent.Messages {
		message := &sent.Messages[i]
		message.Payload, message.Images = nil, slices.Clone(message.Images)
		for j := range message.Images {
			message.Images[j].Data = nil
		}
	}
	r.traced, m.sent = r.frame.tokens, len(m.Turns)
	r.journal.emit(sent)
}

func (r *run) stream(delta llm.Delta) {
	switch {
	case delta.Retry != "":
		r.journal.emit(event.Delta{Void: true})
		r.journal.warn("%s", delta.Retry)
	case r.frame.format != nil: // Its text is JSON, and no answer.
		r.journal.emit(event.Delta{Thinking: delta.Thinking + delta.Text})
	default:
		r.journal.emit(event.Delta{Text: delta.Text, Thinking: delta.Thinking})
	}
}

// salvaged returns a reply with the calls that the model left in its text, or in its thinking if it said nothing.
func (r *run) salvaged(message llm.Message, failure error) llm.Message {
	known := func(name string) bool { return name == useTool || r.schemaOf(name) != nil }
	var calls []llm.Call
	switch said := message.Text; {
	case len(message.Calls) > 0:
	case failure == nil:
		if said, calls = salvage.Calls(said, known); calls != nil {
			message.Text = cmp.Or(said, salvage.Thought(message.Text))
		}
	case kindOf(failure) == llm.Empty:
		_, calls = salvage.Calls(message.Thinking, known)
	}
	if calls == nil {
		return message
	}
	for i := range calls {
		calls[i].ID = rand.Text()[:9] // The one length that every provider takes.
	}
	if r.frame.format == nil {
		r.journal.notice("The model wrote its call as text; yoke read it from there.")
	}
	message.Calls, message.Payload = calls, nil
	return message
}

func kindOf(err error) llm.Kind {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Kind
	}
	return ""
}

// recoverFrom changes the next request so that it may not fail as this one did.
func (r *run) recoverFrom(err error) error {
	if r.stumbles++; r.stumbles > mostStumbles {
		return err
	}
	switch kind := kindOf(err); {
	case kind == llm.Overflow:
		r.window = min(r.frame.window*3/4, r.used())
		r.journal.notice("The server found the prompt too long; yoke now keeps it within %d tokens.", r.window)
	case kind == llm.NoTools && !r.noTools:
		r.noTools = true
	case kind == llm.Empty && r.stumbles == 1:
		r.hint("Your reply was empty. Call a tool, or give your answer.")
	case kind == llm.TooLong && r.stumbles == 1:
		r.hint("Your reply was too long, and nothing in it was done. Be brief, and do less at once.")
	default:
		return err
	}
	return errAskAgain
}
