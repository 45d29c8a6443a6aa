package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"yoke/internal/schedule"
	"yoke/internal/testkit"
)

func addJob(home *testkit.Home, model *testkit.Model, args ...string) testkit.Output {
	return home.Run(append(append([]string{"schedule", "add"}, args...), model.Flags()...)...)
}

func jobNamed(t *testing.T, home *testkit.Home, name string) (job schedule.Job) {
	t.Helper()
	if err := json.Unmarshal([]byte(home.Must("schedule", "show", name, "--json")), &job); err != nil {
		t.Fatal(err)
	}
	return job
}

// runJob runs a job by hand, and checks its exit status and what it printed.
func runJob(t *testing.T, home *testkit.Home, name string, code int, parts ...string) {
	t.Helper()
	out := home.Run("schedule", "run", name)
	if wantIn(t, "the run of "+name, out.Stdout+out.Stderr, parts...); out.Code != code {
		t.Fatalf("%s exited with %d, not %d\n%s%s", name, out.Code, code, out.Stdout, out.Stderr)
	}
}

// changingPage serves whatever was last stored: a page, or a status and a page.
func changingPage(t *testing.T, first string) (site *testkit.Site, set func(string)) {
	var content atomic.Value
	content.Store(first)
	site = testkit.NewSite(t, testkit.Pages{"/hook": "ok", "/saved": "Saved."})
	site.Handle("/page", func(w http.ResponseWriter, _ *http.Request) {
		page, status := fmt.Sprint(content.Load()), http.StatusOK
		_, _ = fmt.Sscanf(page, "%d ", &status)
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(status)
		fmt.Fprint(w, page)
	})
	return site, func(page string) { content.Store(page) }
}

func startServe(t *testing.T, home *testkit.Home) (kill func()) {
	serve := home.Command("serve", "--listen", deadAddress(t))
	if err := serve.Start(); err != nil {
		t.Fatal(err)
	}
	kill = func() {
		_ = serve.Process.Kill()
		_ = serve.Wait()
	}
	t.Cleanup(kill)
	return kill
}

const saveForm = `<form method="post" action="/saved"><button>Save</button></form>`

func clicksSave(_ context.Context, r *testkit.Request) testkit.Reply {
	if strings.Contains(r.Last(), "Saved.") {
		return testkit.Say("Saved.")
	}
	return testkit.Call("click", testkit.Args{"ref": r.Ref("Save")})
}

func TestAScheduleKeepsItsModelSeesItsLastAnswerAndLeavesTheTabsAlone(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/mine": "<title>Mine</title>Mine", "/news": "Rain.", "/hook": "ok"})
	model := testkit.NewModel(t, testkit.Steps(
		func(r *testkit.Request) testkit.Reply {
			wantIn(t, "the first run", r.Text(), "Rain.", "!last ran")
			return testkit.Call("tabs", testkit.Args{"action": "select", "tab": "t1"})
		},
		func(r *testkit.Request) testkit.Reply {
			wantIn(t, "selecting the person's tab", r.Last(), "the person's tab")
			return testkit.Call("navigate", testkit.Args{"url": "reload"})
		},
		func(*testkit.Request) testkit.Reply { return testkit.Say("It rains.") },
		func(r *testkit.Request) testkit.Reply {
			wantIn(t, "the second run", r.Text(), "the answer then was:\nIt rains.")
			return testkit.Say("Nothing new.")
		},
	))
	home := testkit.NewHome(t)
	home.Must("go", site.URL+"/mine")
	tabs := home.Must("tabs")
	added := addJob(home, model, "news", "--cron", "0 9 * * *", "--url", site.URL+"/news", "--task", "What is new?", "--notify", site.URL+"/hook")
	wantIn(t, "add", added.Stderr, "No scheduler is running")
	runJob(t, home, "news", 0, "It rains.")
	runJob(t, home, "news", 0, "Nothing new.")
	if now := home.Must("tabs"); now != tabs {
		t.Errorf("the tabs were\n%sand are\n%s", tabs, now)
	}
	wantIn(t, "the history", home.Must("history", "show", fmt.Sprint(jobNamed(t, home, "news").Last.Run)), "Nothing new.")
	wantIn(t, "the report", site.Await(t, "POST", "/hook").Body, "It rains.")
}

func TestOnlyASchedulesOwnTrustLetsItWrite(t *testing.T) {
	site, _ := changingPage(t, saveForm)
	model := testkit.NewModel(t, clicksSave)
	home := testkit.NewHome(t)
	home.Configure(fmt.Sprintf("[sites]\ntrust = [%q]\n", site.URL))
	grants := fmt.Sprintf(`[{"kind":"write","site":%q}]`, strings.TrimPrefix(site.URL, "http://"))
	if err := os.WriteFile(filepath.Join(home.Dir, "grants.json"), []byte(grants), 0o600); err != nil {
		t.Fatal(err)
	}
	job := []string{"--every", "hour", "--url", site.URL + "/page", "--task", "Save it", "--notify", site.URL + "/hook"}
	addJob(home, model, append(job, "wary", "--yes")...)
	runJob(t, home, "wary", 3, "needs you", "--trust")
	wantIn(t, "the report", site.Await(t, "POST", "/hook").Body, `"outcome":"needs_person"`)
	if saves := site.HitsTo("POST", "/saved"); len(saves) > 0 {
		t.Fatal(saves)
	}
	addJob(home, model, append(job, "trusted", "--trust", site.URL)...)
	runJob(t, home, "trusted", 0, "Saved.")
	site.Await(t, "POST", "/saved")
}

const signInWall = `<h1>Sign in</h1><form method="post"><label>Password <input type="password"></label><button>Sign in</button></form>`

func TestASignInWallNeedsAPerson(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/login": signInWall})
	site.Handle("/inbox", http.RedirectHandler("/login", http.StatusFound).ServeHTTP)
	home := testkit.NewHome(t)
	addJob(home, unaskedModel(t), "at-once", "--cron", "@daily", "--url", site.URL+"/inbox", "--task", "Count my messages")
	addJob(home, testkit.NewModel(t, testkit.Steps(
		func(*testkit.Request) testkit.Reply {
			return testkit.Call("navigate", testkit.Args{"url": site.URL + "/inbox"})
		},
		func(*testkit.Request) testkit.Reply {
			return testkit.Call("hand_over", testkit.Args{"reason": "Sign in."})
		},
	)), "later", "--cron", "@daily", "--task", "Count my messages at "+site.URL)
	for _, name := range []string{"at-once", "later"} {
		runJob(t, home, name, 3, "needs you")
		if last := jobNamed(t, home, name).Last; last.URL != site.URL+"/login" || last.Conversation == 0 {
			t.Errorf("it cannot be picked up: %+v", last)
		}
	}
}

func TestAScheduledWorkflowCallsNoModel(t *testing.T) {
	site, _ := changingPage(t, saveForm)
	home := testkit.NewHome(t)
	home.Must(runArgs(testkit.NewModel(t, clicksSave), "--yes", "--url", site.URL+"/page", "Save it")...)
	home.Must("workflow", "save", "saving")
	addJob(home, unaskedModel(t), "wary", "--cron", "@daily", "--workflow", "saving")
	runJob(t, home, "wary", 3)
	addJob(home, unaskedModel(t), "trusted", "--cron", "@daily", "--workflow", "saving", "--trust", site.URL)
	runJob(t, home, "trusted", 0)
	if saves := len(site.HitsTo("POST", "/saved")); saves != 2 {
		t.Errorf("%d saves", saves)
	}
}

func TestBadSchedulesAreRefusedBeforeAnythingIsKept(t *testing.T) {
	home, model := testkit.NewHome(t), unaskedModel(t)
	for args, want := range map[string]string{
		"--cron|0 25 * * *|--task|x": "field 2, the hour", "--task|x": "say when", "--cron|@daily": "say what to do",
		"--at|2001-01-01 10:00|--task|x": "has passed", "--at|soonish|--task|x": `"soonish" is not understood`,
		"--every|day|--zone|Mars/Base|--task|x": "no time zone", "--every|day|--workflow|nothing": "nothing",
		"--every|day|--task|x|--trust|a b": "not a site", "--every|day|--task|x|--notify|ftp://a": "--notify takes",
		"--every|day|--task|x|--url|javascript:alert(1)": "not the address", "--watch|x": "needs the address", "--watch|x|--url|a.example|--secs|0": "--secs takes",
	} {
		if out := addJob(home, model, append(strings.Split(args, "|"), "a")...); out.Code == 0 || !strings.Contains(out.Stderr, want) {
			t.Errorf("%s: %+v", args, out)
		}
	}
	wantIn(t, "the list", home.Must("schedule", "list", "--json"), "[]")
}

// judge reads the page's price as a model would, and does the action if asked for it.
func judge(act bool) testkit.Script {
	return func(ctx context.Context, r *testkit.Request) testkit.Reply {
		_, page, isQuestion := strings.Cut(r.Last(), "The page now:")
		if !isQuestion {
			return clicksSave(ctx, r)
		}
		var price int
		_, page, _ = strings.Cut(page, "Price")
		_, _ = fmt.Sscan(page, &price)
		return testkit.Say(fmt.Sprintf(`{"shows":"It costs %d.","met":%t,"relative":false,"act":%t}`, price, price < 40, act))
	}
}

func TestAWatchAsksOnlyAboutChangesAndAlertsOnce(t *testing.T) {
	site, show := changingPage(t, "Price 50 <a href=/>updated</a> 1 minute ago")
	model := testkit.NewModel(t, judge(false))
	home := testkit.NewHome(t)
	addJob(home, model, "desk", "--watch", "the price is under 40", "--keep", "--url", site.URL+"/page", "--notify", site.URL+"/hook")
	for _, check := range []struct {
		page          string
		asked, alerts int
	}{
		{"Price 50 <a href=/>updated</a> 1 minute ago", 1, 0}, {"Price 50 <a href=/>updated</a> 2 minutes ago", 1, 0},
		{"Price 30", 2, 1}, {"Price 30", 2, 1}, {"Price 30 and falling", 3, 1}, {"Price 45", 4, 1}, {"Price 35", 5, 2},
	} {
		show(check.page)
		runJob(t, home, "desk", 0)
		if asked, alerts := len(model.Requests()), len(site.HitsTo("POST", "/hook")); asked != check.asked || alerts != check.alerts {
			t.Fatalf("at %+v: asked %d times, %d alerts", check, asked, alerts)
		}
	}

	show("503 Down for a while")
	runJob(t, home, "desk", 1, "answered 503", "!has stopped")
	show(signInWall)
	runJob(t, home, "desk", 3, "asks for a sign-in")
	show("503 Down again")
	runJob(t, home, "desk", 1, "has stopped after 3 failures")
	hooks := site.HitsTo("POST", "/hook")
	if wantIn(t, "the notice", hooks[len(hooks)-1].Body, "has stopped"); !jobNamed(t, home, "desk").Paused || len(model.Requests()) != 5 {
		t.Error("failures were judged, or did not stop it")
	}
}

func TestAWatchSurvivesARestartAndActsOnce(t *testing.T) {
	site, show := changingPage(t, "Price 50"+saveForm)
	model := testkit.NewModel(t, judge(true))
	home := testkit.NewHome(t)
	addJob(home, model, "desk", "--watch", "when it is under 40, save it", "--secs", "1", "--url", site.URL+"/page", "--trust", site.URL, "--notify", site.URL+"/hook")
	checks := func(more int) {
		want := len(site.HitsTo("GET", "/page")) + more
		testkit.Eventually(t, "more checks", func() bool { return len(site.HitsTo("GET", "/page")) >= want })
	}
	kill := startServe(t, home)
	checks(2)
	kill()
	startServe(t, home)
	if checks(2); len(model.Requests()) != 1 {
		t.Errorf("asked %d times about one page", len(model.Requests()))
	}
	show("Price 30" + saveForm)
	wantIn(t, "the alert", site.Await(t, "POST", "/hook").Body, `"outcome":"alert"`, "It costs 30.", "Saved.")
	if job := jobNamed(t, home, "desk"); !job.Due.IsZero() || len(site.HitsTo("POST", "/saved")) != 1 {
		t.Errorf("%+v", job)
	}
}

func TestARunCutOffByACrashIsReportedAndNotRepeated(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": "Home", "/hook": "ok"})
	model := testkit.NewModel(t, func(ctx context.Context, _ *testkit.Request) testkit.Reply {
		<-ctx.Done()
		return testkit.Reply{}
	})
	home := testkit.NewHome(t)
	addSoon(t, home, model, "slow", "--url", site.URL, "--task", "Look", "--notify", site.URL+"/hook")
	kill := startServe(t, home)
	model.Await(t, 0)
	kill()
	startServe(t, home)
	wantIn(t, "the report", site.Await(t, "POST", "/hook").Body, "is not repeated")
	if job := jobNamed(t, home, "slow"); job.Status() != "over" || len(model.Requests()) != 1 {
		t.Errorf("%+v", job)
	}
}

func addSoon(t *testing.T, home *testkit.Home, model *testkit.Model, args ...string) testkit.Output {
	out := addJob(home, model, append(args, "--at", "in 2 seconds")...)
	if out.Code != 0 {
		t.Fatalf("%+v", out)
	}
	return out
}

// The stand-in for systemctl starts the unit's command with the unit's environment alone, as systemd would.
const systemctl = `#!/bin/sh
case "$2" in
restart|stop) [ -f "$YOKE_HOME/pid" ] && kill -9 "$(cat "$YOKE_HOME/pid")" && rm "$YOKE_HOME/pid" ;;
esac
[ "$2" = restart ] || exit 0
unit="$YOKE_HOME/yoke.service"
eval "env -i $(sed -n 's/^Environment=//p' "$unit" | tr '\n' ' ') $(sed -n 's/^ExecStart=//p' "$unit") >/dev/null 2>&1 &"
echo $! > "$YOKE_HOME/pid"
`

func TestServiceInstallChecksTheModelFromInsideTheService(t *testing.T) {
	home, programs := testkit.NewHome(t), t.TempDir()
	for name, script := range map[string]string{"systemctl": systemctl, "loginctl": "#!/bin/sh\n"} {
		if err := os.WriteFile(filepath.Join(programs, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	home.Set("PATH", programs+":"+os.Getenv("PATH"))
	home.Set("SHELL_ONLY_KEY", "a-key")
	model, keyed := unaskedModel(t), testkit.NewSite(t, nil)
	keyed.Handle("/v1/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	home.Configure(fmt.Sprintf("[providers.keyed]\nbase_url = %q\nkey_env = \"SHELL_ONLY_KEY\"\n", keyed.URL+"/v1"))
	addJob(home, model, "local", "--cron", "0 0 29 2 *", "--task", "Look")
	home.Must("schedule", "add", "paid", "--cron", "0 0 29 2 *", "--task", "Look", "--provider", "keyed", "--model", "m")

	out := home.Run("service", "install", "--listen", deadAddress(t))
	listed := home.Run("schedule", "list")
	home.Must("service", "remove")
	wantIn(t, "install", out.Stdout+out.Stderr, "The model of local answers.", "The model of paid fails", "yoke providers key")
	wantIn(t, "list", listed.Stderr, "!No scheduler")
	for _, hit := range keyed.Hits() {
		wantIn(t, "the service's request", hit.Header.Get("Authorization"), "!a-key")
	}
	if _, err := os.Stat(filepath.Join(home.Dir, "yoke.service")); err == nil || out.Code != 1 {
		t.Errorf("%+v", out)
	}
}
