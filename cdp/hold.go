package cdp

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
)

// A page can put off what an action set off, so its guard outlasts it. Loads get
// less time, because one may be the person typing an address; those that the page
// itself asks for are guarded for as long as the tab is driven.
const (
	writesGuardedFor = 10 * time.Second
	loadsGuardedFor  = 1500 * time.Millisecond
)

// watchman is an action's guard, with the context that its questions live in.
type watchman struct {
	decide func(Request) error
	cancel context.CancelFunc
	tab    *Tab   // the tab of the action, which hears of its popups' refusals
	page   string // the address at which it began
	began  time.Time
	ended  time.Time // zero while the action runs; guarded by that tab's lock
}

type holdState struct {
	watchman *watchman
	scripted bool   // the action runs the caller's own code, so requests of every type are held
	popup    bool   // the tab has yet to load its first page
	asked    string // the address that the page itself last asked the tab to load
	deciding int
	answered time.Time                  // when a slow decision last ended
	loads    map[cdp.FrameID]string     // the address that each frame last asked for
	writes   map[fetch.RequestID]string // let through, and not answered yet
}

func newHoldState() holdState {
	return holdState{loads: map[cdp.FrameID]string{}, writes: map[fetch.RequestID]string{}}
}

// drop fails whatever is being asked about, and lets later requests pass.
func (h *holdState) drop() {
	if h.watchman != nil {
		h.watchman.cancel()
	}
	h.watchman, h.scripted = nil, false
}

var alwaysHeld = []network.ResourceType{network.ResourceTypeDocument, network.ResourceTypeXHR, network.ResourceTypeFetch, network.ResourceTypePing}

// holdRequests needs the lock held.
func (t *Tab) holdRequests(s port.Session) port.Reply[cdp.Empty] {
	var patterns []*fetch.RequestPattern
	for _, kind := range alwaysHeld {
		patterns = append(patterns, &fetch.RequestPattern{URLPattern: "*", ResourceType: kind})
	}
	if t.hold.scripted {
		patterns = []*fetch.RequestPattern{{URLPattern: "*"}}
	}
	return port.Send(s, fetch.Enable, fetch.EnableParams{Patterns: patterns})
}

// guardWith puts guard over the requests that follow. It returns what to call when the action has settled.
func (t *Tab) guardWith(action context.Context, guard Guard) (settled func()) {
	if guard == nil {
		t.update(t.hold.drop)
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(action))
	w := &watchman{decide: func(request Request) error { return guard(ctx, request) }, cancel: cancel, tab: t, page: t.Page().URL, began: time.Now()}
	stop := context.AfterFunc(action, cancel)
	t.update(func() {
		if earlier := t.hold.watchman; earlier != nil && earlier.tab == t {
			earlier.cancel()
		}
		t.hold.watchman, t.hold.popup, t.hold.scripted = w, false, false
	})
	return func() {
		stop()
		t.update(func() { w.ended = time.Now() })
	}
}

// onDuty reports whether w still answers for a request with this method.
func (w *watchman) onDuty(method string) bool {
	if w == nil {
		return false
	}
	ended := locked(w.tab, func() time.Time { return w.ended })
	if IsWrite(method) {
		return ended.IsZero() || time.Since(ended) < writesGuardedFor
	}
	return ended.IsZero() || time.Since(ended) < loadsGuardedFor
}

// IsWrite reports whether a request with this method may change something.
func IsWrite(method string) bool {
	return method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
}

func (t *Tab) requestPaused(session port.Session, paused fetch.EventRequestPaused) {
	if paused.ResponseStatusCode != 0 || paused.ResponseErrorReason != "" {
		t.writeAnswered(paused)
		port.Send(session, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: paused.RequestID})
		return
	}
	var request Request
	var w *watchman
	var byPage bool
	t.update(func() {
		if request = t.describeRequest(paused); t.hold.scripted || slices.Contains(alwaysHeld, paused.ResourceType) {
			w = t.hold.watchman
		}
		if byPage = request.Kind == PopupRequest || request.Kind == PageRequest && cmp.Or(request.RedirectedFrom, request.URL) == t.hold.asked; byPage {
			t.hold.asked = request.URL
		}
	})
	if w == nil || !byPage && !w.onDuty(request.Method) {
		port.Send(session, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: paused.RequestID})
		return
	}
	t.countDecision(w, +1)
	go func() { // It ends with the watchman's context.
		defer t.countDecision(w, -1)
		t.decide(session, paused.RequestID, request, w)
	}()
}

func (t *Tab) countDecision(w *watchman, change int) {
	t.update(func() { t.hold.deciding += change })
	if w.tab != t {
		w.tab.update(func() { w.tab.hold.deciding += change })
	}
}

func (t *Tab) decide(session port.Session, id fetch.RequestID, request Request, w *watchman) {
	began := time.Now()
	err := w.decide(request)
	write := err == nil && IsWrite(request.Method) && request.Kind != BeaconRequest
	w.tab.update(func() {
		if time.Since(began) > 100*time.Millisecond {
			w.tab.hold.answered = time.Now()
		}
		outcome := &w.tab.activity.outcome
		if err != nil && (request.Kind == PageRequest || request.Kind == PopupRequest || IsWrite(request.Method) || w.tab.hold.scripted) {
			outcome.Refused = cmp.Or(outcome.Refused, err)
		}
		outcome.Wrote = outcome.Wrote || write
	})
	if err != nil {
		port.Send(session, fetch.FailRequest, fetch.FailRequestParams{RequestID: id, ErrorReason: network.ErrorReasonAborted})
		if request.Kind == PopupRequest {
			port.Send(t.browser.conn.Browser(), target.CloseTarget, target.CloseTargetParams{TargetID: t.target})
		}
		return
	}
	if write {
		t.update(func() { t.hold.writes[id] = request.URL })
	}
	port.Send(session, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: id, InterceptResponse: new(write)})
}

func (t *Tab) writeAnswered(paused fetch.EventRequestPaused) {
	t.update(func() {
		delete(t.hold.writes, paused.RequestID)
		code := paused.ResponseStatusCode
		if code == 0 || code == http.StatusBadGateway || code == http.StatusGatewayTimeout {
			t.activity.outcome.Unanswered = append(t.activity.outcome.Unanswered, paused.Request.URL)
		} else if code >= http.StatusBadRequest && sameHost(paused.Request.URL, t.frameURL(paused.FrameID)) {
			t.activity.outcome.Rejected = int(code)
		}
	})
}

func sameHost(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return errA == nil && errB == nil && first.Host == second.Host
}

// describeRequest needs the lock held.
func (t *Tab) describeRequest(paused fetch.EventRequestPaused) Request {
	sent := paused.Request
	request := Request{Kind: ScriptRequest, Method: sent.Method, URL: sent.URL + sent.URLFragment, Page: t.page.URL, Frame: t.frameURL(paused.FrameID)}
	for name, value := range sent.Headers {
		if strings.EqualFold(name, "Content-Type") {
			request.ContentType = fmt.Sprint(value)
		}
		// A new page's first requests can arrive ahead of the news that it has loaded.
		if coming := t.hold.loads[t.mainFrame()]; coming != "" && strings.EqualFold(name, "Referer") && value == coming && paused.FrameID == t.mainFrame() && (t.hold.popup || t.activity.expectsPage) {
			request.Page, request.Frame = coming, coming
		}
	}
	var body strings.Builder
	for _, entry := range sent.PostDataEntries {
		body.Write(entry.Bytes)
	}
	request.Body = body.String()
	if paused.ResourceType == network.ResourceTypePing {
		request.Kind = BeaconRequest
	}
	if paused.ResourceType != network.ResourceTypeDocument {
		return request
	}
	switch {
	case paused.FrameID != t.mainFrame():
		request.Kind = FrameRequest
	case t.hold.popup:
		request.Kind = PopupRequest
	default:
		request.Kind = PageRequest
	}
	if paused.RedirectedRequestID != "" {
		request.RedirectedFrom = cmp.Or(t.hold.loads[paused.FrameID], request.Frame)
	}
	if len(t.hold.loads) > 100 {
		clear(t.hold.loads)
	}
	t.hold.loads[paused.FrameID] = request.URL
	return request
}

// frameURL needs the lock held.
func (t *Tab) frameURL(frame cdp.FrameID) string {
	if address := t.frameURLs[frame]; frame != t.mainFrame() && strings.HasPrefix(address, "http") {
		return address
	}
	if d := t.documents[frame]; d != nil && frame != t.mainFrame() && strings.HasPrefix(d.origin, "http") {
		return d.origin
	}
	return t.page.URL
}

// adoptPopup puts a tab that this one opened under the same guard, before it runs.
// It reports false if no action of the agent's is behind it.
func (t *Tab) adoptPopup(info *target.Info, session port.Session) bool {
	w, acting := locked(t, func() *watchman { return t.hold.watchman }), locked(t, func() bool { return t.activity.acting })
	if !acting && w == nil {
		return false
	}
	popup := t.browser.adopt(port.Tab{TargetID: info.TargetID, URL: t.Page().URL}, session.ID, t.public)
	scripted := locked(t, func() bool { return t.hold.scripted })
	popup.update(func() {
		popup.hold.watchman, popup.hold.popup, popup.hold.scripted = w, true, scripted
		popup.holdRequests(session)
		popup.prepare(session)
	})
	port.Send(session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	t.update(func() { t.activity.popups = append(t.activity.popups, popup) })
	return true
}
