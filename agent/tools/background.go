package tools

import (
	"context"
	"time"

	"yoke/cdp"
)

// closeOwnTabs leaves a tab that the person has taken over.
func (s *Session) closeOwnTabs(b *cdp.Browser) {
	if !s.options.Background {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, tab := range b.Attached() {
		if tab.Presence() != cdp.Yielded {
			_ = tab.Close(ctx) // At worst a tab stays open.
		}
	}
}

// HTTPStatus is the status that the current tab's page came with, or 0.
func (s *Session) HTTPStatus(ctx context.Context) (int, error) {
	tab, err := s.currentTab(ctx)
	if err != nil {
		return 0, err
	}
	return tab.HTTPStatus(ctx)
}
