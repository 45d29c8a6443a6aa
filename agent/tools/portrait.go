package tools

import (
	"context"

	"yoke/cdp"
)

// Screenshot pictures the current tab for the person. It sends no input and passes no gate.
func (s *Session) Screenshot(ctx context.Context, shot cdp.Shot) ([]byte, error) {
	return s.betweenCalls(ctx, func(tab *cdp.Tab) ([]byte, error) { return tab.Screenshot(ctx, shot) })
}

// PDF prints the current tab for the person.
func (s *Session) PDF(ctx context.Context) ([]byte, error) {
	return s.betweenCalls(ctx, func(tab *cdp.Tab) ([]byte, error) { return tab.PDF(ctx) })
}

// betweenCalls waits its turn, because a capture may resize the page under a click.
func (s *Session) betweenCalls(ctx context.Context, capture func(*cdp.Tab) ([]byte, error)) ([]byte, error) {
	s.mu.Lock()
	tab := s.current // Picking a tab could reopen a browser that the person has closed.
	s.mu.Unlock()
	if tab == nil || tab.Closed() {
		return nil, cdp.ErrTabClosed
	}
	release, err := tab.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	return capture(tab)
}
