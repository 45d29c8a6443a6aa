package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/extract"
	"yoke/agent/gate"
	"yoke/internal/config"
	"yoke/internal/testkit"
	"yoke/llm"
)

const counter = `<button onclick="n.textContent = 'Count ' + ++window.count">Add</button><p id=n>Count 0</p><script>count = 0</script>`

func TestAModelInARutIsHintedAtAndThenStopped(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/":      `<button>Idle</button> <a href="/other">Away</a> <button disabled>Off</button> <form method=post><button>Send</button></form>`,
		"/other": `<a href="/">Away</a>`,
	})
	for name, rut := range map[string]struct {
		step      testkit.Step
		hint      string
		mostSteps int
	}{
		"a repeat":        {click("Idle"), "done this already", 7},
		"a cycle":         {click("Away"), "done this already", 9},
		"dead scrolling":  {call("scroll", args{"direction": "down"}), "Scrolling shows nothing", 7},
		"a failing ref":   {call("click", args{"ref": 9999}), "keeps failing", 4},
		"a second submit": {click("Send"), "Do not send it again", 4},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, site.URL, always(rut.step))
			ended := s.run("Try", event.Failed)
			holds(t, ended.Message, "stuck")
			if holds(t, s.shown(), rut.hint); ended.Steps > rut.mostSteps {
				t.Errorf("it took %d steps to stop", ended.Steps)
			}
		})
	}
}

func TestHonestRepetitionIsLeftAlone(t *testing.T) {
	t.Parallel()
	const rows = 20
	site := testkit.NewSite(t, testkit.Pages{
		"/":      `<form method=post action=/added><input aria-label=Item name=item><button>Add row</button></form>`,
		"/added": `Saved. <a href="/">Another</a>`,
	})
	s := open(t, site.URL, always(func(r request) reply {
		switch {
		case r.N == 2*rows:
			return testkit.Say("Added.")
		case r.N%2 == 1:
			return click("Another")(r)
		}
		return testkit.Call("type", args{"ref": r.Ref("Item"), "text": fmt.Sprint("Row ", r.N/2)}).Call("click", args{"ref": r.Ref("Add row")})
	}), window(4096))
	s.ended(s.Run(t.Context(), "Add the rows"), event.Success)
	if added := len(site.HitsTo(http.MethodPost, "/added")); added != rows || s.hints() != nil {
		t.Errorf("%d rows were added, with the hints %q", added, s.hints())
	}
	holds(t, s.shown(), "Row 19")
}

func TestTheStepLimitSaysWhereItGotToAndContinueGoesOn(t *testing.T) {
	s := open(t, page(t, "<title>Tally</title>"+counter), testkit.Steps(
		call("plan", args{"steps": []string{"Look", "Add two"}, "done": 1}), click("Add"), click("Add"), say("Two."),
	), attended, func(s *stage) { s.options.MaxSteps = 2 })
	holds(t, s.run("Add two", event.StepLimit).Message, "step 2 of 2: Add two", `click "Add"`, "Tally", "/continue")
	s.ended(s.Continue(testkit.Context(t)), event.Success)
	if holds(t, s.shown(), "Count 2"); s.Unfinished() {
		t.Error("the run is still unfinished")
	}
}

func TestLaterCallsStopWhenThePageDepartsFromWhatTheyAssumed(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": `<a href="/next">Leave</a>
		<form method=post action=/sent><input aria-label=Code maxlength=4 name=c><button>Send</button></form>`, "/next": "Elsewhere"})
	s := open(t, site.URL, testkit.Steps(
		func(r request) reply {
			return testkit.Call("type", args{"ref": r.Ref("Code"), "text": "ABCDEFG"}).Call("click", args{"ref": r.Ref("Send")})
		},
		func(r request) reply {
			holds(t, r.Last(), `"ABCD"`, "Not run")
			return click("Leave")(r).Call("press", args{"key": "Enter"})
		},
		say("Left."),
	))
	holds(t, s.run("Send the code", event.Unconfirmed).Message, "press, did not go through")
	results := all[event.Result](s)
	if last := results[len(results)-1]; last.Tool != "press" || last.Error != "not run: the page changed first" {
		t.Errorf("the last action is shown as %+v", last)
	}
	if holds(t, s.model.Requests()[2].Last(), "Elsewhere", "Not run"); len(site.HitsTo(http.MethodPost, "/sent")) > 0 {
		t.Error("a value that the field had cut short was sent")
	}
}

func TestACookieWallCostsOneStep(t *testing.T) {
	s := open(t, page(t, counter+`<dialog id=d>We use cookies. <button>Accept all</button><button onclick="d.close()">Reject optional</button></dialog>
		<script>d.showModal()</script>`), testkit.Steps(click("Reject optional"), click("Add"), say("Added.")))
	s.run("Add one", event.Success)
	holds(t, s.shown(), "refuse optional cookies", "Count 1")
}

func TestAClaimOfSuccessIsHeldAgainstThePage(t *testing.T) {
	t.Parallel()
	url := page(t, counter+`<p>Ada added the <a href=/bug>bug</a> label</p><form><input aria-label=Email required><button>Join</button></form>`)
	claim := func(proof string) testkit.Step { return call("done", args{"answer": "Did it.", "proof": proof}) }
	for name, c := range map[string]struct {
		steps []testkit.Step
		want  event.Outcome
	}{
		"borne out":           {[]testkit.Step{click("Add"), claim("count 1")}, event.Success},
		"across a link":       {[]testkit.Step{click("Add"), claim("Ada added the bug label.")}, event.Success},
		"put right":           {[]testkit.Step{claim("Count 1"), click("Add"), claim("Count 1")}, event.Success},
		"insisted on":         {[]testkit.Step{claim("Order placed"), claim("Order placed")}, event.Unconfirmed},
		"a rejected form":     {[]testkit.Step{click("Join"), say("Joined."), say("Joined.")}, event.Unconfirmed},
		"a failed last click": {[]testkit.Step{call("click", args{"ref": 9999}), say("Clicked.")}, event.Unconfirmed},
		"a miscall put right": {[]testkit.Step{call("click", args{}), say("I will click it."), click("Add"), say("Clicked.")}, event.Success},
		"owned up to":         {[]testkit.Step{call("done", args{"answer": "Half.", "outcome": "partial"})}, event.Partial},
	} {
		t.Run(name, func(t *testing.T) {
			if ended := open(t, url, testkit.Steps(c.steps...)).run("Do it", c.want); ended.Steps != len(c.steps) {
				t.Errorf("it ended after %d steps", ended.Steps)
			}
		})
	}
}

func TestAJudgeFromTheSettingsSendsTheModelBack(t *testing.T) {
	judge := testkit.NewModel(t, testkit.Steps(say("NO. The count is only one."), say("YES")))
	s := open(t, page(t, counter), testkit.Steps(click("Add"), say("Two."), click("Add"), say("Two.")), func(s *stage) {
		s.options.ModelFor = func(job llm.Job) (llm.Model, error) {
			return map[llm.Job]llm.Model{llm.Judging: openModel(t, judge, s.settings)}[job], nil
		}
	})
	s.run("Count to two", event.Success)
	holds(t, s.shown(), "The count is only one")
	holds(t, judge.Requests()[1].Text(), "Count to two", "Count 2")
}

func TestSlipsOfSmallModelsAreForgiven(t *testing.T) {
	text := func(format string) testkit.Step {
		return func(r request) reply { return testkit.Say(fmt.Sprintf(format, r.Ref("Add"))) }
	}
	s := open(t, page(t, counter), testkit.Steps(
		text(`I will. <tool_call>{"name": "click", "arguments": {"ref": %d}}</tool_call>`),
		text(`browser_click(id="[%d]")`),
		func(r request) reply { return reply{Thinking: text(`click({"ref": %d})`)(r).Text} },
		func(r request) reply {
			return testkit.Call("use", args{"tool": "click", "with": args{"ref": r.Ref("Add")}})
		},
		func(request) reply { return reply{} },
		func(r request) reply {
			return testkit.Call("type", args{"type": "click", "params": args{"ref": r.Ref("Add")}})
		},
		call("type", args{"text": "Ada"}),
		func(r request) reply {
			holds(t, r.Last(), "type{ref,text,submit?}")
			return testkit.Call("tap", nil)
		},
		func(r request) reply {
			holds(t, r.Last(), `no tool "tap"`, "click")
			return testkit.Call("use", args{"tool": "select", "with": args{}})
		},
		func(r request) reply {
			holds(t, r.Last(), `"values"`)
			return testkit.Call("click", args{"ref": 9999})
		},
		func(r request) reply {
			holds(t, r.Last(), `button "Add"`)
			return click("Add")(r)
		},
		say("Six."),
	))
	s.run("Add six", event.Success)
	holds(t, s.shown(), "Count 6")
}

func TestAModelWithoutToolsIsHeldToASchema(t *testing.T) {
	s := open(t, page(t, counter), testkit.Steps(
		func(r request) reply {
			return testkit.Say(fmt.Sprintf(`{"thought":"Add it","call":{"name":"click","arguments":{"ref":%d}}}`, r.Ref("Add")))
		},
		say(`{"thought":"It is one","call":{"name":"done","arguments":{"answer":"One."}}}`),
	), func(s *stage) { s.settings.Tools = config.Off })
	ended := s.run("Add one", event.Success)
	last := s.model.Requests()[1]
	holds(t, string(last.Body), "json_schema", "Result of click", "Count 1")
	if ended.Answer != "One." || last.Tools != nil || slices.ContainsFunc(last.Messages, func(m testkit.Message) bool { return m.Role == "tool" }) {
		t.Errorf("it answered %q to:\n%s", ended.Answer, last.Body)
	}
}

func TestAnAnswerMustFitItsSchema(t *testing.T) {
	schema, err := extract.Parse(`{"type":"object","properties":{"count":{"type":"integer"}},"required":["count"]}`)
	if err != nil {
		t.Fatal(err)
	}
	shaped := func(s *stage) { s.options.Schema = schema }
	s := open(t, page(t, counter), testkit.Steps(say(`{"count":"none"}`), say("Here:\n```json\n{\"count\":0}\n```")), shaped)
	if answer := s.run("Give the count", event.Success).Answer; answer != `{"count":0}` {
		t.Errorf("the answer is %s", answer)
	}
	ended := open(t, "about:blank", always(say("Zero.")), shaped).run("Give the count", event.Failed)
	if holds(t, ended.Message, "does not fit the schema"); ended.Answer != "" {
		t.Errorf("the answer is %s", ended.Answer)
	}
}

func TestACanvasIsShownAndClickedOnlyWithVision(t *testing.T) {
	url := page(t, `<body style="margin:0"><canvas width=600 height=300 style="background:teal;cursor:pointer"
		onclick="out.textContent = event.x > 300 ? 'Right half' : 'Left half'"></canvas><p id=out>`)
	s := open(t, url, testkit.Steps(call("click_at", args{"x": 400, "y": 100}), say("Clicked.")), func(s *stage) { s.settings.Vision = config.On })
	s.run("Click the right half", event.Success)
	if holds(t, s.shown(), "Right half"); s.model.Requests()[0].Messages[1].Images != 1 {
		t.Errorf("no screenshot came with:\n%s", s.model.Requests()[0].Text())
	}

	s = open(t, url, testkit.Steps(call("screenshot", nil), say("I cannot see.")))
	s.run("Look", event.Success)
	holds(t, s.shown(), "cannot see images")
	lacks(t, string(s.model.Requests()[1].Body), "image_url")

	s = open(t, page(t, counter), testkit.Steps(say("Zero.")), func(s *stage) { s.settings.Vision = config.On })
	s.run("Look", event.Success)
	lacks(t, string(s.model.Requests()[0].Body), "image_url")
}

func TestTabsAreComparedAndTheirAddressesNamedAsSources(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/a": "<title>Shop A</title>Kettle $30", "/b": "<title>Shop B</title>Kettle $25", "/c": "Kettle $28"})
	var first event.Page
	s := open(t, site.URL+"/a", testkit.Steps(
		func(request) reply { return testkit.Call("tabs", args{"action": "list"}) },
		func(r request) reply {
			holds(t, r.Last(), first.Tab+" Shop A")
			return testkit.Call("read", args{"tab": first.Tab}).Call("read", args{"url": site.URL + "/c"})
		},
		say("Shop B."),
	), mode(gate.Ask))
	first, _ = s.Page(t.Context())
	if err := s.Open(testkit.Context(t), site.URL+"/b"); err != nil {
		t.Fatal(err)
	}
	ended := s.run("Compare these tabs", event.Success)
	if holds(t, s.shown(), "$30", "$25", "$28"); !slices.Equal(ended.Sources, []string{site.URL + "/b", site.URL + "/a", site.URL + "/c"}) {
		t.Errorf("the sources are %v", ended.Sources)
	}
}

func TestAskModeSendsNoClick(t *testing.T) {
	s := open(t, page(t, counter), testkit.Steps(click("Add"), call("snapshot", nil), say("I may not.")), mode(gate.Ask))
	s.run("Add one", event.Success)
	holds(t, s.shown(), "Ask mode sends no input")
	if lacks(t, s.shown(), "Count 1"); slices.Contains(s.model.Requests()[0].Tools, "click") {
		t.Error("click was offered")
	}
}

func TestAnExtraToolIsNamedExplainedAndCalled(t *testing.T) {
	weather := agent.ExtraTool{
		Tool: llm.Tool{Name: "weather", Description: "Forecast.", Schema: []byte(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`)},
		Run: func(_ context.Context, _ *gate.Gate, args json.RawMessage) (string, error) {
			return "Rain for " + string(args), nil
		},
	}
	s := open(t, "about:blank", testkit.Steps(call("use", args{"tool": "weather"}), call("weather", args{"city": "Oslo"}), say("Rain.")), func(s *stage) {
		s.options.Extra = append(s.options.Extra, func(context.Context) ([]agent.ExtraTool, error) { return []agent.ExtraTool{weather}, nil })
	})
	s.run("Weather?", event.Success)
	holds(t, string(s.model.Requests()[0].Body), "weather{")
	holds(t, s.shown(), "city is missing", `Rain for {"city":"Oslo"}`)
}

func TestAScriptHasOneStepMendedAndNoMore(t *testing.T) {
	s := open(t, page(t, counter), testkit.Steps(func(r request) reply { return click("Add")(r).Call("click", args{"ref": r.Ref("Add")}) }))
	ended := s.Replay(testkit.Context(t), "Count", func(ctx context.Context, script *agent.Script) (string, error) {
		_, err := script.Mend(ctx, "Press the button that adds", 3, func(done agent.Done) bool { return done.Tool == "click" })
		return script.Call(ctx, "read", nil).Text, err
	})
	if !strings.Contains(s.ended(ended, event.Success).Answer, "Count 1") {
		t.Errorf("the page reads:\n%s", ended.Answer)
	}
}
