package launcher_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
	"yoke/internal/testkit"
)

func twoClients(t *testing.T) (first, second *client) {
	return connect(t, testkit.SharedBrowser(t)), connect(t, testkit.SharedBrowser(t))
}

func TestTwoClientsDriveOneTabThatOutlivesThem(t *testing.T) {
	first, second := twoClients(t)
	tab, page := first.open(testkit.NewSite(t, testkit.Pages{"/": "<title>Old</title>"}).URL)
	first.eval(page, `document.title = "Shared"`)

	_, err := send(second.Session(page.ID), "Runtime.evaluate", evaluation("1")).Wait(testkit.Context(t))
	failsWith(t, err, "not found")
	theirs := second.attach(tab)
	first.Close()
	equal(t, "title", second.eval(theirs, "document.title"), "Shared")
	equal(t, "page size", second.eval(theirs, "innerWidth + 'x' + innerHeight"), "1280x800")
	equal(t, "webdriver", second.eval(theirs, "navigator.webdriver"), "false")
	second.Close()

	third := connect(t, testkit.SharedBrowser(t))
	testkit.Eventually(t, "the new title", func() bool { return third.tab(tab).Title == "Shared" })
}

func TestLargeMessagesPassBothWays(t *testing.T) {
	c := connect(t, testkit.SharedBrowser(t))
	text := strings.Repeat(`é,"sessionId":"x"}`, 300_000)
	if c.eval(c.attach(c.newTab()), asJSON(text)) != text {
		t.Error("the text came back changed")
	}
}

func TestLeases(t *testing.T) {
	first, second := twoClients(t)
	tab := first.newTab()
	leased := must(first, port.Lease, port.LeaseParams{TargetID: tab, Driver: "first"})
	equal(t, "context", leased.Context, "")

	_, err := try(second, port.Lease, port.LeaseParams{TargetID: tab, Driver: "second"})
	failsWith(t, err, leased.ID+" is being driven by first")
	must(second, port.Release, port.TabParams{TargetID: tab})
	equal(t, "driver after another's release", second.tab(tab).Driver, "first")

	must(second, port.Lease, port.LeaseParams{TargetID: tab, Driver: "second", Steal: true})
	equal(t, "new driver", first.await(port.LeaseLost.Method).Get("driver").Str, "second")
	second.Close()
	testkit.Eventually(t, "the lease's end", func() bool { return first.tab(tab).Driver == "" })

	must(first, port.SetCurrent, port.TabParams{TargetID: tab})
	equal(t, "current", must(first, port.GetTabs, cdp.Empty{}).Current, tab)
	first.do(first.Browser(), "Target.closeTarget", args{"targetId": tab})
	testkit.Eventually(t, "the tab's end", func() bool { return first.tab(tab).ID == "" })
	equal(t, "current after closing", must(first, port.GetTabs, cdp.Empty{}).Current, "")
	_, err = try(first, port.Lease, port.LeaseParams{TargetID: tab})
	failsWith(t, err, "not open")
	if first.tab(first.newTab()).ID == leased.ID {
		t.Error("a tab's id was used again")
	}
}

func TestTabInAnotherContextSaysSo(t *testing.T) {
	c := connect(t, testkit.SharedBrowser(t))
	context := c.do(c.Browser(), "Target.createBrowserContext", args{"disposeOnDetach": true}).Get("browserContextId").Str
	created := c.do(c.Browser(), "Target.createTarget", args{"url": "about:blank", "browserContextId": context})
	equal(t, "context", c.tab(target.ID(created.Get("targetId").Str)).Context, context)
}

func TestRefsAreNeverHandedOutTwice(t *testing.T) {
	first, second := twoClients(t)
	start := must(first, port.ReserveRefs, port.ReserveRefsParams{Count: 10}).First
	_, err := try(second, port.ReserveRefs, port.ReserveRefsParams{Count: -5})
	failsWith(t, err, "count must be")
	equal(t, "next ref", must(second, port.ReserveRefs, port.ReserveRefsParams{Count: 1}).First, start+10)
}

func TestDialogIsAnsweredAfterItsDriverHasGone(t *testing.T) {
	first, second := twoClients(t)
	tab, page := first.open(testkit.NewSite(t, testkit.Pages{"/": "page"}).URL)
	first.do(page, "Page.enable", nil)
	must(first, port.Lease, port.LeaseParams{TargetID: tab})
	first.eval(page, `setTimeout(() => window.answer = prompt("Name?", "nobody"))`)
	first.await("Page.javascriptDialogOpening")
	first.Close()

	frozen := must(second, port.Lease, port.LeaseParams{TargetID: tab, Steal: true})
	equal(t, "dialog", asJSON(frozen.Dialog), `{"type":"prompt","message":"Name?","defaultPrompt":"nobody"}`)
	must(second, port.Watch, port.TabParams{TargetID: tab})
	must(second, port.AnswerDialog, port.AnswerDialogParams{TargetID: tab, Accept: true, Text: "Ada"})
	equal(t, "answer", second.eval(second.attach(tab), "answer"), "Ada")
	equal(t, "dialog afterwards", second.tab(tab).Dialog, nil)
	_, err := try(second, port.AnswerDialog, port.AnswerDialogParams{TargetID: tab})
	failsWith(t, err, "no dialog")
}

func TestQuestionsAndRunEvents(t *testing.T) {
	asker, person := twoClients(t)
	must(person, port.Subscribe, port.SubscribeParams{Answers: true})
	equal(t, "answerers for the asker", must(asker, port.GetStatus, cdp.Empty{}).Answerers, 1)
	equal(t, "answerers for the person", must(person, port.GetStatus, cdp.Empty{}).Answerers, 0)

	reply := port.Send(asker.Browser(), port.Ask, port.Question{ID: "q1", Card: jsonv2.Value(`{"title":"Pay"}`)})
	equal(t, "card", person.await(port.Asked.Method).Get("card.title").Str, "Pay")
	equal(t, "waiting", len(must(person, port.GetQuestions, cdp.Empty{}).Questions), 1)
	must(person, port.AnswerQuestion, port.Answer{ID: "q1", Choice: "once"})
	_, err := try(person, port.AnswerQuestion, port.Answer{ID: "q1", Choice: "deny"})
	failsWith(t, err, "no longer waiting")
	answer, _ := reply.Wait(testkit.Context(t))
	equal(t, "choice", answer.Choice, "once")

	must(asker, port.Publish, port.RunEvent{From: "run", Event: jsonv2.Value(`7`)})
	equal(t, "event", person.await(port.Published.Method).Raw, `{"from":"run","event":7}`)

	port.Send(asker.Browser(), port.Ask, port.Question{ID: "q2", Card: jsonv2.Value(`{}`)})
	person.await(port.Asked.Method)
	asker.Close()
	equal(t, "withdrawal", person.await(port.Answered.Method).Raw, `{"id":"q2","choice":""}`)
	equal(t, "waiting afterwards", len(must(person, port.GetQuestions, cdp.Empty{}).Questions), 0)
}

func TestWatchCoversFramesAndWorkersAndStartsAfreshWithEachPage(t *testing.T) {
	first, second := twoClients(t)
	site := testkit.NewSite(t, testkit.Pages{
		"/":          `<script>console.log("before watching")</script>`,
		"/frame":     `<script>console.log("in the frame"); fetch("/from-frame")</script>`,
		"/worker.js": `console.log("in the worker")`,
		"/next":      `<script>console.log("next page")</script>`,
	})
	tab, page := first.open(site.URL)
	must(first, port.Watch, port.TabParams{TargetID: tab})
	logged := func(text string) bool {
		return strings.Contains(asJSON(must(second, port.GetLog, port.TabParams{TargetID: tab})), text)
	}
	first.eval(page, fmt.Sprintf(`new Worker("/worker.js");
		document.body.append(Object.assign(document.createElement("iframe"), {src: %q}))`, site.CrossURL+"/frame"))
	first.Close()
	for _, text := range []string{"before watching", "in the frame", "/from-frame", "in the worker"} {
		testkit.Eventually(t, text, func() bool { return logged(text) })
	}

	second.load(second.attach(tab), site.URL+"/next")
	testkit.Eventually(t, "the next page's log", func() bool { return logged("next page") })
	equal(t, "old console kept", logged("before watching"), false)
	equal(t, "old network kept", logged("/from-frame"), false)
	oldest := must(second, port.GetLog, port.TabParams{TargetID: tab}).Network[0]
	if oldest.Method != "Network.requestWillBeSent" || !strings.Contains(string(oldest.Params), "/next") {
		t.Errorf("the log starts with %s %s, not the page's own request", oldest.Method, oldest.Params)
	}
}

func TestCallsInAFrameEndWithItsTabsSession(t *testing.T) {
	c := connect(t, testkit.SharedBrowser(t))
	site := testkit.NewSite(t, testkit.Pages{"/": `<iframe></iframe>`, "/frame": "frame"})
	_, page := c.open(site.URL)
	c.await("Target.attachedToTarget")
	c.do(page, "Target.setAutoAttach", args{"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true})
	c.eval(page, fmt.Sprintf(`new Promise(onload => Object.assign(document.querySelector("iframe"), {onload, src: %q}))`, site.CrossURL+"/frame"))
	frame := c.Session(target.SessionID(c.await("Target.attachedToTarget").Get("sessionId").Str))

	endless := send(frame, "Runtime.evaluate", evaluation("new Promise(() => {})"))
	c.do(c.Browser(), "Target.detachFromTarget", args{"sessionId": page.ID})
	if _, err := endless.Wait(testkit.Context(t)); !errors.Is(err, port.ErrDetached) {
		t.Errorf("got %v, want ErrDetached", err)
	}
}

func TestClientThatStopsReadingIsDroppedAndStallsNobody(t *testing.T) {
	stalled, busy := twoClients(t)
	tab := stalled.newTab()
	must(stalled, port.Lease, port.LeaseParams{TargetID: tab, Driver: "stalled"})
	must(stalled, port.Subscribe, port.SubscribeParams{})
	stalled.suspendAt(port.Published.Method)

	event := port.RunEvent{Event: jsonv2.Value(asJSON(strings.Repeat("x", 1<<20)))}
	for sent := 0; busy.tab(tab).Driver != ""; sent++ {
		if sent > 200 {
			t.Fatal("200 MB is queued for the stalled client")
		}
		must(busy, port.Publish, event)
	}
}

func BenchmarkPort(b *testing.B) {
	c := connect(b, testkit.SharedBrowser(b))
	page := c.attach(c.newTab())
	ctx := b.Context()
	for _, bench := range []struct {
		name, method string
		to           port.Session
		params       args
	}{
		{"keeper alone", port.GetStatus.Method, c.Browser(), nil},
		{"browser", "Browser.getVersion", c.Browser(), nil},
		{"page", "Runtime.evaluate", page, evaluation("1")},
		{"page 5 MB", "Runtime.evaluate", page, evaluation(`"x".repeat(5e6)`)},
	} {
		b.Run(bench.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := send(bench.to, bench.method, bench.params).Wait(ctx); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
