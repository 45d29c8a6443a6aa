package tools

import (
	"context"
	"time"

	"yoke/cdp"
	"yoke/internal/keyboard"
)

// keyboardGrace covers a window manager that activates the browser after the input is done.
const keyboardGrace = 300 * time.Millisecond

// keepKeyboard stops an input from taking the keyboard away from the person. Call sent after the input.
// Only a run does so: between other calls the page would see that it has lost the focus, and close its menus.
func (s *Session) keepKeyboard() (sent func()) {
	s.mu.Lock()
	b, running, kept := s.browser, s.presence != cdp.Idle, s.unraised
	s.mu.Unlock()
	if b == nil || !running || b.Status().Headless {
		return func() {}
	}
	ctx, stop := context.WithCancel(kept)
	keyboard.Keep(ctx)
	return func() { time.AfterFunc(keyboardGrace, stop) }
}

// releaseKeyboard lets the browser have the keyboard, until the next input.
func (s *Session) releaseKeyboard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.raised()
	s.unraised, s.raised = context.WithCancel(context.Background())
}
