package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"

	"yoke/cdp"
	"yoke/internal/port"
)

// Check reports wrong usage, without touching the browser.
func (s *Session) Check(name string, args json.RawMessage) error {
	tool := Lookup(name)
	if tool == nil || tool.AgentOnly {
		return unknownTool(name, s.options.Gate.Mode())
	}
	_, err := tool.stepFor(s, args)
	return err
}

func tabID(written string) string {
	return "t" + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(written)), "t")
}

// Tabs lists the open tabs, with this session's current one. It passes no gate.
func (s *Session) Tabs(ctx context.Context) (port.Tabs, error) {
	b, err := s.connect(ctx)
	if err != nil {
		return port.Tabs{}, err
	}
	if s.options.Name == "" { // A named session opens no tab just to have one.
		if _, err := s.currentTab(ctx); err != nil {
			return port.Tabs{}, err
		}
	}
	list, err := b.Tabs(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if own := s.ownedAmong(list.Tabs); s.current != nil {
		list.Current = s.current.Target()
	} else if list.Current == "" && len(own) > 0 {
		list.Current = own[len(own)-1].TargetID
	}
	return list, err
}

func (s *Session) ownedAmong(tabs []port.Tab) []port.Tab {
	return slices.DeleteFunc(slices.Clone(tabs), func(tab port.Tab) bool { return tab.Owner == "" || tab.Owner != s.options.Name })
}

// borrow gets the person's yes before an outside client enters a tab that is not its own.
func (s *Session) borrow(ctx context.Context, b *cdp.Browser, tab port.Tab) error {
	name := s.options.Name
	if tab.Owner == name || name != "" && tab.Borrower == name || name == "" && !s.options.Gate.Outside() {
		return nil
	}
	if err := s.options.Gate.Borrow(ctx, s.options.Driver, tab.ID, tab.URL); err != nil || name == "" {
		return err
	}
	_, err := port.Call(ctx, b.Conn().Browser(), port.Borrow, port.TabParams{TargetID: tab.TargetID})
	return err
}

// ownTab returns the tab with this id, or else the current one, if the session opened it.
func (s *Session) ownTab(ctx context.Context, id string) (*cdp.Tab, error) {
	list, err := s.Tabs(ctx)
	if err != nil {
		return nil, err
	}
	for _, tab := range s.ownedAmong(list.Tabs) {
		if tab.ID == tabID(id) || id == "" && tab.TargetID == list.Current {
			return s.tabByID(ctx, tab.ID)
		}
	}
	return nil, usagef("session %s closes only the tabs that it opened, and %s is not one", s.options.Name, cmp.Or(id, "the current tab"))
}

// End closes a named session's tabs, gives back those it was lent, and says how many it closed.
func (s *Session) End(ctx context.Context) (closed int, err error) {
	list, err := s.Tabs(ctx)
	if err != nil {
		return 0, err
	}
	b, err := s.connect(ctx)
	if err != nil {
		return 0, err
	}
	for _, own := range s.ownedAmong(list.Tabs) {
		tab, err := b.Attach(ctx, own)
		if err == nil {
			err = s.engage(ctx, tab, false) // A tab that the person has taken over stays.
		}
		if err == nil {
			err = tab.Close(ctx)
		}
		if err != nil {
			return closed, err
		}
		closed++
	}
	_, err = port.Call(ctx, b.Conn().Browser(), port.GiveBack, protocol.Empty{})
	return closed, err
}

// Release gives back every tab now, instead of when it has rested, so that a task can have it.
func (s *Session) Release(ctx context.Context) {
	s.mu.Lock()
	b := s.browser
	s.mu.Unlock()
	if b == nil {
		return
	}
	for _, tab := range b.Attached() {
		if release, err := tab.Take(ctx); err == nil {
			if tab.Presence() != cdp.Yielded {
				_ = tab.Show(ctx, cdp.Idle) // Going idle does not fail.
			}
			release()
		}
	}
	_, _ = b.Tabs(ctx) // Its answer shows that the keeper has had the releases.
}
