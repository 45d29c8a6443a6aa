package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"yoke/internal/testkit"
)

func TestTheScreenAndServeRunAScheduleOnce(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/news": "<title>News</title>Rain."})
	model := testkit.NewModel(t, testkit.Steps(func(*testkit.Request) testkit.Reply { return testkit.Say("It rains.") }))
	home := testkit.NewHome(t)
	startServe(t, home)
	screen := openScreen(t, home, model, "--url", site.URL+"/news")
	screen.sees("/news")
	screen.say("/schedule sum it up")
	screen.sees("say when")
	screen.say("/schedule in 3 seconds sum it up")
	screen.sees("Added sum-it-up", "May change things on: no site", "sum-it-up: success", "It rains.")
	screen.say("/schedule")
	screen.sees("success · over")
	screen.press(keyEnter)
	screen.sees("Run it now")
	screen.say("remove")
	screen.sees("Are you sure?")
	screen.say("remove")
	screen.sees("None yet")
	if loads := len(site.HitsTo("GET", "/news")); loads != 2 {
		t.Errorf("the person's tab and one run loaded the page %d times", loads)
	}
}

func TestWatchingFromTheScreen(t *testing.T) {
	site, show := changingPage(t, "Price 50")
	screen := openScreen(t, testkit.NewHome(t), testkit.NewModel(t, judge(false)), "--url", site.URL+"/page")
	screen.sees("/page")
	screen.say("/watch --secs 1 the price is under 40, tell me")
	screen.sees("watching", "It costs 50.")
	show("Price 30")
	screen.sees("the-price-is-under: alert", "It costs 30.")
}

func TestPickingUpARunThatNeededAPerson(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": "Home"})
	site.Handle("/inbox", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, map[bool]string{true: "Two messages.", false: signInWall}[len(site.HitsTo("GET", "/inbox")) > 1])
	})
	model := testkit.NewModel(t, testkit.Steps(
		func(*testkit.Request) testkit.Reply {
			return testkit.Call("navigate", testkit.Args{"url": site.URL + "/inbox"})
		},
		func(*testkit.Request) testkit.Reply {
			return testkit.Call("hand_over", testkit.Args{"reason": "Sign in."})
		},
		func(r *testkit.Request) testkit.Reply {
			return testkit.Say(fmt.Sprint("Resumed: ", strings.Contains(r.Text(), "Count my messages") && strings.Contains(r.Last(), "Two messages.")))
		},
	))
	home := testkit.NewHome(t)
	addJob(home, model, "mail", "--cron", "0 0 29 2 *", "--url", site.URL, "--task", "Count my messages")
	runJob(t, home, "mail", 3)
	screen := openScreen(t, home, model)
	screen.sees("mail: needs you")
	screen.say("/schedule")
	screen.sees("Schedules and watches")
	screen.press(keyEnter)
	screen.sees("Pick it up", "Run it now")
	screen.press(keyEnter)
	screen.sees("then /continue")
	screen.say("/continue")
	screen.sees("Resumed: true")
}
