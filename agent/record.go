package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/cdp"
	"yoke/internal/port"
	"yoke/internal/store"
)

// storePatience bounds a write, which must not end with the run that it records.
const storePatience = 10 * time.Second

// journal passes events to the front end and the store, in one order.
type journal struct {
	listener func(event.Event)
	store    *store.Store
	actions  atomic.Int64
	conn     atomic.Pointer[port.Conn] // carries what others are told

	mu      sync.Mutex
	run     int64 // in the store; 0 between runs
	page    event.Page
	warned  bool
	started event.Started
	others  func(event.Event) // tells the browser's other clients of the run
}

func (j *journal) emit(e event.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if page, ok := e.(event.Page); ok {
		if page == j.page || page.URL == "" {
			return
		}
		j.page = page
	}
	_, isDelta := e.(event.Delta)
	if j.run != 0 && !isDelta {
		j.write(func(ctx context.Context) error { return j.store.Record(ctx, j.run, e) })
	}
	if j.others != nil {
		j.others(e)
	}
	switch e := e.(type) {
	case event.Started:
		j.started = e
	case event.Ended:
		j.run, j.others = 0, nil
	}
	j.tell(e)
}

// publishTo lets a screen on the same browser follow the rest of the run, without what is typed or read.
func (j *journal) publishTo(conn *port.Conn, driver string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.conn.Store(conn)
	j.others = func(e event.Event) {
		switch whole := e.(type) {
		case event.Started, event.Page, event.Control:
		case event.Action:
			e = event.Action{ID: whole.ID, Tool: whole.Tool}
		case event.Result:
			e = event.Result{ID: whole.ID, Tool: whole.Tool, Summary: whole.Summary, Error: whole.Error, Took: whole.Took}
		case event.Ended:
			e = event.Ended{Outcome: whole.Outcome, Message: whole.Message, Steps: whole.Steps, Took: whole.Took}
		default:
			return
		}
		if encoded, err := event.Marshal(e); err == nil {
			port.Send(j.conn.Load().Browser(), port.Publish, port.RunEvent{From: driver, Event: encoded})
		}
	}
	j.others(j.started)
}

func (j *journal) notice(format string, args ...any) {
	j.emit(event.Notice{Text: fmt.Sprintf(format, args...)})
}

func (j *journal) warn(format string, args ...any) {
	j.emit(event.Notice{Text: fmt.Sprintf(format, args...), Warning: true})
}

func (j *journal) tell(e event.Event) {
	if j.listener != nil {
		j.listener(e)
	}
}

// write needs the lock held. A store that fails is reported once, and stops no run.
func (j *journal) write(change func(context.Context) error) {
	if j.store == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), storePatience)
	defer cancel()
	if err := change(ctx); err != nil && !j.warned {
		j.warned = true
		j.tell(event.Notice{Text: "This run is not being saved: " + err.Error(), Warning: true})
	}
}

// begin opens a run in the store, and returns its conversation.
func (j *journal) begin(conversation int64, task string) int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.page = event.Page{}
	j.write(func(ctx context.Context) error {
		stored, err := j.store.Begin(ctx, conversation, task)
		if err == nil {
			j.run, conversation = stored.ID, stored.Conversation
		}
		return err
	})
	return conversation
}

// action frames a call with its events.
func (j *journal) action(action event.Action, call func() tools.Result) tools.Result {
	action.ID = int(j.actions.Add(1))
	j.emit(action)
	began := time.Now()
	result := call()
	ended := event.Result{
		ID: action.ID, Tool: action.Tool, Summary: result.Summary, Text: result.Text,
		Image: result.Image, Trail: result.Trail, Took: time.Since(began),
	}
	switch {
	case errors.Is(result.Err, context.Canceled), errors.Is(result.Err, port.ErrClosed):
		ended.Error = "cut off" // The run's end gives the cause.
	case result.Err != nil:
		ended.Error = result.Err.Error()
	}
	j.emit(ended)
	return result
}

func pageEvent(page cdp.Page) event.Page {
	return event.Page{Tab: page.Tab, URL: page.URL, Title: page.Title}
}

// saved is what a conversation carries on from.
type saved struct {
	Memory memory     `json:"memory"`
	Gate   gate.State `json:"gate"`
	Mode   gate.Mode  `json:"mode"`
}

// checkpoint saves the conversation as it should be found after a crash.
func (a *Agent) checkpoint(granted gate.State) {
	_ = a.save(granted) // The journal has reported it.
}

// save is checkpoint for a caller that must know whether it worked.
func (a *Agent) save(granted gate.State) (err error) {
	j := &a.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	j.write(func(ctx context.Context) error {
		var state []byte
		if state, err = json.Marshal(saved{cmp.Or(a.shelved, &a.memory).withoutImages(), granted, a.gate.Mode()}); err == nil {
			err = j.store.SaveCheckpoint(ctx, a.memory.ID, state)
		}
		return err
	})
	return err
}

// beforeCommit records a commit as unanswered before it can leave, so that after
// a crash only a person can have it sent again. The gate calls it from any goroutine.
func (a *Agent) beforeCommit(ifLost gate.State) error {
	if r := a.running(); r != nil {
		return r.atRisk(ifLost)
	}
	return nil
}

func (a *Agent) restore(ctx context.Context, conversation int64) error {
	if a.options.Store == nil {
		return errors.New("the history cannot be opened, so there is no conversation to resume")
	}
	state, err := a.options.Store.Checkpoint(ctx, conversation)
	if errors.Is(err, store.ErrNotFound) {
		return errors.New("that conversation cannot be resumed: it, or one of its runs, has been deleted")
	} else if err != nil {
		return err
	}
	var s saved
	if err := json.Unmarshal(state, &s); err != nil {
		return fmt.Errorf("that conversation's saved state is damaged; start a new one: %w", err)
	}
	a.memory, a.unfinished = s.Memory, s.Memory.Unfinished
	a.memory.ID = conversation
	a.memory.answerOpenCalls("yoke was stopped before this call's result came, so it may or may not have taken effect. Check the page before repeating it.")
	a.gate.Restore(s.Gate)
	a.gate.SetMode(cmp.Or(a.options.Gate.Mode, s.Mode, gate.Act))
	return nil
}
