package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"yoke/cdp"
	"yoke/internal/port"
)

// rejoinLimit bounds a reconnection, which a live keeper answers at once.
const rejoinLimit = 15 * time.Second

// ErrDropped ends a call whose connection broke while the browser stayed open.
var ErrDropped = errors.New("the connection to the browser dropped during this call, so it may be partly done; check the page before repeating it")

// Conn returns the connection to the debug port.
func (s *Session) Conn(ctx context.Context) (*port.Conn, error) {
	b, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return b.Conn(), nil
}

// Rejoin is Conn for the browser that the session already has. It starts none, and fails with port.ErrClosed.
func (s *Session) Rejoin(ctx context.Context) (*port.Conn, error) {
	s.connecting.Lock()
	defer s.connecting.Unlock()
	b, err := s.rejoin(ctx)
	if err != nil {
		return nil, err
	}
	return b.Conn(), nil
}

func (s *Session) connect(ctx context.Context) (*cdp.Browser, error) {
	s.connecting.Lock()
	defer s.connecting.Unlock()
	b, err := s.rejoin(ctx)
	s.mu.Lock()
	running := s.browser != nil && s.presence != cdp.Idle
	s.mu.Unlock()
	if !errors.Is(err, port.ErrClosed) || running { // A run must not go on in another browser.
		return b, err
	}
	conn, err := s.options.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if b, err = s.drive(ctx, conn); err != nil {
		return nil, err
	}
	s.options.Gate.Forbid(fmt.Sprintf("127.0.0.1:%d", b.Status().DebugPort))
	s.options.Gate.Forbid(b.Status().Attached)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.browser, s.current, s.private, s.earlier = b, nil, nil, nil
	return b, nil
}

func (s *Session) drive(ctx context.Context, conn *port.Conn) (*cdp.Browser, error) {
	if s.options.Joined != nil {
		s.options.Joined(conn)
	}
	return cdp.Connect(ctx, conn, cdp.Options{Driver: s.options.Driver, Timeout: s.options.Timeout, Signal: s.signal})
}

// rejoin returns the session's browser. If the connection has dropped, it makes
// another to the same keeper, and goes on in the same tab. It needs connecting held.
func (s *Session) rejoin(ctx context.Context) (*cdp.Browser, error) {
	s.mu.Lock()
	dropped, current, presence := s.browser, s.current, s.presence
	s.mu.Unlock()
	if dropped == nil {
		return nil, port.ErrClosed
	}
	if !dropped.Conn().Closed() {
		return dropped, nil
	}
	if dropped.Status().Attached != "" {
		s.options.Gate.HoldLost()
	}
	// A caller's Stop must not pass for the browser's end.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rejoinLimit)
	defer cancel()
	conn, err := dropped.Conn().Redial(ctx)
	if err != nil {
		return nil, port.ErrClosed
	}
	b, err := s.drive(ctx, conn)
	if err != nil {
		return nil, port.ErrClosed
	}
	if current != nil {
		if current.Presence() == cdp.Yielded {
			presence = cdp.Yielded
		}
		if current = b.Reattach(ctx, current); presence != cdp.Idle {
			_ = current.Show(ctx, presence) // If another client has it now, the next call says so.
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.browser != dropped { // The session was closed meanwhile.
		conn.Close()
		return nil, port.ErrClosed
	}
	s.browser, s.current, s.private, s.earlier = b, current, nil, nil
	if current != nil && !current.Public() {
		s.private = current
	}
	return b, nil
}

// explainClosed tells a connection that dropped from a browser that was closed.
func (s *Session) explainClosed(ctx context.Context, err error) error {
	if !errors.Is(err, port.ErrClosed) {
		return err
	}
	if _, gone := s.Rejoin(ctx); gone == nil {
		return ErrDropped
	}
	return err
}
