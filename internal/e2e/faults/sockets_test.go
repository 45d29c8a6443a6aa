package faults

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"yoke/internal/testkit"
	"yoke/internal/testkit/mcpclient"
)

func TestADroppedSocketIsReconnectedToTheSameTab(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	home.Must("go", "about:blank")
	before, socket := statusOf(t, home), home.RelayDebugPort()
	d := drive(t, home, testkit.Pages{"/own": counter})
	d.open(d.site.URL + "/own") // It is now the tab in front.
	d.tabAt("/own")
	socket.Cut()
	testkit.Eventually(t, "the keeper to notice", func() bool { return statusOf(t, home).Clients == 0 })
	wants(t, d.Must("click", args{"ref": testkit.Ref(t, d.view, "Press")}), "Pressed")
	if statusOf(t, home).Epoch != before.Epoch {
		t.Error("the browser was started again")
	}
}

// A suspended run holds up its page's request, so the keeper drops it.
func TestASuspendedRunStallsNobodyAndGoesOnWhenWoken(t *testing.T) {
	t.Parallel()
	home, woken := testkit.NewHome(t), make(chan struct{})
	site := testkit.NewSite(t, testkit.Pages{"/": counter + `<script>setInterval(() => fetch('/poll'), 300)</script>`, "/other": counter})
	model := pressesAfter(t, woken)
	var said strings.Builder
	run := home.Command(append(model.Flags(), "run", "--yes", "--url", site.URL, "Press it")...)
	run.Stderr = &said
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	model.Await(t, 0)
	_ = run.Process.Signal(syscall.SIGSTOP)
	wants(t, home.Must("--session", "other", "go", site.CrossURL+"/other"), "Press")
	testkit.Eventually(t, "the keeper to drop it", func() bool { return statusOf(t, home).Clients == 0 })
	_ = run.Process.Signal(syscall.SIGCONT)
	testkit.Eventually(t, "the run to take its tab again", func() bool { return statusOf(t, home).Tabs[0].Driver != "" })
	close(woken)
	if err := run.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &said)
	}
	wants(t, model.Await(t, 1).Last(), "Pressed")
}

func TestAClientOutlivesARestartOfTheBrowser(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	d := drive(t, home, testkit.Pages{})
	home.Must("quit")
	other := mcpclient.Start(t, home, "--yes", "--session", "other")
	other.Must("navigate", args{"url": d.site.URL + "/counter"})
	// The new browser counts refs from the start, so an old one must not reach its controls.
	d.fails("click", args{"ref": testkit.Ref(t, d.view, "Press")})
	d.recovers()
}

func TestAStaleProfileLockIsPassedOver(t *testing.T) {
	t.Parallel()
	host, _ := os.Hostname()
	for name, owner := range map[string]string{
		"its number is another program's now": host + "-" + strconv.Itoa(os.Getpid()),
		"the machine had another name":        "renamed-1234",
	} {
		t.Run(name, func(t *testing.T) {
			home, site := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{"/": counter})
			home.Must("go", site.URL)
			kill(childrenOf(statusOf(t, home).PID)...)
			testkit.Eventually(t, "the keeper to end", func() bool { return !statusOf(t, home).Running })
			lock := filepath.Join(home.Dir, "profiles", "default", "SingletonLock")
			if err := os.Remove(lock); err != nil {
				t.Fatal(err)
			}
			if err := os.Symlink(owner, lock); err != nil {
				t.Fatal(err)
			}
			wants(t, home.Must("go", site.URL), "Press")
			if len(site.HitsTo(http.MethodGet, "/")) != 2 {
				t.Error("the last session's page was loaded again")
			}
		})
	}
}

// pressesAfter is a model that clicks Press once ready is closed, and is then done.
func pressesAfter(t *testing.T, ready <-chan struct{}) *testkit.Model {
	return testkit.NewModel(t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		if r.N > 0 {
			return testkit.Say("Done.")
		}
		select {
		case <-ready:
		case <-ctx.Done():
		}
		return testkit.Call("click", args{"ref": r.Ref("Press")})
	})
}
