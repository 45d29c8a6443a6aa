package agent

import (
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"yoke/llm"
)

func seeded() *quick.Config { return &quick.Config{Rand: rand.New(rand.NewSource(1)), MaxCount: 200} }

// conversationOf makes an exchange of each size, with from one to three calls.
func conversationOf(sizes []uint16) *memory {
	m := &memory{Brief: "Task: the task", Notes: []string{"a note"}}
	m.add(llm.Message{Role: llm.User, Text: m.Brief})
	for i, size := range sizes {
		calls := make([]llm.Call, 1+size%3)
		for j := range calls {
			calls[j] = llm.Call{ID: fmt.Sprint(i, "-", j), Name: "read", Arguments: "{}"}
		}
		m.add(llm.Message{Role: llm.Assistant, Calls: calls})
		m.answerOpenCalls(strings.Repeat("word ", int(size%700)))
		m.Log = append(m.Log, entry{Text: fmt.Sprint("step ", i), Major: size%2 == 0})
	}
	return m
}

func everyCallHasItsResult(turns []turn) bool {
	var open []llm.Call
	for _, t := range turns {
		switch {
		case t.Role != llm.ToolResult && len(open) == 0:
			open = t.Calls
		case len(open) == 0 || open[0].ID != t.CallID:
			return false
		default:
			open = open[1:]
		}
	}
	return len(open) == 0
}

func TestCompactionKeepsItsBudgetTheTaskAndWholeExchanges(t *testing.T) {
	holds := func(sizes []uint16, recent uint16) bool {
		const share, headings = 100, 80
		m := conversationOf(sizes)
		m.compact(share, int(recent%4000))
		digest := m.Turns[0].Text
		return m.tokens() <= share+headings+int(recent%4000) && everyCallHasItsResult(m.Turns) &&
			strings.Contains(digest, "the task") && strings.Contains(digest, "a note") &&
			(len(sizes) == 0 || strings.HasSuffix(digest, fmt.Sprint("step ", len(sizes)-1)))
	}
	if err := quick.Check(holds, seeded()); err != nil {
		t.Error(err)
	}
}

func TestSqueezingFitsABudgetAndSaysWhatItCut(t *testing.T) {
	holds := func(size uint16) bool {
		const budget = 250
		m := conversationOf([]uint16{size})
		over := m.tokens() > budget
		return m.squeeze(budget) && over == strings.Contains(m.Turns[len(m.Turns)-1].Text, "is cut") && everyCallHasItsResult(m.Turns)
	}
	if err := quick.Check(holds, seeded()); err != nil {
		t.Error(err)
	}
}

func TestStepsThatChangedSomethingAreTheLastToLeaveTheLog(t *testing.T) {
	log := []entry{{"saved Ada", true}, {"looked", false}, {"saved Bo", true}, {"looked", false}, {"x", false}, {"y", false}, {"z", false}}
	if got, want := newest(log, 13), []string{"(2 older lines are left out.)", "saved Ada", "saved Bo", "x", "y", "z"}; !slices.Equal(got, want) {
		t.Errorf("it kept %q", got)
	}
}

func TestOnlyAFieldsOwnMarkCountsAsInvalid(t *testing.T) {
	for line, want := range map[string]bool{
		`[3] textbox "Email" required invalid Please fill out this field.`: true,
		`[3] textbox "Email" = "ada" invalid`:                              true,
		`[3] textbox "Label" = "invalid"`:                                  false,
		`[4] link "Ticket 7" is invalid`:                                   false,
		`The word "foo" is invalid here`:                                   false,
	} {
		if got := invalidField(line) != ""; got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}

func FuzzTextFromPeopleAndPages(f *testing.F) {
	for _, seed := range []string{`see @"a b.txt", @c\ d.csv.`, "@", `@'`, "é@x", `[1] textbox "a\"" invalid`, "[[1]]["} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		mentionedFiles(text)
		if line := invalidField(text); line != "" && !strings.Contains(text, "invalid") {
			t.Errorf("%q was found invalid", line)
		}
		if once := wording(text); wording(once) != once {
			t.Errorf("%q reads differently a second time", once)
		}
	})
}

func TestALongLogIsTrimmedAndStillCounted(t *testing.T) {
	m := memory{Log: []entry{{Text: "saved", Major: true}}}
	m.Log = append(m.Log, slices.Repeat([]entry{{Text: "x"}}, 5000)...)
	whole := m.steps(20)
	if m.trimLog(); len(m.Log) > 2*mostLogged || !slices.Equal(m.steps(20), whole) {
		t.Errorf("%d entries are kept, and read as %q in place of %q", len(m.Log), m.steps(20), whole)
	}
}
