package tui

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/store"
)

func withoutModel(s *stage) {
	s.options.Models, s.options.Task = &fakeChooser{stage: s}, "buy tea"
}

func TestFirstStartSetsOllamaUpThenRunsTheTask(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.golden("first-start")
		s.press(enter)
		s.sees("2 GB")
		s.press(enter)
		s.sees("Pulling small:1b", "25% of 2000 MB")
		s.told()
		s.pause(10 * time.Second)
		s.told("run t1: buy tea")
	}, withoutModel)
}

func TestFirstStartTakesAKeyUnseen(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.press(down, enter, "cloud", enter)
		s.paste("sk-secret")
		s.press(enter, enter)
		s.told("key cloudy sk-secret", "use {cloudy big-1 }", "run t1: buy tea")
		if strings.Contains(s.output(), "sk-secret") {
			s.Fatal("the key reached the terminal")
		}
	}, withoutModel)
}

func TestFirstStartCanBePutOff(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.press(esc)
		s.sees("❯ buy tea", "no model")
		s.press(enter, "url", enter, "localhost:8080", enter, enter)
		s.told("use {openai-compatible big-1 localhost:8080}", "run t1: buy tea")
	}, withoutModel)
}

func TestSwitchingModel(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.say("/model")
		s.say("gem")
		s.say("/model unlisted")
		s.told("use {ollama gemma3:4b }", "use {ollama unlisted }")
		s.sees("ACT  unlisted")
	})
}

func TestEachTabHasItsConversation(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.say("first task")
		s.press(ctrlX, "t")
		s.sees("running · shop.example/cart")
		s.say("inbox")
		s.lacks("first task")
		s.say("second task")
		s.sees("mail.example/inbox", "+1 running")
		s.told("run t1: first task", `call tabs {"action":"select","tab":"t2"}`, "run t2: second task")

		s.emit(event.Approval{ID: 1, Card: saveCard})
		s.sees("Approve? in tab t1")
		s.finish(event.Ended{Outcome: event.Success, Answer: "first answer"})
		s.press(esc)

		s.browser.front = "t1" // The person turns back to the first tab, in the browser.
		s.say("third task")
		s.told("run t1: third task")
		s.sees("first answer")
	})
}

// keepRun stores a run as an agent would. Without an answer it was cut off.
func (s *stage) keepRun(task, answer string) store.Run {
	history, _ := s.options.History()
	kept := history.(*store.Store)
	run, err := kept.Begin(s.Context(), 0, task)
	s.must(err)
	events := []event.Event{event.Started{Task: task, Conversation: run.Conversation}, event.Action{ID: 1, Tool: "click"}}
	if answer != "" {
		events = append(events, event.Result{ID: 1}, event.Ended{Outcome: event.Success, Answer: answer})
	}
	for _, e := range events {
		s.must(kept.Record(s.Context(), run.ID, e))
	}
	return run
}

func (s *stage) saved(pattern string) string {
	s.Helper()
	names, _ := filepath.Glob(filepath.Join(s.options.Folder, pattern))
	if len(names) != 1 {
		s.Fatalf("%s matches %v\n%s", pattern, names, s.screen())
	}
	data, err := os.ReadFile(names[0])
	s.must(err)
	return string(data)
}

func TestHistory(t *testing.T) {
	play(t, 100, 24, func(s *stage) {
		s.press(up)
		s.sees("❯ book a train")
		s.press(ctrlC)
		s.say("/history")
		s.sees("buy tea", "book a train")
		s.press("sencha")
		s.lacks("book a train")
		s.press(enter)
		s.sees("Bought sencha.")

		s.press(esc, ctrlX, "h", ctrlD, enter)
		s.sees("book a train")
		s.press(ctrlD, down, enter)
		s.lacks("book a train")

		s.press(ctrlR)
		s.sees("Bought sencha.")
		s.say("/export md")
		if text := s.saved("yoke-*.md"); !strings.Contains(text, "Bought sencha.") {
			s.Fatalf("exported %q", text)
		}
	}, func(s *stage) {
		s.keepRun("buy tea", "Bought sencha.")
		s.keepRun("book a train", "Booked.")
	})
}

func TestACrashedRunIsOfferedAgain(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.sees("pay the bill", "the outcome is unknown", "Continue")
	}, func(s *stage) { s.options.Resume = s.keepRun("pay the bill", "").Conversation })
}

func TestADamagedStoreIsReportedAndRunsGoOn(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.sees("yoke.db is damaged")
		s.say("buy tea")
		s.told("run t1: buy tea")
	}, func(s *stage) {
		s.options.History = func() (History, error) { return nil, errors.New("yoke.db is damaged") }
	})
}

func TestMemory(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.say("/memory add I prefer aisle seats")
		s.sees("Remembered: I prefer aisle seats")
		s.say("/memory")
		s.press(enter, down, enter)
		s.sees("None yet.")
	})
}

func TestRevokingAGrant(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.must(s.options.Grants.Add(s.Context(), gate.Grant{Kind: gate.SiteGrant, Site: "mail.example"}))
		s.say("/grants")
		s.sees("mail.example")
		s.press(enter, down, enter)
		if left, err := s.options.Grants.List(); err != nil || len(left) != 0 {
			s.Fatalf("left %v, %v", left, err)
		}
	})
}

func TestAWindowCanBeHadDuringAHandOver(t *testing.T) {
	for _, display := range []bool{true, false} {
		play(t, 120, 36, func(s *stage) {
			s.say("Pay the rent")
			s.emit(event.Control{Person: true, HandOver: true, Reason: "Sign in."})
			if !display {
				s.say("/window")
				s.sees("there is no display", "Your turn")
				return
			}
			s.sees("/window opens a window")
			s.say("/window")
			s.told("run t1: Pay the rent", "reopen")
			s.sees("The window is open")
		}, func(s *stage) { s.browser.headless, s.browser.display = true, display })
	}
}

func TestAnsweringADialog(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.say("/dialog accept Ada Lovelace")
		s.say("/dialog dismiss")
		s.told(`call dialog {"accept":true,"text":"Ada Lovelace"}`, `call dialog {"accept":false}`)
		s.say("/dialog maybe")
		s.sees("say /dialog accept or")
	})
}

func TestCompactingWaitsForTheRun(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.reorder()
		s.say("/compact")
		s.sees("will be compacted when this run ends")
		s.press(esc)
		s.sees("Compacted the context")
	})
}

func TestReset(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.reorder()
		s.say("/reset")
		s.sees("a run is under way")
		s.press(esc)
		s.say("/reset")
		s.told("reset")
		s.lacks("beans")
		s.lacks("Add to cart")
	})
}

func TestDictationLandsInTheBox(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.say("/dictate")
		s.sees("Listening")
		s.press(enter)
		s.sees("❯ buy tea")
		s.told()
	}, func(s *stage) {
		s.options.Hear = func(_ context.Context, stop <-chan struct{}) (string, error) {
			<-stop
			return "buy tea\n", nil
		}
	})
}
