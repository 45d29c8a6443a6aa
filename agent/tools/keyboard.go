package tools

import (
	"context"
	"time"

	"yoke/cdp"
	"yoke/internal/keyboard"
)

// keepKeyboard stops an input from taking the keyboard away from the person. Call sent after the input.
// Only a run does so: between other calls the page would see that it has lost the focus, and close its menus.
func (s *Session) keepKeyboard() (sent func()) {
	s.mu.Lock()
	b, running, kept := s.browser, s.presence != cdp.Idle, s.keyboardKept
	s.mu.Unlock()
	if b == nil || !running || b.Status().Headless {
		return func() {}
	}
	ctx, stop := context.WithCancel(kept)
	keyboard.Keep(ctx, b.Conn().LastInput)
	return func() { time.AfterFunc(keyboard.Moment, stop) }
}

// releaseKeyboard lets the browser have the keyboard, until the next input.
func (s *Session) releaseKeyboard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopKeepingKeyboard()
	s.keyboardKept, s.stopKeepingKeyboard = context.WithCancel(context.Background())
}
