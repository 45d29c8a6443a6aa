// Package agent is the loop: it shows a model the browser, carries out the calls
// that the model makes, and tells a front end all of it as events.
//
// Start at Agent for what a front end can do, and at run.loop for one step.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"yoke/agent/event"
	"yoke/agent/extract"
	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/store"
	"yoke/llm"
	"yoke/skills"
)

const defaultMaxSteps = 130

// Options describes one conversation.
type Options struct {
	// Model opens the model when it is first needed, unless SetModel has given one.
	Model func(context.Context) (llm.Model, error)
	// ModelFor opens the model that has a job of its own, or returns nil. It may be nil.
	ModelFor func(llm.Job) (llm.Model, error)

	Gate    gate.Options
	Browser tools.Options // the agent fills in Gate, Signal, Host and ViewTokens

	// Emit hears each event, one at a time. Only methods that take a context call it.
	Emit   func(event.Event)
	Store  *store.Store // nil keeps nothing
	Resume int64        // a stored conversation to carry on, in its own mode unless Gate gives one

	// Attended says that a screen answers the Approval, Question and Proposal events.
	Attended bool
	// Ask puts a question to a person who has no such screen. Without either, nobody is there.
	Ask func(ctx context.Context, question string, options []string) (string, error)
	// Unattended ends a run at the first thing that needs a person.
	Unattended bool

	MaxSteps int    // model calls in one run
	ToolList string // "core", "all", or else to suit the window
	Budget   llm.Budget
	Schema   *extract.Schema // what an answer must fit
	// Aside is shown with the first task. It is not the person's words, so it grants nothing.
	Aside string
	Guide Guide
	// Warnings, which may be nil, is what the person should know before a conversation's first task.
	Warnings func() []string
	// Extra lists tools from outside the table, once, when a model is first told its tools.
	Extra []func(context.Context) ([]ExtraTool, error)
}

// Guide returns the advice that an occasion calls for, within a budget of tokens.
type Guide func(occasion skills.Occasion, tokens int) []Guidance

// Guidance is advice for the model. It is told each Name once.
type Guidance struct{ Name, Text string }

// ExtraTool is a tool that does not work in the browser.
type ExtraTool struct {
	llm.Tool
	ReadOnly bool // Ask mode offers it too
	// Run must put the call to the gate.
	Run func(ctx context.Context, g *gate.Gate, args json.RawMessage) (string, error)
}

// Agent is one conversation, with at most one run at a time. It is safe for
// concurrent use, and methods without a context never block.
type Agent struct {
	options Options
	gate    *gate.Gate
	session *tools.Session
	journal journal
	waiting waiting

	// busy is held by whatever reads or changes the fields below it.
	busy       sync.Mutex
	memory     memory
	shelved    *memory // the conversation, while memory is a prompt for one step of a script
	extra      []ExtraTool
	knowsExtra bool

	mu          sync.Mutex
	model       llm.Model
	live        *run
	unfinished  bool
	stopWarming context.CancelFunc
}

var errBusy = errors.New("a run is under way; stop it first")

// New starts or resumes a conversation. It contacts neither the model nor the browser.
func New(ctx context.Context, options Options) (*Agent, error) {
	options.MaxSteps = cmp.Or(options.MaxSteps, defaultMaxSteps)
	a := &Agent{options: options, journal: journal{listener: options.Emit, store: options.Store}, stopWarming: func() {}}
	if options.Attended {
		options.Gate.Asker = gate.AskerFunc(a.askApproval)
	}
	a.gate = gate.New(options.Gate)
	a.gate.OnCommit(a.beforeCommit)
	options.Browser.Gate, options.Browser.Signal, options.Browser.Host = a.gate, a.signal, host{a}
	a.session = tools.NewSession(options.Browser)
	if options.Resume != 0 {
		if err := a.restore(ctx, options.Resume); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// Session returns the conversation's way to the browser.
func (a *Agent) Session() *tools.Session { return a.session }

// Gate returns the conversation's permissions.
func (a *Agent) Gate() *gate.Gate { return a.gate }

// Close lets go of the browser, and leaves its tabs as they are. End any run first.
func (a *Agent) Close() {
	a.mu.Lock()
	a.stopWarming()
	a.mu.Unlock()
	a.session.Close()
}

// Run works on a task until it ends, or until ctx does.
func (a *Agent) Run(ctx context.Context, task string) event.Ended { return a.RunAt(ctx, "", task) }

// RunAt is Run from an address that the person gave.
func (a *Agent) RunAt(ctx context.Context, url, task string) event.Ended {
	return a.conduct(ctx, event.Started{Task: task}, false, func(ctx context.Context, r *run) error { return r.pursue(ctx, url, task) })
}

// RunPlanned is Run, but nothing is changed until the person has reviewed a plan.
func (a *Agent) RunPlanned(ctx context.Context, task string) event.Ended {
	return a.conduct(ctx, event.Started{Task: task}, false, func(ctx context.Context, r *run) error {
		r.mustPlan = true
		return r.pursue(ctx, "", task)
	})
}

// Continue carries on an unfinished run, with a new allowance of steps.
func (a *Agent) Continue(ctx context.Context) event.Ended {
	if !a.Unfinished() {
		return event.Ended{Outcome: event.Failed, Message: "The last run finished, so there is nothing to continue. Give a new task."}
	}
	return a.conduct(ctx, event.Started{Continued: true}, false, func(ctx context.Context, r *run) error { return r.carryOn(ctx) })
}

// Unfinished reports whether the last run was cut short.
func (a *Agent) Unfinished() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.unfinished
}

// SetMode changes the mode, at once for the gate and from its next turn for the model.
func (a *Agent) SetMode(mode gate.Mode) { a.gate.SetMode(mode) }

// SetModel changes the model from its next turn.
func (a *Agent) SetModel(model llm.Model) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.model = model
}

func (a *Agent) currentModel(ctx context.Context) (llm.Model, llm.Info, error) {
	a.mu.Lock()
	model := a.model
	a.mu.Unlock()
	if model == nil {
		if a.options.Model == nil {
			return nil, llm.Info{}, &llm.Error{Kind: llm.NoModel, Message: "No model is chosen."}
		}
		var err error
		if model, err = a.options.Model(ctx); err != nil {
			return nil, llm.Info{}, err
		}
		a.SetModel(model)
	}
	info, err := model.Info(ctx)
	return model, info, err
}

// Warm says what the model can do, and has a local one load itself and read the
// fixed prompt in the background.
func (a *Agent) Warm(ctx context.Context) (llm.Info, error) {
	model, info, err := a.currentModel(ctx)
	if err != nil || !info.Local || !a.busy.TryLock() {
		return info, err
	}
	defer a.busy.Unlock()
	if len(a.memory.Turns) > 0 {
		return info, nil // A shorter prompt would push the conversation out of the server's cache.
	}
	request := a.frameFor(info, info.Context).request([]llm.Message{{Role: llm.User, Text: "."}})
	request.MaxTokens = 1
	const patience = 5 * time.Minute
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	a.mu.Lock()
	a.stopWarming()
	a.stopWarming = cancel
	a.mu.Unlock()
	go func() {
		defer cancel()
		_, _ = model.Chat(ctx, request, nil) // The first real request reports whatever is wrong.
	}()
	return info, nil
}

// Compact shortens the conversation to its tasks, answers, plan, notes and a line for each step.
func (a *Agent) Compact(ctx context.Context) error {
	_, info, err := a.currentModel(ctx)
	if err != nil {
		return err
	}
	if !a.busy.TryLock() {
		return errBusy
	}
	defer a.busy.Unlock()
	if len(a.memory.Turns) == 0 {
		return errors.New("the conversation is empty, so there is nothing to compact")
	}
	f := a.frameFor(info, info.Context)
	before := f.tokens + a.memory.tokens()
	a.memory.compact(f.share(), 0)
	a.journal.emit(event.Compacted{Before: before, After: f.tokens + a.memory.tokens()})
	a.checkpoint(a.gate.State())
	return nil
}

// Reset forgets the conversation, and with it all that was granted in passing.
func (a *Agent) Reset() error {
	if !a.busy.TryLock() {
		return errBusy
	}
	defer a.busy.Unlock()
	a.memory = memory{}
	a.gate.Reset()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.unfinished = false
	return nil
}

// Call runs a tool that the person typed. It asks nothing, and works during a take-over.
func (a *Agent) Call(ctx context.Context, tool string, args json.RawMessage) (string, error) {
	if known := tools.Lookup(tool); known != nil && known.AgentOnly {
		return "", errors.New(tool + " is for the model alone")
	}
	before, _ := a.session.Page(ctx) // The call itself reports a failure.
	// The arguments are left out: the person may be typing a password.
	result := a.journal.action(event.Action{Tool: tool, Args: json.RawMessage("{}"), ByPerson: true}, func() tools.Result {
		result := a.session.CallAsPerson(ctx, tool, args)
		result.Trail = nil
		return result
	})
	if r := a.running(); r != nil && result.Err == nil && !tools.Lookup(tool).ReadOnly() {
		r.control.witness(deed{words: result.Summary, pageURL: before.URL})
	}
	return result.Text, result.Err
}

// Open shows an address that the person gave, in a new tab unless the current one is blank.
func (a *Agent) Open(ctx context.Context, url string) error { return a.session.Open(ctx, url) }

// Page says what the current tab shows.
func (a *Agent) Page(ctx context.Context) (event.Page, error) {
	page, err := a.session.Page(ctx)
	return pageEvent(page), err
}

func (a *Agent) running() *run {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.live
}
