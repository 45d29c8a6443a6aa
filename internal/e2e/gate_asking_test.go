//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"yoke/agent/gate"
	"yoke/internal/approval"
	"yoke/internal/port"
	"yoke/internal/testkit"
)

// saver is a site whose one button sends a write, and a home with that site open.
type saver struct {
	*testing.T
	home *desk
	site *testkit.Site
}

func (s saver) reopen() {
	s.home.open(s.T, s.site.URL)
}

// args are for a run that clicks the button.
func (s saver) args(flags ...string) []string {
	model := testkit.NewModel(s, testkit.Steps(
		func(r *testkit.Request) testkit.Reply {
			return testkit.Call("click", testkit.Args{"ref": r.Ref("Save")})
		},
		func(*testkit.Request) testkit.Reply { return testkit.Say("That is all.") },
	))
	return slices.Concat([]string{"run"}, model.Flags(), flags, []string{"Look after this page"})
}

func (s saver) awaitCards(count int) (cards []approval.Waiting) {
	testkit.Eventually(s, fmt.Sprint(count, " waiting cards"), func() bool {
		return json.Unmarshal([]byte(s.home.Must("approve", "--json")), &cards) == nil && len(cards) == count
	})
	return cards
}

// wantSaves loads a page first, so that a request that was let go has had time to arrive.
func (s saver) wantSaves(want int) {
	s.Helper()
	s.reopen()
	if got := len(s.site.HitsTo(http.MethodPost, "/saved")); got != want {
		s.Errorf("the server got %d saves, want %d", got, want)
	}
}

func TestAHeldRequestLeavesOnlyOnAYes(t *testing.T) {
	t.Parallel()
	home := newDesk(t)
	for name, check := range map[string]func(saver){
		"nobody to ask": func(s saver) {
			if out := home.Run(s.args()...); out.Code != 3 {
				s.Errorf("exit status %d, want 3\n%s", out.Code, out.Stderr)
			}
			s.wantSaves(0)
		},
		"silence": func(s saver) {
			if out := home.Run(s.args("--wait-approval=300ms")...); out.Code != 3 {
				s.Errorf("exit status %d, want 3\n%s", out.Code, out.Stderr)
			}
			s.wantSaves(0)
		},
		"killed":        func(s saver) { s.endWhileWaiting(os.Kill) },
		"interrupted":   func(s saver) { s.endWhileWaiting(os.Interrupt) },
		"taken over":    saver.takeOverWhileWaiting,
		"at a terminal": saver.atTerminal,
		"always, until revoked": func(s saver) {
			wait := home.Start(s.args("--wait-approval")...)
			card := s.awaitCards(1)[0]
			if !strings.Contains(card.Card.String(), "note: as the browser has it") {
				s.Errorf("the card is %s", card.Card)
			}
			home.Must("approve", card.ID, "always")
			wait()
			s.wantSaves(1)
			home.Must(s.args()...)
			s.wantSaves(2)
			home.Must("grants", "revoke", gate.Site(s.site.URL))
			home.Run(s.args()...)
			s.wantSaves(2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := saver{t, home, testkit.NewSite(t, testkit.Pages{
				"/":      `<form method="post" action="/saved"><input aria-label="Note" name="note" value="as the browser has it"><button>Save</button></form>`,
				"/saved": "Saved",
			})}
			s.reopen()
			check(s)
		})
	}
}

func (s saver) endWhileWaiting(signal os.Signal) {
	cmd := s.home.Command(s.args("--wait-approval")...)
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	s.awaitCards(1)
	if err := cmd.Process.Signal(signal); err != nil {
		s.Fatal(err)
	}
	if _, failed := errors.AsType[*exec.ExitError](cmd.Wait()); !failed {
		s.Error("the run reported success")
	}
	s.awaitCards(0)
	s.wantSaves(0)
}

func (s saver) takeOverWhileWaiting() {
	tab := s.home.open(s.T, s.site.URL)
	wait := s.home.Start(s.args("--wait-approval")...)
	s.awaitCards(1)
	conn, err := port.Dial(testkit.Context(s), s.home.address)
	if err != nil {
		s.Fatal(err)
	}
	defer conn.Close()
	port.Send(conn.Browser(), port.Press, port.PressParams{TargetID: tab.TargetID, Button: port.TakeOver})
	s.awaitCards(0)
	port.Send(conn.Browser(), port.Press, port.PressParams{TargetID: tab.TargetID, Button: port.Resume})
	wait()
	s.wantSaves(0)
}

func (s saver) atTerminal() {
	cmd := s.home.Command(s.args()...)
	terminal, err := pty.Start(cmd)
	if err != nil {
		s.Fatal(err)
	}
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	awaitText := func(text string) {
		for shown := ""; !strings.HasSuffix(shown, text); {
			r, _, err := screen.ReadRune()
			if err != nil {
				s.Fatalf("%q was never shown:\n%s", text, shown)
			}
			shown += string(r)
		}
	}
	fmt.Fprint(terminal, "y\r")
	awaitText("[n] deny > ")
	if len(s.site.HitsTo(http.MethodPost, "/saved")) > 0 {
		s.Error("typing ahead approved")
	}
	fmt.Fprint(terminal, "y")
	awaitText("That is all.")
	if err := cmd.Wait(); err != nil {
		s.Error(err)
	}
	s.wantSaves(1)
}

func TestAYesIsVoidIfTheFormChangesWhileTheCardIsUp(t *testing.T) {
	t.Parallel()
	cardIsUp := make(chan struct{})
	site := testkit.NewSite(t, testkit.Pages{"/": `<form><input aria-label="Amount" value="10"><button type="button" onclick="fetch('/paid')">Pay</button></form>
		<script>setTimeout(() => new EventSource('/cue').onmessage = () => { document.forms[0][0].value = 900; new Image().src = '/changed'; })</script>`})
	site.Handle("/cue", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_ = http.NewResponseController(w).Flush() // If it fails, so does the wait for /changed.
		select {
		case <-cardIsUp:
			fmt.Fprint(w, "data: now\n\n")
		case <-r.Context().Done():
		}
	})
	p := play(t, newDesk(t), viaMCP, site.URL, opening{})
	p.answerWith(func(card gate.Card) bool {
		if !strings.Contains(card.String(), "Amount: 10") {
			return false
		}
		close(cardIsUp)
		site.Await(t, http.MethodGet, "/changed")
		return true
	})
	p.click("Pay")
	p.open(site.URL + "/changed")
	if len(p.asked()) == 0 || len(site.HitsTo(http.MethodGet, "/paid")) > 0 {
		t.Error("a yes to 10 paid 900")
	}
}

func TestACardShowsWhatAmendChanged(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("A line of the article.\n", 200)
	site := testkit.NewSite(t, testkit.Pages{
		"/": `<form method=post action=/saved><textarea aria-label=Source name=text>` + filler + `Open on Monday.</textarea><button>Publish</button></form>`,
	})
	var publish int
	model := testkit.NewModel(t, testkit.Steps(
		func(r *testkit.Request) testkit.Reply {
			publish = r.Ref("Publish")
			return testkit.Call("amend", testkit.Args{"ref": r.Ref("Source"), "old": "Monday", "text": "Friday"})
		},
		func(*testkit.Request) testkit.Reply { return testkit.Call("click", testkit.Args{"ref": publish}) },
	))
	home := testkit.NewHome(t)
	testkit.Background(t, home.Command(append(model.Flags(), "run", "--wait-approval", "--url", site.URL, "Correct the day")...))
	model.Await(t, 1)
	var card string
	testkit.Eventually(t, "the card", func() bool {
		card = home.Must("approve", "--json")
		return strings.Contains(card, "Publish")
	})
	for _, want := range []string{"Source, changed on this page", "Open on Monday.", "Open on Friday."} {
		wantIn(t, "the card", card, want)
	}
}
