package agent_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/testkit"
	"yoke/internal/tokens"
	"yoke/skills"
)

func TestTheFixedPromptFitsItsBudgetInEveryMode(t *testing.T) {
	for _, m := range []gate.Mode{gate.Ask, gate.Act, gate.Dev} {
		s := open(t, "about:blank", testkit.Steps(say("Hello.")), mode(m))
		s.run("Hi", event.Success)
		sent := all[event.Request](s)[0]
		fixed := sent.Tokens - tokens.Estimate(sent.Messages[0].Text)
		if t.Logf("%s: %d tokens, %d tools", m, fixed, len(sent.Tools)); fixed > 1500 {
			t.Errorf("in %s mode the instructions and tools take %d tokens", m, fixed)
		}
		holds(t, s.shown(), "Task: Hi", "It is ", "The browser shows")
		lacks(t, s.shown(), "Selected")
	}
}

// catalogue is a page of 25 products, which its button swaps for the next 25.
const catalogue = `<button onclick="show(++n)">Next</button><div id=list></div><script>
let n = 1;
function show() {
  document.title = 'Page ' + n;
  location.hash = n;
  list.innerHTML = Array.from({length: 25}, (_, i) =>
    '<div><a href=/item>Product ' + (n * 100 + i) + '</a> A sturdy thing for house and garden, at $' + (n + i) + '.50</div>').join('');
}
show();
</script>`

func prompt(r request) string {
	var text strings.Builder
	for _, message := range r.Messages {
		fmt.Fprint(&text, message.Role, message.Text, message.Calls)
	}
	return text.String()
}

func TestALongRunStaysInItsWindowAndMostlyRepeatsItsPrefix(t *testing.T) {
	const steps = 100
	for size, leastShare := range map[int]float64{8192: 0.7, 32768: 0.9} {
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			t.Parallel()
			s := open(t, page(t, catalogue), always(func(r request) reply {
				switch r.N {
				case 0:
					return testkit.Call("plan", args{"steps": []string{"Page through", "Report"}}).Call("note", args{"text": "The budget is 731"})
				case steps:
					return testkit.Say("Seen them all.")
				}
				return testkit.Call("click", args{"ref": r.Ref("Next")})
			}), window(size))
			s.ended(s.Run(t.Context(), "Look at every page of products"), event.Success)

			sent, total, shared := all[event.Request](s), 0, 0
			fixed := sent[0].Tokens - tokens.Estimate(sent[0].Messages[0].Text)
			requests := s.model.Requests()
			for i, r := range requests {
				if sent[i].Tokens+r.MaxTokens > size || r.MaxTokens < 1024 {
					t.Fatalf("request %d takes %d tokens and allows %d more", i, sent[i].Tokens, r.MaxTokens)
				}
				switch total += sent[i].Tokens; {
				case i == 0:
				case strings.HasPrefix(prompt(r), prompt(requests[i-1])):
					shared += sent[i-1].Tokens
				default:
					shared += fixed
				}
			}
			share := float64(shared) / float64(total)
			t.Logf("%d tokens in %d requests, %.1f%% a prefix, %d compactions", total, len(requests), 100*share, len(all[event.Compacted](s)))
			if share < leastShare || len(all[event.Compacted](s)) == 0 {
				t.Errorf("%.2f of the tokens were a prefix", share)
			}
			holds(t, s.shown(), "Task: Look at every page", "1. Page through", "The budget is 731", `click "Next" → Page`, "Product 10000")
			if hints := s.hints(); hints != nil {
				t.Errorf("paging was taken for a loop: %q", hints)
			}
		})
	}
}

func TestAFormOfTwelveFieldsTakesTwoCalls(t *testing.T) {
	var form strings.Builder
	form.WriteString(`<form onsubmit="event.preventDefault(); out.textContent = 'Got ' + [...new FormData(this).values()].join('')">`)
	for i := range 12 {
		fmt.Fprintf(&form, `<p><label>Detail number %d <input name=f></label>`, i)
	}
	s := open(t, page(t, form.String()+`<button>Register</button></form><p id=out role=status>`), testkit.Steps(
		func(r request) reply {
			var fields []args
			for i := range 12 {
				fields = append(fields, args{"ref": r.Ref(fmt.Sprint("Detail number ", i)), "value": string(rune('a' + i))})
			}
			return testkit.Call("fill", args{"fields": fields}).Call("click", args{"ref": r.Ref("Register")})
		},
		say("Registered."),
	), window(32768))
	s.run("Register", event.Success)
	holds(t, s.shown(), "Got abcdefghijkl")
	sent := all[event.Request](s)
	if total := sent[0].Tokens + sent[1].Tokens; total > 8000 {
		t.Errorf("it took %d tokens", total)
	} else {
		t.Log(total, "tokens")
	}
}

func TestAServerWithASmallerWindowThanItSaidIsRecoveredFrom(t *testing.T) {
	refusals, turns := 0, 0
	s := open(t, page(t, catalogue), always(func(r request) reply {
		if len(r.Body) > 20_000 {
			refusals++
			return reply{Status: http.StatusBadRequest, Text: "This model's maximum context length is 6000 tokens."}
		}
		if turns++; turns == 15 {
			return testkit.Say("Done.")
		}
		return testkit.Call("click", args{"ref": r.Ref("Next")})
	}), window(32768))
	s.run("Page on", event.Success)
	if holds(t, s.shown(), "Task: Page on", "Page 15"); refusals == 0 || refusals > 3 {
		t.Errorf("the server refused %d requests", refusals)
	}
}

func TestALongTextIsReadPageByPageBeyondTheWindow(t *testing.T) {
	var text strings.Builder
	for i := range 600 {
		fmt.Fprintf(&text, "<p>Paragraph %d says a few plain words about nothing in particular.", i)
	}
	var seen strings.Builder
	s := open(t, page(t, text.String()), always(func(r request) reply {
		if seen.WriteString(r.Last()); r.N > 0 && !strings.Contains(r.Last(), "Call again") {
			return testkit.Say("Read.")
		}
		return testkit.Call("read", args{"page": r.N + 1})
	}), mode(gate.Ask))
	s.run("Read it all", event.Success)
	for i := range 600 {
		if !strings.Contains(seen.String(), fmt.Sprintf("Paragraph %d says", i)) {
			t.Fatalf("paragraph %d was never shown", i)
		}
	}
}

func TestCompactKeepsWhatWasLearntAndResetNothing(t *testing.T) {
	s := open(t, page(t, catalogue), testkit.Steps(
		click("Next"), say("The first is Product 200."), say("Yes."), say("Who?"),
	))
	s.run("Name a product", event.Success)
	if err := s.Compact(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.run("Are you sure?", event.Success)
	holds(t, s.shown(), "Name a product → The first is Product 200.", "Task: Are you sure?", "Product 224")
	lacks(t, s.shown(), "Product 124")
	if err := s.Reset(); err != nil {
		t.Fatal(err)
	}
	s.run("Hello", event.Success)
	lacks(t, s.shown(), "Name a product", "Are you sure")
}

func TestWhatCannotFitIsRefusedBeforeTheModelIsAsked(t *testing.T) {
	s := open(t, "about:blank", testkit.Steps())
	holds(t, s.run(strings.Repeat("word ", 5000), event.Failed).Message, "@FILE")
	s = open(t, "about:blank", testkit.Steps(), window(2048))
	holds(t, s.run("Hi", event.Failed).Message, "too small", "--context")
}

func TestASelectionComesWithTheTask(t *testing.T) {
	s := open(t, page(t, `<p>Plain <b id=b>odd words</b></p><script>getSelection().selectAllChildren(b)</script>`), testkit.Steps(say("They are odd.")))
	s.run("Explain this", event.Success)
	holds(t, s.shown(), "Selected in the page: odd words")
}

func TestGuidanceIsGivenOnceWhenItsPageAppears(t *testing.T) {
	s := open(t, page(t, catalogue), testkit.Steps(click("Next"), click("Next"), say("Done.")), func(s *stage) {
		s.options.Guide = func(occasion skills.Occasion, _ int) []agent.Guidance {
			if strings.HasSuffix(occasion.PageURL, "#1") {
				return nil
			}
			return []agent.Guidance{{Name: "lists", Text: "Lists go on."}}
		}
	})
	s.run("Go on", event.Success)
	lacks(t, s.model.Requests()[0].Text(), "Lists go on.")
	if strings.Count(s.shown(), "Lists go on.") != 1 {
		t.Errorf("the model was shown:\n%s", s.shown())
	}
}
