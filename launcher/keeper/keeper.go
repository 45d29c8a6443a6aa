// Package keeper shares one browser among yoke's front ends. It serves the
// guarded debug port, gives each client a browser session of its own, and
// answers the Yoke domain.
//
// One lock guards all state. Nothing blocks while it is held: messages go into
// queues, and replies from the browser arrive as callbacks, under the lock.
package keeper

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"yoke/internal/port"
)

// The size of a headless page.
const (
	PageWidth  = 1280
	PageHeight = 800
)

const (
	startLimit = 60 * time.Second
	stopLimit  = 5 * time.Second
)

// ErrBrowserGone means that the browser went away before it was ready.
var ErrBrowserGone = errors.New("the browser closed its connection")

// Options describes the browser at the other end of the link.
type Options struct {
	Attached  string // the address of someone else's browser, which is never closed
	Headless  bool
	IdleLimit time.Duration // quit after this long without a client; 0 for never
	// Redial, if set, replaces a link that breaks while a client is connected.
	Redial func(context.Context) (Link, error)
}

type keeper struct {
	options  Options
	outbox   *queue
	quit     context.CancelFunc
	gone     chan struct{} // closed when the browser has gone
	commands map[string]handler
	serving  sync.WaitGroup // clients that the browser has not yet let go of

	mu        sync.Mutex
	status    port.Status
	stopping  bool
	idle      *time.Timer
	lastCall  int64
	calls     map[int64]call
	root      *session
	sessions  map[string]*session
	clients   map[*client]struct{}
	tabs      tabList
	workers   sharedWorkers
	questions []*question
	refs      int
}

func newKeeper(options Options, quit context.CancelFunc) *keeper {
	k := &keeper{
		options:  options,
		outbox:   newQueue(),
		quit:     quit,
		gone:     make(chan struct{}),
		status:   port.Status{Epoch: rand.Text(), PID: os.Getpid(), Headless: options.Headless, Attached: options.Attached},
		calls:    map[int64]call{},
		root:     newSession("", nil),
		sessions: map[string]*session{},
		clients:  map[*client]struct{}{},
		tabs:     tabList{current: map[string]string{}, owners: map[string]string{}},
		workers:  newSharedWorkers(),
	}
	k.commands = k.domain()
	return k
}

// Run serves the debug port until ctx ends, the browser goes, or a client asks
// it to quit. It calls ready once clients can connect.
func Run(ctx context.Context, link Link, options Options, ready func(port.Address) error) error {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	k := newKeeper(options, quit)
	go k.carry(ctx, link)
	defer k.stop()

	if err := k.prepare(ctx); err != nil {
		return err
	}
	server, address, err := k.listen()
	if err != nil {
		return err
	}
	defer server.Close()
	if err := ready(address); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-k.gone:
	}
	return nil
}

// locked runs step under the lock. A fault in one step must not end the
// keeper, because the person's window would close with it.
func (k *keeper) locked(step func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	defer func() {
		if fault := recover(); fault != nil {
			log.Printf("keeper: %v\n%s", fault, debug.Stack())
		}
	}()
	step()
}

func (k *keeper) after(delay time.Duration, step func()) {
	time.AfterFunc(delay, func() { k.locked(step) })
}

// prepare learns about the browser, and waits for the first tab of yoke's own.
func (k *keeper) prepare(ctx context.Context) error {
	outcome := make(chan error, 1)
	k.locked(func() {
		k.call(k.root, "Browser.getVersion", nil, func(version gjson.Result, _ error) {
			k.status.Browser = version.Get("product").String()
			k.status.Headless = k.status.Headless || strings.Contains(version.Get("userAgent").String(), "Headless")
		})
		k.call(k.root, "Target.getBrowserContexts", nil, func(contexts gjson.Result, _ error) {
			k.tabs.defaultContext = contexts.Get("defaultBrowserContextId").String()
		})
		k.follow(func(_ gjson.Result, err error) {
			if err != nil || k.options.Attached != "" {
				outcome <- err
				return
			}
			k.tabs.whenAny(func(first *tab) { k.sizePage(first, func() { outcome <- nil }) })
		})
	})
	select {
	case err := <-outcome:
		return err
	case <-k.gone:
		return ErrBrowserGone
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(startLimit):
		return fmt.Errorf("the browser did not answer within %v", startLimit)
	}
}

// follow asks the browser to tell of its tabs and workers.
func (k *keeper) follow(then func(gjson.Result, error)) {
	k.followWorkers()
	k.call(k.root, "Target.setDiscoverTargets", args{"discover": true}, then)
}

// sizePage sizes a headless window by its page: --window-size counts the toolbar.
func (k *keeper) sizePage(first *tab, done func()) {
	if !k.options.Headless {
		done()
		return
	}
	k.call(k.root, "Browser.getWindowForTarget", args{"targetId": first.target}, func(window gjson.Result, _ error) {
		size := args{"windowId": window.Get("windowId").Int(), "width": PageWidth, "height": PageHeight}
		k.call(k.root, "Browser.setContentsSize", size, func(gjson.Result, error) { done() })
	})
}

// watchIdle restarts the idle clock; it runs only while there is no client.
func (k *keeper) watchIdle() {
	if k.idle != nil {
		k.idle.Stop()
	}
	if k.options.IdleLimit > 0 && len(k.clients) == 0 {
		k.idle = time.AfterFunc(k.options.IdleLimit, k.quit)
	}
}

// stop sees every client off, so that no held request escapes, and then closes
// the browser if it is yoke's own.
func (k *keeper) stop() {
	k.locked(func() {
		k.stopping = true
		for c := range k.clients {
			k.depart(c)
		}
	})
	departed := make(chan struct{})
	go func() {
		k.serving.Wait()
		close(departed)
	}()
	select {
	case <-departed:
	case <-time.After(stopLimit):
	}
	if k.options.Attached != "" {
		return
	}
	k.locked(func() { k.call(k.root, "Browser.close", nil, nil) })
	select {
	case <-k.gone:
	case <-time.After(stopLimit):
	}
}
