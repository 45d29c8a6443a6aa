package keeper

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"yoke/internal/port"
)

// What the keeper keeps of each watched tab.
const (
	consoleEvents = 1000 // errors are counted apart, so that chatter cannot push them out
	consoleBytes  = 2 << 20
	networkEvents = 3000
	networkBytes  = 6 << 20
	// The browser keeps the bodies of responses for it.
	allBodiesBytes = 32 << 20
	oneBodyBytes   = 4 << 20
)

// replayLimit is how long Watch waits for a busy page to replay its console.
const replayLimit = 2 * time.Second

type tabLog struct {
	console, errors, network ring
	requests                 int // numbered so far

	replaying int // the sessions that have yet to replay their console
	ready     bool
	waiting   []func(cdp.Empty, error)
}

func (k *keeper) watch(_ *client, p port.TabParams, reply func(cdp.Empty, error)) {
	withTab(k, p.TargetID, reply, func(t *tab) {
		k.observe(t, func(s *session, err error) {
			if err != nil {
				reply(cdp.Empty{}, err)
				return
			}
			if t.log == nil {
				t.log = &tabLog{
					console: ring{maxEvents: consoleEvents, maxBytes: consoleBytes},
					errors:  ring{maxEvents: consoleEvents, maxBytes: consoleBytes},
					network: ring{maxEvents: networkEvents, maxBytes: networkBytes},
				}
				k.record(s)
				k.after(replayLimit, t.log.replayed)
			}
			if t.log.ready || t.dialog != nil {
				reply(cdp.Empty{}, nil)
				return
			}
			t.log.waiting = append(t.log.waiting, reply)
		})
	})
}

// replayed answers those who wait for what the page logged before it was watched.
func (l *tabLog) replayed() {
	for _, reply := range l.waiting {
		reply(cdp.Empty{}, nil)
	}
	l.ready, l.waiting = true, nil
}

// record turns on the events of a tab, frame or worker, and of those it starts.
func (k *keeper) record(s *session) {
	l := cmp.Or(s.observes.log, new(tabLog))
	l.replaying++
	k.call(s, "Network.enable", args{"maxTotalBufferSize": allBodiesBytes, "maxResourceBufferSize": oneBodyBytes, "maxPostDataSize": 64 << 10}, nil)
	k.call(s, "Target.setAutoAttach", args{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}, nil)
	k.call(s, "Log.enable", nil, nil)
	k.call(s, "Runtime.enable", nil, func(gjson.Result, error) {
		if l.replaying--; l.replaying == 0 {
			l.replayed()
		}
	})
	if s != s.observes.observer {
		k.call(s, "Runtime.runIfWaitingForDebugger", nil, nil)
	}
}

func (k *keeper) getLog(_ *client, p port.TabParams, reply func(port.Log, error)) {
	withTab(k, p.TargetID, reply, func(t *tab) {
		if t.log == nil {
			reply(port.Log{}, nil)
			return
		}
		reply(port.Log{
			Console: slices.Concat(t.log.errors.events, t.log.console.events), ConsoleDropped: t.log.errors.dropped + t.log.console.dropped,
			Network: t.log.network.events, NetworkDropped: t.log.network.dropped,
		}, nil)
	})
}

func (k *keeper) relay(_ *client, p port.RelayParams, reply func(jsonv2.Value, error)) {
	withTab(k, p.TargetID, reply, func(t *tab) {
		s := t.observer
		if p.SessionID != "" {
			s = k.sessions[string(p.SessionID)]
		}
		var params args
		if err := jsonv2.Unmarshal(p.Params, &params); err != nil || s == nil || s.observes != t {
			reply(nil, cmp.Or(err, errDetached))
			return
		}
		k.call(s, p.Method, params, func(result gjson.Result, err error) { reply(jsonv2.Value(result.Raw), err) })
	})
}

func (l *tabLog) note(s *session, event message) {
	switch event.method {
	case "Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded":
		if event.method == "Runtime.exceptionThrown" || event.param("type") == "error" || event.param("entry.level") == "error" {
			l.errors.add(event)
		} else {
			l.console.add(event)
		}
	case "Network.requestWillBeSent", "Network.webSocketCreated":
		l.requests++
		if numbered, err := sjson.Set(event.params.Raw, port.RequestNumber, l.requests); err == nil {
			event.params = gjson.Parse(numbered)
		}
		l.network.add(event)
	case "Network.responseReceived", "Network.requestServedFromCache",
		"Network.loadingFinished", "Network.loadingFailed",
		"Network.webSocketHandshakeResponseReceived", "Network.webSocketFrameError", "Network.webSocketClosed":
		l.network.add(event)
	case "Page.frameNavigated":
		if s == s.observes.observer && event.param("frame.parentId") == "" {
			// A document's own request bears its loader's id.
			loader := event.param("frame.loaderId")
			l.console.keepOnly("entry.networkRequestId", loader)
			l.errors.keepOnly("entry.networkRequestId", loader)
			l.network.keepOnly("requestId", loader)
		}
	}
}

// ring keeps the newest events, within a count and a size.
type ring struct {
	maxEvents, maxBytes int

	events  []port.Event
	bytes   int
	dropped int
}

func (r *ring) add(event message) {
	params := event.params.Raw
	if len(params) > r.maxBytes/2 { // One giant must not push out all the rest.
		r.dropped++
		return
	}
	r.events = append(r.events, port.Event{
		SessionID: target.SessionID(strings.Clone(event.session)),
		Method:    cdproto.MethodType(strings.Clone(event.method)),
		Params:    jsonv2.Value(params),
	})
	r.bytes += len(params)
	for len(r.events) > r.maxEvents || r.bytes > r.maxBytes {
		r.bytes -= len(r.events[0].Params)
		r.events[0] = port.Event{}
		r.events = r.events[1:]
		r.dropped++
	}
}

// keepOnly starts afresh with the events that have this value at this path.
func (r *ring) keepOnly(path, value string) {
	r.events = slices.DeleteFunc(r.events, func(event port.Event) bool {
		return gjson.GetBytes(event.Params, path).String() != value
	})
	r.bytes, r.dropped = 0, 0
	for _, event := range r.events {
		r.bytes += len(event.Params)
	}
}
