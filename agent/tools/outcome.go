package tools

import (
	"context"
	"strings"

	"github.com/chromedp/cdproto/browser"

	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/safetext"
)

const tabClosed = "The tab has closed."

// tell words what an action did beyond changing the view.
func (c *call) tell(ctx context.Context, outcome cdp.Outcome) {
	for _, popup := range outcome.Opened {
		if popup.Show(ctx, c.on.Presence()) != nil {
			continue // It has closed already.
		}
		c.session.rest(popup, restAfter)
		page := popup.Page()
		c.say("Opened tab %s on %s. Select it with tabs to work there.", page.Tab, gate.Site(page.URL))
	}
	for _, download := range outcome.Downloads {
		switch download.State {
		case browser.DownloadProgressStateCompleted:
			c.say("Downloaded %q (%d bytes) to %s.", download.Name, download.Bytes, download.Path)
			c.session.options.Gate.Downloaded(download.Path, download.URL, c.on.Public())
			c.result.Downloaded = append(c.result.Downloaded, download.Path)
		case browser.DownloadProgressStateInProgress:
			c.say("Still downloading %q (%d bytes so far).", download.Name, download.Bytes)
		default:
			c.say("The download of %q failed or was cancelled.", download.Name)
		}
	}
	if outcome.Chooser {
		c.say("That asks for a file. Use upload on the same control.")
	}
	if outcome.Busy {
		c.say("The page is still loading.")
	}
}

// forCaller names the way to answer a dialog that the caller has: a person has commands, and no tools.
func (c *call) forCaller(blocked *cdp.DialogError) *cdp.DialogError {
	switch {
	case !c.byPerson:
		return blocked
	case c.session.options.Host != nil:
		return &cdp.DialogError{Dialog: blocked.Dialog, Means: "/dialog accept or /dialog dismiss"}
	}
	return &cdp.DialogError{Dialog: blocked.Dialog, Means: "`yoke dialog accept` or `yoke dialog dismiss`"}
}

// toFirst names where a request went, so that a draft's autosave is not taken for the form itself.
func toFirst(addresses []string) string {
	if len(addresses) == 0 {
		return ""
	}
	path, _, _ := strings.Cut(addresses[0], "?")
	return " to " + safetext.Clip(path, 100)
}

func (c *call) closeTab(ctx context.Context) error {
	if err := c.on.Close(ctx); err != nil {
		return err
	}
	if next := c.session.successor(c.on); next != nil {
		c.result.Text += " Now in " + next.Page().Tab + "."
	}
	return nil
}

func (s *Session) replaceClosed(closed *cdp.Tab, c *call) {
	c.say(tabClosed)
	if next := s.successor(closed); next != nil {
		c.say("Now in %s; take a snapshot.", next.Page().Tab)
	}
}

// successor makes the tab that was current before a closed one current again, if there is one.
func (s *Session) successor(closed *cdp.Tab) *cdp.Tab {
	s.mu.Lock()
	var next *cdp.Tab
	for s.current == closed && next == nil && len(s.earlier) > 0 {
		last := len(s.earlier) - 1
		if candidate := s.earlier[last]; candidate != closed && !candidate.Closed() {
			next = candidate
		}
		s.earlier = s.earlier[:last]
	}
	s.mu.Unlock()
	if next != nil {
		s.makeCurrent(next)
	}
	return next
}
