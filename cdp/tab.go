package cdp

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
)

// lookTimeout bounds calls that only look, which a live page answers at once.
const lookTimeout = 10 * time.Second

// Page says what a tab shows.
type Page struct {
	Tab   string `json:"tab"`
	URL   string `json:"url"`
	Title string `json:"title"`
	// Wall is "sign-in", "code" or "captcha" when the page asks for what only a person may give.
	Wall string `json:"wall,omitempty"`
	Type string `json:"type,omitempty"` // the document's media type
}

// Tab is one attached tab. Callers take turns at it, with Take.
type Tab struct {
	browser *Browser
	target  target.ID
	session port.Session
	public  bool
	turn    chan struct{}

	watchLogs sync.Once
	overhear  atomic.Pointer[func(*port.Event)] // set by the holder of the turn, to hear events too

	// Only the holder of the turn touches these.
	seen      *sighting
	refOwners map[int]*document // for refs inside frames
	followed  []port.Session    // those that report scripts and file choosers

	mu         sync.Mutex
	changed    chan struct{} // closed, and replaced, when anything below changes
	page       Page
	children   map[target.SessionID]port.Session // cross-site frames and service workers
	documents  map[cdp.FrameID]*document
	frameURLs  map[cdp.FrameID]string
	listing    map[target.SessionID]<-chan struct{} // closed once a session has listed the documents that it found
	found      map[cdp.FrameID]bool                 // such documents, until they have their scripts
	equipBlank func()                               // set while a blank page has no scripts, as most are left before they are read
	dialog     *port.Dialog
	broken     error // ErrCrashed or ErrTabClosed
	crashed    bool  // at some time; a session set up then is too late for the page that follows
	waiters    map[*waiter]struct{}
	presence   Presence
	preparing  int // sessions that have yet to list their documents and frames
	leased     bool
	ousted     bool // its lease was taken away, and it has not had another
	engaged    bool // its requests are being held
	sent       sentInput
	hold       holdState
	activity   activity
}

func newTab(b *Browser, tab port.Tab, session port.Session, public bool) *Tab {
	return &Tab{
		browser: b, target: tab.TargetID, session: session, public: public,
		turn: make(chan struct{}, 1), changed: make(chan struct{}),
		page: Page{Tab: tab.ID, URL: tab.URL, Title: tab.Title}, dialog: tab.Dialog,
		refOwners: map[int]*document{}, children: map[target.SessionID]port.Session{},
		documents: map[cdp.FrameID]*document{}, frameURLs: map[cdp.FrameID]string{},
		listing: map[target.SessionID]<-chan struct{}{}, found: map[cdp.FrameID]bool{},
		waiters: map[*waiter]struct{}{}, hold: newHoldState(), activity: newActivity(),
	}
}

// prepare sets up the session of the tab or of one of its cross-site frames. The
// lock must be held. Scripts are never sent to run at once: a navigation that
// overtakes such a command crashes the page.
func (t *Tab) prepare(s port.Session) {
	port.Send(s, inspector.Enable, cdp.Empty{})
	port.Send(s, page.Enable, page.EnableParams{})
	port.Send(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: probeScript})
	port.Send(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: world().source, WorldName: world().name})
	t.listing[s.ID] = port.Send(s, runtime.Enable, cdp.Empty{}).Done()
	// Otherwise each error that a page throws, even one it catches, has its script parsed again for a trace.
	port.Send(s, runtime.SetMaxCallStackSizeToCapture, runtime.SetMaxCallStackSizeToCaptureParams{})
	port.Send(s, runtime.AddBinding, runtime.AddBindingParams{Name: reportBinding, ExecutionContextName: world().name})
	children := port.Send(s, target.SetAutoAttach, target.SetAutoAttachParams{
		AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true),
		Filter: target.Filter{{Type: "iframe"}, {Type: "service_worker"}, {Type: "worker"}},
	})
	t.preparing++
	go func(listed <-chan struct{}) { // Both end with the session, at the latest.
		<-listed
		<-children.Done()
		t.update(func() { t.preparing-- })
	}(t.listing[s.ID])
}

// Take waits for this caller's turn at the tab, which release ends.
func (t *Tab) Take(ctx context.Context) (release func(), err error) {
	select {
	case t.turn <- struct{}{}:
		return func() {
			t.unfollow()
			<-t.turn
		}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Target is the browser's id for the tab.
func (t *Tab) Target() target.ID { return t.target }

// Public reports whether the tab is in the context without cookies.
func (t *Tab) Public() bool { return t.public }

// Disconnected reports whether the connection to the tab has gone.
func (t *Tab) Disconnected() bool { return t.browser.conn.Closed() }

// Page returns what the tab was last known to show, without asking it.
func (t *Tab) Page() Page {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.page
}

// Refresh asks the page what it shows.
func (t *Tab) Refresh(ctx context.Context) (Page, error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	shown, err := callTop[Page](ctx, t, "page")
	if err != nil {
		return t.Page(), err
	}
	return t.notePage(shown), nil
}

// ShowsErrorPage reports whether the browser's own error or warning stands in the place of a page.
func (t *Tab) ShowsErrorPage(ctx context.Context) bool {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	if top, err := t.top(ctx); err != nil || strings.HasPrefix(top.origin, "http") {
		return false
	}
	shown, _ := callTop[Page](ctx, t, "page") // A page that cannot answer takes no input either.
	return isErrorPage(shown.URL)
}

func (t *Tab) notePage(shown Page) Page {
	t.mu.Lock()
	defer t.mu.Unlock()
	shown.Tab = t.page.Tab
	if isErrorPage(shown.URL) {
		shown.URL = t.page.URL
	}
	t.page = shown
	return shown
}

func isErrorPage(address string) bool { return address == "chrome-error://chromewebdata/" }

// Closed reports whether the tab, or the connection to it, has gone.
func (t *Tab) Closed() bool {
	if t.Disconnected() {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.broken == ErrTabClosed //nolint:errorlint // It is stored unwrapped.
}

// Close closes the tab.
func (t *Tab) Close(ctx context.Context) error {
	if t.Dialog() != nil {
		// Closing a tab under a frame's dialog crashes the whole browser.
		_, _ = ask(ctx, t.browser, port.AnswerDialog, port.AnswerDialogParams{TargetID: t.target}) // It may have gone already.
	}
	if _, err := ask(ctx, t.browser, target.CloseTarget, target.CloseTargetParams{TargetID: t.target}); err != nil {
		return err
	}
	t.awaitFor(ctx, 2*time.Second, func() bool { return t.broken != nil })
	return nil
}

// Raise brings the tab and its window to the front.
func (t *Tab) Raise(ctx context.Context) error {
	_, err := ask(ctx, t.browser, target.ActivateTarget, target.ActivateTargetParams{TargetID: t.target})
	return err
}

// mainFrame is the id of the top frame, which Chrome makes the same as the tab's.
func (t *Tab) mainFrame() cdp.FrameID { return cdp.FrameID(t.target) }

// update changes the tab's state and wakes whoever waits on it.
func (t *Tab) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	close(t.changed)
	t.changed = make(chan struct{})
}

// locked reads the tab's state.
func locked[T any](t *Tab, read func() T) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return read()
}

// await waits until ready, which is called with the lock held, is true.
func (t *Tab) await(ctx context.Context, ready func() bool) error {
	for {
		t.mu.Lock()
		done, changed := ready(), t.changed
		t.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-t.browser.conn.Done():
			return port.ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// awaitFor is await for something that may never happen, and reports whether it did.
func (t *Tab) awaitFor(ctx context.Context, limit time.Duration, ready func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return t.await(ctx, ready) == nil
}

// waiter is a call in progress, to be cut short when the page can no longer answer it.
type waiter struct {
	cancel context.CancelCauseFunc
	acts   bool // a take-over ends it too
}

// watch returns a context that ends when a dialog opens, the tab breaks, or limit
// passes. Time spent waiting for a person to decide a request does not count.
func (t *Tab) watch(parent context.Context, limit time.Duration, acts bool) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	w := &waiter{cancel, acts}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiters[w] = struct{}{}
	switch {
	case t.broken != nil:
		cancel(t.broken)
	case t.dialog != nil:
		cancel(&DialogError{Dialog: *t.dialog})
	case acts && (t.presence == Yielded || t.ousted):
		cancel(ErrYielded)
	}
	var timer *time.Timer
	timer = time.AfterFunc(limit, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if left := limit - time.Since(t.hold.answered); t.hold.deciding > 0 && ctx.Err() == nil {
			timer.Reset(limit)
		} else if left > 0 && ctx.Err() == nil {
			timer.Reset(left)
		} else {
			cancel(ErrUnresponsive)
		}
	})
	return ctx, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		timer.Stop()
		cancel(nil)
		delete(t.waiters, w)
	}
}

// interrupt ends the calls in progress. The lock must be held.
func (t *Tab) interrupt(cause error, onlyActions bool) {
	for w := range t.waiters {
		if w.acts || !onlyActions {
			w.cancel(cause)
		}
	}
}

func (t *Tab) sessionEnded(session target.SessionID) {
	t.update(func() {
		delete(t.children, session)
		delete(t.listing, session)
		t.forgetDocuments(func(d *document) bool { return d.session.ID == session })
		if session == t.session.ID {
			t.broken = ErrTabClosed
			t.interrupt(t.broken, false)
			t.hold.drop()
		}
	})
}

// sessions lists the tab's own session and its children's. The lock must be held.
func (t *Tab) sessions() []port.Session {
	all := []port.Session{t.session}
	for _, child := range t.children {
		all = append(all, child)
	}
	return all
}
