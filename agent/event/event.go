// Package event is the stream that a conversation emits. The TUI, --json and
// the stored trace are views of it. Text in an event is as a page, a model or
// a person wrote it: a front end makes it safe for wherever it shows it.
package event

import (
	"encoding/json"
	"time"

	"yoke/agent/gate"
	"yoke/llm"
)

// Event is one of the struct types in this package, by value.
type Event interface {
	// Type is the event's name in JSON.
	Type() string
}

// Started opens a run.
type Started struct {
	Conversation int64     `json:"conversation,omitempty"` // its id in the store
	Task         string    `json:"task"`
	Mode         gate.Mode `json:"mode"`
	Continued    bool      `json:"continued,omitempty"` // it carries on an unfinished run
}

// Model says what the model can do. It precedes a run's first Request.
type Model struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Context  int    `json:"context"`
	Tools    bool   `json:"tools"`
	Vision   bool   `json:"vision"`
	Thinking bool   `json:"thinking"`
}

// Said is a message from the person during a run: steering, or an answer.
type Said struct {
	Text string `json:"text"`
}

// Request is a prompt on its way to the model. It holds what differs from the
// one before: the prompt is that one's first Kept messages, then Messages.
type Request struct {
	Step     int           `json:"step"`
	System   string        `json:"system,omitempty"` // with Tools, only when either changed
	Tools    []llm.Tool    `json:"tools,omitempty"`
	Kept     int           `json:"kept"`
	Messages []llm.Message `json:"messages"` // images lack their data
	Tokens   int           `json:"tokens"`   // of the whole prompt, estimated
	Window   int           `json:"window"`
}

// Delta is a piece of the reply in flight. Void discards the pieces before it.
type Delta struct {
	Text     string `json:"text,omitempty"`
	Thinking string `json:"thinking,omitempty"`
	Void     bool   `json:"void,omitempty"`
}

// Reply is a whole reply, and replaces its Deltas. If it ends the run, Ended
// repeats its Text as the Answer.
type Reply struct {
	Step     int           `json:"step"`
	Text     string        `json:"text,omitempty"`
	Thinking string        `json:"thinking,omitempty"`
	Calls    []llm.Call    `json:"calls,omitempty"`
	Usage    llm.Usage     `json:"usage"`
	Took     time.Duration `json:"took_ns"`
}

// Action is a tool call that has begun. A Result with the same ID always follows.
type Action struct {
	ID       int             `json:"id"`
	Tool     string          `json:"tool"`
	Args     json.RawMessage `json:"args"`
	ByPerson bool            `json:"by_person,omitempty"`
}

// Result ends an Action.
type Result struct {
	ID      int           `json:"id"`
	Tool    string        `json:"tool"`
	Summary string        `json:"summary"`        // click "Save"
	Text    string        `json:"text,omitempty"` // what changed, as the model is told
	Error   string        `json:"error,omitempty"`
	Image   []byte        `json:"image,omitempty"` // a JPEG, from a tool that takes one
	Trail   *Trail        `json:"trail,omitempty"`
	Took    time.Duration `json:"took_ns"`
}

// Page is the tab that the agent works in, sent when it differs from the last.
type Page struct {
	Tab   string `json:"tab"`
	URL   string `json:"url"`
	Title string `json:"title"`
}

// Plan replaces the plan. Its first Done steps are finished.
type Plan struct {
	Steps  []string `json:"steps"`
	Done   int      `json:"done"`
	Pinned bool     `json:"pinned,omitempty"` // the person approved these steps
}

// Approval waits for Agent.Answer.
type Approval struct {
	ID   int       `json:"id"`
	Card gate.Card `json:"card"`
}

// Question waits for Agent.Reply, or for Agent.Steer.
type Question struct {
	ID      int      `json:"id"`
	Text    string   `json:"text"`
	Options []string `json:"options,omitempty"`
}

// Proposal is a plan that waits for Agent.Review before anything runs.
type Proposal struct {
	ID    int      `json:"id"`
	Steps []string `json:"steps"`
	Sites []string `json:"sites,omitempty"`
}

// Settled says that an Approval, Question or Proposal waits no longer.
type Settled struct {
	ID int `json:"id"`
}

// Control says who drives. While Person is set the run waits for Agent.Resume.
type Control struct {
	Person   bool   `json:"person"`
	Reason   string `json:"reason,omitempty"`
	HandOver bool   `json:"hand_over,omitempty"` // the agent asked for it
	Ready    bool   `json:"ready,omitempty"`     // the wall that it stopped at has gone
}

// Mode reports a change of mode.
type Mode struct {
	Mode gate.Mode `json:"mode"`
}

// Notice is a remark for the trace: a retry, a salvaged call, a hint to the model.
type Notice struct {
	Text    string `json:"text"`
	Warning bool   `json:"warning,omitempty"` // the person should see it
}

// Compacted reports the prompt's size in tokens around a compaction.
type Compacted struct {
	Before int `json:"before"`
	After  int `json:"after"`
}

// Outcome is how a run ended.
type Outcome string

// The ways a run ends.
const (
	Success     Outcome = "success"
	Unconfirmed Outcome = "unconfirmed" // an answer that the page does not bear out
	Partial     Outcome = "partial"
	Failed      Outcome = "failed"
	Stopped     Outcome = "stopped"      // by the person
	StepLimit   Outcome = "step_limit"   // Agent.Continue carries on
	NeedsPerson Outcome = "needs_person" // and nobody was there to ask
)

// Ended closes a run. Every Started has one.
type Ended struct {
	Outcome Outcome `json:"outcome"`
	Answer  string  `json:"answer,omitempty"`
	// Message is yoke's own word on a run cut short: the cause, where it got to, the next step.
	Message string        `json:"message,omitempty"`
	Sources []string      `json:"sources,omitempty"` // the addresses that were read
	Steps   int           `json:"steps"`
	Usage   llm.Usage     `json:"usage"`
	Took    time.Duration `json:"took_ns"`
}
