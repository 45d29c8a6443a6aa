//go:build unix

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"yoke/agent/event"
	"yoke/internal/testkit"
)

func saying(t *testing.T, answer string) *testkit.Model {
	return testkit.NewModel(t, func(context.Context, *testkit.Request) testkit.Reply { return testkit.Say(answer) })
}

func TestRunWritesEventsSchemasAndTables(t *testing.T) {
	t.Parallel()
	home, site := testkit.NewHome(t), guestbook(t)
	var types []string
	for line := range strings.Lines(home.Must(runArgs(signer(t, "hi", closedChannel()), "--json", "--yes", "--url", site.URL, "Sign")...)) {
		e, err := event.Unmarshal([]byte(line))
		if err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		types = append(types, e.Type())
	}
	if got := strings.Join(types, " "); !strings.HasPrefix(got, "started") || !strings.Contains(got, "action result") || !strings.HasSuffix(got, "reply ended") {
		t.Errorf("the events were %s", got)
	}

	rows := saying(t, `[{"name":"=1+1","price":-2},{"name":"a, \"b\""}]`)
	if got := home.Must(runArgs(rows, "--csv", "List")...); got != "name,price\n'=1+1,-2\n\"a, \"\"b\"\"\",\n" {
		t.Errorf("the table is %q", got)
	}
	schema := filepath.Join(home.Dir, "schema.json")
	if err := os.WriteFile(schema, []byte("\ufeff{\r\n\"type\": \"object\"\r\n}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if out := home.Run(runArgs(rows, "--schema", schema, "List")...); out.Code != 1 || out.Stdout != "" || !strings.Contains(out.Stderr, "does not fit") {
		t.Errorf("an answer of the wrong shape gave %+v", out)
	}
}

func closedChannel() <-chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}

func TestRunRefusesWrongUsage(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	for want, args := range map[string][]string{
		"give a task":     {" "},
		"ask, act or dev": {"--mode", "wild", "Go"},
		"no such file":    {"--schema", "missing.json", "Go"},
		"not JSON":        {"--schema", "{oops", "Go"},
		"give one":        {"--csv", "--json", "Go"},
	} {
		if out := home.Run(append([]string{"run"}, args...)...); out.Code != 2 || !strings.Contains(out.Stderr, want) {
			t.Errorf("%v ended with %+v", args, out)
		}
	}
}

func TestAPaymentCutOffByACrashIsNotSentAgain(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	site := testkit.NewSite(t, testkit.Pages{"/": `<input aria-label=Amount value=10><button onclick="fetch('/pay', {method: 'POST', body: '10'})">Pay now</button>`})
	site.Handle("/pay", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	payer := func() *testkit.Model {
		return testkit.NewModel(t, func(_ context.Context, r *testkit.Request) testkit.Reply {
			if r.N > 0 {
				return testkit.Say("I could not.")
			}
			return testkit.Call("click", testkit.Args{"ref": r.Ref("Pay now")})
		})
	}
	first := home.Command(runArgs(payer(), "--yes", "--url", site.URL, "Pay the bill")...)
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	site.Await(t, http.MethodPost, "/pay")
	if err := first.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = first.Wait() // It reports the signal.

	again := payer()
	out := home.Run(runArgs(again, "--yes", "--continue")...)
	if paid := len(site.HitsTo(http.MethodPost, "/pay")); paid != 1 || out.Code != 3 {
		t.Errorf("the site got %d payments, and the run ended with %+v", paid, out)
	}
	if shown := again.Await(t, 0).Text(); !strings.Contains(shown, "may or may not have taken effect") {
		t.Errorf("the model was shown:\n%s", shown)
	}
}

func TestRunAsksItsQuestionAtTheTerminal(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(_ context.Context, r *testkit.Request) testkit.Reply {
		if r.N == 0 {
			return testkit.Call("ask", testkit.Args{"question": "Which size?", "options": []string{"Small", "Large"}})
		}
		return testkit.Say(r.Last())
	})
	cmd := testkit.NewHome(t).Command(runArgs(model, "Pick")...)
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var shown strings.Builder
	for lines := bufio.NewScanner(terminal); lines.Scan(); shown.WriteString(lines.Text() + "\n") {
		if strings.Contains(lines.Text(), "2) Large") {
			fmt.Fprint(terminal, "2\r")
		}
	}
	if err := cmd.Wait(); err != nil || !strings.Contains(shown.String(), "The person answers: Large") {
		t.Errorf("it ended with %v after:\n%s", err, shown.String())
	}
}
