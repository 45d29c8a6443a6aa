// Package port is the client side of the keeper's debug port: the Chrome
// DevTools Protocol, plus the Yoke domain for what front ends share.
package port

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
)

// ErrClosed is the answer to every call once the browser or its keeper has gone.
var ErrClosed = errors.New("the browser was closed")

// ErrDetached is the answer to calls whose tab or frame went away first.
var ErrDetached = errors.New("the tab or frame was closed")

// Address says where a keeper listens and how to be let in.
type Address struct {
	URL    string // ws://127.0.0.1:PORT/
	Secret string // sent as a bearer token
}

// Event is a notification from the browser or the keeper.
type Event = cdproto.Message

// Conn is one connection to the debug port. It uses chromedp's transport but
// routes sessions itself, because input must be sent in order without waiting
// for each reply, and chromedp's tab contexts reach no cross-site frame.
type Conn struct {
	address   Address
	transport chromedp.Transport
	done      chan struct{}

	mu        sync.Mutex
	lastID    int64
	lastInput time.Time
	pending   map[int64]*call
	listeners []func(*Event)
}

type call struct {
	session target.SessionID
	done    chan struct{}
	result  jsonv2.Value
	err     error
}

// Dial connects to a keeper.
func Dial(ctx context.Context, to Address) (*Conn, error) {
	header := http.Header{"Authorization": {"Bearer " + to.Secret}}
	transport, err := remote.DialContext(ctx, to.URL, remote.WithConnHTTPHeader(header))
	if err != nil {
		return nil, fmt.Errorf("connecting to the browser's debug port: %w", err)
	}
	c := &Conn{address: to, transport: transport, done: make(chan struct{}), pending: map[int64]*call{}}
	go c.read()
	return c, nil
}

// Redial makes a new connection to the same keeper: no other knows its secret.
func (c *Conn) Redial(ctx context.Context) (*Conn, error) { return Dial(ctx, c.address) }

// Listen passes every later event to handle, in order, on the connection's
// reader. handle may Send, but must never wait for a reply or block.
func (c *Conn) Listen(handle func(*Event)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(c.listeners, handle)
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Closed reports whether the connection has ended.
func (c *Conn) Closed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pending == nil
}

// Close ends the connection, and with it this client's sessions and leases.
func (c *Conn) Close() {
	_ = c.transport.Close() // It can only report that it was closed already.
	<-c.done
}

// Browser is the session that addresses the browser and the keeper.
func (c *Conn) Browser() Session { return Session{conn: c} }

// Session addresses one attached tab, frame or worker.
func (c *Conn) Session(id target.SessionID) Session { return Session{conn: c, ID: id} }

func (c *Conn) read() {
	for {
		msg := new(cdproto.Message)
		if c.transport.Read(context.Background(), msg) != nil {
			break
		}
		if msg.ID != 0 {
			c.deliver(msg)
			continue
		}
		if gone, ok := Decode(msg, target.DetachedFromTarget); ok {
			c.abandon(gone.SessionID)
		}
		c.mu.Lock()
		listeners := c.listeners
		c.mu.Unlock()
		for _, handle := range listeners {
			handle(msg)
		}
	}
	_ = c.transport.Close() // It can only report that it was closed already.
	c.mu.Lock()
	for _, waiting := range c.pending {
		waiting.finish(nil, ErrClosed)
	}
	c.pending = nil
	c.mu.Unlock()
	close(c.done)
}

func (c *Conn) deliver(msg *cdproto.Message) {
	if msg.Error != nil {
		c.finish(msg.ID, nil, msg.Error)
	} else {
		c.finish(msg.ID, msg.Result, nil)
	}
}

func (c *Conn) finish(id int64, result jsonv2.Value, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiting, ok := c.pending[id]; ok {
		delete(c.pending, id)
		waiting.finish(result, err)
	}
}

// abandon fails a session's calls, which Chrome never answers once it has detached.
func (c *Conn) abandon(session target.SessionID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, waiting := range c.pending {
		if waiting.session == session {
			delete(c.pending, id)
			waiting.finish(nil, ErrDetached)
		}
	}
}

func (w *call) finish(result jsonv2.Value, err error) {
	w.result, w.err = result, err
	close(w.done)
}

func (c *Conn) send(session target.SessionID, method string, params any) *call {
	sent := &call{session: session, done: make(chan struct{})}
	encoded, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	if err != nil {
		sent.finish(nil, err)
		return sent
	}
	c.mu.Lock()
	if c.pending == nil {
		c.mu.Unlock()
		sent.finish(nil, ErrClosed)
		return sent
	}
	if strings.HasPrefix(method, "Input.") {
		c.lastInput = time.Now()
	}
	c.lastID++
	msg := &cdproto.Message{ID: c.lastID, SessionID: session, Method: cdproto.MethodType(method), Params: encoded}
	c.pending[msg.ID] = sent
	c.mu.Unlock()
	if c.transport.Write(context.Background(), msg) != nil {
		_ = c.transport.Close() // The reader then fails this call with the rest.
	}
	return sent
}

// LastInput returns when a press, a key or other input was last sent.
func (c *Conn) LastInput() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lastInput
}

// Session is a destination for commands.
type Session struct {
	conn *Conn
	ID   target.SessionID
}

// Reply is a command's answer, which may not have arrived yet.
type Reply[R any] struct{ call *call }

// Done is closed when the answer has arrived.
func (r Reply[R]) Done() <-chan struct{} { return r.call.done }

// Wait returns the answer, or the cause of ctx's end.
func (r Reply[R]) Wait(ctx context.Context) (result R, err error) {
	select {
	case <-r.call.done:
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
	if r.call.err != nil {
		return result, r.call.err
	}
	err = jsonv2.Unmarshal(r.call.result, &result, chromedp.DefaultUnmarshalOptions)
	return result, err
}

// Send writes a command and returns at once. Commands leave in the order sent.
func Send[P, R any](s Session, command cdp.Command[P, R], params P) Reply[R] {
	return Reply[R]{s.conn.send(s.ID, command.Method, params)}
}

// Call sends a command and waits for its answer.
func Call[P, R any](ctx context.Context, s Session, command cdp.Command[P, R], params P) (R, error) {
	return Send(s, command, params).Wait(ctx)
}

// Decode returns msg's parameters if it is an event of the given kind.
func Decode[E any](msg *Event, kind cdp.Event[E]) (event E, ok bool) {
	if string(msg.Method) != kind.Method {
		return event, false
	}
	return event, jsonv2.Unmarshal(msg.Params, &event, chromedp.DefaultUnmarshalOptions) == nil
}
