package faults

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/paths"
	"yoke/internal/port"
	"yoke/internal/testkit"
	"yoke/internal/testkit/mcpclient"
)

const counter = `<title>Counter</title><button onclick="this.after('Pressed ')">Press</button>`

// driven is an outside agent at work in a tab, with a short limit on each action.
type driven struct {
	*mcpclient.Client
	backstage
	site *testkit.Site
	home *testkit.Home
	view string
}

func drive(t *testing.T, home *testkit.Home, pages testkit.Pages) driven {
	t.Helper()
	pages["/counter"] = counter
	d := driven{Client: mcpclient.Start(t, home, "--yes"), site: testkit.NewSite(t, pages), home: home}
	d.view = d.Must("navigate", args{"url": d.site.URL + "/counter"})
	d.backstage = goBackstage(t, home)
	return d
}

func (d driven) fails(tool string, given args, parts ...string) {
	d.t.Helper()
	result := d.Call(tool, given)
	if wants(d.t, result.Text, parts...); !result.IsError {
		d.t.Fatalf("%s did not fail: %.500s", tool, result.Text)
	}
}

// recovers checks that the tab can be taken to a page and used.
func (d driven) recovers() {
	d.t.Helper()
	view := d.Must("navigate", args{"url": d.site.URL + "/counter"})
	wants(d.t, d.Must("click", args{"ref": testkit.Ref(d.t, view, "Press")}), "Pressed")
}

func impatientHome(t *testing.T) *testkit.Home {
	home := testkit.NewHome(t)
	home.Configure("[agent]\naction_timeout = 12")
	return home
}

func TestATabClosedByThePersonIsNotSwappedForAnother(t *testing.T) {
	t.Parallel()
	d := drive(t, testkit.NewHome(t), testkit.Pages{"/own": counter})
	d.open(d.site.URL + "/own")
	must(t, d.conn.Browser(), target.CloseTarget, target.CloseTargetParams{TargetID: d.tabAt("/counter")})
	testkit.Eventually(t, "the tab to close", func() bool { return len(d.tabs()) == 1 })
	d.fails("click", args{"ref": testkit.Ref(t, d.view, "Press")}, "closed")
	wants(t, d.Must("tabs", args{"action": "new", "url": d.site.URL + "/counter"}), "Press")
	d.recovers()
	d.tabAt("/own")
}

func TestATabThatCrashedWithNobodyDrivingIsLoadedAgain(t *testing.T) {
	t.Parallel()
	home, site := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{"/": counter})
	home.Must("go", site.URL)
	for _, address := range []string{site.URL, "about:blank", site.CrossURL} {
		kill(renderersUnder(statusOf(t, home).PID)...)
		testkit.Eventually(t, "the crash", func() bool { return strings.Contains(home.Run("snapshot").Stderr, "crashed") })
		wants(t, home.Must("go", address), address)
		wants(t, home.Must("snapshot"), address)
	}
}

func TestAFrozenTabIsWoken(t *testing.T) {
	t.Parallel()
	home, site := impatientHome(t), testkit.NewSite(t, testkit.Pages{"/counter": counter + `<script>document.onfreeze = () => navigator.sendBeacon('/frozen')</script>`})
	view := home.Must("go", site.URL+"/counter")
	b := goBackstage(t, home)
	must(t, b.enter(b.tabAt("/counter")), page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: "frozen"})
	site.Await(t, http.MethodPost, "/frozen")
	wants(t, home.Must("click", fmt.Sprint(testkit.Ref(t, view, "Press"))), "Pressed")
}

func TestADiscardedTabIsLoadedAgain(t *testing.T) {
	t.Parallel()
	home, site := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{"/counter": counter})
	// chrome://discards is hidden without this.
	if err := paths.WritePrivate(filepath.Join(home.Dir, "profiles", "default", "Local State"), []byte(`{"internal_only_uis_enabled":true}`)); err != nil {
		t.Fatal(err)
	}
	home.Must("go", "about:blank")
	b := goBackstage(t, home)
	b.open(site.URL + "/counter")
	discards := b.enter(b.open("chrome://discards"))
	testkit.Eventually(t, "the tab to be discarded", func() bool {
		return string(must(t, discards, runtime.Evaluate, runtime.EvaluateParams{AwaitPromise: new(true), Expression: `(async () => {
			const provider = (await import('chrome://discards/discards.mojom-webui.js')).DetailsProvider.getRemote();
			const tab = (await provider.getTabDiscardsInfo()).infos.find((tab) => tab.title === 'Counter');
			if (!tab.discardCount) await provider.discardById(tab.id, 1);
			return tab.discardCount;
		})()`}).Result.Value) == "1"
	})
	successor := b.tabAt("/counter")
	tabs := b.tabs()
	id := tabs[slices.IndexFunc(tabs, func(tab port.Tab) bool { return tab.TargetID == successor })].ID
	if selected := home.Run("tabs", "select", id); !strings.Contains(selected.Stdout, "Press") {
		wants(t, selected.Stderr, "discarded")
	}
	wants(t, home.Must("go", "--tab", id, site.URL+"/counter"), id+" Counter", "Press")
}

func TestAClickThatStartsAnEndlessLoop(t *testing.T) {
	t.Parallel()
	d := drive(t, impatientHome(t), testkit.Pages{"/loop": `<button onclick="for (;;);">Spin</button>`})
	view := d.Must("navigate", args{"url": d.site.URL + "/loop"})
	d.fails("click", args{"ref": testkit.Ref(t, view, "Spin")}, "not responding")
	d.recovers()
}

func TestPagesThatNeverFinish(t *testing.T) {
	t.Parallel()
	d := drive(t, impatientHome(t), testkit.Pages{})
	d.site.Handle("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	d.site.Handle("/half", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<!doctype html><p>The first half", strings.Repeat(" ", 2048))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	d.fails("navigate", args{"url": d.site.URL + "/silent"}, "did not answer within")
	wants(t, d.Must("navigate", args{"url": d.site.URL + "/half"}), "The first half", "still loading")
	d.recovers()
}

func TestErrorAndCertificatePages(t *testing.T) {
	t.Parallel()
	d := drive(t, testkit.NewHome(t), testkit.Pages{})
	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the warning was passed") }))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	d.site.Handle("/empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	d.site.Handle("/round", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/round", http.StatusFound) })
	d.fails("navigate", args{"url": d.site.URL + "/empty"}, "answered with an error")
	d.fails("navigate", args{"url": d.site.URL + "/round"}, "redirects")
	d.fails("navigate", args{"url": untrusted.URL}, "certificate is not trusted")
	d.fails("click", args{"ref": testkit.Ref(t, d.Must("snapshot", nil), "Advanced")}, "only the person")
	d.fails("press", args{"key": "t"}, "only the person")
	d.recovers()
}

var crowd = flag.Int("tabs", 20, "how many tabs TestManyTabs opens")

func TestManyTabs(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	home.Set("YOKE_CHROME_FLAGS", testkit.LoopbackFlags+" --process-per-site --renderer-process-limit=4")
	d := drive(t, home, testkit.Pages{"/other": `<title>Other</title>One of many`})
	for i := range *crowd - 1 {
		must(t, d.conn.Browser(), target.CreateTarget, target.CreateTargetParams{URL: fmt.Sprint(d.site.CrossURL, "/other?", i), Background: new(true)})
	}
	d.tabAt(fmt.Sprint("/other?", *crowd-2))
	wants(t, d.Must("tabs", args{"action": "list"}), "t1 ", fmt.Sprintf("t%d ", *crowd))
	d.recovers()
	wants(t, home.Must("tabs", "select", fmt.Sprint("t", *crowd/2)), "One of many")
	if open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", statusOf(t, home).PID)); len(open) > 30 {
		t.Errorf("the keeper has %d files open", len(open))
	}
}
