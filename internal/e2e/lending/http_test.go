package lending

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/tidwall/gjson"

	"yoke/internal/port"
	"yoke/internal/testkit"
	"yoke/launcher"
)

func TestServeLetsInOnlyLocalProgramsWithTheToken(t *testing.T) {
	home := testkit.NewHome(t)
	s := serve(t, home)
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	for _, path := range []string{"/command", "/tasks", "/mcp"} {
		for name, c := range map[string]struct {
			body   string
			change func(*http.Request)
			want   int
		}{
			"no token":     {"{}", header("Authorization", ""), http.StatusUnauthorized},
			"wrong token":  {"{}", header("Authorization", "Bearer x"), http.StatusUnauthorized},
			"web page":     {"{}", header("Origin", s.url), http.StatusForbidden},
			"foreign host": {"{}", func(r *http.Request) { r.Host = "rebound.example" }, http.StatusForbidden},
			"large body":   {strings.Repeat(" ", 4<<20+1), header("Expect", "100-continue"), http.StatusRequestEntityTooLarge},
		} {
			if got, body := s.send(http.MethodPost, path, c.body, c.change); got != c.want {
				t.Errorf("%s to %s: got %d %s", name, path, got, body)
			}
		}
	}
	for body, cause := range map[string]string{
		"":                                 "must be a JSON object",
		`{"action":7}`:                     "action cannot be a JSON number",
		`{"action":"fly"}`:                 "there is no tool",
		`{"action":"click"}`:               "ref is missing",
		`{"action":"read","profile":"no"}`: "there is no profile",
		`{"action":"read","session":"\n"}`: "printable",
	} {
		if got, reply := s.send(http.MethodPost, "/command", body, nil); got != http.StatusBadRequest || !strings.Contains(reply, cause) {
			t.Errorf("%s: got %d %s", body, got, reply)
		}
	}
	if status := s.get("/status"); !status.Get("ok").Bool() || status.Get("data.running").Bool() {
		t.Errorf("refused requests should start no browser: %s", status.Raw)
	}
	if out := home.Run("serve", "--listen", "0.0.0.0:0"); out.Code != 2 {
		t.Errorf("listening beyond loopback: %+v", out)
	}
}

func TestWebbridgeActions(t *testing.T) {
	home, site := testkit.NewHome(t), newSite(t)
	s := serve(t, home, "--trust", site.URL)
	first := s.must("a", "navigate", args{"url": site.URL, "newTab": true}).Get("tabId").Int()
	save := testkit.Ref(t, s.must("a", "snapshot", nil).Get("tree").Str, "Save")
	s.must("a", "navigate", args{"url": site.URL + "/other", "newTab": true})
	s.must("b", "navigate", args{"url": site.URL + "/other"})
	s.must("a", "fill", args{"selector": "#remark", "value": "by HTTP", "tabId": first})
	holds(t, s.must("a", "snapshot", nil).Get("title").Str, "Other")
	holds(t, s.try("b", "snapshot", args{"_tabId": first}).Raw, "is not yours", `"needs_person":true`)
	holds(t, s.must("a", "find_tab", args{"url": site.URL + "/"}).Get("title").Str, "Guest book")

	for code, want := range map[string]string{`6*7`: `42`, `"42"`: `"42"`, `""`: `""`, `({a:[1]})`: `{"a":[1]}`, `undefined`: `null`} {
		if got := s.must("a", "evaluate", args{"code": code}).Get("value").Raw; got != want {
			t.Errorf("%s came to %s", code, got)
		}
	}
	s.must("a", "trusted_click", args{"selector": fmt.Sprint("@e", save)})
	holds(t, site.Await(t, http.MethodPost, "/signed").Body, "by+HTTP")
	holds(t, s.must("a", "network", args{"cmd": "list", "filter": "signed"}).Raw, "POST")
	holds(t, s.try("a", "navigate", args{"url": s.url + "/status"}).Raw, "own port")

	if got := s.try("a", "list_tabs", nil).Get("tabs.#").Int(); got != 2 {
		t.Errorf("session a lists %d tabs", got)
	}
	holds(t, s.try("a", "close_tab", nil).Raw, `"closed":true`)
	holds(t, s.try("a", "close_session", nil).Raw, `"closed":1`)
	holds(t, s.must("", "list_tabs", nil).Get("tabs.#.session").Raw, `["","b"]`)
}

// screen joins the browser as the TUI does.
func screen(t *testing.T, home *testkit.Home) *port.Conn {
	t.Setenv("YOKE_HOME", home.Dir)
	conn, err := launcher.Join(testkit.Context(t), launcher.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func ask[P, R any](t *testing.T, conn *port.Conn, command cdp.Command[P, R], params P) R {
	t.Helper()
	result, err := port.Call(testkit.Context(t), conn.Browser(), command, params)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAScreenSeesAClientAndTakesOverFromIt(t *testing.T) {
	home, site := testkit.NewHome(t), newSite(t)
	s := serve(t, home, "--yes")
	s.must("a", "navigate", args{"url": site.URL})
	conn, told := screen(t, home), make(chan string, 100)
	conn.Listen(func(e *port.Event) {
		if published, ok := port.Decode(e, port.Published); ok {
			told <- published.From + string(published.Event)
		}
	})
	ask(t, conn, port.Subscribe, port.SubscribeParams{})
	s.must("a", "type", args{"ref": "#remark", "text": "for the page alone"})
	seen := ""
	for ctx := testkit.Context(t); !strings.Contains(seen, `"summary":"type`); {
		select {
		case event := <-told:
			seen += event
		case <-ctx.Done():
			t.Fatalf("the screen saw only %s", seen)
		}
	}
	if strings.Contains(seen, "alone") || !strings.Contains(seen, `a{"type":"action"`) {
		t.Errorf("the screen saw %s", seen)
	}

	tab := ask(t, conn, port.GetTabs, cdp.Empty{}).Tabs[1].TargetID
	ask(t, conn, port.Press, port.PressParams{TargetID: tab, Button: port.TakeOver})
	holds(t, s.try("a", "click", args{"ref": "#save"}).Raw, "taken over", "needs_person")
	holds(t, s.try("a", "close_session", nil).Raw, "taken over")
	home.Must("type", "--tab", "t2", "#remark", "mine")
	ask(t, conn, port.Press, port.PressParams{TargetID: tab, Button: port.Resume})
	s.must("a", "click", args{"ref": "#save"})
	if posts := site.HitsTo(http.MethodPost, "/signed"); len(posts) != 1 || posts[0].Form.Get("remark") != "mine" {
		t.Errorf("the site received %+v", posts)
	}
}

func TestVerbsOnOneTabTakeTurns(t *testing.T) {
	home := testkit.NewHome(t)
	home.Must("go", testkit.NewSite(t, testkit.Pages{"/": `<button onclick="count.textContent++">Add</button><p id="count">0`}).URL)
	var waits []func() testkit.Output
	for range 5 {
		waits = append(waits, home.Start("click", "button"))
	}
	for _, wait := range waits {
		if out := wait(); out.Code != 0 {
			t.Errorf("%+v", out)
		}
	}
	holds(t, home.Must("eval", "count.textContent"), "5")
}

func TestAVerbFillsThePageAndItsFrameTogether(t *testing.T) {
	home := testkit.NewHome(t)
	view := home.Must("go", testkit.NewSite(t, testkit.Pages{"/": `<input aria-label=Outer><iframe srcdoc="<input aria-label=Inner>"></iframe>`}).URL)
	ref := func(name string) string { return strconv.Itoa(testkit.Ref(t, view, name)) }
	holds(t, home.Must("fill", ref("Outer"), "one", ref("Inner"), "two"), `"Outer" = "one"`, `"Inner" = "two"`)
}

func TestTasksStreamPauseResumeAndStop(t *testing.T) {
	home, site, paused := testkit.NewHome(t), newSite(t), make(chan struct{})
	release := sync.OnceFunc(func() { close(paused) })
	model := testkit.NewModel(t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		switch {
		case strings.Contains(r.Text(), "Never finish"):
			<-ctx.Done()
			return testkit.Reply{}
		case strings.Contains(r.Last(), "remark was saved"):
			return testkit.Say("Saved.")
		}
		<-paused
		return testkit.Call("click", args{"ref": r.Ref("Save")})
	})
	defer release()
	s := serve(t, home, append(model.Flags(), "--trust", site.URL)...)
	holds(t, s.post("/tasks", args{"task": "Open " + site.CrossURL, "url": site.CrossURL}).Raw, "needs_person")

	task := "/tasks/" + s.post("/tasks", args{"task": "Sign the book", "url": site.URL, "session": "a"}).Get("data.id").Str
	model.Await(t, 0)
	s.post(task+"/pause", "")
	release()
	testkit.Eventually(t, "the pause", func() bool { return s.get(task).Get("data.state").Str == "paused" })
	if len(site.HitsTo(http.MethodPost, "/signed")) > 0 {
		t.Error("a paused task clicked")
	}
	s.post(task+"/resume", "")
	_, stream := s.send(http.MethodGet, task+"/events", "", nil)
	holds(t, stream, "id: 1\nevent: started\n", "event: control", "event: result", `"answer":"Saved."`)
	_, rest := s.send(http.MethodGet, task+"/events", "", func(r *http.Request) { r.Header.Set("Last-Event-ID", "1") })
	if _, after, _ := strings.Cut(stream, "\n\n"); rest != after {
		t.Errorf("resuming the stream gave %s", rest)
	}

	before := len(model.Requests())
	endless := "/tasks/" + s.post("/tasks", args{"task": "Never finish", "url": site.URL}).Get("data.id").Str
	model.Await(t, before)
	if got := s.post(endless+"/stop", "").Get("data.state").Str; got != "stopped" {
		t.Errorf("the task is %s", got)
	}
}

func TestPicturesAndPDFsAreSavedWhereAsked(t *testing.T) {
	home, folder := testkit.NewHome(t), testkit.TempDir(t)
	home.Set("TMPDIR", folder)
	s := serve(t, home, "--yes")
	s.must("", "navigate", args{"url": newSite(t).URL})
	for _, c := range []struct{ action, path, starts string }{
		{"screenshot", "", "\x89PNG"}, {"screenshot", filepath.Join(folder, "new", "a.jpg"), "\xff\xd8"}, {"save_as_pdf", "", "%PDF"},
	} {
		saved := s.must("", c.action, args{"path": c.path})
		content, err := os.ReadFile(saved.Get("path").Str)
		if err != nil || !strings.HasPrefix(string(content), c.starts) || saved.Get("sizeBytes").Int() != int64(len(content)) {
			t.Errorf("%+v: %s, %v", c, saved.Raw, err)
		}
	}
	if err := os.Symlink(home.Dir, filepath.Join(folder, "link")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"link/a.png", ".hidden/a.png", "../a.png", "script.sh"} {
		if reply := s.try("", "screenshot", args{"path": filepath.Join(folder, name)}); reply.Get("ok").Type != gjson.False {
			t.Errorf("%s: %s", name, reply.Raw)
		}
	}
}
