package cdp

import (
	"errors"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"yoke/internal/port"
)

func unmarshal(data []byte, into any) error {
	return jsonv2.Unmarshal(data, into, chromedp.DefaultUnmarshalOptions)
}

// on passes event to handle if it is of the given kind, and reports whether it was.
func on[E any](event *port.Event, kind cdp.Event[E], handle func(E)) bool {
	decoded, ok := port.Decode(event, kind)
	if ok {
		handle(decoded)
	}
	return ok
}

// record is on for events that change the tab's state.
func record[E any](t *Tab, event *port.Event, kind cdp.Event[E], change func(E)) bool {
	return on(event, kind, func(decoded E) { t.update(func() { change(decoded) }) })
}

// handle follows the events of the tab's sessions. It must not wait.
func (t *Tab) handle(event *port.Event) {
	if overhear := t.overhear.Load(); overhear != nil {
		(*overhear)(event)
	}
	session := t.browser.conn.Session(event.SessionID)
	_ = on(event, fetch.RequestPaused, func(paused fetch.EventRequestPaused) { t.requestPaused(session, paused) }) ||
		on(event, runtime.BindingCalled, t.inputReported) ||
		on(event, runtime.ExecutionContextCreated, func(created runtime.EventExecutionContextCreated) { t.contextCreated(session, created.Context) }) ||
		on(event, target.AttachedToTarget, t.childAppeared) ||
		on(event, page.FrameNavigated, t.frameNavigated) ||
		t.followDocuments(event) || t.followLoading(event) || t.followInterruptions(event)
}

func (t *Tab) followDocuments(event *port.Event) bool {
	return record(t, event, runtime.ExecutionContextDestroyed, func(destroyed runtime.EventExecutionContextDestroyed) {
		t.forgetDocuments(func(d *document) bool { return d.unique == destroyed.ExecutionContextUniqueID })
	}) || record(t, event, runtime.ExecutionContextsCleared, func(runtime.EventExecutionContextsCleared) {
		t.forgetDocuments(func(d *document) bool { return d.session.ID == event.SessionID })
	}) || record(t, event, page.FrameDetached, func(detached page.EventFrameDetached) {
		if detached.Reason == page.FrameDetachedReasonRemove {
			delete(t.frameURLs, detached.FrameID)
			delete(t.activity.navigating, detached.FrameID)
			delete(t.activity.worldless, detached.FrameID)
		}
	})
}

func (t *Tab) followLoading(event *port.Event) bool {
	a := &t.activity
	return record(t, event, page.FrameRequestedNavigation, func(requested page.EventFrameRequestedNavigation) {
		if requested.Disposition == page.ClientNavigationDispositionCurrentTab {
			a.noteNavigation(requested.FrameID, false)
			if requested.FrameID == t.mainFrame() {
				t.hold.asked = requested.URL
			}
			a.explained = a.explained || requested.FrameID == t.mainFrame()
		}
	}) || record(t, event, page.FrameStartedNavigating, func(started page.EventFrameStartedNavigating) {
		a.noteNavigation(started.FrameID, true)
		if started.FrameID == t.mainFrame() && a.acting {
			a.explained, a.expectsPage = true, true
		}
	}) || record(t, event, page.NavigatedWithinDocument, func(moved page.EventNavigatedWithinDocument) {
		delete(a.navigating, moved.FrameID)
		if t.frameURLs[moved.FrameID] = moved.URL; moved.FrameID == t.mainFrame() {
			t.page.URL, a.explained, a.expectsPage = moved.URL, false, false
		}
	}) || record(t, event, page.FrameStoppedLoading, func(stopped page.EventFrameStoppedLoading) {
		delete(a.navigating, stopped.FrameID)
		if t.documents[stopped.FrameID] == nil && (stopped.FrameID != t.mainFrame() || t.equipBlank == nil) { // A sandboxed document runs no script, so it has made no world.
			t.makeWorld(t.browser.conn.Session(event.SessionID), stopped.FrameID)
		}
	}) || record(t, event, page.WindowOpen, func(opening page.EventWindowOpen) {
		if opening.UserGesture { // Any other is blocked.
			a.popupsAsked++
		}
	}) || record(t, event, network.RequestWillBeSent, func(request network.EventRequestWillBeSent) {
		isCode := request.Type == network.ResourceTypeScript || request.Type == network.ResourceTypeStylesheet
		// The guard decides what the caller's own styles load, and its answer is part of the outcome.
		isHeld := t.hold.scripted && (request.Type == network.ResourceTypeImage || request.Type == network.ResourceTypeFont)
		// A worker's own script has no loader, and its end is told only to the worker.
		if request.LoaderID != "" && (isCode || isHeld) {
			a.scripts[request.RequestID] = true
			a.loadedScripts = true
		}
	}) || record(t, event, network.LoadingFinished, func(finished network.EventLoadingFinished) {
		delete(a.scripts, finished.RequestID)
	}) || record(t, event, network.LoadingFailed, func(failed network.EventLoadingFailed) {
		delete(a.scripts, failed.RequestID)
	})
}

func (t *Tab) followInterruptions(event *port.Event) bool {
	return record(t, event, page.JavascriptDialogOpening, func(opening page.EventJavascriptDialogOpening) {
		t.dialog = &port.Dialog{Type: string(opening.Type), Message: opening.Message, DefaultPrompt: opening.DefaultPrompt}
		t.interrupt(&DialogError{Dialog: *t.dialog}, false)
	}) || record(t, event, page.JavascriptDialogClosed, func(page.EventJavascriptDialogClosed) {
		t.dialog = nil
	}) || record(t, event, page.FileChooserOpened, func(opened page.EventFileChooserOpened) {
		t.activity.chooser = &chooser{t.browser.conn.Session(event.SessionID), opened}
	}) || record(t, event, input.DragIntercepted, func(intercepted input.EventDragIntercepted) {
		t.activity.dragged = intercepted.Data
	}) || record(t, event, inspector.TargetCrashed, func(inspector.EventTargetCrashed) {
		t.forgetDocuments(func(d *document) bool { return d.session.ID == event.SessionID })
		if event.SessionID == t.session.ID {
			t.broken, t.dialog, t.crashed = ErrCrashed, nil, true
			t.interrupt(t.broken, false)
		}
	}) || record(t, event, inspector.TargetReloadedAfterCrash, func(inspector.EventTargetReloadedAfterCrash) {
		if event.SessionID == t.session.ID {
			// Chrome drops what it was sent while the tab lay crashed.
			t.broken = nil
			if t.prepare(t.session); t.engaged {
				t.engage()
			}
		}
	})
}

// needTop gives a blank page the scripts that it was spared, unless it is being left. The lock must be held.
func (t *Tab) needTop() {
	if equip := t.equipBlank; equip != nil && !t.activity.navigating[t.mainFrame()] {
		t.equipBlank = nil
		equip()
	}
}

// makeWorld gives yoke's world to a document that did not get it on loading. The lock must be held.
func (t *Tab) makeWorld(session port.Session, frame cdp.FrameID) {
	t.found[frame] = true
	port.Send(session, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: frame, WorldName: world().name})
}

func (t *Tab) contextCreated(session port.Session, created *runtime.ExecutionContextDescription) {
	var about struct {
		Frame     cdp.FrameID `json:"frameId"`
		IsDefault bool        `json:"isDefault"`
	}
	if unmarshal(created.AuxData, &about) != nil {
		return
	}
	evaluate := func(source string, asConsole bool) {
		port.Send(session, runtime.Evaluate, runtime.EvaluateParams{Expression: source, UniqueContextID: created.UniqueID, IncludeCommandLineAPI: &asConsole, Silent: new(true)})
	}
	if about.IsDefault {
		t.update(func() {
			equip := func() {
				evaluate(probeScript, false)
				t.makeWorld(session, about.Frame)
				evaluate(lendListeners, true)
			}
			switch {
			case isDone(t.listing[session.ID]) || t.documents[about.Frame] != nil && t.documents[about.Frame].session == session:
				evaluate(lendListeners, true)
			case about.Frame == t.mainFrame() && t.page.URL == "about:blank":
				t.equipBlank = equip
			default:
				equip()
			}
		})
	}
	if created.Name != world().name {
		return
	}
	d := &document{frame: about.Frame, session: session, context: created.ID, unique: created.UniqueID, origin: created.Origin}
	t.update(func() {
		delete(t.activity.worldless, d.frame)
		if t.found[d.frame] || t.crashed {
			delete(t.found, d.frame)
			evaluate(world().source, false)
		}
		if t.documents[d.frame] = d; d.frame == t.mainFrame() && errors.Is(t.broken, ErrCrashed) {
			t.broken = nil
		}
		if d.frame == t.mainFrame() && t.presence != Idle {
			d.send("showOverlay", t.presence, t.browser.options.Driver, t.sent.pointerAt)
		}
		if _, awaited := t.activity.navigating[d.frame]; awaited && d.session.ID != t.session.ID {
			delete(t.activity.navigating, d.frame) // Its commit was not seen: it moved to another process.
		}
	})
}

func (t *Tab) frameNavigated(event page.EventFrameNavigated) {
	frame := event.Frame
	address := frame.URL + frame.URLFragment
	if frame.UnreachableURL != "" {
		address = frame.UnreachableURL
	}
	var byPerson bool
	t.update(func() {
		delete(t.activity.navigating, frame.ID)
		t.frameURLs[frame.ID] = address
		if frame.ID != t.mainFrame() {
			if t.activity.acting && t.documents[frame.ID] == nil {
				t.activity.worldless[frame.ID] = true
			}
			return
		}
		a := &t.activity
		byPerson = t.presence == Yielded || t.presence != Idle && !a.explained && !a.acting
		t.page = Page{Tab: t.page.Tab, URL: address}
		t.dialog, t.equipBlank, t.hold.popup, t.hold.scripted = nil, nil, false, false
		a.explained, a.expectsPage, a.outcome.Navigated = false, false, true
		clear(a.navigating)
		clear(a.scripts)
	})
	if byPerson {
		t.signal(Signal{Kind: PersonNavigated, Detail: address})
	}
}

// childAppeared holds the requests of a cross-site frame or a worker before letting it run.
func (t *Tab) childAppeared(event target.EventAttachedToTarget) {
	b := t.browser
	session, info := b.conn.Session(event.SessionID), event.TargetInfo
	defer port.Send(session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	if info.Type == "worker" {
		return // Its requests pass through its page.
	}
	b.mu.Lock()
	b.sessions[session.ID] = t
	b.mu.Unlock()
	t.update(func() {
		t.children[session.ID] = session
		if info.Type == "iframe" {
			t.frameURLs[cdp.FrameID(info.TargetID)] = info.URL
			t.prepare(session)
		}
		if t.engaged {
			t.holdRequests(session)
		}
	})
}
