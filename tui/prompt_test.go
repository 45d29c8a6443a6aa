package tui

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/port"
)

func TestOnlyADeliberateKeyAnswersACard(t *testing.T) {
	card := func(s *stage) { s.emit(event.Approval{ID: 1, Card: saveCard}) }
	for name, test := range map[string]struct {
		story func(*stage)
		want  []string
	}{
		"y":                 {func(s *stage) { card(s); s.answer("y") }, []string{"answer 1 once"}},
		"a":                 {func(s *stage) { card(s); s.answer("a") }, []string{"answer 1 always"}},
		"n":                 {func(s *stage) { card(s); s.answer("n") }, []string{"answer 1 deny"}},
		"enter":             {func(s *stage) { card(s); s.answer(enter); s.answer(enter) }, nil},
		"a key at once":     {func(s *stage) { card(s); s.press("y") }, nil},
		"a paste":           {func(s *stage) { card(s); s.pause(time.Second); s.paste("y") }, nil},
		"a draft":           {func(s *stage) { s.press("wh"); card(s); s.answer("y"); s.sees("❯ why") }, nil},
		"a draft, then tab": {func(s *stage) { s.press("wh"); card(s); s.answer(tab); s.answer("y"); s.sees("❯ wh ") }, []string{"answer 1 once"}},
		"tab, then enter":   {func(s *stage) { s.press("wh"); card(s); s.answer(tab); s.answer(enter) }, nil},
		"typing on after enter": {func(s *stage) {
			card(s)
			s.pause(time.Second)
			s.press("ok", enter, "y")
		}, []string{"steer ok"}},
		"a word that starts with a key": {func(s *stage) {
			card(s)
			s.pause(time.Second)
			s.press("a", "c", "tually")
			s.sees("❯ actually")
		}, nil},
		"a key meant for the card before": {func(s *stage) {
			card(s)
			s.pause(time.Second)
			s.press("y")
			s.emit(event.Settled{ID: 1}, event.Approval{ID: 2, Card: saveCard})
		}, nil},
		"no room to read it": {func(s *stage) { s.resize(20, 5); card(s); s.answer("y") }, nil},
		"esc":                {func(s *stage) { card(s); s.answer(esc); s.sees("Stopped"); s.lacks("Approve?") }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, 80, 24, func(s *stage) {
				s.say("go")
				s.told("run t1: go")
				test.story(s)
				s.pause(time.Minute)
				s.told(test.want...)
			})
		})
	}
}

func TestALongCardScrollsToItsEnd(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		card := saveCard
		card.Details = []gate.Detail{{Label: "Body", Value: strings.Repeat("padding\n", 30) + "the catch"}}
		s.say("go")
		s.emit(event.Approval{ID: 1, Card: card})
		s.sees("below", "deny")
		s.lacks("the catch")
		s.press(pgDown, pgDown, pgDown)
		s.sees("the catch", "0 below")
	})
}

func TestAnotherClientsCards(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		card, err := json.Marshal(saveCard)
		s.must(err)
		for i := range 3 {
			s.browser.Asked(port.Question{ID: fmt.Sprint("q", i), From: "yoke mcp", Card: card})
		}
		s.browser.Answered("q0")
		s.settle()
		s.sees("Approve for yoke mcp?", "1 more waiting")
		s.answer("y")
		s.told("board q1 once")
		close(s.browser.closed)
		s.settle()
		s.lacks("Approve for")
		s.sees("no browser")
	})
}

func TestAPlanIsEditedThenApproved(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.say("/plan buy tea")
		s.emit(event.Proposal{ID: 3, Steps: []string{"Find tea", "Pay"}, Sites: []string{"shop.example"}})
		s.sees("Run this plan?", "Find tea", "shop.example")
		s.answer("e")
		s.press(" by invoice", enter)
		s.told("plan t1: buy tea")
		s.answer("y")
		s.told("review 3 [Find tea Pay by invoice]")
	})
}

func TestAQuestionTakesANumberOrWords(t *testing.T) {
	play(t, 80, 24, func(s *stage) {
		s.say("go")
		question := event.Question{ID: 1, Text: "Which size?", Options: []string{"Small", "Large"}}
		s.emit(question)
		s.say("2")
		s.emit(question)
		s.say("neither")
		s.told("run t1: go", "reply 1 Large", "reply 1 neither")
	})
}

func TestAnActionsTimeLeavesOutTheWaitForThePerson(t *testing.T) {
	play(t, 120, 36, func(s *stage) {
		s.say("save it")
		began := time.Now()
		s.emit(event.Action{ID: 1, Tool: "click"}, event.Approval{ID: 1, Card: saveCard})
		s.sees("? click", "waiting for you")
		s.pause(time.Minute)
		s.emit(event.Settled{ID: 1})
		s.pause(2 * time.Second)
		s.emit(event.Result{ID: 1, Summary: `click "Save"`, Took: time.Since(began)})
		s.sees(" 2.1s")
	})
}
