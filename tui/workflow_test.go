package tui

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/cdp"
	"yoke/skills/workflow"
)

type fakeLesson []cdp.Gesture

func (l fakeLesson) End() []cdp.Gesture { return l }

func (a *fakeAgent) Replay(_ context.Context, title string, _ func(context.Context, *agent.Script) (string, error)) event.Ended {
	ended := event.Ended{Outcome: event.Success, Answer: "Replayed " + title}
	a.events <- event.Started{Task: title}
	a.events <- ended
	return ended
}

func withWorkflows(s *stage) {
	library := workflow.Library{Dir: filepath.Join(s.options.Folder, "workflows")}
	page := cdp.Page{Tab: "t1", URL: "https://example.com/"}
	s.options.Workflows = Workflows{
		Library: func() (workflow.Library, error) { return library, nil },
		Teach: func(context.Context) (Lesson, error) {
			return fakeLesson{{Kind: cdp.Typed, Page: page, Spot: cdp.Spot{Role: "textbox", Name: "Recipient"}, Values: []string{"Ann"}}}, nil
		},
	}
}

func TestALessonIsSavedRunAndRemoved(t *testing.T) {
	play(t, 120, 40, func(s *stage) {
		s.say("/teach end")
		s.sees("nothing is being recorded")
		s.say("/teach start")
		s.sees("Recording.")
		s.say("/teach end")
		s.press(esc) // A lesson outlives a cancelled question.
		s.say("/teach end two words")
		s.sees("cannot name a workflow")
		s.say("invite")
		s.sees(`type textbox "Recipient"`, "Parameters: recipient")

		s.say("/workflow run invite too=Bo")
		s.sees(`"too"`)
		s.say("/workflow run invite")
		s.lacks("Replayed")
		s.say("Bo") // With no store there is no default, so it asks.
		s.sees("Replayed Workflow invite")

		s.say("/workflow list")
		s.press(ctrlD, down, enter)
		s.sees("Removed invite.")
	}, withWorkflows)
}

func TestValuesMayHoldSpaces(t *testing.T) {
	set, rows, err := readValues(`name=Ann Lee --set note="a=b c=d" --each my rows.csv link=https://x.org/?a=1`)
	if got := fmt.Sprint(set); err != nil || rows != "my rows.csv" || got != "map[link:https://x.org/?a=1 name:Ann Lee note:a=b c=d]" {
		t.Errorf("got %s, %q, %v", got, rows, err)
	}
}
