package keeper

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"yoke/internal/port"
)

const (
	// commandLimit stays under the 100 MiB at which Chrome drops its connection.
	commandLimit = 96 << 20
	// flushLimit is how long a departing client has to take its last messages.
	flushLimit     = time.Second
	handshakeLimit = 5 * time.Second
)

// client is one connection to the debug port.
type client struct {
	port.Identity
	opening map[int64]bool // its Target.createTarget commands in flight, if it has a session

	socket     *websocket.Conn
	hangUp     context.CancelFunc
	outbox     *queue
	browser    *session
	released   chan struct{} // closed once the browser has let go of its sessions
	mayGoOn    chan struct{} // if set, its next command waits for this
	departed   bool
	checking   bool // checkAlive is at work
	subscribed bool
	answers    bool
}

func (k *keeper) listen() (*http.Server, port.Address, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, port.Address{}, fmt.Errorf("opening the debug port: %w", err)
	}
	address := port.Address{URL: "ws://" + listener.Addr().String() + "/", Secret: rand.Text()}
	k.locked(func() {
		k.status.DebugPort = listener.Addr().(*net.TCPAddr).Port
		k.watchIdle()
	})
	server := &http.Server{Handler: k.guard(address.Secret), ReadHeaderTimeout: handshakeLimit}
	server.SetKeepAlivesEnabled(false)
	go func() { _ = server.Serve(listener) }() // It returns only when Run closes it.
	return server, address, nil
}

// guard lets in WebSocket clients that know the secret and are not web pages.
func (k *keeper) guard(secret string) http.HandlerFunc {
	want := []byte("Bearer " + secret)
	return func(w http.ResponseWriter, r *http.Request) {
		_, fromPage := r.Header["Origin"]
		switch {
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), want) != 1:
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
		case fromPage:
			http.Error(w, "Forbidden", http.StatusForbidden)
		case r.URL.Path != "/":
			http.NotFound(w, r)
		default:
			if socket, err := websocket.Accept(w, r, nil); err == nil {
				k.serve(r.Context(), socket)
			}
		}
	}
}

func (k *keeper) serve(ctx context.Context, socket *websocket.Conn) {
	defer func() { _ = socket.CloseNow() }() // It can only report that it was closed already.
	socket.SetReadLimit(commandLimit)
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	c := &client{socket: socket, hangUp: hangUp, outbox: newQueue(), released: make(chan struct{})}
	if !k.admit(c) {
		return
	}
	defer k.serving.Done()
	go func() {
		c.outbox.pump(func(msg []byte) error { return socket.Write(ctx, websocket.MessageText, msg) })
		hangUp()
	}()
	for {
		_, raw, err := socket.Read(ctx)
		if err != nil {
			break
		}
		var msg message // Anything but JSON is refused for having no id.
		if gjson.ValidBytes(raw) {
			msg = peek(raw)
		}
		var mayGoOn chan struct{}
		k.locked(func() {
			k.fromClient(c, msg)
			mayGoOn, c.mayGoOn = c.mayGoOn, nil
		})
		if mayGoOn != nil {
			select {
			case <-mayGoOn:
			case <-ctx.Done():
			}
		}
	}
	k.locked(func() { k.depart(c) })
	select {
	case <-c.released:
	case <-k.gone:
	}
}

// admit gives a client its own browser session.
func (k *keeper) admit(c *client) bool {
	admitted := make(chan bool, 1)
	k.locked(func() {
		k.attach("Target.attachToBrowserTarget", nil, func(s *session, err error) {
			ok := err == nil && !k.stopping
			if ok {
				s.client, c.browser = c, s
				k.clients[c] = struct{}{}
				k.serving.Add(1)
				k.watchIdle()
			}
			admitted <- ok
		})
	})
	select {
	case ok := <-admitted:
		return ok
	case <-k.gone:
		return false
	}
}

// send queues a message, and drops a client that has fallen too far behind.
func (k *keeper) send(c *client, raw []byte) {
	if !c.outbox.push(raw) {
		k.depart(c)
	}
}

func (k *keeper) notify(c *client, method string, params any) {
	k.send(c, encode("", args{"method": method, "params": params}))
}

// depart ends everything that a client had. It may be called more than once.
func (k *keeper) depart(c *client) {
	if c.departed {
		return
	}
	c.departed = true
	delete(k.clients, c)
	c.outbox.close()
	time.AfterFunc(flushLimit, c.hangUp)
	k.letGo(c.browser, func() {
		k.call(k.root, "Target.detachFromTarget", args{"sessionId": c.browser.id}, func(gjson.Result, error) {
			close(c.released)
		})
	})
	for _, request := range k.workers.awaiting(c) {
		k.failWorker(request)
	}
	k.tabs.releaseAll(c)
	k.withdrawQuestions(c)
	k.watchIdle()
}
