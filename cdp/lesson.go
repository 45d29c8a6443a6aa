package cdp

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
)

//go:embed js/workflow/teach.js
var teachScript string

const (
	lessonBinding = "yokeTaught"
	// frontInterval is how soon a tab that the person turns to joins the lesson.
	frontInterval = 150 * time.Millisecond
)

// GestureKind is something that a person did, or that the page did in answer.
type GestureKind string

// The gestures, with what their Values hold.
const (
	Clicked       GestureKind = "click"
	DoubleClicked GestureKind = "double" // it follows the first click
	Typed         GestureKind = "type"   // the field's whole text, which is empty for a secret
	Selected      GestureKind = "select" // the chosen options
	Toggled       GestureKind = "set"    // "true" or "false"
	Uploaded      GestureKind = "upload"
	Keyed         GestureKind = "key"     // the chord
	Answered      GestureKind = "dialog"  // "true" or "false", then a prompt's text
	Went          GestureKind = "go"      // the address, which did not come from the page
	Opened        GestureKind = "opened"  // the tab whose page opened this one
	Arrived       GestureKind = "arrived" // the address
	Sent          GestureKind = "sent"    // the address of a request that may change something
	Rejected      GestureKind = "rejected"
	Changed       GestureKind = "changed"
)

// Gesture is one moment of a lesson.
type Gesture struct {
	Kind   GestureKind `json:"kind"`
	Spot   Spot        `json:"spot"`
	Values []string    `json:"values"`
	Page   Page        `json:"-"` // the tab as it was
	At     time.Time   `json:"-"`
}

// Lesson records what the person does in the tab in front, and in tabs opened
// later. It sends no input and holds no request.
type Lesson struct {
	browser *Browser
	stop    context.CancelFunc
	stopped chan struct{}
	created chan *target.Info

	mu       sync.Mutex
	gestures []Gesture
	ownLoad  map[*Tab]bool // the page asked for the pending navigation
	writes   map[network.RequestID]bool
}

// BeginLesson takes over conn, which End closes.
func BeginLesson(ctx context.Context, conn *port.Conn) (*Lesson, error) {
	b, err := Connect(ctx, conn, Options{})
	if err != nil {
		return nil, err
	}
	l := &Lesson{
		browser: b, stopped: make(chan struct{}), created: make(chan *target.Info, 64),
		ownLoad: map[*Tab]bool{}, writes: map[network.RequestID]bool{},
	}
	// The tabs that are open already are announced before the answer, and so go unheard.
	_, err = ask(ctx, b, target.SetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true, Filter: target.Filter{{Type: "page"}}})
	conn.Listen(l.hear)
	if err == nil {
		err = l.joinFront(ctx)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stop = stop
	go l.followTabs(following)
	return l, nil
}

// joinFront returns once the tab in front is being listened to.
func (l *Lesson) joinFront(ctx context.Context) error {
	open, err := l.browser.Tabs(ctx)
	if err != nil {
		return err
	}
	front, found := l.browser.Frontmost(ctx, open.Tabs)
	if !found {
		return errors.New("no tab is open; open the page where the work starts")
	}
	return l.join(ctx, front)
}

// join asks a tab for its address, since it may have moved on after it was listed.
func (l *Lesson) join(ctx context.Context, tab port.Tab) error {
	if lookup(l.browser, l.browser.tabs, tab.TargetID) != nil {
		return nil
	}
	t, err := l.browser.Attach(ctx, tab)
	if err == nil {
		_, err = t.Refresh(ctx)
	}
	return err
}

// followTabs joins a tab that a page opens at once, and any other when the person turns to it.
func (l *Lesson) followTabs(ctx context.Context) {
	defer close(l.stopped)
	ticker := time.NewTicker(frontInterval)
	defer ticker.Stop()
	for {
		var created *target.Info
		select {
		case <-ctx.Done():
			return
		case created = <-l.created:
		case <-ticker.C:
		}
		open, err := l.browser.Tabs(ctx)
		if err != nil {
			return
		}
		if i := slices.IndexFunc(open.Tabs, func(tab port.Tab) bool { return created != nil && tab.TargetID == created.TargetID }); i >= 0 {
			l.joinOpened(ctx, open.Tabs[i], created.OpenerID)
		} else if front, found := l.browser.Frontmost(ctx, open.Tabs); found && len(l.created) == 0 {
			_ = l.join(ctx, front) // It may have closed since.
		}
	}
}

func (l *Lesson) joinOpened(ctx context.Context, tab port.Tab, openerID target.ID) {
	b := l.browser
	if opener := lookup(b, b.tabs, openerID); opener != nil {
		l.mu.Lock()
		l.gestures = append(l.gestures, Gesture{Kind: Opened, Values: []string{opener.Page().Tab}, Page: Page{Tab: tab.ID}})
		l.mu.Unlock()
		_ = l.join(ctx, tab) // It may have closed since.
	}
}

// hear runs on the connection's reader, after the tab has taken the event in.
func (l *Lesson) hear(event *port.Event) {
	if created, ok := port.Decode(event, target.TargetCreated); ok && len(l.created) < cap(l.created) {
		l.created <- created.TargetInfo
	}
	t := lookup(l.browser, l.browser.sessions, event.SessionID)
	if t == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	note := func(kind GestureKind, values ...string) { l.note(t, Gesture{Kind: kind, Values: values}) }
	_ = on(event, runtime.ExecutionContextCreated, func(created runtime.EventExecutionContextCreated) {
		listenIn(t, event.SessionID, created.Context)
	}) || on(event, runtime.BindingCalled, func(called runtime.EventBindingCalled) {
		var gesture Gesture
		if called.Name == lessonBinding && unmarshal([]byte(called.Payload), &gesture) == nil {
			l.note(t, gesture)
		}
	}) || on(event, page.FrameRequestedNavigation, func(requested page.EventFrameRequestedNavigation) {
		if requested.FrameID == t.mainFrame() && requested.Disposition == page.ClientNavigationDispositionCurrentTab {
			l.ownLoad[t] = true
		}
	}) || on(event, page.FrameStartedNavigating, func(started page.EventFrameStartedNavigating) {
		if started.FrameID == t.mainFrame() {
			if !l.ownLoad[t] && started.NavigationType != "sameDocument" {
				note(Went, started.URL)
			}
			l.ownLoad[t] = false
		}
	}) || on(event, page.FrameNavigated, func(navigated page.EventFrameNavigated) {
		if navigated.Frame.ID == t.mainFrame() {
			note(Arrived, t.Page().URL)
		}
	}) || on(event, page.NavigatedWithinDocument, func(moved page.EventNavigatedWithinDocument) {
		if moved.FrameID == t.mainFrame() {
			l.ownLoad[t] = false
			note(Arrived, moved.URL)
		}
	}) || on(event, page.JavascriptDialogClosed, func(closed page.EventJavascriptDialogClosed) {
		note(Answered, strconv.FormatBool(closed.Result), closed.UserInput)
	}) || on(event, network.RequestWillBeSent, func(sent network.EventRequestWillBeSent) {
		held := []network.ResourceType{network.ResourceTypeDocument, network.ResourceTypeXHR, network.ResourceTypeFetch}
		if l.writes[sent.RequestID] = IsWrite(sent.Request.Method) && slices.Contains(held, sent.Type); l.writes[sent.RequestID] {
			note(Sent, sent.Request.URL)
		} else {
			delete(l.writes, sent.RequestID)
		}
	}) || on(event, network.ResponseReceived, func(received network.EventResponseReceived) {
		if l.writes[received.RequestID] && received.Response.Status >= 400 {
			note(Rejected, received.Response.URL, strconv.FormatInt(received.Response.Status, 10))
		}
	})
}

// note keeps only the last text of a field that is being typed in.
func (l *Lesson) note(t *Tab, gesture Gesture) {
	gesture.Page, gesture.At = t.Page(), time.Now()
	if last := len(l.gestures) - 1; last >= 0 && gesture.Kind == Typed && l.gestures[last].Kind == Typed && l.gestures[last].Spot.Is(gesture.Spot) {
		l.gestures = l.gestures[:last]
	}
	l.gestures = append(l.gestures, gesture)
}

// Is reports whether two spots are described alike, and so are one control as far as can be told.
func (s Spot) Is(other Spot) bool {
	return s.Role == other.Role && s.Name == other.Name && s.Section == other.Section && s.Leads == other.Leads &&
		s.Frame == other.Frame && slices.Equal(s.Row, other.Row)
}

func listenIn(t *Tab, session target.SessionID, created *runtime.ExecutionContextDescription) {
	for _, d := range t.allDocuments() {
		if d.unique == created.UniqueID && d.session.ID == session {
			port.Send(d.session, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(0)), MaxPostDataSize: new(int64(0))})
			port.Send(d.session, runtime.AddBinding, runtime.AddBindingParams{Name: lessonBinding, ExecutionContextName: world().name})
			d.sendScript(spotsScript+teachScript, "beginLesson")
		}
	}
}

// End stops recording, and returns what was done. It does so even if the browser has closed.
func (l *Lesson) End() []Gesture {
	l.stop()
	<-l.stopped
	ctx, cancel := context.WithTimeout(context.Background(), frameTimeout)
	defer cancel()
	var replies []port.Reply[runtime.CallFunctionOnResult]
	for _, t := range l.browser.Attached() {
		for _, d := range t.allDocuments() {
			port.Send(d.session, network.Disable, cdp.Empty{})
			replies = append(replies, port.Send(d.session, runtime.CallFunctionOn, d.invocation("()=>globalThis.yokeEndLesson?.()", nil)))
		}
	}
	for _, reply := range replies {
		_, _ = reply.Wait(ctx) // Whatever the page reported before has arrived by now.
	}
	l.browser.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.gestures
}
