package lending

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"yoke/internal/testkit"
)

func TestATaskOutlastsItsCallAndTakesAnAnswer(t *testing.T) {
	home, site, goOn := testkit.NewHome(t), newSite(t), make(chan struct{})
	model := testkit.NewModel(t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		if r.N > 0 {
			holds(t, r.Last(), "the moods")
			return testkit.Say(`{"moods":["Calm","Glad"]}`)
		}
		select {
		case <-goOn:
		case <-ctx.Done():
		}
		return testkit.Call("ask", args{"question": "Which list?"})
	})
	var progress atomic.Int32
	session := overStdio(t, home, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { progress.Add(1) },
	}, append(model.Flags(), "--allow", site.URL)...)
	task := func(given args) string {
		text, _ := callTool(t, session, "task", given)
		return text
	}
	holds(t, task(args{"action": "connection"}), `"running":false`, "scripted")
	holds(t, task(args{"action": "run", "text": "Debug it", "mode": "dev"}), "--mode dev")
	holds(t, task(args{"action": "extract", "text": "List"}), "JSON Schema")

	callTool(t, session, "browser_navigate", args{"url": site.URL})
	started := task(args{"action": "extract", "text": "List the choices", "schema": args{"type": "object", "required": []string{"moods"}}, "seconds": 0})
	holds(t, started, `"state":"running"`)
	holds(t, model.Await(t, 0).Text(), "Guest book")
	close(goOn)
	id := gjson.Get(started, "id").Str
	holds(t, task(args{"action": "status", "id": id}), `"state":"asking"`, "Which list?")
	holds(t, gjson.Get(task(args{"action": "respond", "id": id, "text": "the moods"}), "answer").Str, "Glad")
	if text, ok := callTool(t, session, "browser_snapshot", nil); !ok {
		t.Errorf("the tab should be the client's again: %s", text)
	}
	testkit.Eventually(t, "progress", func() bool { return progress.Load() > 0 })
}

func TestNeitherATaskNorAnotherSessionOrProfileClearsWhatWasRead(t *testing.T) {
	home, private, other := testkit.NewHome(t), newSite(t), newSite(t)
	home.Must("profiles", "add", "work")
	home.Must("status", "--profile", "work")
	home.Must("go", private.URL)
	model := testkit.NewModel(t, func(_ context.Context, r *testkit.Request) testkit.Reply {
		if r.N == 0 {
			return testkit.Call("navigate", args{"url": other.URL + "/"})
		}
		return testkit.Say("It was refused.")
	})
	s := serve(t, home, append(model.Flags(), "--allow", other.URL)...)
	session := s.mcp(nil)
	if text, ok := callTool(t, session, "browser_read", nil); !ok {
		t.Fatal(text)
	}
	for _, given := range []args{{"url": other.URL, "session": "fresh"}, {"url": other.URL, "profile": "work"}} {
		if text, ok := callTool(t, session, "browser_navigate", given); ok || !strings.Contains(text, "approval") {
			t.Errorf("%v: %s", given, text)
		}
	}
	text, _ := callTool(t, session, "task", args{"action": "run", "text": "Open " + other.URL + "/"})
	holds(t, text, "needs_person")
	if hits := other.HitsTo(http.MethodGet, "/"); len(hits) > 0 {
		t.Error("the other site was reached")
	}
	if text, ok := callTool(t, s.mcp(nil), "browser_navigate", args{"url": other.URL, "session": "own"}); !ok {
		t.Errorf("another connection has read nothing: %s", text)
	}
}
