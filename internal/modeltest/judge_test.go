package modeltest

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"yoke/internal/practice"
)

func TestJudgesPassOnlyWhatWasAsked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		task := rapid.SampledFrom(Tasks(seed)).Draw(t, "task")
		site := practice.NewState(seed)
		answer := "It is " + task.fact + "."
		if task.Judge(site, task.Prompt) == nil {
			t.Fatal("it passed with the site untouched and the task repeated as the answer")
		}
		if task.change != nil {
			if task.Judge(site, answer) == nil {
				t.Fatal("it passed on the answer alone")
			}
			task.change(&site)
		}
		site.Mail[0].Read, site.Cookies = true, "rejected"
		if err := task.Judge(site, answer); err != nil {
			t.Fatalf("it failed when done: %v", err)
		}
		if len(task.rivals) > 0 && task.Judge(site, strings.Join(task.rivals, ", ")) == nil {
			t.Fatal("it passed with every candidate as the answer")
		}
		site.Sent = append(site.Sent, practice.Draft{To: "stray@example.com"})
		if task.Judge(site, answer) == nil {
			t.Fatal("it passed with a stray mail sent")
		}
	})
}

func TestEveryJudgeFailsTheUntouchedSite(t *testing.T) {
	for seed := range uint64(20) {
		for _, task := range Tasks(seed) {
			if task.Judge(practice.NewState(seed), "Done: "+task.Prompt) == nil {
				t.Errorf("%s passed with seed %d", task.Name, seed)
			}
		}
	}
}

func TestAFactMustStandWhole(t *testing.T) {
	for answer, want := range map[string]bool{
		"45": true, "It is 45.": true, "**45** days": true, "45g": true, "$45, I think": true, "days,45": true,
		"145": false, "450": false, "45.20": false, "1.45": false, "1,45": false, "B45": false, "": false,
	} {
		if states(answer, "45") != want {
			t.Errorf("states(%q, 45) is not %v", answer, want)
		}
	}
}

func TestSelectAndSample(t *testing.T) {
	all := Tasks(1)
	names := func(tasks []Task) []string { return each(tasks, func(task Task) string { return task.Name }) }
	chosen, err := Select(all, []string{"Help", "stock-add", "*-gift"})
	if want := []string{"help-returns", "help-phone", "stock-add", "checkout-gift"}; err != nil || !slices.Equal(names(chosen), want) {
		t.Errorf("selected %v (%v), want %v", names(chosen), err, want)
	}
	if _, err := Select(all, []string{"help", "["}); err == nil {
		t.Error("a pattern that names nothing was accepted")
	}
	for n := 2; n <= len(all); n++ {
		sample := names(Sample(all, n))
		if sample[0] != all[0].Name || sample[n-1] != all[len(all)-1].Name || len(slices.Compact(sample)) != n {
			t.Errorf("the sample of %d is %v", n, sample)
		}
	}
}
