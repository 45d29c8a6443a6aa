package tools

import (
	"context"
	"strings"

	"yoke/cdp"
)

// PageOfText returns one page of a long text, cut as read cuts a web page.
func (s *Session) PageOfText(text string, page int) (string, error) {
	budget, _ := s.viewTokens()
	sight, err := pageOf(cdp.Sight{Text: text}, nil, page, 2*budget)
	return strings.TrimSpace(sight.Text), err
}

// Private reports whether the current tab has the person's cookies.
func (s *Session) Private() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current != nil && !s.current.Public()
}

// Headless reports whether the browser lacks a window in which a person could act.
func (s *Session) Headless(ctx context.Context) bool {
	b, err := s.connect(ctx)
	return err != nil || b.Status().Headless
}
