package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yoke/internal/testkit"
)

const inviteForm = `<h1>Invite</h1><form method=post action=/invited><label>Recipient <input name=to></label><button>Invite</button></form>`

func writeWorkflowFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func workflowFails(t *testing.T, home *testkit.Home, code int, cause string, args ...string) {
	t.Helper()
	if got := home.Run(append([]string{"workflow"}, args...)...); got.Code != code || !strings.Contains(got.Stderr, cause) {
		t.Errorf("%v: got %+v, want status %d and %q", args, got, code, cause)
	}
}

func TestWorkflowIsSavedReplayedAndRemoved(t *testing.T) {
	home, site := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{"/": inviteForm, "/invited": "Invited."})
	workflowFails(t, home, 1, "no run has succeeded", "save", "invite")
	model := testkit.NewModel(t, testkit.Steps(
		func(r *testkit.Request) testkit.Reply {
			return testkit.Call("fill", testkit.Args{"fields": []testkit.Args{{"ref": r.Ref("Recipient"), "value": "ann@example.com"}}}).
				Call("click", testkit.Args{"ref": r.Ref("button Invite")})
		},
		func(*testkit.Request) testkit.Reply { return testkit.Say("Invited.") },
	))
	home.Must(append(model.Flags(), "run", "--yes", "--url", site.URL, "Invite ann@example.com")...)
	home.Must("workflow", "save", "invite")
	if file := home.Must("workflow", "show", "invite"); strings.Contains(file, "ann@") || !strings.Contains(file, "{{recipient}}") {
		t.Errorf("the file is:\n%s", file)
	}
	workflowFails(t, home, 1, "--force", "save", "invite")
	workflowFails(t, home, 2, "cannot name a workflow", "save", "../invite")
	workflowFails(t, home, 2, `no parameter "too"; it has recipient`, "run", "invite", "--set", "too=x")
	workflowFails(t, home, 3, "step 3 of 3", "run", "invite")

	// No model is named from here on.
	home.Must("workflow", "run", "invite", "--yes")
	home.Must("workflow", "run", "invite", "--trust", site.URL, "--set", "recipient=bo,=@example.com")
	rows := writeWorkflowFile(t, "guests.csv", "Recipient\r\ncy@example.com\r\n")
	for range 2 {
		home.Must("workflow", "run", "invite", "--yes", "--each", rows)
	}
	var invited []string
	for _, hit := range site.HitsTo(http.MethodPost, "/invited") {
		invited = append(invited, hit.Form.Get("to"))
	}
	if got := strings.Join(invited, " "); got != "ann@example.com ann@example.com bo,=@example.com cy@example.com" {
		t.Errorf("invited %s", got)
	}

	if !strings.HasPrefix(home.Must("workflow", "list"), "invite ") {
		t.Error("it is not listed")
	}
	home.Must("workflow", "remove", "invite")
	workflowFails(t, home, 1, `no workflow "invite"`, "run", "invite")
}

func TestWorkflowRowIsNotRedoneAfterAKill(t *testing.T) {
	home, site := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{"/": inviteForm})
	killed := make(chan struct{})
	site.Handle("POST /invited", func(http.ResponseWriter, *http.Request) { <-killed })
	file := writeWorkflowFile(t, "invite.yaml", "version: 1\nparameters: {to: }\nsteps:\n- go: "+site.URL+"\n- type: Recipient\n  value: '{{to}}'\n- click: Invite\n")
	args := []string{"workflow", "run", file, "--yes", "--each", writeWorkflowFile(t, "guests.csv", "to\nann\nbo\n")}
	first := home.Command(args...)
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	site.Await(t, http.MethodPost, "/invited")
	workflowFails(t, home, 1, "another yoke is working through", args[1:]...)
	if err := first.Process.Kill(); err != nil || first.Wait() == nil {
		t.Fatalf("it was not killed: %v", err)
	}
	close(killed)
	if again := home.Run(args...); again.Code != 1 || !strings.Contains(again.Stdout, "1 of 2 rows done, 1 unsure") {
		t.Errorf("got %+v", again)
	}
	if hits := site.HitsTo(http.MethodPost, "/invited"); len(hits) != 2 || hits[1].Body != "to=bo" {
		t.Errorf("the site got %+v", hits)
	}
}

func TestWorkflowSecretIsTypedAndKeptNowhere(t *testing.T) {
	const secret = "plum-crumble-917"
	home, site := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{
		"/": `<form method=post action=/in><label>Password <input type=password name=p></label><label>Note <input name=n></label><button>Go</button></form>`, "/in": "In.",
	})
	typingIn := func(field string) string {
		return writeWorkflowFile(t, "in.yaml", "version: 1\nparameters:\n  p: {secret: true}\nsteps:\n- go: "+site.URL+"\n- type: "+field+"\n  value: '{{p}}'\n  submit: true\n")
	}
	workflowFails(t, home, 3, "Password", "run", typingIn("Password"), "--yes")
	workflowFails(t, home, 1, "would show the secret", "run", typingIn("Note"), "--yes", "--set", "p="+secret)
	events := home.Must("workflow", "run", typingIn("Password"), "--yes", "--json", "--set", "p="+secret)
	if got := site.Await(t, http.MethodPost, "/in").Form.Get("p"); got != secret || strings.Contains(events, secret) {
		t.Errorf("the site got %q, and the events are:\n%s", got, events)
	}
	searched := 0
	_ = filepath.WalkDir(home.Dir, func(path string, entry fs.DirEntry, _ error) error { // The browser's files come and go.
		if entry != nil && strings.HasPrefix(entry.Name(), "yoke.db") {
			content, _ := os.ReadFile(path)
			if searched += len(content); bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds the secret", path)
			}
		}
		return nil
	})
	if searched == 0 {
		t.Error("there is no history")
	}
}

func TestWorkflowSaysWhatItLeavesOutAndAsksNoModelThatIsNotThere(t *testing.T) {
	home, site := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{"/": inviteForm})
	file := writeWorkflowFile(t, "invite.yaml", "version: 1\nparameters: {to: }\nsteps:\n- go: "+site.URL+"\n- type: Nickname\n  value: '{{to}}'\n")
	said := home.Run("workflow", "run", file, "--yes", "--each", writeWorkflowFile(t, "guests.csv", "to,seats,note\nann,1,x\nTotal,1,\n"))
	before, _, _ := strings.Cut(said.Stderr, "Row 1 of 1")
	wantIn(t, "what comes before the first row", before, "Lines left out as totals: 3")
	if wantIn(t, "the lost step", said.Stderr, "no model to mend it"); strings.Contains(said.Stderr, "Asking the model") {
		t.Errorf("it said:\n%s", said.Stderr)
	}
}
