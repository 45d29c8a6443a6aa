package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"yoke/internal/port"
	"yoke/internal/testkit"
)

const guestbookPage = `<title>Guest book</title>
<form method="post" action="/signed"><label>Remark <input name="remark"></label> <button>Save</button></form>`

func guestbook(t *testing.T) *testkit.Site {
	return testkit.NewSite(t, testkit.Pages{"/": guestbookPage, "/signed": "<title>Thanks</title><p>Your remark was saved.</p>"})
}

func runArgs(model *testkit.Model, rest ...string) []string {
	return append(append([]string{"run"}, model.Flags()...), rest...)
}

// signer signs the guest book, once mayStart is closed.
func signer(t *testing.T, remark string, mayStart <-chan struct{}) *testkit.Model {
	return testkit.NewModel(t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		if r.N > 0 {
			return testkit.Say("Saved " + remark + ".")
		}
		select {
		case <-mayStart:
		case <-ctx.Done():
		}
		return testkit.Call("type", testkit.Args{"ref": r.Ref("Remark"), "text": remark}).Call("click", testkit.Args{"ref": r.Ref("Save")})
	})
}

type keeperStatus struct {
	Running bool
	port.Status
	Tabs []port.Tab
}

func statusOf(t *testing.T, home *testkit.Home) (status keeperStatus) {
	t.Helper()
	if err := json.Unmarshal([]byte(home.Must("status", "--json")), &status); err != nil {
		t.Fatal(err)
	}
	return status
}

func TestTwoRunsStartedTogetherShareOneBrowser(t *testing.T) {
	home, site, bothReady := testkit.NewHome(t), guestbook(t), make(chan struct{})
	first, second := signer(t, "one", bothReady), signer(t, "two", bothReady)
	waitFirst := home.Start(runArgs(first, "--yes", "--url", site.URL, "Sign the book")...)
	waitSecond := home.Start(runArgs(second, "--yes", "--url", site.URL, "Sign the book")...)
	first.Await(t, 0)
	second.Await(t, 0)

	during := statusOf(t, home)
	if len(during.Tabs) != 2 || during.Tabs[0].Driver == "" || during.Tabs[1].Driver == "" {
		t.Errorf("each run should be driving a tab of its own: %+v", during.Tabs)
	}
	close(bothReady)
	for remark, out := range map[string]testkit.Output{"one": waitFirst(), "two": waitSecond()} {
		if out.Code != 0 || strings.TrimSpace(out.Stdout) != "Saved "+remark+"." {
			t.Errorf("the run that signs %q ended with %+v", remark, out)
		}
	}
	signed := site.HitsTo(http.MethodPost, "/signed")
	if len(signed) != 2 || signed[0].Form.Get("remark") == signed[1].Form.Get("remark") {
		t.Errorf("the site received %+v", signed)
	}

	after := statusOf(t, home)
	if after.PID != during.PID || len(after.Tabs) != 2 || after.Tabs[0].Title != "Thanks" || after.Tabs[0].Driver != "" {
		t.Errorf("the browser and its tabs should outlive the runs, free of them: %+v", after)
	}
	home.Must("quit")
	if statusOf(t, home).Running {
		t.Error("the browser is running after yoke quit")
	}
}

func TestAClientWithoutTheSecretIsRefused(t *testing.T) {
	home := testkit.NewHome(t)
	home.Must(runArgs(always(t, testkit.Say("A guest book.")), "--url", guestbook(t).URL, "What is this?")...)
	address := fmt.Sprint("127.0.0.1:", statusOf(t, home).DebugPort)
	for _, path := range []string{"/", "/json/version", "/devtools/browser"} {
		_, response, err := websocket.Dial(testkit.Context(t), "ws://"+address+path, nil) //nolint:bodyclose // Dial owns the body.
		if response == nil || response.StatusCode != http.StatusUnauthorized {
			t.Errorf("%s gave %v", path, err)
		}
	}
	stranger := testkit.NewHome(t).Run(runArgs(unaskedModel(t), "--attach", "http://"+address, "What is open?")...)
	failsPlainly(t, stranger, "cannot attach", "--attach")
	if after := statusOf(t, home); len(after.Tabs) != 1 || after.Tabs[0].Title != "Guest book" {
		t.Errorf("the owner's browser is now %+v", after)
	}
}

func TestALaterRunCarriesOnWhereAnEarlierOneStopped(t *testing.T) {
	home, site := testkit.NewHome(t), guestbook(t)
	typist := testkit.NewModel(t, testkit.Steps(
		func(r *testkit.Request) testkit.Reply {
			return testkit.Call("type", testkit.Args{"ref": r.Ref("Remark"), "text": "left by the first"})
		},
		func(*testkit.Request) testkit.Reply { return testkit.Say("It is in the field.") },
	))
	sender := testkit.NewModel(t, testkit.Steps(
		func(r *testkit.Request) testkit.Reply {
			return testkit.Call("click", testkit.Args{"ref": r.Ref("Save")})
		},
		func(*testkit.Request) testkit.Reply { return testkit.Say("Saved.") },
	))
	home.Must(runArgs(typist, "--url", site.URL, "Write a remark, but do not save it")...)
	home.Must(runArgs(sender, "--yes", "Save the remark")...)
	if got := site.Await(t, http.MethodPost, "/signed").Form.Get("remark"); got != "left by the first" {
		t.Errorf("the site received %q", got)
	}
}
