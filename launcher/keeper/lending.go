package keeper

import (
	"github.com/chromedp/cdproto/cdp"

	"yoke/internal/port"
)

func (k *keeper) identify(c *client, identity port.Identity) (cdp.Empty, error) {
	c.Identity, c.opening = identity, map[int64]bool{}
	return cdp.Empty{}, nil
}

func (c *client) noteOpening(command message) {
	if c.Session != "" && command.method == "Target.createTarget" {
		c.opening[command.id] = true
	}
}

// noteOpened gives a new tab to the session of the client that asked for it.
func (k *keeper) noteOpened(s *session, reply message) {
	if c := s.client; c != nil && c.opening[reply.id] {
		delete(c.opening, reply.id)
		if opened := reply.result.Get("targetId").String(); opened != "" {
			k.tabs.owners[opened] = c.Session
		}
	}
}

func (k *keeper) borrow(c *client, p port.TabParams, reply func(cdp.Empty, error)) {
	withTab(k, p.TargetID, reply, func(t *tab) {
		t.borrower = c.Session
		reply(cdp.Empty{}, nil)
	})
}

func (k *keeper) giveBack(c *client, _ cdp.Empty) (cdp.Empty, error) {
	delete(k.tabs.current, c.Session)
	for _, t := range k.tabs.open {
		if t.borrower == c.Session {
			t.borrower = ""
		}
	}
	return cdp.Empty{}, nil
}

func (k *keeper) press(c *client, p port.PressParams, reply func(cdp.Empty, error)) {
	withTab(k, p.TargetID, reply, func(t *tab) {
		driver := t.holder
		inRun := driver != nil && !driver.Outside
		if t.takenBy = nil; p.Button != port.Resume && !inRun {
			t.takenBy = c
		}
		switch {
		case driver == nil:
		case inRun || p.Button == port.Resume:
			k.notify(driver, port.Pressed.Method, p)
		default:
			t.release(driver)
			k.notify(driver, port.LeaseLost.Method, k.tabs.describe(t))
		}
		reply(cdp.Empty{}, nil)
	})
}
