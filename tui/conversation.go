package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/llm"
)

// conversation is an agent and what the screen knows from its events.
type conversation struct {
	agent    Agent
	mode     gate.Mode
	page     event.Page
	control  event.Control
	cancel   context.CancelFunc // set while a run is live
	began    time.Time
	next     []string // messages that came just as the run began or ended
	afterRun []func() // called once the run has ended
	picked   bool     // the person chose its tab, so the next task stays there

	pictures int    // kept of this run
	pictured string // the address in the last of them
	giveWay  func() // abandons one that is being taken
	transcript
}

// transcript is the part of a conversation that /reset clears.
type transcript struct {
	panes          [paneCount]pane
	plan           event.Plan
	usage          llm.Usage
	tokens, window int
	id             int64 // in the store; 0 if it is not there
	runs           int
	task           string
	ended          event.Ended
	clientRows     int // among the actions

	actions  map[int]*entry // in flight
	reply    *entry         // in flight, in the trace
	answer   *entry         // in flight, in the chat
	lastText string         // of the latest reply, which Ended repeats
	streamed bool           // deltas have come since the last frame
}

func (c *conversation) running() bool { return c.cancel != nil }

// note adds to the chat, unless the same words are already its last.
func (c *conversation) note(tone tone, words string) {
	chat := &c.panes[chatPane]
	if count := len(chat.entries); count == 0 || chat.entries[count-1].content != (note{tone, words}) {
		chat.add(note{tone, words})
	}
}

// record shows an event, live or stored.
func (c *conversation) record(e event.Event) {
	chat, trace := &c.panes[chatPane], &c.panes[tracePane]
	switch e := e.(type) {
	case event.Started:
		c.runs++
		c.task, c.lastText, c.ended, c.id = e.Task, "", event.Ended{}, e.Conversation
		if e.Continued {
			c.note(remark, "Continuing")
		} else {
			chat.add(said{e.Task})
			c.setPlan(event.Plan{})
		}
	case event.Said:
		chat.add(said{e.Text})
	case event.Question:
		chat.add(&answer{words: e.Text})
	case event.Model:
		c.window = e.Context
	case event.Page:
		c.page = e
	case event.Plan:
		c.setPlan(e)
	case event.Request:
		c.dropReply()
		c.tokens, c.window = e.Tokens, e.Window
		trace.add(sent{e})
		c.reply = trace.add(&received{began: time.Now()})
		c.reply.live = true
	case event.Delta:
		c.stream(e)
	case event.Reply:
		c.finishReply(e)
	case event.Action:
		if c.actions == nil {
			c.actions = map[int]*entry{}
		}
		c.actions[e.ID] = c.panes[actionsPane].add(&action{call: e, began: time.Now()})
		c.actions[e.ID].live = true
	case event.Result:
		c.finishAction(e)
	case event.Control:
		if e.Person {
			c.dropReply()
		}
	case event.Notice:
		trace.add(aside{e.Text})
		if e.Warning {
			c.note(warning, e.Text)
		}
	case event.Compacted:
		c.tokens = e.After
		c.note(remark, fmt.Sprintf("Compacted the context from %s to %s tokens", thousands(e.Before), thousands(e.After)))
	case event.Ended:
		c.end(e)
	}
}

func (c *conversation) setPlan(plan event.Plan) {
	c.plan = plan
	c.panes[planPane] = pane{}
	for i, words := range plan.Steps {
		c.panes[planPane].add(planStep{words, i < plan.Done, i == plan.Done})
	}
	// A plan longer than its pane keeps the current step in view.
	c.panes[planPane].scrolled, c.panes[planPane].top = true, position{entry: plan.Done}
}

func (c *conversation) stream(delta event.Delta) {
	if c.reply == nil {
		return
	}
	reply := &c.reply.content.(*received).reply
	if delta.Void {
		reply.Text, reply.Thinking = "", ""
	}
	reply.Text += delta.Text
	reply.Thinking += delta.Thinking
	c.streamed = true
}

// showStreamed brings the chat up to date, once a frame rather than once a delta.
func (c *conversation) showStreamed() {
	if c.streamed && c.reply != nil {
		c.showAnswer(c.reply.content.(*received).reply, true)
	}
	c.streamed = false
}

func (c *conversation) showAnswer(reply event.Reply, streaming bool) {
	if c.answer == nil {
		if strings.TrimSpace(reply.Text) == "" {
			return
		}
		c.answer = c.panes[chatPane].add(&answer{})
	}
	a := c.answer.content.(*answer)
	a.words, a.thinking, a.streaming = reply.Text, reply.Thinking, streaming
	c.answer.changed()
	if !streaming {
		a.partial, c.answer = streamedMarkdown{}, nil
	}
}

func (c *conversation) finishReply(reply event.Reply) {
	if c.reply == nil {
		c.reply = c.panes[tracePane].add(&received{})
	}
	c.reply.settle(&received{reply: reply, whole: true})
	c.reply, c.lastText = nil, reply.Text
	c.showAnswer(reply, false)
	c.usage.Input += reply.Usage.Input
	c.usage.Cached += reply.Usage.Cached
	c.usage.Output += reply.Usage.Output
	c.usage.Cost += reply.Usage.Cost
	c.tokens = max(c.tokens, reply.Usage.Input+reply.Usage.Output)
}

// dropReply closes a reply that will never be whole, keeping what came of it.
func (c *conversation) dropReply() {
	if c.reply == nil {
		return
	}
	r := c.reply.content.(*received)
	r.cut, r.reply.Took = true, time.Since(r.began)
	c.reply.settle(r)
	c.reply = nil
	c.showAnswer(r.reply, false)
}

func (c *conversation) finishAction(result event.Result) {
	if row := c.actions[result.ID]; row != nil {
		begun := row.content.(*action)
		result.Took = max(result.Took-begun.waited(), 0)
		row.settle(&action{call: begun.call, result: &result})
		delete(c.actions, result.ID)
	}
}

// awaitPerson stops or restarts the clocks of the actions in flight, which time the browser alone.
func (c *conversation) awaitPerson(waiting bool) {
	for _, row := range c.actions {
		a := row.content.(*action)
		a.paused, a.asked = a.waited(), time.Time{}
		if waiting {
			a.asked = time.Now()
		}
	}
}

// dropActions closes the actions that a crash left without a result.
func (c *conversation) dropActions() {
	for id := range c.actions {
		c.finishAction(event.Result{ID: id, Error: "cut off; the outcome is unknown"})
	}
}

func (c *conversation) end(e event.Ended) {
	c.dropReply()
	c.ended, c.control = e, event.Control{}
	if e.Answer != "" && strings.TrimSpace(e.Answer) != strings.TrimSpace(c.lastText) {
		c.panes[chatPane].add(&answer{words: e.Answer})
	}
	figures := plural(e.Steps, "step") + " · " + seconds(e.Took)
	if tokens := e.Usage.Input + e.Usage.Output; tokens > 0 {
		figures += " · " + thousands(tokens) + " tokens"
	}
	switch {
	case e.Outcome == event.Success:
		if len(e.Sources) > 1 {
			figures += "\nRead: " + strings.Join(e.Sources, "\n      ")
		}
		c.note(success, "Done · "+figures)
	case e.Outcome == event.Stopped:
		c.note(remark, "Stopped · "+figures)
	case e.Message == "":
		c.note(warning, "Not finished · "+figures)
	case e.Outcome == event.Failed:
		c.note(failure, e.Message)
	default:
		c.note(warning, e.Message)
	}
}

// doing names what a live run is busy with.
func (c *conversation) doing() string {
	for _, row := range c.actions {
		return row.content.(*action).summary()
	}
	if c.reply == nil {
		return "working"
	}
	switch reply := c.reply.content.(*received).reply; {
	case reply.Text != "":
		return "answering"
	case reply.Thinking != "":
		return "thinking"
	default:
		return "waiting for the model"
	}
}

// lastAnswer is the model's latest text in the chat.
func (c *conversation) lastAnswer() string {
	for _, e := range slices.Backward(c.panes[chatPane].entries) {
		if a, ok := e.content.(*answer); ok {
			return a.words
		}
	}
	return ""
}
