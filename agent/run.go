package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/port"
	"yoke/internal/safetext"
	"yoke/llm"
)

// run is one task on its way. Apart from control and risk, only its own goroutine touches it.
type run struct {
	*Agent
	control  control
	scripted bool // its steps come from code
	risk     risk

	mind
	loops      loops
	claims     claims
	vision     vision
	page       cdp.Page // as the model last saw it
	startURL   string   // the person's own tab when they gave the task
	needsView  bool     // the page may have changed unseen
	lostView   bool     // compaction has dropped the view that changes are told against
	mustPlan   bool     // nothing may change until the person has reviewed a plan
	planEdited bool     // they changed the last one
	lastDeed   string
	// afterCall, if set, hears each of the model's calls, and may end the loop.
	afterCall func(Done) (stop bool)

	ended    event.Ended // so far
	finished bool        // the model has given its last word
	cut      error       // what a tool found that ends the run
}

// risk lets the gate save a checkpoint while a call is in progress, and the memory holds still.
type risk struct {
	mu     sync.Mutex
	inCall bool
}

// atRisk fails if the checkpoint is not saved, and an older one could be continued from.
func (r *run) atRisk(ifLost gate.State) error {
	r.risk.mu.Lock()
	defer r.risk.mu.Unlock()
	if !r.risk.inCall {
		return nil
	}
	if err := r.save(ifLost); r.memory.ID != 0 && !r.scripted {
		return err
	}
	return nil
}

func (r *run) setInCall(inCall bool) {
	r.risk.mu.Lock()
	defer r.risk.mu.Unlock()
	r.risk.inCall = inCall
}

// cutShort ends a run with an outcome other than Failed.
type cutShort struct { //nolint:errname // It is an ending, and not always a fault.
	outcome event.Outcome
	message string
}

func (c *cutShort) Error() string { return c.message }

// conduct frames work as a run: its events, its place in the store, and its end.
func (a *Agent) conduct(ctx context.Context, started event.Started, scripted bool, work func(context.Context, *run) error) event.Ended {
	if !a.busy.TryLock() {
		return event.Ended{Outcome: event.Failed, Message: sentence(errBusy.Error())}
	}
	defer a.busy.Unlock()
	began := time.Now()
	inner, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{Agent: a, control: control{stop: stop}, scripted: scripted, needsView: true}
	a.mu.Lock()
	a.live = r
	a.mu.Unlock()

	if started.Continued {
		started.Task = a.memory.Task
	}
	a.memory.ID, a.memory.sent = a.journal.begin(a.memory.ID, started.Task), len(a.memory.Turns)
	started.Conversation, started.Mode = a.memory.ID, a.gate.Mode()
	r.mode = started.Mode
	a.journal.emit(started)

	err := work(inner, r)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = errStopped
	case inner.Err() != nil:
		err = context.Cause(inner)
	}
	r.conclude(err)
	r.ended.Took = time.Since(began)

	const patience = 3 * time.Second
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_ = a.session.Show(parting, cdp.Idle) // An overlay that misses this clears itself.
	a.checkpoint(a.gate.State())
	a.mu.Lock()
	a.live, a.unfinished = nil, a.memory.Unfinished
	a.mu.Unlock()
	a.journal.emit(r.ended)
	return r.ended
}

// conclude words the end of a run.
func (r *run) conclude(err error) {
	r.memory.answerOpenCalls("Not run: the run ended first.")
	for _, text := range r.control.close() {
		r.hear(text) // It is kept for whoever continues.
	}
	if err == nil {
		r.memory.Unfinished = false
		if r.ended.Outcome = cmp.Or(r.ended.Outcome, event.Success); r.gate.NeededPerson() || r.claims.neededPerson {
			r.ended.Outcome, r.ended.Message = event.NeedsPerson, cmp.Or(r.claims.refusal, "Something was refused because nobody could be asked.")
		}
		return
	}
	r.ended.Outcome, r.ended.Message = event.Failed, sentence(err.Error())
	if short, ok := errors.AsType[*cutShort](err); ok {
		r.ended.Outcome = short.outcome
	} else if refusal, ok := errors.AsType[*gate.Refusal](err); ok && (refusal.NeedsPerson || refusal.HandOver) {
		r.ended.Outcome = event.NeedsPerson
	} else if errors.Is(err, errStopped) {
		r.ended.Outcome, r.ended.Message = event.Stopped, "Stopped."
	} else if errors.Is(err, port.ErrClosed) {
		r.ended.Message = "The browser was closed."
	}
	if r.scripted || !r.memory.Unfinished || r.ended.Steps == 0 && !errors.Is(err, port.ErrClosed) {
		return
	}
	r.ended.Message += r.whereabouts()
	if r.options.Attended {
		r.ended.Message += " /continue carries on."
	} else if r.options.Store != nil && !r.options.Unattended {
		r.ended.Message += " `yoke run --continue` carries on."
	}
}

func (r *run) whereabouts() (words string) {
	if plan := r.memory.Plan; plan.Done < len(plan.Steps) {
		words += fmt.Sprintf(" It was at step %d of %d: %s", plan.Done+1, len(plan.Steps), sentence(safetext.Clip(plan.Steps[plan.Done], 100)))
	}
	if r.lastDeed != "" {
		words += fmt.Sprintf(" The last action was %s, and the page is %s.", r.lastDeed, safetext.Clip(cmp.Or(r.page.Title, r.page.URL), 80))
	}
	return words
}

// sentence gives text a capital and a full stop, unless it starts with a name or an address.
func sentence(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if first, size := utf8.DecodeRuneInString(text); word == "the" || word == "a" {
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	if last, _ := utf8.DecodeLastRuneInString(text); strings.ContainsRune(".?!。", last) {
		return text
	}
	return text + "."
}

// pursue takes on a new task.
func (r *run) pursue(ctx context.Context, url, task string) error {
	if strings.TrimSpace(task) == "" {
		return errors.New("the task is empty; say what yoke should do")
	}
	if r.options.Warnings != nil && len(r.memory.Turns) == 0 {
		for _, warning := range r.options.Warnings() {
			r.journal.warn("%s", warning)
		}
	}
	if err := r.refreshMind(ctx); err != nil {
		return err
	}
	if err := r.checkLength(task); err != nil {
		return err
	}
	if url != "" {
		if err := r.session.Open(ctx, url); err != nil {
			return err
		}
	}
	if err := r.enter(ctx, url+"\n"+task); err != nil {
		return err
	}
	if err := r.takeOn(ctx, task); err != nil {
		return err
	}
	return r.loop(ctx, r.options.MaxSteps)
}

// carryOn takes up the unfinished task.
func (r *run) carryOn(ctx context.Context) error {
	if err := r.refreshMind(ctx); err != nil {
		return err
	}
	if err := r.enter(ctx, ""); err != nil {
		return err
	}
	if len(r.memory.Plan.Steps) > 0 {
		r.journal.emit(r.memory.Plan)
	}
	r.memory.add(llm.Message{Role: llm.User, Text: "Carry on with the task. Do not repeat what is already done."})
	return r.loop(ctx, r.options.MaxSteps)
}

// enter takes the person's tab, and gives the gate their words.
func (r *run) enter(ctx context.Context, words string) error {
	if err := r.takeTab(ctx); errors.Is(err, cdp.ErrTabClosed) {
		return errors.New("the tab was closed; pick another, and give the task again")
	} else if err != nil {
		return err
	}
	conn, err := r.session.Conn(ctx)
	if err != nil {
		return err
	}
	go r.stayConnected(ctx, conn)
	page, err := r.session.Page(ctx)
	if r.session.Private() {
		r.startURL = page.URL
	}
	r.grantFor(words)
	if !r.options.Attended {
		r.journal.publishTo(conn, r.options.Browser.Driver)
	}
	r.journal.emit(pageEvent(page))
	return err
}

// stayConnected makes up for a dropped connection, and stops the run if the browser has gone.
func (r *run) stayConnected(ctx context.Context, conn *port.Conn) {
	for {
		select {
		case <-conn.Done():
		case <-ctx.Done():
			return
		}
		var err error
		if conn, err = r.session.Rejoin(ctx); err != nil {
			r.control.stop(err)
			return
		}
		r.journal.conn.Store(conn)
	}
}

// grantFor gives the gate a message. An outside client's is not the person's word, and grants nothing.
func (r *run) grantFor(words string) {
	if r.options.Gate.Outside {
		r.gate.Begin("", "")
	} else {
		r.gate.Begin(r.startURL, words)
	}
}

func (r *run) takeTab(ctx context.Context) error {
	if r.gate.Mode() == gate.Ask {
		return r.session.Show(ctx, cdp.Reading)
	}
	return r.session.Show(ctx, cdp.Driving)
}

// loop asks the model and does as it says, until it has finished or has used its steps.
func (r *run) loop(ctx context.Context, steps int) error {
	for limit := r.ended.Steps + steps; !r.finished || !r.control.finish(); {
		if r.finished = false; r.ended.Steps >= limit {
			return &cutShort{event.StepLimit, fmt.Sprintf("The limit of %d steps was reached.", steps)}
		}
		if err := r.prepare(ctx); err != nil {
			return err
		}
		reply, err := r.think(ctx)
		if errors.Is(err, errAskAgain) {
			continue
		} else if err != nil {
			return err
		}
		if len(reply.Calls) > 0 {
			err = r.act(ctx, reply.Calls)
		} else {
			err = r.takeAnswer(ctx, reply.Text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prepare brings the model's picture up to date, and makes it fit the window.
func (r *run) prepare(ctx context.Context) error {
	report, err := r.awaitPerson(ctx)
	if err != nil {
		return err
	}
	if report != "" {
		r.memory.tell(safetext.Defuse(report))
	}
	if err := r.refreshMind(ctx); err != nil {
		return err
	}
	for _, text := range r.control.takeMessages() {
		if err := r.checkLength(text); err != nil {
			r.journal.warn("That was not sent: %v.", err)
			continue
		}
		r.hear(text)
		if err := r.attach(ctx, text); err != nil {
			r.journal.warn("%v", err)
		}
	}
	return r.observe(ctx)
}

// hear takes in a message that the person sent during the run.
func (r *run) hear(text string) {
	r.journal.emit(event.Said{Text: text})
	r.grantFor(text)
	text = safetext.Defuse(text)
	r.memory.add(llm.Message{Role: llm.User, Text: text})
	r.memory.Said = append(r.memory.Said, text)
	r.loops, r.ended.Outcome, r.ended.Answer, r.ended.Message = loops{}, "", "", ""
}
