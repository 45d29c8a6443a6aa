package tui

import (
	"fmt"
	"testing"

	"yoke/agent/event"
)

func TestAnotherClientIsShownAndTakenOverFrom(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.browser.Did("codex", event.Page{Tab: "t2"})
		s.browser.Did("codex", event.Result{Summary: `click "Archive"`})
		s.settle()
		s.sees("codex is driving t2", `✓ codex: click "Archive"`, "1 client")
		s.press(ctrlO)
		s.sees("You have taken t2 over from codex")
		s.press(ctrlO)
		s.say("/clients")
		s.press("\x13")
		s.told("press t2 take-over", "press t2 resume", "press t2 stop")

		s.pause(3 * clientCheck)
		s.lacks("1 client")
		idle := s.messages()
		if s.pause(10 * clientCheck); s.messages() != idle {
			s.Fatal("the screen still checks on a client that has gone")
		}
	})
}

func TestABusyClientPushesOutOnlyItsOwnRows(t *testing.T) {
	m := bareModel(t, 120, 36, 2)
	for i := range maxClientRows + 10 {
		m.hearClient("script", event.Result{Summary: fmt.Sprint(i)})
	}
	rows := m.conv.panes[actionsPane].entries
	if len(rows) != maxClientRows+1 || rows[0].content.(*action).client != "" || rows[1].content.(*action).result.Summary != "10" {
		t.Errorf("%d rows, starting with %q and %q", len(rows), rows[0].text(), rows[1].text())
	}
}
