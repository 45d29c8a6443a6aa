package lend

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/extract"
	"yoke/agent/gate"
	"yoke/internal/port"
)

const (
	mostRunningTasks = 16
	// keptTasks is how many tasks a client can still ask about.
	keptTasks = 100
)

// Request asks for a whole task.
type Request struct {
	Place
	Task   string          `json:"task"`
	Mode   string          `json:"mode"`
	URL    string          `json:"url"`    // opened in a new tab; without it, the current tab
	Schema json.RawMessage `json:"schema"` // a JSON Schema that the answer must fit
}

// Agents gives the options of a task's agent: its model, store and limits.
type Agents func(context.Context) (agent.Options, error)

// The states of a task that has not ended. One that has is in the state of its event.Outcome.
const (
	Running  = "running"
	Paused   = "paused"   // the person has the tab, or the client paused it
	Asking   = "asking"   // it waits for Respond
	Approval = "approval" // it waits for the person, never for the client
)

// Status is where a task has got to.
type Status struct {
	ID      string   `json:"id"`
	State   string   `json:"state"`
	Steps   int      `json:"steps"`
	Tab     string   `json:"tab,omitempty"`
	Doing   string   `json:"doing,omitempty"`   // the latest action
	Waiting string   `json:"waiting,omitempty"` // its question, or why it is paused
	Options []string `json:"options,omitempty"`
	Answer  string   `json:"answer,omitempty"`
	Message string   `json:"message,omitempty"`
	Sources []string `json:"sources,omitempty"`
	Ended   bool     `json:"ended"`
}

// Task is a run of yoke's own agent for a client. It outlives the call that started it.
type Task struct {
	client  *Client
	agent   *agent.Agent
	stop    context.CancelFunc
	done    chan struct{}
	replies chan string

	mu      sync.Mutex
	status  Status
	events  []event.Event
	changed chan struct{} // closed, and replaced, at each change

	pausedByClient bool
}

// Start begins a task. Its words are the client's and not the person's, so they
// grant nothing, and it shares what the client has read and been granted.
func (c *Client) Start(ctx context.Context, agents Agents, request Request) (*Task, error) {
	mode, schema, err := request.check(c.gate.Mode())
	if err != nil {
		return nil, usageError{err}
	}
	s, err := c.seatFor(request.Place, request.URL)
	if err != nil {
		return nil, err
	}
	options, err := agents(ctx)
	if err != nil {
		return nil, err
	}
	ctx = context.WithValue(ctx, profileKey{}, s.place.Profile)
	if _, err := s.Tabs(ctx); err != nil { // The client's first tab starts its scope.
		return nil, err
	}
	s.Release(ctx)

	t := &Task{client: c, done: make(chan struct{}), replies: make(chan string, 1), changed: make(chan struct{})}
	t.status = Status{ID: strings.ToLower(rand.Text()[:8]), State: Running}
	options.Gate, options.Schema, options.Emit, options.Ask = c.options.Gate, schema, t.note, t.ask
	options.Gate.Mode, options.Gate.Asker = mode, gate.AskerFunc(t.approve)
	options.Browser = c.toolOptions(s.place, port.Identity{Session: s.place.Session}, new(announcer)) // A run announces itself.
	options.Browser.Resume = true
	if t.agent, err = agent.New(ctx, options); err != nil {
		return nil, err
	}
	t.agent.Gate().Merge(c.gate.State())
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	t.stop = stop
	if err = t.open(ctx, request.URL); err == nil {
		err = c.keep(t)
	}
	if err != nil {
		stop()
		t.agent.Close()
		return nil, err
	}
	go func() {
		defer close(t.done)
		defer stop()
		t.agent.Run(running, request.Task)
		t.agent.Close()
	}()
	return t, nil
}

func (r Request) check(most gate.Mode) (mode gate.Mode, schema *extract.Schema, err error) {
	if strings.TrimSpace(r.Task) == "" {
		return "", nil, errors.New("task is missing")
	}
	usual := gate.Act
	if text := string(r.Schema); text != "" && text != "null" {
		_ = json.Unmarshal(r.Schema, &text) // Some clients send the schema as a string.
		if schema, err = extract.Parse(text); err != nil {
			return "", nil, fmt.Errorf("schema: %w", err)
		}
		usual = gate.Ask
	}
	if most == gate.Ask {
		usual = most
	}
	if mode, err = gate.ParseMode(cmp.Or(r.Mode, string(usual))); err != nil {
		return "", nil, err
	}
	if order := []gate.Mode{gate.Ask, gate.Act, gate.Dev}; slices.Index(order, mode) > slices.Index(order, most) {
		return "", nil, fmt.Errorf("this server runs in %s mode; the person can start it with --mode %s", most, mode)
	}
	return mode, schema, nil
}

// open loads the task's address as a call of the client's, through the gate.
func (t *Task) open(ctx context.Context, address string) error {
	if address == "" {
		return nil
	}
	args, err := json.Marshal(map[string]string{"action": "new", "url": address})
	if err != nil {
		return err
	}
	defer t.share()
	return t.agent.Session().Call(ctx, "tabs", args).Err
}

func (c *Client) keep(t *Task) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if live := slices.DeleteFunc(slices.Clone(c.tasks), (*Task).over); len(live) >= mostRunningTasks {
		return fmt.Errorf("%d tasks are running; wait for one, or stop it", mostRunningTasks)
	}
	if oldest := slices.IndexFunc(c.tasks, (*Task).over); oldest >= 0 && len(c.tasks) >= keptTasks {
		c.tasks = slices.Delete(c.tasks, oldest, oldest+1)
	}
	c.tasks = append(c.tasks, t)
	return nil
}

// Tasks lists the client's tasks, oldest first.
func (c *Client) Tasks() []*Task {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.tasks)
}

// Task returns the task with this id or, given none, the latest.
func (c *Client) Task(id string) (*Task, error) {
	for _, t := range slices.Backward(c.Tasks()) {
		if id == "" || t.Status().ID == id {
			return t, nil
		}
	}
	return nil, Usagef("there is no such task")
}

func (t *Task) over() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// share must come before anything that the task has read can reach the client.
func (t *Task) share() { t.client.gate.Merge(t.agent.Gate().State()) }

func (t *Task) update(change func(*Status)) {
	t.share()
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.status)
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *Task) note(e event.Event) {
	switch told := e.(type) {
	case event.Request, event.Delta:
		return // They are large, and a request holds the person's memory.
	case event.Result:
		told.Image = nil
		e = told
	}
	t.update(func(s *Status) {
		t.events = append(t.events, e)
		switch e := e.(type) {
		case event.Reply:
			s.Steps = e.Step
		case event.Result:
			s.Doing = e.Summary
		case event.Page:
			s.Tab = e.Tab
		case event.Control:
			if s.State, s.Waiting = Running, ""; e.Person {
				s.State, s.Waiting = Paused, e.Reason
			}
		case event.Ended:
			*s = Status{ID: s.ID, Tab: s.Tab, Ended: true, State: string(e.Outcome), Steps: e.Steps, Answer: e.Answer, Message: e.Message, Sources: e.Sources}
		}
	})
}

// waitAs shows the task in a state until the returned function is called.
func (t *Task) waitAs(state, why string, options []string, e event.Event) (over func()) {
	t.update(func(s *Status) { s.State, s.Waiting, s.Options, t.events = state, why, options, append(t.events, e) })
	return func() {
		t.update(func(s *Status) {
			if s.State == state {
				s.State, s.Waiting, s.Options = Running, "", nil
			}
		})
	}
}

func (t *Task) ask(ctx context.Context, question string, options []string) (string, error) {
	defer t.waitAs(Asking, question, options, event.Question{Text: question, Options: options})()
	select {
	case reply := <-t.replies:
		return reply, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (t *Task) approve(ctx context.Context, card gate.Card) (gate.Answer, error) {
	asker := t.client.options.Gate.Asker
	if asker == nil {
		return gate.Deny, gate.ErrNobody
	}
	// The card's own words may hold what the client has no leave to read.
	why := fmt.Sprintf("the person's approval (%s, %s)", card.Kind, card.Site)
	defer t.waitAs(Approval, why, nil, event.Notice{Text: "Waiting for " + why + "."})()
	return asker.Ask(ctx, card)
}

// Status says where the task has got to.
func (t *Task) Status() Status {
	status, _, _ := t.Since(0)
	return status
}

// Since returns the events after the first seen, and a channel that closes at the next change.
func (t *Task) Since(seen int) (Status, []event.Event, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.status, slices.Clip(t.events[min(max(seen, 0), len(t.events)):]), t.changed
}

// Await waits until the task has ended or has a question, or until ctx ends. It shows progress each change.
func (t *Task) Await(ctx context.Context, progress func(Status)) Status {
	for {
		status, _, changed := t.Since(0)
		if status.Ended {
			<-t.done // Its tab is free once it has closed.
		}
		if status.Ended || status.State == Asking {
			return status
		}
		progress(status)
		select {
		case <-changed:
		case <-ctx.Done():
			return status
		}
	}
}

// Respond answers the task's question, or else steers it. It never answers an approval.
func (t *Task) Respond(text string) error {
	if strings.TrimSpace(text) == "" {
		return Usagef("text is missing")
	}
	t.agent.Gate().Merge(t.client.gate.State())
	answered := false
	t.update(func(s *Status) {
		if answered = s.State == Asking && len(t.replies) == 0; answered {
			s.State, s.Waiting, s.Options = Running, "", nil
			t.replies <- text
		}
	})
	if !answered && !t.agent.Steer(text) {
		return errEnded
	}
	return nil
}

var errEnded = Usagef("that task has ended")

// Pause stops the task before its next input.
func (t *Task) Pause() error {
	t.mu.Lock()
	status := t.status
	t.pausedByClient = t.pausedByClient || status.State != Paused
	t.mu.Unlock()
	if status.Ended {
		return errEnded
	}
	t.agent.TakeOver()
	return nil
}

// Resume undoes Pause. Only the person can end their own take-over.
func (t *Task) Resume() error {
	t.mu.Lock()
	status, mine := t.status, t.pausedByClient
	t.pausedByClient = false
	t.mu.Unlock()
	switch {
	case status.Ended:
		return errEnded
	case mine:
		t.agent.Resume()
	case status.State == Paused:
		return errors.New("the person has this task's tab; it goes on when they press Resume")
	}
	return nil
}

// Stop ends the task, and waits until it has.
func (t *Task) Stop() {
	t.stop()
	<-t.done
}
