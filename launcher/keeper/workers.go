package keeper

import (
	"slices"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/tidwall/gjson"

	"yoke/internal/port"
)

// Chrome lets a session hold a shared worker's requests only if that session was
// intercepting before the worker started. No client is that old, so the keeper
// intercepts for all of them, and puts each request to those that drive a tab.
// It does so for the whole browser, as a worker does not wait for a session of its own.

// sharedWorkers is the browser's shared workers, and their requests that await a client.
type sharedWorkers struct {
	running map[string]sharedWorker // by target, which its requests give as their frame
	holding bool
	held    map[string]*workerRequest
}

func newSharedWorkers() sharedWorkers {
	return sharedWorkers{running: map[string]sharedWorker{}, held: map[string]*workerRequest{}}
}

type sharedWorker struct{ url, context string }

// workerRequest goes from one client to the next, and on only when all have let it.
type workerRequest struct {
	id      string
	event   port.WorkerRequest
	judges  []*client // the first is deciding
	awaited bool      // one of them wants to see the response
}

var (
	// Chrome takes no patterns at all to mean that it need not intercept.
	holdNothing = args{"patterns": []args{{"urlPattern": "none:"}}}
	holdScripts = args{"patterns": []args{{"resourceType": "XHR"}, {"resourceType": "Fetch"}, {"resourceType": "Ping"}}}
)

func (k *keeper) followWorkers() {
	k.call(k.root, "Fetch.enable", holdNothing, nil)
	k.call(k.root, "Target.setAutoAttach", args{
		"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": []args{{"type": "shared_worker"}},
	}, nil)
}

// workerAppeared starts a worker once its requests would be held.
func (k *keeper) workerAppeared(s *session, info gjson.Result) {
	k.workers.running[s.target] = sharedWorker{info.Get("url").String(), info.Get("browserContextId").String()}
	k.holdWorkers()
	k.call(s, "Runtime.runIfWaitingForDebugger", nil, func(gjson.Result, error) { k.leaveWorker(s) })
}

// leaveWorker detaches, since a worker that ends while attached stays listed, and waits when it next starts.
func (k *keeper) leaveWorker(s *session) {
	if _, ok := k.workers.running[s.target]; ok && s.parent == k.root && !s.detached {
		k.call(k.root, "Target.detachFromTarget", args{"sessionId": s.id}, nil)
	}
}

// holdWorkers pauses requests only while there is a worker and a driver to judge it:
// the patterns cannot tell a worker's requests from those of the person's tabs.
func (k *keeper) holdWorkers() {
	wanted := false
	for _, worker := range k.workers.running {
		wanted = wanted || len(k.tabs.driversIn(worker.context)) > 0
	}
	switch {
	case wanted == k.workers.holding:
	case wanted:
		k.call(k.root, "Fetch.enable", holdScripts, nil)
	default:
		k.call(k.root, "Fetch.enable", holdNothing, nil)
	}
	k.workers.holding = wanted
}

func (k *keeper) workerPaused(event message) {
	k.holdWorkers() // The last driver or worker may have gone.
	request := &workerRequest{id: event.param("requestId")}
	if worker, ok := k.workers.running[event.param("frameId")]; ok {
		request.event = port.WorkerRequest{Worker: worker.url, Paused: jsonv2.Value(event.params.Raw)}
		request.judges = k.tabs.driversIn(worker.context)
	}
	k.passOn(request)
}

// passOn puts a request, or its response, to the next client, or lets it go after the last.
func (k *keeper) passOn(request *workerRequest) {
	if len(request.judges) == 0 {
		delete(k.workers.held, request.id)
		k.call(k.root, "Fetch.continueRequest", args{"requestId": request.id, "interceptResponse": request.awaited}, nil)
		return
	}
	k.workers.held[request.id] = request
	k.checkAlive(request.judges[0])
	k.notify(request.judges[0], port.WorkerRequested.Method, request.event)
}

// judgedWorker takes a client's command if it is the decision on a worker's request, and reports whether it was.
func (k *keeper) judgedWorker(c *client, command message) bool {
	if command.session != "" || command.method != "Fetch.continueRequest" && command.method != "Fetch.failRequest" {
		return false
	}
	request := k.workers.held[command.param("requestId")]
	if request == nil || request.judges[0] != c {
		return false
	}
	if command.method == "Fetch.failRequest" {
		k.failWorker(request)
	} else {
		request.judges, request.awaited = request.judges[1:], request.awaited || command.params.Get("interceptResponse").Bool()
		k.passOn(request)
	}
	k.send(c, encode("", args{"id": command.id, "result": args{}}))
	return true
}

func (k *keeper) failWorker(request *workerRequest) {
	delete(k.workers.held, request.id)
	k.call(k.root, "Fetch.failRequest", args{"requestId": request.id, "errorReason": "Aborted"}, nil)
}

// awaiting lists the requests that a client has yet to decide.
func (w *sharedWorkers) awaiting(c *client) (requests []*workerRequest) {
	for _, request := range w.held {
		if slices.Contains(request.judges, c) {
			requests = append(requests, request)
		}
	}
	return requests
}
