package cdp

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/overlay"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"yoke/cdp/devlog"
	"yoke/internal/port"
)

// pickPatience is how long the person has to point at an element.
const pickPatience = 2 * time.Minute

// Chosen is an element that has been singled out, until the next one in its document is.
type Chosen struct {
	Matches int    // how many elements its selector matched
	Frame   string // the address of its document

	tab      *Tab
	document *document
}

func (t *Tab) chosen(d *document, matches int) Chosen {
	return Chosen{Matches: matches, Frame: locked(t, func() string { return t.frameURL(d.frame) }), tab: t, document: d}
}

// Choose finds the element with a ref or, if that is 0, the first that a selector matches in any frame.
func (t *Tab) Choose(ctx context.Context, ref int, selector string) (Chosen, error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	first, err := t.top(ctx)
	if ref != 0 {
		first, err = t.documentOf(ctx, ref)
	}
	if err != nil {
		return Chosen{}, err
	}
	for _, d := range append([]*document{first}, slices.DeleteFunc(t.allDocuments(), func(d *document) bool { return d == first })...) {
		matches, err := callDev[int](ctx, d, "choose", ref, selector)
		if matches > 0 || err != nil && !errors.Is(err, errGone) {
			return t.chosen(d, matches), err
		}
	}
	return Chosen{}, refusef("no element matches %q", selector)
}

// Pick lets the person point at an element. Their click never reaches the page.
func (t *Tab) Pick(ctx context.Context) (Chosen, error) {
	if t.browser.status.Headless {
		return Chosen{}, refusef("the browser has no window to point in; give a ref or a CSS selector")
	}
	type pick struct {
		session target.SessionID
		node    cdp.BackendNodeID
	}
	picks := make(chan pick, 1)
	offer := func(p pick) {
		select {
		case picks <- p:
		default:
		}
	}
	defer listen(t, overlay.InspectNodeRequested, func(s target.SessionID, e overlay.EventInspectNodeRequested) { offer(pick{s, e.BackendNodeID}) })()
	defer listen(t, overlay.InspectModeCanceled, func(target.SessionID, overlay.EventInspectModeCanceled) { offer(pick{}) })()
	for _, session := range t.frameSessions() {
		port.Send(session, dom.Enable, dom.EnableParams{})
		port.Send(session, overlay.Enable, cdp.Empty{})
		port.Send(session, overlay.SetInspectMode, overlay.SetInspectModeParams{
			Mode:            overlay.InspectModeSearchForNode,
			HighlightConfig: &overlay.HighlightConfig{ShowInfo: true, ContentColor: &cdp.RGBA{R: 255, G: 61, B: 129, A: 0.3}},
		})
		defer port.Send(session, overlay.Disable, cdp.Empty{})
	}
	if err := t.Raise(ctx); err != nil {
		return Chosen{}, err
	}
	ctx, done := t.watch(ctx, pickPatience, false)
	defer done()
	var picked pick
	select {
	case picked = <-picks:
	case <-ctx.Done():
		if !errors.Is(context.Cause(ctx), ErrUnresponsive) {
			return Chosen{}, context.Cause(ctx)
		}
	}
	for _, d := range t.allDocuments() {
		if d.session.ID != picked.session {
			continue
		}
		// A node resolves in any frame of its process, so each is asked whether it owns it.
		node, err := port.Call(ctx, d.session, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: picked.node, ExecutionContextID: d.context, ObjectGroup: objectGroup})
		if err != nil {
			continue
		}
		own, err := callDev[bool](ctx, d, "chooseNode", node.Object.ObjectID)
		if d.releaseHandles(); own && err == nil {
			return t.chosen(d, 1), nil
		}
	}
	return Chosen{}, refusef("the person pointed at nothing")
}

// frameSessions lists the sessions that hold the tab's documents.
func (t *Tab) frameSessions() []port.Session {
	var sessions []port.Session
	for _, d := range t.allDocuments() {
		if !slices.Contains(sessions, d.session) {
			sessions = append(sessions, d.session)
		}
	}
	return sessions
}

// Inspection is what is known of an element. Its text is the page's, and has not been blanked.
type Inspection struct {
	Selector string   `json:"selector"`
	HTML     string   `json:"html"`
	Box      string   `json:"box"`
	Obstacle string   `json:"obstacle"` // what keeps a person from seeing or pressing it
	Computed []string `json:"computed"`
	Above    []string `json:"above"` // the listeners of the elements around it

	Rules     []devlog.Rule `json:"-"`
	Listeners []Listener    `json:"-"`
}

// Listener is an event listener, and where its code is.
type Listener struct {
	Type string
	At   devlog.Frame // without a URL if it is not in a file
}

// matchedStyles leaves the answer, most of which is not needed, undecoded.
var matchedStyles = cdp.Command[css.GetMatchedStylesForNodeParams, jsonv2.Value]{Method: css.CommandGetMatchedStylesForNode}

// Inspect describes the element, with the computed values of properties.
func (c Chosen) Inspect(ctx context.Context, properties []string, words devlog.Words) (Inspection, error) {
	t, d := c.tab, c.document
	ctx, done := t.watch(ctx, t.browser.options.Timeout, false)
	defer done()
	defer d.releaseHandles()
	found, err := callDev[Inspection](ctx, d, "elementFacts", properties)
	if err != nil {
		return found, err
	}
	asked := d.invocation("()=>yokeChosen()", nil)
	asked.ObjectGroup = objectGroup
	handle, err := objectOf(ctx, port.Send(d.session, runtime.CallFunctionOn, asked))
	if err != nil {
		return found, err
	}

	var sheets sync.Map
	defer listen(t, css.StyleSheetAdded, func(_ target.SessionID, added css.EventStyleSheetAdded) {
		sheets.Store(string(added.Header.StyleSheetID), devlog.Frame{URL: added.Header.SourceURL, Line: int(added.Header.StartLine)})
	})()
	port.Send(d.session, dom.Enable, dom.EnableParams{})
	port.Send(d.session, dom.GetDocument, dom.GetDocumentParams{Depth: new(int64(0))})
	defer port.Send(d.session, dom.Disable, cdp.Empty{})
	defer port.Send(d.session, css.Disable, cdp.Empty{})
	if _, err := port.Call(ctx, d.session, css.Enable, cdp.Empty{}); err != nil {
		return found, err
	}
	node, err := port.Call(ctx, d.session, dom.RequestNode, dom.RequestNodeParams{ObjectID: handle.ObjectID})
	if err != nil {
		return found, err
	}
	matched, err := port.Call(ctx, d.session, matchedStyles, css.GetMatchedStylesForNodeParams{NodeID: node.NodeID})
	if err != nil {
		return found, err
	}
	found.Rules = devlog.Cascade(matched, func(id string) devlog.Frame {
		stored, _ := sheets.Load(id)
		start, _ := stored.(devlog.Frame)
		return start
	})
	found.Listeners, err = c.listeners(ctx, node.NodeID, words)
	return found, err
}

func (c Chosen) listeners(ctx context.Context, node cdp.NodeID, words devlog.Words) ([]Listener, error) {
	session := c.document.session
	// Each world sees only its own listeners, so this asks in the page's.
	inPage, err := port.Call(ctx, session, dom.ResolveNode, dom.ResolveNodeParams{NodeID: node, ObjectGroup: objectGroup})
	if err != nil {
		return nil, err
	}
	got, err := port.Call(ctx, session, domdebugger.GetEventListeners, domdebugger.GetEventListenersParams{ObjectID: inPage.Object.ObjectID})
	if err != nil || len(got.Listeners) == 0 {
		return nil, err
	}
	sources := c.tab.Sources(ctx)
	defer sources.Close()
	var listeners []Listener
	for _, l := range got.Listeners {
		at := devlog.Frame{URL: sources.addresses[scriptKey{session.ID, l.ScriptID}], Line: int(l.LineNumber) + 1, Column: int(l.ColumnNumber) + 1}
		if at.URL != "" {
			at = sources.Resolve(ctx, at, words)
		}
		listeners = append(listeners, Listener{l.Type, at})
	}
	return listeners, nil
}

// Highlight scrolls to the element, and outlines it for a few seconds.
func (c Chosen) Highlight(ctx context.Context) error {
	ctx, done := c.tab.watch(ctx, lookTimeout, false)
	defer done()
	_, err := callDev[any](ctx, c.document, "highlight")
	return err
}
