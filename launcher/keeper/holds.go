package keeper

import (
	"context"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// waitingLimit is how long a client may keep one of the person's new tabs paused.
	waitingLimit = time.Second
	// A client that holds something up is pinged this often, and dropped if it
	// gives no sign of life within silenceLimit.
	pingInterval = time.Second
	silenceLimit = 10 * time.Second
	// drainRounds bounds the failing of requests from a page that retries for ever.
	drainRounds = 50
)

// holds is what a client's session is holding up. Chrome lets all of it go
// when the session detaches, so a request must be failed before that.
type holds struct {
	intercepts bool                // Fetch is enabled
	paused     map[string]struct{} // requests that await the client's decision
	deciding   map[int64]string    // decisions on their way to the browser, by command id
	waiting    bool                // the target has not started, pending the debugger
	leaving    bool                // about to detach: fail whatever pauses
	failed     int                 // how many requests the keeper has failed
}

func (s *session) noteCommand(msg message) {
	switch msg.method {
	case "Fetch.enable":
		s.intercepts = true
	case "Fetch.disable":
		clear(s.paused)
	case "Fetch.continueRequest", "Fetch.continueResponse", "Fetch.failRequest", "Fetch.fulfillRequest":
		request := msg.param("requestId")
		if _, ok := s.paused[request]; ok {
			delete(s.paused, request)
			s.deciding[msg.id] = request
		}
	case "Runtime.runIfWaitingForDebugger":
		s.waiting = false
	}
}

// noteReply takes a request back if the browser refused the client's decision on it.
func (s *session) noteReply(reply message) {
	request, ok := s.deciding[reply.id]
	if !ok {
		return
	}
	delete(s.deciding, reply.id)
	if reply.failure.Exists() && reply.failure.Get("message").String() != "Invalid InterceptionId." {
		s.paused[request] = struct{}{}
	}
}

func (k *keeper) notePaused(s *session, request string) {
	if s.client == nil {
		return
	}
	if s.paused == nil {
		s.paused, s.deciding = map[string]struct{}{}, map[int64]string{}
	}
	s.paused[request] = struct{}{}
	if s.leaving {
		k.failPaused(s)
	}
	k.checkAlive(s.client)
}

func (k *keeper) failPaused(s *session) {
	for request := range s.paused {
		s.failed++
		k.call(s, "Fetch.failRequest", args{"requestId": request, "errorReason": "Aborted"}, nil)
	}
	clear(s.paused)
}

// noteWaiting keeps a stalled client from freezing the person's new tabs. A
// tab that the client drives, or that such a tab opened, stays paused.
func (k *keeper) noteWaiting(s *session, info gjson.Result) {
	s.waiting = true
	k.checkAlive(s.client)
	if info.Get("type").String() != "page" {
		return
	}
	opener := info.Get("openerId").String()
	var check func()
	check = func() {
		switch {
		case s.detached || !s.waiting || s.leaving:
		case k.tabs.leasedBy(opener, s.client) || k.tabs.leasedBy(s.target, s.client):
			k.after(waitingLimit, check)
		default:
			k.resume(s)
		}
	}
	k.after(waitingLimit, check)
}

func (k *keeper) resume(s *session) {
	if s.waiting {
		s.waiting = false
		k.call(s, "Runtime.runIfWaitingForDebugger", nil, nil)
	}
}

// checkAlive pings a client for as long as it holds something up. A person may
// take minutes over an approval, but a suspended process never answers.
func (k *keeper) checkAlive(c *client) {
	if c.checking || c.departed {
		return
	}
	c.checking = true
	time.AfterFunc(pingInterval, func() {
		holding := false
		k.locked(func() {
			holding = len(k.workers.awaiting(c)) > 0
			c.browser.walk(func(s *session) { holding = holding || s.waiting || len(s.paused) > 0 })
			c.checking = holding
		})
		if !holding {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), silenceLimit)
		defer cancel()
		err := c.socket.Ping(ctx)
		k.locked(func() {
			c.checking = false
			if err != nil {
				k.depart(c)
			}
			k.checkAlive(c)
		})
	})
}

// letGo fails the requests held at and below top, until a round trip to the
// browser turns up no more; then it starts the waiting targets and calls detach.
func (k *keeper) letGo(top *session, detach func()) {
	var round func(left, failedBefore int)
	round = func(left, failedBefore int) {
		intercepts, failed := false, 0
		top.walk(func(s *session) {
			s.leaving = true
			k.failPaused(s)
			intercepts, failed = intercepts || s.intercepts, failed+s.failed
		})
		if intercepts && failed != failedBefore && left > 0 {
			k.catchUp(func() { round(left-1, failed) })
			return
		}
		top.walk(k.resume)
		detach()
	}
	round(drainRounds, -1)
}

// detachFor passes on a client's Target.detachFromTarget once that is safe.
func (k *keeper) detachFor(parent *session, msg message) {
	id, target := msg.param("sessionId"), msg.param("targetId")
	for child := range parent.children {
		if child.id == id || (id == "" && child.target == target) {
			k.letGo(child, func() { k.toBrowser(parent, msg) })
			return
		}
	}
	k.toBrowser(parent, msg)
}
