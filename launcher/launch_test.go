package launcher_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"yoke/internal/paths"
	"yoke/internal/port"
	"yoke/internal/testkit"
	"yoke/launcher"
)

func TestDebugPortAdmitsOnlyClientsWithTheSecret(t *testing.T) {
	status := must(connect(t, testkit.SharedBrowser(t)), port.GetStatus, cdp.Empty{})
	file := filepath.Join(paths.Run(), "profile-default.json")
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(file)
	equal(t, "the secret's permissions", info.Mode().Perm(), 0o600)
	bearer := "Bearer " + gjson.GetBytes(content, "Secret").Str

	dial := func(path string, header http.Header) (*websocket.Conn, int) {
		url := fmt.Sprintf("ws://127.0.0.1:%d%s", status.DebugPort, path)
		socket, response, err := websocket.Dial(testkit.Context(t), url, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial owns the body.
		if response == nil {
			t.Fatal(err)
		}
		return socket, response.StatusCode
	}
	for _, refused := range []struct {
		name, path string
		header     http.Header
		want       int
	}{
		{"no secret", "/", nil, 401},
		{"wrong secret", "/", http.Header{"Authorization": {bearer + "x"}}, 401},
		{"discovery", "/json/version", nil, 401},
		{"discovery with the secret", "/json/version", http.Header{"Authorization": {bearer}}, 404},
		{"a web page", "/", http.Header{"Authorization": {bearer}, "Origin": {fmt.Sprint("http://127.0.0.1:", status.DebugPort)}}, 403},
	} {
		_, code := dial(refused.path, refused.header)
		equal(t, refused.name, code, refused.want)
	}

	socket, _ := dial("/", http.Header{"Authorization": {bearer}})
	defer func() { _ = socket.CloseNow() }()
	for _, exchange := range [][2]string{
		{"", "error"},
		{"[1]", "error"},
		{"{\"id\":1,\"method\":\"a\x00b\"}", "error"},
		{`{"id":-1,"method":"Browser.getVersion"}`, "error"},
		{`{"id":1,"method":"Yoke.lease","params":7}`, "error"},
		{`{"id":2,"method":"Yoke.unknown"}`, "error"},
		{` { "method": "Browser.getVersion", "id": 3 } `, "result"},
	} {
		writeErr := socket.Write(testkit.Context(t), websocket.MessageText, []byte(exchange[0]))
		_, reply, readErr := socket.Read(testkit.Context(t))
		if !gjson.GetBytes(reply, exchange[1]).Exists() {
			t.Errorf("%q got %s (%v, %v), want a reply with %s", exchange[0], reply, writeErr, readErr, exchange[1])
		}
	}
}

func TestSimultaneousStartsShareOneBrowser(t *testing.T) {
	browser := testkit.Browser(t)
	var starts [4]launcher.Started
	var group sync.WaitGroup
	for i := range starts {
		group.Go(func() {
			conn, started, err := launcher.Connect(testkit.Context(t), browser)
			if err != nil {
				t.Error(err)
				return
			}
			t.Cleanup(conn.Close)
			starts[i] = started
		})
	}
	group.Wait()
	equal(t, "launches", strings.Count(asJSON(starts), `"Launched":true`), 1)
	equal(t, "notices", strings.Count(asJSON(starts), "own Chrome"), 1)
	equal(t, "clients", must(connect(t, browser), port.GetStatus, cdp.Empty{}).Clients, len(starts)+1)
}

func signInSite(t *testing.T) *testkit.Site {
	return testkit.NewSite(t, testkit.Pages{"/in": `<script>document.cookie = "session=1"</script>`, "/": "home"})
}

func TestIdleBrowserQuitsAndKeepsItsLogins(t *testing.T) {
	browser, site := testkit.Browser(t), signInSite(t)
	browser.IdleLimit = 2 * time.Second
	c := connect(t, browser)
	c.open(site.URL + "/in")
	c.Close()
	testkit.Eventually(t, "the idle quit", func() bool {
		profiles, _ := launcher.Profiles()
		return gjson.Get(asJSON(profiles), `#(name=="`+browser.Profile+`").running`).Raw == "false"
	})

	browser.IdleLimit = 0
	conn, started, err := launcher.Connect(testkit.Context(t), browser)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	equal(t, "second start", started, launcher.Started{Launched: true, Headless: true})
	c = connect(t, browser)
	_, page := c.open(site.URL)
	equal(t, "cookie", c.eval(page, "document.cookie"), "session=1")
	equal(t, "tabs", len(must(c, port.GetTabs, cdp.Empty{}).Tabs), 2)
	equal(t, "loads of the old tab", len(site.HitsTo("GET", "/in")), 1)
}

func TestReopenWithAWindowKeepsTabsAndLogins(t *testing.T) {
	t.Setenv("DISPLAY", testkit.NewDisplay(t).Name)
	browser, site := testkit.Browser(t), signInSite(t)
	headless := connect(t, browser)
	_, page := headless.open(site.URL + "/in")
	headless.load(page, site.URL+"/?kept")

	conn, err := launcher.Reopen(testkit.Context(t), browser)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	headless.awaitClosed()
	c := connect(t, browser)
	equal(t, "headless", must(c, port.GetStatus, cdp.Empty{}).Headless, false)
	testkit.Eventually(t, "the old tab", func() bool { return strings.Contains(asJSON(must(c, port.GetTabs, cdp.Empty{})), "?kept") })
	_, page = c.open(site.URL)
	equal(t, "cookie", c.eval(page, "document.cookie"), "session=1")
}

func TestStartAfterTheKeeperWasKilled(t *testing.T) {
	browser := testkit.Browser(t)
	c := connect(t, browser)
	before := must(c, port.GetStatus, cdp.Empty{})
	keeper, _ := os.FindProcess(before.PID)
	if err := keeper.Kill(); err != nil {
		t.Fatal(err)
	}
	c.awaitClosed()
	if _, err := launcher.Join(testkit.Context(t), browser); !errors.Is(err, launcher.ErrNotRunning) {
		t.Errorf("Join: got %v, want ErrNotRunning", err)
	}
	if must(connect(t, browser), port.GetStatus, cdp.Empty{}).Epoch == before.Epoch {
		t.Error("the epoch stayed the same")
	}
}

func TestClosingTheBrowserEndsItsKeeper(t *testing.T) {
	browser := testkit.Browser(t)
	c := connect(t, browser)
	send(c.Browser(), "Browser.close", nil)
	c.awaitClosed()
	if _, err := try(c, port.GetTabs, cdp.Empty{}); !errors.Is(err, port.ErrClosed) {
		t.Errorf("got %v, want ErrClosed", err)
	}
	equal(t, "tabs after starting again", len(must(connect(t, browser), port.GetTabs, cdp.Empty{}).Tabs), 1)
}

func TestLockedProfile(t *testing.T) {
	browser := testkit.Browser(t)
	testkit.OutsideBrowser(t, filepath.Join(paths.Profiles(), browser.Profile))
	_, _, err := launcher.Connect(testkit.Context(t), browser)
	failsWith(t, err, "is in use by another browser (process ")
}

func TestAttachedBrowserIsSharedAndNeverClosed(t *testing.T) {
	host, path := testkit.OutsideBrowser(t, testkit.TempDir(t))
	site := testkit.NewSite(t, checkout)
	first := connect(t, launcher.Options{Attach: host})
	status := must(connect(t, launcher.Options{Attach: "http://" + host + "/"}), port.GetStatus, cdp.Empty{})
	equal(t, "clients of both spellings", status.Clients, 2)
	_, err := send(first.Browser(), "Browser.close", nil).Wait(testkit.Context(t))
	failsWith(t, err, "never closes")

	tab, page := first.open(site.URL)
	first.do(page, "Fetch.enable", holdPayments)
	first.eval(page, "window.outcome = pay(); 0")
	first.await("Fetch.requestPaused")
	if err := launcher.Quit(testkit.Context(t), launcher.Options{Attach: host}); err != nil {
		t.Fatal(err)
	}
	first.awaitClosed()

	bySocket := launcher.Options{Attach: "ws://user:hunter2@" + host + path}
	second := connect(t, bySocket)
	equal(t, "address", must(second, port.GetStatus, cdp.Empty{}).Attached, "ws://"+host)
	equal(t, "held request", second.eval(second.attach(tab), "outcome"), "failed")
	if err := launcher.Quit(testkit.Context(t), bySocket); err != nil {
		t.Fatal(err)
	}
}

func TestDeadAttachAddresses(t *testing.T) {
	dead := fmt.Sprint("127.0.0.1:", testkit.FreePort(t))
	site := testkit.NewSite(t, testkit.Pages{"/app/json/version": "<h1>Welcome</h1>"})
	host := strings.TrimPrefix(site.URL, "http://")
	for address, cause := range map[string]string{
		dead:                                  "nothing is listening there",
		"http://user:hunter2@" + dead:         "nothing is listening there",
		"ws://" + dead + "/?token=hunter2":    "nothing is listening there",
		"wss://" + dead + "/?token=hunter2":   "nothing is listening there",
		site.URL:                              "404 Not Found",
		site.URL + "/app":                     "not a browser's debug port",
		"ws://" + host + "/?token=hunter2":    "404 Not Found",
		"wss://" + host + "/?token=hunter2":   "HTTP response to HTTPS client",
		"ftp://" + dead:                       "--attach takes",
		"ws://" + dead + "/devtools/page/ABC": "one tab's address",
	} {
		_, _, err := launcher.Connect(testkit.Context(t), launcher.Options{Attach: address})
		failsWith(t, err, cause)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the message shows a credential: %v", err)
		}
	}
}

func TestBrowsersThatCannotStart(t *testing.T) {
	browser := testkit.Browser(t)
	crashes := filepath.Join(t.TempDir(), "crashes")
	if err := os.WriteFile(crashes, []byte("#!/bin/sh\necho 'libnss3.so: not found' >&2\nexit 127\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, broken := range []struct {
		want string
		env  map[string]string
	}{
		{"which cannot be run", map[string]string{"YOKE_CHROME": crashes + ".missing"}},
		{`(exit status 127), saying "libnss3.so: not found"`, map[string]string{"YOKE_CHROME": crashes}},
		{"mirrored networking", map[string]string{"YOKE_CHROME": "/mnt/c/chrome.exe", "WSL_DISTRO_NAME": "Ubuntu"}},
		{"could not open a window", map[string]string{"DISPLAY": filepath.Join(t.TempDir(), "absent") + ":0"}},
	} {
		t.Run(broken.want, func(t *testing.T) {
			for name, value := range broken.env {
				t.Setenv(name, value)
			}
			_, _, err := launcher.Connect(testkit.Context(t), launcher.Options{Profile: browser.Profile})
			failsWith(t, err, broken.want)
		})
	}
}

func BenchmarkConnect(b *testing.B) {
	join := func(b *testing.B, browser launcher.Options) {
		conn, _, err := launcher.Connect(b.Context(), browser)
		if err != nil {
			b.Fatal(err)
		}
		conn.Close()
	}
	browser := testkit.Browser(b)
	join(b, browser)
	b.Run("join", func(b *testing.B) {
		for b.Loop() {
			join(b, browser)
		}
	})
	start := func(browser launcher.Options) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				join(b, browser)
				b.StopTimer()
				if err := launcher.Quit(b.Context(), browser); err != nil {
					b.Fatal(err)
				}
				b.StartTimer()
			}
		}
	}
	b.Run("launch", start(testkit.Browser(b)))
	host, _ := testkit.OutsideBrowser(b, testkit.TempDir(b))
	b.Run("attach", start(launcher.Options{Attach: host}))
}
