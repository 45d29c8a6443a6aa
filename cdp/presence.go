package cdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/runtime"

	"yoke/internal/port"
)

// Presence is who has a tab, as its overlay shows it.
type Presence string

// The states of a tab.
const (
	Idle    Presence = "" // nobody is driving
	Driving Presence = "driving"
	Reading Presence = "reading"
	Yielded Presence = "yielded" // the person has taken over
)

// SignalKind is something that a person, or another client, did to a driven tab.
type SignalKind string

// The signals. The tab has yielded by the time a press or a key of the person's is heard.
const (
	PersonActed     SignalKind = "acted"
	PersonNavigated SignalKind = "navigated"
	StopPressed     SignalKind = "stop"
	TakeOverPressed SignalKind = "take-over"
	ResumePressed   SignalKind = "resume"
	LeaseLost       SignalKind = "lease lost"
)

// Signal reports what happened in a tab. Detail is the page's text, and never holds what was typed.
type Signal struct {
	Kind   SignalKind
	Detail string
	Tab    *Tab
}

const (
	// presenceInterval is well inside the life that js/overlay.js gives an overlay.
	presenceInterval = time.Second
	// reportDelay is how long after its acknowledgement the page may report an input of ours.
	reportDelay = 500 * time.Millisecond
)

// WithoutTitlePrefix is a title as its page gave it.
func WithoutTitlePrefix(title string) string {
	for _, prefix := range []string{"[yoke]", "[yoke reading]", "[yoke paused]"} {
		title = strings.TrimPrefix(title, prefix)
	}
	return strings.TrimSpace(title)
}

// Presence returns who has the tab.
func (t *Tab) Presence() Presence { return locked(t, func() Presence { return t.presence }) }

// Show says who has the tab. Anything but Idle takes its lease and starts holding
// its requests; Idle gives it back as it was.
func (t *Tab) Show(ctx context.Context, presence Presence) error {
	b := t.browser
	if presence != Idle {
		if locked(t, func() bool { return t.presence == presence && !t.ousted }) {
			return nil
		}
		if err := t.Reserve(ctx); err != nil {
			return err
		}
	}
	var shown port.Reply[runtime.CallFunctionOnResult]
	var top *document
	t.update(func() {
		t.setPresence(presence)
		if presence != Idle && !t.engaged {
			t.engage()
		}
		if top = t.documents[t.mainFrame()]; top != nil {
			shown = top.send("showOverlay", presence, b.options.Driver)
		}
	})
	if presence == Idle {
		t.disengage(ctx)
		if top != nil {
			ctx, done := t.watch(ctx, 200*time.Millisecond, false)
			defer done()
			_, _ = shown.Wait(ctx) // An overlay that misses this clears itself.
		}
	}
	return nil
}

// Reserve takes the tab's lease, so that no other client drives it, until Show(Idle).
func (t *Tab) Reserve(ctx context.Context) error {
	if locked(t, func() bool { return t.leased && !t.ousted }) {
		return nil
	}
	if t.Closed() {
		return ErrTabClosed
	}
	leased, err := ask(ctx, t.browser, port.Lease, port.LeaseParams{TargetID: t.target, Driver: t.browser.options.Driver})
	if refusal, ok := errors.AsType[*cdproto.Error](err); ok {
		return fmt.Errorf("%s; use another tab", refusal.Message)
	} else if err != nil {
		return err
	}
	t.update(func() {
		t.leased, t.ousted, t.page.Tab, t.dialog = true, false, leased.ID, cmp.Or(t.dialog, leased.Dialog)
	})
	return nil
}

// WatchLogs has the keeper buffer the tab's console and network from here on.
func (t *Tab) WatchLogs() {
	t.watchLogs.Do(func() { port.Send(t.browser.conn.Browser(), port.Watch, port.TabParams{TargetID: t.target}) })
}

// setPresence needs the lock held.
func (t *Tab) setPresence(presence Presence) {
	t.presence = presence
	if presence == Yielded || presence == Idle {
		t.hold.drop()
	}
	if presence == Yielded {
		t.interrupt(ErrYielded, true)
	}
}

// engage needs the lock held.
func (t *Tab) engage() {
	t.engaged = true
	// A background tab draws no frames, and its fields take no focus, without this.
	port.Send(t.session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	for _, session := range t.sessions() {
		t.holdRequests(session)
	}
}

func (t *Tab) disengage(ctx context.Context) {
	// Ending the hold releases what is held, so every decision must have been sent first.
	if t.await(ctx, func() bool { return t.hold.deciding == 0 }) != nil {
		return
	}
	t.update(func() {
		if !t.leased || t.presence != Idle {
			return
		}
		t.leased, t.engaged = false, false
		port.Send(t.session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{})
		for _, session := range t.sessions() {
			port.Send(session, fetch.Disable, cdp.Empty{})
		}
		port.Send(t.browser.conn.Browser(), port.Release, port.TabParams{TargetID: t.target})
	})
}

func (t *Tab) loseLease(to string) {
	t.update(func() {
		t.ousted = true
		t.setPresence(Idle)
		t.interrupt(ErrYielded, true)
		if top := t.documents[t.mainFrame()]; top != nil {
			top.send("showOverlay", Idle, "")
		}
	})
	go t.disengage(context.Background()) // Its wait ends with the decisions that were just cancelled.
	t.signal(Signal{Kind: LeaseLost, Detail: to})
}

// repeatPresence keeps the overlays alive for as long as the connection is.
func (b *Browser) repeatPresence() {
	ticker := time.NewTicker(presenceInterval)
	defer ticker.Stop()
	unanswered := map[*Tab]<-chan struct{}{}
	for {
		select {
		case <-b.conn.Done():
			return
		case <-ticker.C:
		}
		sent := map[*Tab]<-chan struct{}{}
		for _, t := range b.Attached() {
			if last, ok := unanswered[t]; ok && !isDone(last) {
				sent[t] = last // Calls must not pile up behind a frozen page.
				continue
			}
			t.mu.Lock()
			t.needTop()
			if top := t.documents[t.mainFrame()]; top != nil && t.presence != Idle {
				sent[t] = top.send("showOverlay", t.presence, b.options.Driver).Done()
			}
			t.mu.Unlock()
		}
		unanswered = sent
	}
}

func isDone(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// sentInput counts the presses and keys that were sent and that the page has yet to report.
type sentInput struct {
	pointer, key int
	pointerAt    *Point
	inFlight     int
	acknowledged time.Time
}

func (s *sentInput) expire() {
	if s.inFlight == 0 && time.Since(s.acknowledged) > reportDelay {
		s.pointer, s.key = 0, 0
	}
}

// claim reports whether an input that the page saw was one of ours.
func (s *sentInput) claim(kind string) bool {
	s.expire()
	count := &s.key
	if kind == "pointer" {
		count = &s.pointer
	}
	if *count == 0 {
		return false
	}
	*count--
	return true
}

func (t *Tab) inputReported(event runtime.EventBindingCalled) {
	var report struct {
		Input  string `json:"input"`
		Detail string `json:"detail"`
		Button string `json:"button"`
	}
	if event.Name != reportBinding || unmarshal([]byte(event.Payload), &report) != nil {
		return
	}
	if locked(t, func() bool { return t.sent.claim(report.Input) || t.presence == Idle }) {
		return
	}
	switch kind := SignalKind(report.Button); kind {
	case "":
		t.personActed(Signal{Kind: PersonActed, Detail: report.Detail})
	case StopPressed, TakeOverPressed:
		t.personActed(Signal{Kind: kind})
	case ResumePressed:
		t.signal(Signal{Kind: kind})
	default: // The label around the buttons.
	}
}

// personActed yields before anyone is told, so that no input can follow the person's.
func (t *Tab) personActed(signal Signal) {
	t.Yield()
	t.signal(signal)
}

// Yield is Show(Yielded) for a tab that is being driven. It never waits.
func (t *Tab) Yield() {
	t.update(func() {
		t.setPresence(Yielded)
		if top := t.documents[t.mainFrame()]; top != nil {
			top.send("showOverlay", Yielded, t.browser.options.Driver)
		}
	})
}

func (t *Tab) signal(signal Signal) {
	if signal.Tab = t; t.browser.options.Signal != nil {
		t.browser.options.Signal(signal)
	}
}
