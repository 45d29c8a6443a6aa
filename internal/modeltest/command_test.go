package modeltest_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"yoke/internal/modeltest"
	"yoke/internal/testkit"
)

func TestEveryTaskPassesWhenDoneInTheBrowser(t *testing.T) {
	tasks := modeltest.Tasks(42)
	if len(tasks) < 30 || len(tasks) != len(solutions) {
		t.Fatalf("there are %d tasks and %d solutions", len(tasks), len(solutions))
	}
	for _, task := range tasks {
		t.Run(task.Name, func(t *testing.T) {
			t.Parallel()
			solving := &solver{solution: solutions[task.Name], task: task.Prompt}
			if len(solving.actions) != task.Actions {
				t.Errorf("it is said to take %d actions, but takes %d", task.Actions, len(solving.actions))
			}
			model := testkit.NewModel(t, func(_ context.Context, r *testkit.Request) testkit.Reply { return solving.reply(r) })
			printed := testkit.NewHome(t).Must(append(model.Flags(), "models", "test", "--json", "--seed", "42", task.Name)...)
			var report modeltest.Report
			if err := json.Unmarshal([]byte(printed), &report); err != nil {
				t.Fatal(err)
			}
			requests := model.Requests()
			if report.Passed != 1 || report.Total != 1 || report.Steps != len(requests) || report.Usage.Input == 0 {
				t.Errorf("after %d requests the report is:\n%s\nThe model was shown:\n%s", len(requests), printed, requests[len(requests)-1].Text())
			}
		})
	}
}

func TestAModelThatOnlyClaimsSuccessFailsAndLeavesNothingBehind(t *testing.T) {
	home := testkit.NewHome(t)
	model := testkit.NewModel(t, func(context.Context, *testkit.Request) testkit.Reply { return testkit.Say("All done.") })
	printed := home.Must(append(model.Flags(), "models", "test", "--sample", "3")...)
	if strings.Count(printed, "FAIL") != 3 || !strings.Contains(printed, "passed 0 of 3") || !strings.Contains(printed, "the site lacks an order") {
		t.Errorf("it printed:\n%s", printed)
	}
	for _, list := range []string{"profiles", "history"} {
		if left := strings.TrimSpace(home.Must(list, "--json")); left != "[]" {
			t.Errorf("yoke %s lists %s", list, left)
		}
	}
}

func TestASlowModelRunsOutOfTime(t *testing.T) {
	model := testkit.NewModel(t, func(ctx context.Context, _ *testkit.Request) testkit.Reply {
		<-ctx.Done()
		return testkit.Reply{}
	})
	printed := testkit.NewHome(t).Must(append(model.Flags(), "models", "test", "--timeout", "1s", "help")...)
	if strings.Count(printed, "ran out of time") != 2 {
		t.Errorf("it printed:\n%s", printed)
	}
}

func TestAServerThatIsDownIsNotAScore(t *testing.T) {
	site := testkit.NewSite(t, nil)
	site.Handle("/v1/", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no entry", http.StatusUnauthorized) })
	out := testkit.NewHome(t).Run("models", "test", "--provider", "openai-compatible", "--base-url", site.URL+"/v1", "--model", "any")
	if out.Code != 1 || out.Stdout != "" {
		t.Errorf("it ended with %+v", out)
	}
}

func TestWrongUsage(t *testing.T) {
	home := testkit.NewHome(t)
	for want, args := range map[string][]string{
		"--list":    {"no-such-task"},
		"--sample":  {"--sample", "-1"},
		"--timeout": {"--timeout", "0s"},
		"throwaway": {"--profile", "work"},
	} {
		if out := home.Run(append([]string{"models", "test"}, args...)...); out.Code != 2 || !strings.Contains(out.Stderr, want) {
			t.Errorf("%v ended with %+v", args, out)
		}
	}
}
