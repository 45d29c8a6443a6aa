package schedule

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"yoke/internal/tokens"
)

func TestRefsTabsAndAgesAreNoChange(t *testing.T) {
	before := linesOf("t2 Log https://a.example/\n[3] link \"Fix it\" 5 minutes ago\n")
	if !samePage(before, linesOf("t9 Log https://a.example/\n  [41] link \"Fix it\" about an hour ago")) {
		t.Error("the same page differs")
	}
	if samePage(before, linesOf("t2 Log https://a.example/\n[3] link \"Fix that\" 5 minutes ago\n")) {
		t.Error("another page is the same")
	}
}

func TestARenderTimeIsNoChangeButALatencyIs(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"Version: 1.25.5 Page: 141ms Template: 31ms", "Version: 1.25.5 Page: 7ms Template: 2ms"}: true,
		{"Generated in 0.012 seconds", "Generated in 1.4 seconds"}:                                true,
		{"Version: 1.25.5 Page: 141ms", "Version: 1.26.0 Page: 141ms"}:                            false,
		{"Latency: 141ms", "Latency: 950ms"}:                                                      false,
		{"Page: 1", "Page: 2"}:                                                                    false,
	} {
		if samePage(pair[:1], pair[1:]) != same {
			t.Errorf("%q count as the same: %t", pair, !same)
		}
	}
}

func TestEachEventIsReportedOnce(t *testing.T) {
	// Each check is + or - for met, then what the page shows. ! marks the events.
	for task, checks := range map[string]string{
		"the price is under 40": "+39! +39 +38 -45 +35! +35",
		"a new commit":          "+a -a +b! +b +c! -c",
	} {
		var memory Memory
		for i, check := range strings.Fields(checks) {
			shows, want := strings.CutSuffix(check[1:], "!")
			if memory.take(verdict{Shows: shows, Met: check[0] == '+'}, []string{check}, task) != want {
				t.Errorf("%s: check %d of %s", task, i, checks)
			}
		}
	}
}

func TestTheQuestionFitsAndHoldsWhatMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		page := make([]string, rapid.IntRange(1, 3000).Draw(t, "lines"))
		for i := range page {
			page[i] = fmt.Sprintf("Item %d price %d.99", i, i)
		}
		page[rapid.IntRange(0, len(page)-1).Draw(t, "place")] = "Walnut desk price 280"
		job := Job{Task: "the walnut desk price is under 300"}
		if rapid.Bool().Draw(t, "changed") {
			job.Memory = Memory{Answer: "It was 320.", Page: []string{"Walnut desk price 320"}}
		}
		window := rapid.SampledFrom([]int{4096, 8192, 200_000}).Draw(t, "window")
		request := question(job, page, window)
		text := request.Messages[0].Text
		if size := tokens.Estimate(request.System+text) + request.MaxTokens; size > window || !strings.Contains(text, "desk price 280") {
			t.Fatalf("%d tokens:\n%s", size, text)
		}
	})
}
