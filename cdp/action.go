package cdp

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"yoke/internal/port"
)

// How long each kind of reaction is waited for, once it is known to have begun.
const (
	requestPatience  = 8 * time.Second
	timerPatience    = 2500 * time.Millisecond
	framePatience    = 3 * time.Second
	popupPatience    = 5 * time.Second
	downloadPatience = 10 * time.Second
	// startPatience is for a navigation, popup or download that the page has only asked for.
	startPatience = 500 * time.Millisecond
	// mostLoads stops the following of a page that keeps redirecting.
	mostLoads = 12
)

// Outcome is what happened in a tab since the last action's outcome.
type Outcome struct {
	Navigated  bool         // it shows a new document
	Busy       bool         // it was still loading when the wait ended
	Dialog     *port.Dialog // a dialog now blocks it
	Chooser    bool         // it asked for a file
	Closed     bool         // it closed itself
	Opened     []*Tab
	Downloads  []Download
	Refused    error    // the guard stopped a load or a write
	Wrote      bool     // a request that may change something was sent
	Rejected   int      // the HTTP error that such a request got
	Unanswered []string // the addresses of such requests that got no answer
	Notes      []string // what the steps have to add, such as a value that the page reformatted
}

// activity is what a tab has under way.
type activity struct {
	acting, byPerson bool
	explained        bool                 // the page or an action is behind the pending navigation
	expectsPage      bool                 // a navigation began, and has shown no page
	navigating       map[cdp.FrameID]bool // true once it has really started
	worldless        map[cdp.FrameID]bool // frames that have navigated, and cannot be read yet
	scripts          map[network.RequestID]bool
	loadedScripts    bool
	popupsAsked      int
	popups           []*Tab
	downloads        map[string]*Download
	chooser          *chooser
	dragged          *input.DragData
	outcome          Outcome
}

func newActivity() activity {
	return activity{
		navigating: map[cdp.FrameID]bool{}, worldless: map[cdp.FrameID]bool{},
		scripts: map[network.RequestID]bool{}, downloads: map[string]*Download{},
	}
}

func (a *activity) noteNavigation(frame cdp.FrameID, started bool) {
	if a.acting {
		a.navigating[frame] = a.navigating[frame] || started
	}
}

// Action is the input of one call to Do.
type Action struct {
	tab     *Tab
	touched []*document        // the documents that got input, to be settled
	known   map[*document]bool // those that need no wait to load
	calm    *document          // one that has settled since its last input
	notes   []string
	// download is set when the page has asked for one.
	download bool
}

// Do runs steps, then waits for the page's reaction. Until then, and a little
// longer, guard decides each request before it leaves. A nil guard marks the
// person's own command: it runs during a take-over, and nothing is held.
func (t *Tab) Do(ctx context.Context, guard Guard, steps func(context.Context, *Action) error) (Outcome, error) {
	// A card about the last action's requests is answered before the next action starts.
	if err := t.await(ctx, func() bool { return t.hold.deciding == 0 }); err != nil {
		return Outcome{}, err
	}
	if guard != nil && locked(t, func() bool { return t.presence == Yielded || t.ousted }) {
		return Outcome{}, ErrYielded
	}
	t.browser.follow()
	a := &Action{tab: t, known: map[*document]bool{}}
	for _, d := range t.allDocuments() {
		a.known[d] = true
	}
	settled := t.guardWith(ctx, guard)
	defer settled()
	t.update(func() {
		act := &t.activity
		act.acting, act.byPerson, act.popupsAsked, act.chooser, act.expectsPage = true, guard == nil, 0, nil, false
		clear(act.navigating)
		clear(act.worldless)
		clear(act.scripts)
	})

	err := steps(ctx, a)
	if _, refused := errors.AsType[*PageError](err); err == nil || refused {
		settleErr := a.within(ctx, a.settle)
		if unsent, ok := errors.AsType[*unsentError](settleErr); ok {
			settleErr = unsent.error // The steps themselves were sent.
		}
		err = cmp.Or(err, settleErr)
	}
	return a.finish(ctx, err)
}

// within runs one step under the tab's time limit.
func (a *Action) within(ctx context.Context, step func(context.Context) error) error {
	t := a.tab
	ctx, done := t.watch(ctx, t.browser.options.Timeout, !locked(t, func() bool { return t.activity.byPerson }))
	defer done()
	if ctx.Err() != nil {
		return &unsentError{context.Cause(ctx)}
	}
	return step(ctx)
}

// unsentError marks a failure that came before a step had done anything.
type unsentError struct{ error }

func (e *unsentError) Unwrap() error { return e.error }

// touch notes that a document is about to get input.
func (a *Action) touch(d *document) {
	begun := slices.Contains(a.touched, d)
	if a.enlist(d); !begun {
		d.send("beginAction")
	}
}

// enlist is touch for a step whose first call begins the action in the page.
func (a *Action) enlist(d *document) {
	if a.calm = nil; slices.Contains(a.touched, d) {
		return
	}
	if t := a.tab; !slices.Contains(t.followed, d.session) {
		t.followed = append(t.followed, d.session)
		// Scripts that the page imports are invisible to it until they have run.
		port.Send(d.session, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(0)), MaxResourceBufferSize: new(int64(0)), MaxPostDataSize: new(int64(0))})
		port.Send(d.session, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	}
	a.touched = append(a.touched, d)
	if d.parent != nil {
		a.touch(d.parent)
	}
}

// unfollow undoes what enlist turned on. It is called after the look that follows an action, so as not to hold that up.
func (t *Tab) unfollow() {
	for _, session := range t.followed {
		port.Send(session, network.Disable, cdp.Empty{})
		port.Send(session, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{})
	}
	t.followed = nil
}

func (a *Action) finish(ctx context.Context, err error) (Outcome, error) {
	t := a.tab
	if ctx.Err() == nil {
		if waitErr := t.await(ctx, func() bool { return t.hold.deciding == 0 }); err == nil {
			err = waitErr
		}
	}
	for _, d := range a.touched {
		// What a dialog has paused goes on when it is answered, and is waited for then.
		if t.isLive(d) && t.Dialog() == nil {
			d.send("endAction")
		}
	}
	var outcome Outcome
	t.update(func() {
		act := &t.activity
		outcome, act.outcome, act.acting = act.outcome, Outcome{}, false
		outcome.Dialog, outcome.Chooser, outcome.Notes = t.dialog, act.chooser != nil, a.notes
		outcome.Opened, act.popups = act.popups, nil
		outcome.Downloads = act.takeDownloads()
		outcome.Unanswered = append(outcome.Unanswered, slices.Sorted(maps.Values(t.hold.writes))...)
		clear(t.hold.writes)
	})
	outcome.Opened = slices.DeleteFunc(outcome.Opened, (*Tab).Closed)
	// A dialog or a closing tab that follows input is its effect, not its failure.
	_, blocked := errors.AsType[*DialogError](err)
	if _, unsent := errors.AsType[*unsentError](err); !unsent && (blocked || errors.Is(err, ErrTabClosed)) {
		outcome.Closed, err = !blocked, nil
	}
	return outcome, err
}

type settled struct {
	Busy     bool `json:"busy"`
	Download bool `json:"download"`
}

// settle waits until the page has finished reacting.
func (a *Action) settle(ctx context.Context) error {
	t := a.tab
	for range mostLoads {
		if err := a.settleTouched(ctx, timerPatience); err != nil {
			return err
		}
		if err := a.awaitLoads(ctx); err != nil {
			return err
		}
		fresh, err := a.settleFresh(ctx)
		if err != nil {
			return err
		}
		var scripts, navigating bool
		t.update(func() {
			scripts, t.activity.loadedScripts = t.activity.loadedScripts, false
			_, navigating = t.activity.navigating[t.mainFrame()]
		})
		if !navigating && (fresh || !scripts) && a.knowsTop() {
			break
		}
	}
	a.awaitPopups(ctx)
	a.awaitDownloads(ctx)
	// A write whose answer the page does not wait for still has an outcome.
	if !locked(t, func() bool { return t.activity.outcome.Busy }) {
		t.awaitFor(ctx, startPatience, func() bool { return len(t.hold.writes) == 0 })
	}
	return context.Cause(ctx)
}

func (a *Action) knowsTop() bool {
	return a.known[locked(a.tab, func() *document { return a.tab.documents[a.tab.mainFrame()] })]
}

// settleTouched waits for the reaction of the documents that got input, innermost first.
func (a *Action) settleTouched(ctx context.Context, timers time.Duration) error {
	calm := a.calm
	a.calm = nil
	for _, d := range a.touched {
		if d == calm || !a.tab.isLive(d) {
			continue
		}
		for again := true; again; {
			began := time.Now()
			err := a.settleDocument(ctx, d, "settle", requestPatience.Milliseconds(), timers.Milliseconds())
			if err == nil {
				again, err = a.wasHeldUp(ctx, began)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// wasHeldUp reports whether a wait ran out because a request was waiting for a person. It then gets its time afresh.
func (a *Action) wasHeldUp(ctx context.Context, began time.Time) (bool, error) {
	t := a.tab
	err := t.await(ctx, func() bool { return t.hold.deciding == 0 })
	return locked(t, func() bool { return t.activity.outcome.Busy && t.hold.answered.After(began) }), err
}

func (a *Action) settleDocument(ctx context.Context, d *document, how string, args ...any) error {
	result, err := call[settled](ctx, d, how, args...)
	if errors.Is(err, errGone) {
		if d.frame != a.tab.mainFrame() {
			return nil
		}
		_, err = a.tab.topAfter(ctx, d)
		return err
	}
	a.noteSettled(d, result)
	return err
}

func (a *Action) noteSettled(d *document, result settled) {
	a.download = a.download || result.Download
	if d.frame == a.tab.mainFrame() || result.Busy {
		a.tab.update(func() { a.tab.activity.outcome.Busy = result.Busy })
	}
}

// awaitLoads waits for the navigations and scripts that the action started.
func (a *Action) awaitLoads(ctx context.Context) error {
	t, act, main := a.tab, &a.tab.activity, a.tab.mainFrame()
	if !t.awaitFor(ctx, startPatience, func() bool { return !slices.Contains(slices.Collect(maps.Values(act.navigating)), false) }) {
		t.update(func() { maps.DeleteFunc(act.navigating, func(_ cdp.FrameID, started bool) bool { return !started }) })
	}
	if err := t.await(ctx, func() bool { return !act.navigating[main] && t.hold.deciding == 0 }); err != nil {
		return err
	}
	if a.knowsTop() && !t.awaitFor(ctx, framePatience, func() bool { return len(act.navigating)+len(act.worldless)+len(act.scripts) == 0 }) {
		t.update(func() {
			clear(act.worldless)
			clear(act.navigating)
			clear(act.scripts)
			act.outcome.Busy, act.loadedScripts = true, false
		})
	}
	return context.Cause(ctx)
}

// settleFresh waits for new documents to load, and reports whether the top one is new.
func (a *Action) settleFresh(ctx context.Context) (bool, error) {
	top, err := a.tab.top(ctx)
	if err != nil {
		return false, err
	}
	fresh := !a.known[top]
	if fresh {
		a.known[top] = true
		if err := a.settleDocument(ctx, top, "settleLoad"); err != nil {
			return true, err
		}
	}
	// Frames load side by side, and one that never finishes must not hold up the page.
	frames, cancel := context.WithTimeout(ctx, framePatience/2)
	defer cancel()
	var loading []func()
	for _, d := range a.tab.allDocuments() {
		if !a.known[d] && d.frame != top.frame {
			a.known[d] = true
			reply := d.send("settleFrame")
			loading = append(loading, func() { _, _ = reply.Wait(frames) })
		}
	}
	for _, wait := range loading {
		wait()
	}
	return fresh, context.Cause(ctx)
}

func (a *Action) awaitPopups(ctx context.Context) {
	t, act := a.tab, &a.tab.activity
	t.awaitFor(ctx, popupPatience, func() bool { return len(act.popups) >= act.popupsAsked })
	for _, popup := range locked(t, func() []*Tab { return slices.Clone(act.popups) }) {
		loaded := func() bool { return !popup.hold.popup || popup.broken != nil || len(popup.activity.downloads) > 0 }
		// One that a script fills in never asks for a page.
		if popup.awaitFor(ctx, startPatience, func() bool { return loaded() || len(popup.hold.loads) > 0 }) {
			_ = popup.await(ctx, func() bool { return popup.hold.deciding == 0 }) // The caller checks ctx.
			popup.awaitFor(ctx, popupPatience, loaded)
		}
	}
}
