package agent_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/testkit"
)

// thinksUntilCut never finishes its first reply, and then follows steps.
func thinksUntilCut(steps ...testkit.Step) testkit.Script {
	rest := testkit.Steps(append([]testkit.Step{click("Add")}, steps...)...)
	return func(ctx context.Context, r request) reply {
		if r.N == 0 {
			<-ctx.Done()
		}
		return rest(ctx, r)
	}
}

func TestTakeOverDropsTheReplyInFlightAndResumeTellsWhatThePersonDid(t *testing.T) {
	s := open(t, page(t, counter+`<input type=password aria-label=Password>`), thinksUntilCut(say("You did it.")), attended)
	finish := s.start(s.Run, "Add one")
	first := s.model.Await(t, 0)
	s.TakeOver()
	await(s, func(c event.Control) bool { return c.Person })
	for tool, with := range map[string]string{
		"click": fmt.Sprintf(`{"ref":%d}`, first.Ref("Add")),
		"type":  fmt.Sprintf(`{"ref":%d,"text":"hunter2"}`, first.Ref("Password")),
	} {
		if _, err := s.Call(testkit.Context(t), tool, []byte(with)); err != nil {
			t.Fatal(err)
		}
	}
	if len(s.model.Requests()) != 1 {
		t.Error("the model was asked during the take-over")
	}
	s.Resume()
	finish(event.Success)
	holds(t, s.shown(), "handed it back", `click "Add"`, "Count 1")
	lacks(t, fmt.Sprintf("%s %s", s.shown(), s.events), "hunter2", "Count 2")
}

func TestAPageThatLoadedDuringATakeOverDropsNoLaterCall(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/item": counter + `<input aria-label=Quantity>`})
	left := make(chan struct{})
	site.Handle("GET /leave", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-left:
		case <-r.Context().Done():
		}
	})
	// The page leaves outside any call, as it does under the person's mouse.
	site.Handle("GET /start", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><button>Add</button><script>const wait = new EventSource('/leave'); wait.onerror = () => location = '/item'</script>`)
	})
	s := open(t, site.URL+"/start", thinksUntilCut(func(r request) reply {
		return testkit.Call("type", args{"ref": r.Ref("Quantity"), "text": "2"}).Call("click", args{"ref": r.Ref("Add")})
	}, say("Added.")), attended)
	finish := s.start(s.Run, "Add two")
	s.model.Await(t, 0)
	s.TakeOver()
	await(s, func(c event.Control) bool { return c.Person })
	close(left)
	await(s, func(p event.Page) bool { return strings.HasSuffix(p.URL, "/item") })
	s.Resume()
	finish(event.Success)
	holds(t, s.shown(), "Count 1")
}

func TestAPersonIsToldHowToLeaveAPageThatObjects(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": `<button>Edit</button><script>onbeforeunload = (e) => e.preventDefault()</script>`, "/next": "Elsewhere"})
	s := open(t, site.URL, testkit.Steps(), attended)
	command := func(tool, with string) string {
		text, err := s.Call(testkit.Context(t), tool, []byte(with))
		return fmt.Sprint(text, err)
	}
	ref, _ := testkit.FindRef(command("snapshot", "{}"), "Edit")
	command("click", fmt.Sprintf(`{"ref":%d}`, ref))
	holds(t, command("navigate", fmt.Sprintf(`{"url":%q}`, site.URL+"/next")), "whether to leave this page", "/dialog accept")
	holds(t, command("snapshot", "{}"), "/dialog accept")
	holds(t, command("dialog", `{"accept":true}`), "Elsewhere")
}

func TestAMessageSteersTheRunAndDropsTheReplyInFlight(t *testing.T) {
	s := open(t, page(t, counter), thinksUntilCut(call("snapshot", nil), say("Left alone.")))
	finish := s.start(s.Run, "Add one")
	s.model.Await(t, 0)
	if !s.Steer("No, leave it") {
		t.Error("the message was not taken")
	}
	finish(event.Success)
	holds(t, s.shown(), "No, leave it")
	if lacks(t, s.shown(), "Count 1"); s.Steer("Too late") {
		t.Error("a message was taken after the run")
	}
}

func TestStopEndsARunWhereverItWaits(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": counter + `<form method=post action=/sent><button>Send</button></form><a href=/slow>Slow</a>`})
	site.Handle("/slow", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	for name, c := range map[string]struct {
		script  testkit.Script
		waiting func(*stage)
	}{
		"the model":   {thinksUntilCut(say("Here.")), func(s *stage) { s.model.Await(s, 0) }},
		"a page":      {testkit.Steps(click("Slow"), say("Here.")), func(s *stage) { site.Await(s, http.MethodGet, "/slow") }},
		"an approval": {testkit.Steps(click("Send"), say("Here.")), func(s *stage) { await[event.Approval](s) }},
		"an answer":   {testkit.Steps(call("ask", args{"question": "Which?"}), say("Here.")), func(s *stage) { await[event.Question](s) }},
		"the person":  {testkit.Steps(call("hand_over", args{"reason": "Sign in"}), say("Here.")), func(s *stage) { await[event.Control](s) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, site.URL, c.script, attended, func(s *stage) { s.options.Gate.Yes = false })
			ctx, stop := context.WithCancel(testkit.Context(t))
			finish := s.start(func(_ context.Context, task string) event.Ended { return s.Run(ctx, task) }, "Go")
			c.waiting(s)
			stop()
			finish(event.Stopped)
			s.ended(s.Continue(testkit.Context(t)), event.Success)
		})
	}
	if len(site.HitsTo(http.MethodPost, "/sent")) > 0 {
		t.Error("a form was sent without a yes")
	}
}

const signIn = `<form onsubmit="event.preventDefault(); document.body.textContent = 'Welcome back'">
	<input type=password aria-label=Password><button>Sign in</button></form>`

func TestTypingAPasswordHandsOverUntilTheWallHasGone(t *testing.T) {
	s := open(t, page(t, signIn), testkit.Steps(
		func(r request) reply { return testkit.Call("type", args{"ref": r.Ref("Password"), "text": "guess"}) },
		say("You are in."),
	), attended)
	finish := s.start(s.Run, "Open my account")
	await(s, func(c event.Control) bool { return c.HandOver && !c.Ready })
	first := s.model.Await(t, 0)
	if _, err := s.Call(testkit.Context(t), "click", fmt.Appendf(nil, `{"ref":%d}`, first.Ref("Sign in"))); err != nil {
		t.Fatal(err)
	}
	await(s, func(c event.Control) bool { return c.Ready })
	s.Resume()
	finish(event.Success)
	holds(t, first.Text(), "asks for a password")
	holds(t, s.shown(), "Welcome back")
}

func TestWithNobodyThereARunEndsAsNeedingAPerson(t *testing.T) {
	for want, step := range map[string]testkit.Step{
		"Sign in, please": call("hand_over", args{"reason": "Sign in, please"}),
		"Which size?":     call("ask", args{"question": "Which size?"}),
	} {
		s := open(t, page(t, signIn), testkit.Steps(step))
		if holds(t, s.run("Go", event.NeedsPerson).Message, want); !s.Unfinished() {
			t.Error("the run cannot be continued")
		}
	}
}

func TestAQuestionAndACardAreAnsweredFromTheScreen(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": `<form method=post action=/sent><button>Send</button></form>`, "/sent": "Sent"})
	s := open(t, site.URL, testkit.Steps(call("ask", args{"question": "When?"}), click("Send"), say("Sent.")),
		attended, func(s *stage) { s.options.Gate.Yes = false })
	finish := s.start(s.Run, "Send it")
	s.Reply(await[event.Question](s).ID, "Right now")
	s.Answer(await[event.Approval](s).ID, gate.Once)
	finish(event.Success)
	if holds(t, s.shown(), "The person answers: Right now"); len(site.HitsTo(http.MethodPost, "/sent")) != 1 || len(all[event.Settled](s)) != 2 {
		t.Errorf("the site got %v", site.Hits())
	}
}

func TestAPlannedRunChangesNothingUntilItsPlanIsReviewed(t *testing.T) {
	s := open(t, page(t, counter), testkit.Steps(
		click("Add"),
		func(r request) reply {
			return testkit.Call("plan", args{"steps": []string{"Add twice"}}).Call("click", args{"ref": r.Ref("Add")})
		},
		click("Add"), say("Added once."),
		say("1. Add again\n2. Report"),
	), attended)
	finish := s.start(s.RunPlanned, "Add")
	s.Review(await[event.Proposal](s).ID, []string{"Add once"})
	finish(event.Success)
	holds(t, s.shown(), "call plan first", "1. Add once", "Count 1")
	lacks(t, s.shown(), "Count 2")

	finish = s.start(s.RunPlanned, "And again")
	s.Review(await(s, func(p event.Proposal) bool { return p.Steps[0] == "Add again" }).ID, nil)
	finish(event.Stopped)
}

func TestAStoredConversationIsResumedWithItsNotes(t *testing.T) {
	history, url := newStore(t), page(t, counter)
	if _, err := history.Remember(t.Context(), "Count in French"); err != nil {
		t.Fatal(err)
	}
	s := open(t, url, testkit.Steps(call("note", args{"text": "Stop at nine"})), stored(history), mode(gate.Ask), func(s *stage) { s.options.MaxSteps = 1 })
	s.run("Count up", event.StepLimit)
	later := open(t, url, testkit.Steps(say("Neuf.")), stored(history), func(later *stage) { later.options.Resume = all[event.Started](s)[0].Conversation })
	if err := later.Compact(t.Context()); err != nil {
		t.Fatal(err)
	}
	later.ended(later.Continue(testkit.Context(t)), event.Success)
	holds(t, later.shown(), "Task: Count up", "Stop at nine", "Count in French", "Count 0", "cannot type or press buttons")
}
