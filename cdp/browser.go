// Package cdp is the page engine: it sees and operates the tabs of one browser.
//
// Start at Browser for tabs, Tab.View for seeing and Tab.Do for acting. The work
// inside a page is done by the scripts in js/, in an isolated world.
package cdp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
)

// DefaultTimeout is how long an action may take, not counting waits for a person.
const DefaultTimeout = 30 * time.Second

// Options describes a driver.
type Options struct {
	Driver  string        // shown in the overlay and to other clients
	Timeout time.Duration // for each action; DefaultTimeout if 0
	Signal  func(Signal)  // hears what the person does; it must not block
}

// Browser is one client's hold on a browser. It attaches to a tab only when
// asked to, so a frozen tab stalls nothing else.
type Browser struct {
	conn    *port.Conn
	options Options
	status  port.Status
	follow  func() // starts catching popups and downloads

	mu        sync.Mutex
	tabs      map[target.ID]*Tab
	sessions  map[target.SessionID]*Tab
	attaching map[target.ID]bool
	downloads map[string]*Tab

	publicMu sync.Mutex
	public   cdp.BrowserContextID
}

// Connect takes over conn, which Close closes.
func Connect(ctx context.Context, conn *port.Conn, options Options) (*Browser, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	b := &Browser{
		conn: conn, options: options,
		tabs: map[target.ID]*Tab{}, sessions: map[target.SessionID]*Tab{},
		attaching: map[target.ID]bool{}, downloads: map[string]*Tab{},
	}
	b.follow = sync.OnceFunc(func() {
		port.Send(conn.Browser(), target.SetAutoAttach, target.SetAutoAttachParams{
			AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: target.Filter{{Type: "page"}},
		})
		port.Send(conn.Browser(), browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "default", EventsEnabled: new(true)})
	})
	conn.Listen(b.route)
	var err error
	if b.status, err = ask(ctx, b, port.GetStatus, cdp.Empty{}); err != nil {
		conn.Close()
		return nil, err
	}
	go b.repeatPresence()
	go b.dropHoldsAtDisconnect()
	return b, nil
}

// dropHoldsAtDisconnect withdraws the cards about requests that are held no longer.
func (b *Browser) dropHoldsAtDisconnect() {
	<-b.conn.Done()
	for _, t := range b.Attached() {
		t.update(t.hold.drop)
	}
}

// ask calls the browser or its keeper, neither of which waits for a page.
func ask[P, R any](ctx context.Context, b *Browser, command cdp.Command[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, b.options.Timeout, fmt.Errorf("the browser did not answer %s; restart it with `yoke quit`", command.Method))
	defer cancel()
	return port.Call(ctx, b.conn.Browser(), command, params)
}

// Conn returns the connection to the debug port.
func (b *Browser) Conn() *port.Conn { return b.conn }

// Status describes the browser as it was on connecting.
func (b *Browser) Status() port.Status { return b.status }

// Close clears the overlays and disconnects. The tabs stay as they are.
func (b *Browser) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	var cleared sync.WaitGroup
	for _, t := range b.Attached() {
		cleared.Go(func() { _ = t.Show(ctx, Idle) }) // An overlay that misses this clears itself.
	}
	cleared.Wait()
	b.conn.Close()
}

// Attached returns the tabs that this client has worked in.
func (b *Browser) Attached() []*Tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	tabs := make([]*Tab, 0, len(b.tabs))
	for _, t := range b.tabs {
		tabs = append(tabs, t)
	}
	return tabs
}

// Tabs lists the open tabs, oldest first.
func (b *Browser) Tabs(ctx context.Context) (port.Tabs, error) {
	list, err := ask(ctx, b, port.GetTabs, cdp.Empty{})
	for i, tab := range list.Tabs {
		list.Tabs[i].Title = WithoutTitlePrefix(tab.Title)
	}
	return list, err
}

// IsPublic reports whether a tab is in this client's context without cookies.
func (b *Browser) IsPublic(tab port.Tab) bool {
	b.publicMu.Lock()
	defer b.publicMu.Unlock()
	return tab.Context != "" && tab.Context == string(b.public)
}

// Frontmost picks the tab that the person is looking at.
func (b *Browser) Frontmost(ctx context.Context, tabs []port.Tab) (port.Tab, bool) {
	tabs = slices.DeleteFunc(slices.Clone(tabs), func(tab port.Tab) bool { return tab.Context != "" })
	if len(tabs) == 0 {
		return port.Tab{}, false
	}
	if len(tabs) > 1 {
		strip, _ := ask(ctx, b, target.GetTargets, target.GetTargetsParams{Filter: target.Filter{{Type: "tab"}}}) // Without it, the newest tab will do.
		for _, tab := range slices.Backward(tabs) {
			if slices.ContainsFunc(strip.TargetInfos, func(info *target.Info) bool { return isActive(info) && info.URL == tab.URL }) {
				return tab, true
			}
		}
	}
	return tabs[len(tabs)-1], true
}

func isActive(tab *target.Info) bool {
	var data struct{ TabActive bool }
	return json.Unmarshal(tab.EmbedderData, &data) == nil && data.TabActive
}

// Attach returns the Tab for an open tab. It does not wait for the page.
func (b *Browser) Attach(ctx context.Context, tab port.Tab) (*Tab, error) {
	b.mu.Lock()
	t := b.tabs[tab.TargetID]
	if t == nil {
		b.attaching[tab.TargetID] = true
	}
	b.mu.Unlock()
	if t != nil {
		return t, nil
	}
	attached, err := ask(ctx, b, target.AttachToTarget, target.AttachToTargetParams{TargetID: tab.TargetID, Flatten: new(true)})
	public := b.IsPublic(tab)
	b.mu.Lock()
	delete(b.attaching, tab.TargetID)
	b.mu.Unlock()
	if err != nil {
		return nil, fmt.Errorf("attaching to tab %s: %w", tab.ID, err)
	}
	t = b.adopt(tab, attached.SessionID, public)
	t.update(func() { t.prepare(t.session) })
	return t, nil
}

// Reattach returns this client's Tab for one that a dropped connection had. It is closed if the tab has gone.
func (b *Browser) Reattach(ctx context.Context, former *Tab) *Tab {
	list, _ := b.Tabs(ctx) // Without it, the tab counts as closed.
	if i := slices.IndexFunc(list.Tabs, func(tab port.Tab) bool { return tab.TargetID == former.target }); i >= 0 {
		if t, err := b.Attach(ctx, list.Tabs[i]); err == nil {
			return t
		}
	}
	t := newTab(b, port.Tab{ID: former.Page().Tab, TargetID: former.target}, b.conn.Session(former.session.ID), former.public)
	t.broken = ErrTabClosed
	return t
}

func (b *Browser) adopt(tab port.Tab, session target.SessionID, public bool) *Tab {
	t := newTab(b, tab, b.conn.Session(session), public)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tabs[tab.TargetID], b.sessions[session] = t, t
	return t
}

// NewTab opens a blank tab behind the others. A public one has no cookies, and
// closes when this client does.
func (b *Browser) NewTab(ctx context.Context, public bool) (*Tab, error) {
	params := target.CreateTargetParams{URL: "about:blank", Background: new(true)}
	if public {
		var err error
		if params.BrowserContextID, err = b.publicContext(ctx); err != nil {
			return nil, err
		}
	}
	created, err := ask(ctx, b, target.CreateTarget, params)
	if err != nil {
		return nil, fmt.Errorf("opening a tab: %w", err)
	}
	tab, err := ask(ctx, b, port.Lease, port.LeaseParams{TargetID: created.TargetID, Driver: b.options.Driver})
	if err != nil {
		return nil, fmt.Errorf("opening a tab: %w", err)
	}
	return b.Attach(ctx, tab)
}

func (b *Browser) publicContext(ctx context.Context) (cdp.BrowserContextID, error) {
	b.publicMu.Lock()
	defer b.publicMu.Unlock()
	if b.public == "" {
		created, err := ask(ctx, b, target.CreateBrowserContext, target.CreateBrowserContextParams{DisposeOnDetach: new(true)})
		if err != nil {
			return "", fmt.Errorf("opening a window without cookies: %w", err)
		}
		b.public = created.BrowserContextID
	}
	return b.public, nil
}

// route runs on the connection's reader, so nothing below it may wait.
func (b *Browser) route(event *port.Event) {
	if gone, ok := port.Decode(event, target.DetachedFromTarget); ok {
		b.detached(gone.SessionID)
		return
	}
	if event.SessionID != "" {
		if t := lookup(b, b.sessions, event.SessionID); t != nil {
			t.handle(event)
		}
		return
	}
	if attached, ok := port.Decode(event, target.AttachedToTarget); ok {
		b.pageAppeared(attached)
	} else if lost, ok := port.Decode(event, port.LeaseLost); ok {
		if t := lookup(b, b.tabs, lost.TargetID); t != nil {
			t.loseLease(lost.Driver)
		}
	} else if request, ok := port.Decode(event, port.WorkerRequested); ok {
		b.workerRequested(request)
	} else if pressed, ok := port.Decode(event, port.Pressed); ok {
		b.pressed(pressed)
	} else if strings.HasPrefix(string(event.Method), "Browser.download") {
		b.trackDownload(event)
	}
}

func lookup[K comparable](b *Browser, tabs map[K]*Tab, key K) *Tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	return tabs[key]
}

// pageAppeared keeps a popup that the agent set off, with its first request
// guarded, and lets go of every other page.
func (b *Browser) pageAppeared(event target.EventAttachedToTarget) {
	info, session := event.TargetInfo, b.conn.Session(event.SessionID)
	b.mu.Lock()
	opener, wanted := b.tabs[info.OpenerID], b.attaching[info.TargetID]
	b.mu.Unlock()
	switch {
	case event.WaitingForDebugger && opener != nil && opener.adoptPopup(info, session):
	case event.WaitingForDebugger || !wanted:
		port.Send(session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
		port.Send(b.conn.Browser(), target.DetachFromTarget, target.DetachFromTargetParams{SessionID: session.ID})
	}
}

func (b *Browser) detached(session target.SessionID) {
	b.mu.Lock()
	t := b.sessions[session]
	delete(b.sessions, session)
	if t != nil && t.session.ID == session {
		delete(b.tabs, t.target)
	}
	b.mu.Unlock()
	if t != nil {
		t.sessionEnded(session)
	}
}
