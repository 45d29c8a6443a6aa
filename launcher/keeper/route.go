package keeper

import (
	"errors"
	"math"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

var errDetached = errors.New("the tab or frame was closed")

// session is one protocol session. Sessions form a tree: the link's root, each
// client's browser session below it, then tabs, then frames and workers.
type session struct {
	id       string
	target   string
	parent   *session
	children map[*session]struct{}
	client   *client // its owner; nil if it is the keeper's
	observes *tab    // for the keeper's own: the tab that it belongs to
	detached bool
	holds
}

func newSession(id string, parent *session) *session {
	s := &session{id: id, parent: parent, children: map[*session]struct{}{}}
	if parent != nil {
		s.client, s.observes = parent.client, parent.observes
		parent.children[s] = struct{}{}
	}
	return s
}

// walk visits s and everything attached through it.
func (s *session) walk(visit func(*session)) {
	visit(s)
	for child := range s.children {
		child.walk(visit)
	}
}

// call is a command of the keeper's own that awaits its reply.
type call struct {
	session *session
	then    func(gjson.Result, error)
}

// call sends a command of the keeper's own. Its id is negative, so it can use
// a client's session while the client's ids pass through unchanged.
func (k *keeper) call(s *session, method string, params args, then func(gjson.Result, error)) {
	if then == nil {
		then = func(gjson.Result, error) {}
	}
	if s.detached {
		then(gjson.Result{}, errDetached)
		return
	}
	k.lastCall = k.lastCall%math.MaxInt32 + 1
	k.calls[-k.lastCall] = call{s, then}
	k.outbox.push(encode(s.id, args{"id": -k.lastCall, "method": method, "params": params}))
}

// catchUp calls then once the keeper has read all that the browser has sent so far.
func (k *keeper) catchUp(then func()) {
	k.call(k.root, "Browser.getVersion", nil, func(gjson.Result, error) { then() })
}

// attach opens a session of the keeper's own below the root.
func (k *keeper) attach(method string, params args, then func(*session, error)) {
	k.call(k.root, method, params, func(result gjson.Result, err error) {
		s := k.sessions[result.Get("sessionId").String()]
		if err == nil && s == nil {
			err = errDetached
		}
		then(s, err)
	})
}

func (k *keeper) fromBrowser(msg message) {
	if msg.id < 0 {
		k.finishCall(msg)
		return
	}
	s := k.root
	if msg.session != "" {
		if s = k.sessions[msg.session]; s == nil {
			return
		}
	}
	if msg.id == 0 {
		k.noteEvent(s, msg)
	} else {
		s.noteReply(msg)
		k.noteOpened(s, msg)
	}
	k.toClient(s, msg.raw)
}

func (k *keeper) finishCall(reply message) {
	waiting, ok := k.calls[reply.id]
	if !ok {
		return
	}
	delete(k.calls, reply.id)
	var err error
	if reply.failure.Exists() {
		err = errors.New(reply.failure.Get("message").String())
	}
	waiting.then(reply.result, err)
}

// toClient passes on a message from s. A client sees its browser session as the root.
func (k *keeper) toClient(s *session, raw []byte) {
	c := s.client
	if c == nil {
		return
	}
	if s == c.browser {
		var err error
		if raw, err = sjson.DeleteBytes(raw, "sessionId"); err != nil {
			return
		}
	}
	k.send(c, raw)
}

func (k *keeper) noteEvent(s *session, event message) {
	switch event.method {
	case "Target.attachedToTarget":
		k.noteAttached(s, event)
	case "Target.detachedFromTarget":
		if child := k.sessions[event.param("sessionId")]; child != nil {
			k.forget(child)
		}
	case "Target.targetCreated", "Target.targetInfoChanged":
		if s == k.root {
			k.tabs.update(event.params.Get("targetInfo"))
		}
	case "Target.targetDestroyed":
		if s == k.root {
			k.tabs.remove(event.param("targetId"))
			delete(k.workers.running, event.param("targetId"))
		}
	case "Inspector.targetCrashed":
		k.leaveWorker(s)
	case "Fetch.requestPaused":
		if s == k.root {
			k.workerPaused(event)
		} else {
			k.notePaused(s, event.param("requestId"))
		}
	case "Page.javascriptDialogOpening", "Page.javascriptDialogClosed":
		k.noteDialog(s, event)
	default:
		if s.observes != nil && s.observes.log != nil {
			s.observes.log.note(s, event)
		}
	}
}

func (k *keeper) noteAttached(parent *session, event message) {
	info := event.params.Get("targetInfo")
	s := newSession(event.param("sessionId"), parent)
	s.target = info.Get("targetId").String()
	k.sessions[s.id] = s
	k.tabs.update(info) // A client may hear of a tab before the root does.
	switch {
	case parent == k.root && info.Get("type").String() == "shared_worker":
		k.workerAppeared(s, info)
	case s.observes != nil:
		k.record(s)
	case s.client != nil && event.params.Get("waitingForDebugger").Bool():
		k.noteWaiting(s, info)
	}
}

// forget drops a detached session. Chrome says nothing about the sessions
// below it, and answers none of their calls, so the keeper does both.
func (k *keeper) forget(s *session) {
	for child := range s.children {
		k.forget(child)
		params := args{"sessionId": child.id, "targetId": child.target}
		k.toClient(s, encode(s.id, args{"method": "Target.detachedFromTarget", "params": params}))
	}
	s.detached = true
	delete(k.sessions, s.id)
	delete(s.parent.children, s)
	for id, waiting := range k.calls {
		if waiting.session == s {
			delete(k.calls, id)
			waiting.then(gjson.Result{}, errDetached)
		}
	}
	if s.client != nil && s == s.client.browser {
		k.depart(s.client)
	}
}

func (k *keeper) fromClient(c *client, msg message) {
	if c.departed {
		return
	}
	refuse := func(code int, text string) { k.send(c, encodeError(msg.session, msg.id, code, text)) }
	s := c.browser
	if msg.session != "" {
		s = k.sessions[msg.session]
	}
	switch {
	case msg.id <= 0 || msg.id > math.MaxInt32 || msg.method == "":
		refuse(codeInvalidRequest, "a command needs a method and a positive 32-bit id")
	case s == nil || s.client != c:
		refuse(codeNoSession, "Session with given id not found.")
	case strings.HasPrefix(msg.method, "Yoke."):
		k.answer(c, msg)
	case msg.method == "Browser.close" && k.options.Attached != "":
		refuse(codeFailed, "yoke never closes a browser that it has only attached to")
	case msg.method == "Target.detachFromTarget":
		k.detachFor(s, msg)
	case k.judgedWorker(c, msg):
	default:
		s.noteCommand(msg)
		c.noteOpening(msg)
		k.toBrowser(s, msg)
	}
}

func (k *keeper) toBrowser(s *session, msg message) {
	raw := msg.raw
	if msg.session == "" {
		var err error
		if raw, err = sjson.SetBytes(raw, "sessionId", s.id); err != nil {
			k.send(s.client, encodeError("", msg.id, codeInvalidRequest, err.Error()))
			return
		}
	}
	if !k.outbox.push(raw) {
		k.depart(s.client)
	}
}
