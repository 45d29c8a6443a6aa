package tui

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/colorprofile"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/llm"
)

var saveCard = gate.Card{
	Kind: gate.CommitCard, Title: `Click "Save address" on shop.example`, Reason: "A yes covers this action alone.",
	Details: []gate.Detail{{Label: "Street", Value: "12 Elm Road"}, {Label: "City", Value: "Leeds"}},
	Choices: []gate.Choice{
		{Answer: gate.Once, Key: "y", Label: "once"},
		{Answer: gate.Always, Key: "a", Label: "always for this form"},
		{Answer: gate.Deny, Key: "n", Label: "deny"},
	},
}

// reorder plays a run up to its last step.
func (s *stage) reorder() {
	s.say("Reorder my coffee to the new address")
	s.told("run t1: Reorder my coffee to the new address")
	s.emit(
		event.Plan{Steps: []string{"Find last order", "Add to cart", "Update address", "Check out"}, Done: 2},
		event.Request{Step: 1, System: "You drive a browser.", Tokens: 1900, Window: 16000, Messages: []llm.Message{{Role: llm.User, Text: "the page view"}}},
		event.Reply{
			Step: 1, Text: "Your usual **beans** are in the cart for $42.", Thinking: "pondering", Took: 1400 * time.Millisecond,
			Calls: []llm.Call{{Name: "click", Arguments: `{"ref":4}`}}, Usage: llm.Usage{Input: 2000, Cached: 1500, Output: 40, Cost: 0.012},
		},
		event.Action{ID: 1, Tool: "click", Args: json.RawMessage(`{"ref":4}`)},
		event.Result{ID: 1, Summary: `click "Add to cart"`, Error: "covered by a cookie banner", Took: 200 * time.Millisecond},
		event.Action{ID: 2, Tool: "type", Args: json.RawMessage(`{"ref":9,"text":"12 Elm Road"}`)},
		event.Result{ID: 2, Summary: `type "Street"`, Text: "Street now holds 東京", Took: 300 * time.Millisecond},
	)
}

func TestWholeScreens(t *testing.T) {
	for _, size := range [][2]int{{120, 36}, {80, 24}, {20, 5}} {
		name := fmt.Sprintf("%dx%d", size[0], size[1])
		t.Run(name, func(t *testing.T) {
			play(t, size[0], size[1], func(s *stage) {
				s.golden("welcome-" + name)
				s.reorder()
				s.emit(event.Approval{ID: 1, Card: saveCard})
				s.golden("card-" + name)
				s.emit(event.Settled{ID: 1}, event.Control{Person: true, HandOver: true, Reason: "Please sign in."})
				s.golden("hand-over-" + name)
				s.finish(event.Ended{Outcome: event.Success, Answer: "Ordered:\n\n- beans\n- filters", Steps: 2, Took: 3 * time.Second})
				s.press("/s")
				s.golden("completion-" + name)
				s.press(esc, ctrlC, f1)
				s.golden("help-" + name)
			})
		})
	}
}

func TestFirstFrameWaitsForNothing(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.sees("a browser copilot", "Starting the browser")
		s.told()
		s.pause(time.Minute)
		s.told("open https://shop.example", "run t1: buy tea")
		s.sees("This is yoke's own Chrome", "shop.example/cart")
	}, func(s *stage) {
		s.browser.starting, s.browser.notice = 30*time.Second, "This is yoke's own Chrome"
		s.options.URL, s.options.Task = "https://shop.example", "buy tea"
	})
}

func TestTaskIsKeptWhenTheBrowserWillNotStart(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.say("buy tea")
		s.sees("❯ buy tea")
		if n := strings.Count(s.screen(), "no browser was found"); n != 1 {
			s.Fatalf("the cause is given %d times:\n%s", n, s.screen())
		}
		s.told()
	}, func(s *stage) { s.browser.failure = errors.New("no browser was found; install Chromium") })
}

func TestIdleScreenWritesNothing(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.reorder()
		s.finish(event.Ended{Outcome: event.Success})
		before := s.messages()
		written := len(s.output())
		s.pause(time.Minute)
		if s.messages() != before || len(s.output()) != written {
			s.Fatalf("%d updates and %d bytes while idle", s.messages()-before, len(s.output())-written)
		}
	})
}

func TestModes(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.press(shiftTab)
		s.sees("DEV")
		s.press(shiftTab)
		s.sees("ASK")
		s.say("/act buy tea")
		s.told("mode dev", "mode ask", "mode act", "run t1: buy tea")
	})
}

func TestSteerTakeOverStopAndContinue(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.reorder()
		s.sees("AGENT", "Step 3/4: Update address")
		s.say("use the office")
		s.say("/click 7")
		s.sees("take over first")
		s.told("steer use the office")

		s.press(ctrlO)
		s.sees("YOU", "You are in control")
		s.say("/secret 7")
		s.say("hunter2")
		s.told("take over", `call type {"ref":7,"text":"hunter2"}`)
		s.press(up)
		s.sees("/secret 7")
		if strings.Contains(s.output(), "hunter2") {
			s.Fatal("the secret reached the terminal")
		}
		s.press(ctrlO, ctrlC)
		s.sees("Stopped", "ctrl+x c Continue")
		s.press(ctrlX, "c")
		s.told("continue t1: ")
		s.press(esc)
		s.lacks("AGENT")
	})
}

func TestAQuickSecondPressTakesTheBrowserBack(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.reorder()
		s.emit(event.Control{Person: true})
		s.slowToResume = true
		s.press(ctrlO, ctrlO)
		s.told("take over")
		s.sees("YOU", "You are in control")
	})
}

func TestStreamingSurvivesResize(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.say("explain")
		s.emit(event.Request{Step: 1}, event.Delta{Thinking: "weighing it up"})
		s.sees("weighing it up")
		s.emit(event.Delta{Text: "discarded"}, event.Delta{Void: true}, event.Delta{Text: "First **para"})
		s.resize(20, 5)
		s.emit(event.Delta{Text: "graph**.\n\nSecond"})
		s.resize(80, 24)
		s.sees("First paragraph.", "Second")
		s.lacks("discarded")
		s.emit(event.Reply{Text: "First **paragraph**.\n\nSecond."})
		s.finish(event.Ended{Outcome: event.Success, Answer: "First **paragraph**.\n\nSecond."})
		if n := strings.Count(s.screen(), "First paragraph."); n != 1 {
			s.Fatalf("the answer shows %d times", n)
		}
	})
}

func TestLongAnswerKeepsItsQuestionAndScrollPosition(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.say("list them all")
		var long strings.Builder
		for i := range 60 {
			fmt.Fprintf(&long, "- item %02d\n", i)
		}
		s.emit(event.Request{}, event.Delta{Text: long.String()})
		s.sees("list them all", "item 59")
		s.press(pgUp)
		s.emit(event.Delta{Text: "- the newest\n"})
		s.sees("item 40", "↓ more")
		s.lacks("the newest")
		s.say("/search item 07")
		s.sees("item 07", "search: item 07")
		s.press("\x1b[F")
		s.sees("the newest")
		s.press("\x1b[<64;10;10M") // the wheel, up
		s.lacks("the newest")
	})
}

func TestRowsOpenZoomAndCopy(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.reorder()
		s.sees("75% cached", "$0.012", "13% context")
		s.press(tab, tab, up, enter)
		s.sees(`"text":"12 Elm Road"`, "Street now holds 東京")
		s.press(ctrlX, "y")
		copied := regexp.MustCompile(`\x1b\]52;c;([^\a\x1b]*)`).FindStringSubmatch(s.output())
		if text, _ := base64.StdEncoding.DecodeString(copied[1]); !strings.Contains(string(text), "Street now holds") {
			s.Fatalf("copied %q", text)
		}
		s.press(ctrlX, "4", ctrlX, "z", up, enter, up, enter)
		s.sees("You drive a browser.", "the page view", "pondering", `click {"ref":4}`)
		s.lacks("Find last order")
		s.press(ctrlX, "z", ctrlX, "1")
		s.lacks("Failed")
		s.press("\x1b[<0;80;9M") // a click on the first action
		s.sees("Failed")
	})
}

func TestNarrowPanesAreTabs(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.reorder()
		s.lacks("Find last order")
		s.press(tab)
		s.sees("✓ Find last order", "● Update address")
		s.press("\x1b[<0;22;2M") // a click on the Actions tab
		s.sees("covered by a cookie banner")
		s.press(ctrlX, "p")
		s.sees("▀▀▀▀")
	})
}

func TestKittyGraphicsAreUsedOnceTheTerminalOwnsUpToThem(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.press(ctrlX, "p")
		s.sees("▀▀▀▀")
		s.press("\x1b_Gi=121;OK\x1b\\")
		s.sees(placeholder)
		s.lacks("▀")
		if !regexp.MustCompile(`\x1b_G[^;]*U=1[^;]*;iVBOR`).MatchString(s.output()) {
			s.Fatal("no PNG was sent for a virtual placement")
		}
	})
}

func TestHostileTextStaysText(t *testing.T) {
	const hostile = "a\x1b]0;owned\x07\x1b[8m\u202eb &#27;]0;owned&#7; &#x202e; \u009b2J"
	play(t, 120, 36, func(s *stage) {
		s.say("/verbose")
		s.say("read it")
		s.emit(
			event.Page{Tab: "t1", URL: "data:" + hostile, Title: hostile}, event.Plan{Steps: []string{hostile}},
			event.Request{System: hostile}, event.Delta{Text: hostile, Thinking: hostile},
		)
		s.emit(
			event.Reply{Text: hostile + " [your bank](https://evil.example/x) ![pic](https://evil.example/p.png)", Calls: []llm.Call{{Name: hostile}}},
			event.Action{ID: 1, Tool: hostile}, event.Result{ID: 1, Summary: hostile, Error: hostile}, event.Notice{Text: hostile, Warning: true},
		)
		s.sees("https://evil.example/x")
		s.emit(event.Approval{ID: 1, Card: gate.Card{Title: hostile, Details: []gate.Detail{{Label: hostile, Value: hostile}}, Choices: []gate.Choice{{Key: hostile, Label: hostile}}}})
		s.emit(event.Settled{ID: 1}, event.Control{Person: true, Reason: hostile})
		s.finish(event.Ended{Outcome: event.Failed, Answer: hostile, Message: hostile})
		s.say("/quit")
		all := s.output() + <-s.ended
		for _, forbidden := range []string{"\x1b]0;owned", "\x1b[8m", "\u202e", "\u009b", "\x1b]8;"} {
			if strings.Contains(all, forbidden) {
				s.Errorf("%q reached the terminal", forbidden)
			}
		}
	})
}

func TestWriting(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.press("one", ctrlJ, `two\`, enter, "three", "\x1b\r")
		s.paste("four\r\nfive\r\n")
		s.told()
		s.press("six", enter)
		s.told("run t1: one\ntwo\nthree\nfour\nfive\nsix")
		s.press(esc, "a draft", up)
		s.lacks("a draft")
		s.press(down)
		s.sees("❯ a draft")

		s.paste(strings.Repeat("0123456789abcde\n", 1<<16))
		s.sees("nothing was pasted", "❯ a draft")
		s.press(ctrlC)
		s.say("/histroy")
		s.sees("did you mean /history?")
		s.press(ctrlC, "東京")
		if x := s.terminal.CursorPosition().X; x != 8 {
			s.Fatalf("the cursor is in column %d after two wide characters", x)
		}
	})
}

func TestCompletion(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir("notes", 0o700), os.WriteFile(filepath.Join("notes", "cv.txt"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	play(t, 80, 24, func(s *stage) {
		s.say("/comp")
		s.sees("from 9.0k to 3.0k")
		s.press("send @", "no", tab, tab, "to @", "inb", enter, enter)
		s.told("run t1: send @notes/cv.txt to tab t2 (mail.example)")
	})
}

func TestRemappedKeys(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.say("go")
		s.sees("ctrl+g take over")
		s.press(ctrlO)
		s.lacks("YOU")
		s.press("\x07")
		s.sees("YOU")
	}, func(s *stage) { s.options.Keys = map[string]string{"takeover": "Ctrl+G, f2"} })

	for want, keys := range map[string]map[string]string{
		`did you mean "takeover"`:  {"takover": "f2"},
		`cannot have the key "q"`:  {"quit": "q"},
		"both takeover and zoom h": {"zoom": "ctrl+o"},
	} {
		if _, err := newKeymap(keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", keys, err, want)
		}
	}
}

func TestEveryKeyHasACommand(t *testing.T) {
	for _, b := range bindings() {
		if _, found := findCommand(b.name); !found && b.name != leader {
			t.Errorf("%v has no command", b)
		}
	}
}

func TestReference(t *testing.T) { matchFile(t, filepath.Join("..", "docs", "keys.md"), Reference()) }

func TestThemes(t *testing.T) {
	const darkAccent, lightAccent = "175;135;255", "91;63;217"
	play(t, 80, 24, func(s *stage) {
		if !strings.Contains(s.output(), darkAccent) || strings.Contains(s.output(), lightAccent) {
			s.Fatal("a black terminal did not get the dark theme")
		}
		s.press("\x1b]11;rgb:ffff/ffff/ffff\x07")
		if !strings.Contains(s.output(), lightAccent) {
			s.Fatal("a white terminal did not get the light theme")
		}
	})
	play(t, 80, 24, func(s *stage) {
		s.reorder()
		s.sees("ACT", "AGENT")
		if colour := regexp.MustCompile(`\x1b\[([0-9;]*;)?[34]8;`).FindString(s.output()); colour != "" {
			s.Fatalf("%q was written without colour support", colour)
		}
	}, func(s *stage) { s.profile = colorprofile.ASCII })
}

func TestQuittingLeavesASummary(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.reorder()
		s.finish(event.Ended{Outcome: event.Success, Answer: "It is ordered."})
		if !strings.Contains(s.output(), "\a\x1b]9;yoke has finished") {
			s.Error("there was no bell or notice")
		}
		s.press(ctrlC)
		s.sees("again to quit")
		s.press(ctrlC)
		want := "❯ Reorder my coffee to the new address\nIt is ordered.\n\n1 run · 2 actions · 2.0k tokens · 75% cached · $0.012\nPick it up again with: yoke --continue\n"
		if got := <-s.ended; got != want || s.terminal.IsAltScreen() {
			s.Fatalf("got %q, alternate screen %v", got, s.terminal.IsAltScreen())
		}
	})
}

func TestADemoIsNotOfferedForPickingUp(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.reorder()
		s.finish(event.Ended{Outcome: event.Success, Answer: "It is ordered."})
		s.say("/quit")
		if got := <-s.ended; !strings.Contains(got, "It is ordered.") || strings.Contains(got, "--continue") {
			s.Fatalf("got %q", got)
		}
	}, func(s *stage) { s.options.Fleeting = true })
}
