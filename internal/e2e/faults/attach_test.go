package faults

import (
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoke/internal/testkit"
)

// attachedRun is a run in someone else's browser, which it reaches through a relay.
type attachedRun struct {
	home   *testkit.Home
	socket *testkit.Relay
}

func newAttachedRun(t *testing.T) attachedRun {
	host, _ := testkit.OutsideBrowser(t, testkit.TempDir(t))
	return attachedRun{testkit.NewHome(t), testkit.NewRelay(t, "http://"+host)} // The keeper ends with the relay.
}

func (a attachedRun) command(model *testkit.Model, more ...string) []string {
	return append(append(model.Flags(), "--attach", a.socket.URL, "run"), more...)
}

func (a attachedRun) status() gjson.Result {
	return gjson.Parse(a.home.Run("--attach", a.socket.URL, "status", "--json").Stdout)
}

func TestADroppedSocketToAnAttachedBrowserIsReconnected(t *testing.T) {
	t.Parallel()
	a, site := newAttachedRun(t), testkit.NewSite(t, testkit.Pages{"/": counter})
	resumed := make(chan struct{})
	model := pressesAfter(t, resumed)
	var said strings.Builder
	run := a.home.Command(a.command(model, "--yes", "--url", site.URL, "Press it")...)
	run.Stderr = &said
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	model.Await(t, 0)
	before := a.status()
	a.socket.SetDown(true)
	a.socket.Cut()
	testkit.Eventually(t, "a first try that fails", func() bool { return a.socket.TurnedAway() > 0 })
	a.socket.SetDown(false)
	testkit.Eventually(t, "the run to take its tab again", func() bool { return a.status().Get("tabs.0.driver").Exists() })
	after := a.status()
	close(resumed)
	if err := run.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &said)
	}
	wants(t, model.Await(t, 1).Last(), "Pressed")
	for _, same := range []string{"epoch", "tabs.#.id", "tabs.#.targetId"} {
		if before.Get(same).Raw != after.Get(same).Raw || !before.Get(same).Exists() {
			t.Errorf("%s was %s, and is %s", same, before.Get(same), after.Get(same))
		}
	}
	if loads := len(site.HitsTo(http.MethodGet, "/")); loads != 1 {
		t.Errorf("the page was loaded %d times", loads)
	}
}

// Chrome lets a held request go when its debugger's socket drops.
func TestARequestThatADropLetGoIsRepeatedOnlyAfterAWarning(t *testing.T) {
	t.Parallel()
	a := newAttachedRun(t)
	site := testkit.NewSite(t, testkit.Pages{"/": `<button onclick="fetch('/pay', {method: 'POST', body: 'order=1'})">Close</button>`, "/pay": "Paid."})
	var ref int
	model := testkit.NewModel(t, func(_ context.Context, r *testkit.Request) testkit.Reply {
		if r.N == 0 {
			ref = r.Ref("Close")
		}
		if r.N < 2 {
			return testkit.Call("click", args{"ref": ref})
		}
		return testkit.Say("Done.")
	})
	testkit.Background(t, a.home.Command(a.command(model, "--wait-approval", "--url", site.URL, "Close it")...))
	cards := func() string { return a.home.Run("--attach", a.socket.URL, "approve", "--json").Stdout }
	model.Await(t, 0)
	testkit.Eventually(t, "the card", func() bool { return strings.Contains(cards(), "/pay") })
	a.socket.Cut()
	wants(t, model.Await(t, 1).Last(), "may be partly done")
	testkit.Eventually(t, "the card to warn", func() bool { return strings.Contains(cards(), "may already have happened") })
}

// A farm gives each connection a browser of its own.
func TestARunDoesNotGoOnInAnotherBrowser(t *testing.T) {
	t.Parallel()
	farm, site := testkit.NewSite(t, nil), testkit.NewSite(t, testkit.Pages{"/": counter})
	browsers := make(chan *url.URL, 2)
	for range cap(browsers) {
		host, path := testkit.OutsideBrowser(t, testkit.TempDir(t))
		browsers <- &url.URL{Scheme: "http", Host: host, Path: path}
	}
	farm.Handle("/browser", (&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL = <-browsers }}).ServeHTTP)
	socket := testkit.NewRelay(t, strings.Replace(farm.URL, "http", "ws", 1)+"/browser")
	model := testkit.NewModel(t, func(ctx context.Context, _ *testkit.Request) testkit.Reply {
		socket.Cut()
		<-ctx.Done()
		return testkit.Say("Too late.")
	})
	out := testkit.NewHome(t).Run(append(model.Flags(), "--attach", socket.URL, "run", "--url", site.URL, "Press it")...)
	if wants(t, out.Stderr, "The browser was closed"); len(browsers) > 0 {
		t.Error("the farm was not asked again")
	}
}
