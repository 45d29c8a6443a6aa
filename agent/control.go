package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"yoke/agent/event"
	"yoke/cdp"
	"yoke/internal/safetext"
)

const (
	// wallInterval is how often a page that was handed over is checked: it gives no signal.
	wallInterval = time.Second
	mostDeeds    = 12
)

var (
	errSteered = errors.New("the person has sent a message")
	errStopped = errors.New("the person pressed Stop")
)

// control is the part of a run that the person reaches from other goroutines.
type control struct {
	stop context.CancelCauseFunc

	mu        sync.Mutex
	holder    event.Control
	overtaken bool          // the person has had the tab since the model last looked
	resumed   chan struct{} // closed when they give it back
	deeds     []deed
	messages  []string
	over      bool
	interrupt context.CancelCauseFunc // ends the wait in progress
	thinking  bool                    // and that wait is for the model
}

// TakeOver stops the run before its next input, until Resume.
func (a *Agent) TakeOver() {
	if r := a.running(); r != nil {
		r.control.yield(event.Control{Person: true})
	}
}

// Resume gives the tab back to the run.
func (a *Agent) Resume() {
	if r := a.running(); r != nil {
		r.control.resume()
	}
}

// Steer gives the live run a message from the person, or answers its question.
// It reports false if no run will read it.
func (a *Agent) Steer(text string) bool {
	r := a.running()
	return r != nil && !r.scripted && (settle(&a.waiting, anyPrompt, text) || r.control.say(text))
}

// signal runs on the connection's reader.
func (a *Agent) signal(signal cdp.Signal) {
	r := a.running()
	if r == nil {
		return
	}
	switch c := &r.control; signal.Kind {
	case cdp.PersonActed:
		c.yield(event.Control{Person: true, Reason: "You " + signal.Detail + "."})
		c.witness(deed{signal.Detail, signal.Tab.Page().URL, signal.Tab.Public()})
	case cdp.TakeOverPressed:
		c.yield(event.Control{Person: true})
	case cdp.ResumePressed:
		c.resume()
	case cdp.StopPressed:
		c.stop(errStopped)
	case cdp.LeaseLost:
		c.stop(fmt.Errorf("%s took over the tab", cmp.Or(signal.Detail, "another client")))
	case cdp.PersonNavigated: // The view on resuming shows where they went, if the gate allows.
	}
}

func (c *control) yield(holder event.Control) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holder.Person {
		return
	}
	c.holder, c.overtaken, c.resumed = holder, true, make(chan struct{})
	if c.interrupt != nil && !holder.HandOver {
		c.interrupt(cdp.ErrYielded)
	}
}

// noticeYield follows a call that a tab refused: it yields a moment before it says so.
func (c *control) noticeYield() {
	if !errors.Is(c.pending(), cdp.ErrYielded) {
		c.yield(event.Control{Person: true})
	}
}

func (c *control) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holder.Person {
		c.holder = event.Control{}
		close(c.resumed)
	}
}

// deed is something that the person did, in words that may be the page's.
type deed struct {
	words, pageURL string
	public         bool
}

func (c *control) witness(did deed) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deeds = slices.Compact(append(c.deeds, did))
	c.deeds = c.deeds[max(0, len(c.deeds)-mostDeeds):]
}

func (c *control) say(text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.over {
		return false
	}
	c.messages = append(c.messages, text)
	if c.interrupt != nil && c.thinking {
		c.interrupt(errSteered)
	}
	return true
}

func (c *control) takeMessages() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	messages := c.messages
	c.messages = nil
	return messages
}

// pending returns why the model's last reply no longer holds, if it does not.
func (c *control) pending() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reason()
}

func (c *control) reason() error {
	switch {
	case c.overtaken:
		return cdp.ErrYielded
	case len(c.messages) > 0:
		return errSteered
	}
	return nil
}

// finish closes the run to messages, unless one has yet to be read.
func (c *control) finish() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.over = len(c.messages) == 0
	return c.over
}

// during returns a context for one wait. A take-over ends it, and a message ends one for the model.
func (c *control) during(ctx context.Context, thinking bool) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if reason := c.reason(); reason != nil && (thinking || c.overtaken) {
		cancel(reason)
	}
	c.interrupt, c.thinking = cancel, thinking
	return ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.interrupt = nil
		cancel(nil)
	}
}

// awaitPerson returns once the run has the tab. If the person has had it, report says what they did.
func (r *run) awaitPerson(ctx context.Context) (report string, err error) {
	c := &r.control
	for {
		c.mu.Lock()
		holder, resumed, overtaken, deeds := c.holder, c.resumed, c.overtaken, c.deeds
		if !holder.Person {
			c.overtaken, c.deeds = false, nil
		}
		c.mu.Unlock()
		switch {
		case !overtaken:
			return "", nil
		case holder.Person:
			if err := r.standBy(ctx, holder, resumed); err != nil {
				return "", err
			}
			continue
		}
		r.journal.emit(event.Control{})
		r.loops, r.needsView = loops{}, true
		r.claims.failed, r.claims.rejected = "", "" // The person may have put it right.
		if err := r.takeTab(ctx); err != nil && !errors.Is(err, cdp.ErrTabClosed) {
			return "", err
		}
		report = "The person took over the browser, and has handed it back."
		if len(deeds) > 0 {
			report += " What they did: " + strings.Join(r.reportable(deeds), "; ") + "."
		}
		return report, nil
	}
}

// reportable words deeds for the model, which may not learn what is on a site that it cannot read.
func (r *run) reportable(deeds []deed) (told []string) {
	for _, did := range deeds {
		if !did.public && !r.gate.InScope(did.pageURL) {
			did.words = "used another site"
		}
		told = append(told, safetext.Clip(safetext.Line(did.words), 80))
	}
	return slices.Compact(told)
}

func (r *run) standBy(ctx context.Context, holder event.Control, resumed <-chan struct{}) error {
	if err := r.session.Show(ctx, cdp.Yielded); err != nil && !errors.Is(err, cdp.ErrTabClosed) {
		return err
	}
	walled := false
	if holder.HandOver {
		_ = r.session.Raise(ctx) // The person is told, wherever the window is.
		page, _ := r.session.Page(ctx)
		walled = page.Wall != ""
	}
	r.journal.emit(holder)
	look := time.NewTicker(wallInterval)
	defer look.Stop()
	for {
		select {
		case <-resumed:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-look.C:
		}
		page, err := r.session.Page(ctx)
		if err != nil {
			return err
		}
		r.journal.emit(pageEvent(page))
		if walled = walled || holder.HandOver && page.Wall != ""; walled && holder.Ready != (page.Wall == "") {
			holder.Ready = page.Wall == ""
			r.journal.emit(holder)
		}
	}
}

// canHandOver reports whether somebody could act in the browser, and resume.
func (r *run) canHandOver(ctx context.Context) bool {
	return r.options.Attended || r.options.Ask != nil && !r.session.Headless(ctx)
}

// handOver gives the tab to the person before the next step, or fails if nobody can take it.
func (r *run) handOver(ctx context.Context, reason string) error {
	if !r.canHandOver(ctx) {
		return &cutShort{event.NeedsPerson, "This needs a person in the browser: " + sentence(reason)}
	}
	r.control.yield(event.Control{Person: true, HandOver: true, Reason: reason})
	return nil
}

// close refuses further messages, and returns those that were never read.
func (c *control) close() []string {
	c.mu.Lock()
	c.over = true
	c.mu.Unlock()
	return c.takeMessages()
}
