package launcher_test

import (
	"testing"

	"github.com/chromedp/cdproto/cdp"

	"yoke/internal/port"
	"yoke/internal/testkit"
)

// checkout's pay() posts, and settles with what became of the request.
var checkout = testkit.Pages{
	"/": `<form method=post action=/pay><input name=card value=1></form>
		<script>const pay = () => fetch("/pay", {method: "POST"}).then(() => "sent", () => "failed")</script>`,
	"/pay":    "paid",
	"/opened": `<script>fetch("/ran")</script>`,
}

var holdPayments = args{"patterns": []args{{"urlPattern": "*/pay"}}}

func TestHeldRequestsAreFailedNeverReleased(t *testing.T) {
	for name, leave := range map[string]func(driver *client, page port.Session, request string){
		"client disconnects": func(driver *client, _ port.Session, _ string) { driver.Close() },
		"client detaches": func(driver *client, page port.Session, _ string) {
			driver.do(driver.Browser(), "Target.detachFromTarget", args{"sessionId": page.ID})
		},
		"client's decision was malformed": func(driver *client, page port.Session, request string) {
			send(page, "Fetch.failRequest", args{"requestId": request, "errorReason": "Misspelled"})
			driver.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			driver, witness := twoClients(t)
			site := testkit.NewSite(t, checkout)
			tab, page := driver.open(site.URL)
			driver.do(page, "Fetch.enable", holdPayments)
			driver.eval(page, "window.outcome = pay(); 0")
			leave(driver, page, driver.await("Fetch.requestPaused").Get("requestId").Str)

			equal(t, "outcome", witness.eval(witness.attach(tab), "outcome"), "failed")
			equal(t, "posts", len(site.HitsTo("POST", "/pay")), 0)
		})
	}
}

func TestHeldFormIsNotPostedWhenItsClientDies(t *testing.T) {
	driver, witness := twoClients(t)
	site := testkit.NewSite(t, checkout)
	tab, page := driver.open(site.URL)
	driver.do(page, "Fetch.enable", holdPayments)
	send(page, "Runtime.evaluate", evaluation("document.forms[0].submit()"))
	driver.await("Fetch.requestPaused")
	driver.Close()

	// The page answers only once the navigation has ended, one way or the other.
	equal(t, "page", witness.eval(witness.attach(tab), "location.pathname"), "/")
	equal(t, "posts", len(site.HitsTo("POST", "/pay")), 0)
}

func TestSuspendedClientLosesItsRequestButAWaitingOneKeepsIt(t *testing.T) {
	suspended, waiting := twoClients(t)
	site := testkit.NewSite(t, checkout)
	hold := func(c *client) (port.Session, port.Session, string) {
		tab, page := c.open(site.URL)
		c.do(page, "Fetch.enable", holdPayments)
		send(page, "Runtime.evaluate", evaluation("window.outcome = pay()"))
		return page, waiting.attach(tab), c.await("Fetch.requestPaused").Get("requestId").Str
	}
	kept, _, request := hold(waiting)
	suspended.suspendAt("Fetch.requestPaused")
	_, lost, _ := hold(suspended)

	equal(t, "suspended client's request", waiting.eval(lost, "outcome"), "failed")
	equal(t, "posts", len(site.HitsTo("POST", "/pay")), 0)
	waiting.do(kept, "Fetch.continueRequest", args{"requestId": request})
	equal(t, "waiting client's request", waiting.eval(kept, "outcome"), "sent")
}

func TestOnlyADriversOwnPopupsStayPaused(t *testing.T) {
	browser := testkit.Browser(t)
	driver, person := connect(t, browser), connect(t, browser)
	driven, own := testkit.NewSite(t, checkout), testkit.NewSite(t, checkout)
	tab, page := driver.open(driven.URL)
	must(driver, port.Lease, port.LeaseParams{TargetID: tab})
	driver.do(driver.Browser(), "Target.setAutoAttach", args{
		"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": []args{{"type": "page"}},
	})
	send(page, "Runtime.evaluate", evaluation(`open("/opened", "_blank", "noopener")`))
	testkit.Eventually(t, "the popup", func() bool { return len(must(person, port.GetTabs, cdp.Empty{}).Tabs) == 3 })

	person.do(person.Browser(), "Target.createTarget", args{"url": own.CrossURL + "/opened"})
	own.Await(t, "GET", "/ran")
	equal(t, "requests from the driver's popup", len(driven.HitsTo("GET", "/opened")), 0)

	driver.Close()
	driven.Await(t, "GET", "/ran")
}

func TestASharedWorkersRequestNeedsEveryDriversYes(t *testing.T) {
	browser := testkit.Browser(t)
	person, first, second := connect(t, browser), connect(t, browser), connect(t, browser)
	site := testkit.NewSite(t, testkit.Pages{
		"/": `<script>const {port} = new SharedWorker("/shared.js");
			const pay = () => new Promise((done) => { port.onmessage = (event) => done(event.data); port.postMessage(0) })</script>`,
		"/shared.js": `onconnect = ({ports: [port]}) => port.onmessage = () =>
			fetch("/pay", {method: "POST"}).then(() => "sent", () => "failed").then((outcome) => port.postMessage(outcome))`,
		"/pay": "paid",
	})
	tab, page := person.open(site.URL)
	equal(t, "with no driver", person.eval(page, "pay()"), "sent")

	must(first, port.Lease, port.LeaseParams{TargetID: tab})
	must(second, port.Lease, port.LeaseParams{TargetID: second.newTab()})
	held := func(c *client) args {
		return args{"requestId": c.await(port.WorkerRequested.Method).Get("paused.requestId").Str}
	}
	equal(t, "the page's own request", person.eval(page, `fetch("/pay").then((response) => response.text())`), "paid")

	person.eval(page, "window.outcome = pay(); 0")
	first.do(first.Browser(), "Fetch.continueRequest", held(first))
	second.do(second.Browser(), "Fetch.continueRequest", held(second))
	equal(t, "with both drivers' yes", person.eval(page, "outcome"), "sent")

	person.eval(page, "window.outcome = pay(); 0")
	first.do(first.Browser(), "Fetch.continueRequest", held(first))
	held(second)
	second.Close()
	equal(t, "with a driver gone", person.eval(page, "outcome"), "failed")
	equal(t, "posts", len(site.HitsTo("POST", "/pay")), 2)
}
