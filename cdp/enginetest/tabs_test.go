package enginetest

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
	"yoke/internal/testkit"
)

var tabID = regexp.MustCompile(`\bt\d+\b`)

func TestPopupsAndHistory(t *testing.T) {
	d := openSite(t, testkit.Pages{
		"/":      `<a href={{cross}}/terms target=_blank>Terms</a> <a href=/terms>Here</a>`,
		"/terms": `No drums. <button onclick="window.close()">Close</button>`,
	})
	popup := tabID.FindString(d.click("Terms").shows("Opened tab").reply)
	d.do("tabs", args{"action": "select", "tab": popup}).shows("No drums").click("Close").shows("has closed")
	d.click("Here").shows("No drums").do("navigate", args{"url": "back"}).shows(`link "Terms"`)
	d.click("Here").do("navigate", args{"url": "back"}).do("navigate", args{"url": "forward"}).shows("No drums")
}

func TestCallsOnDifferentTabsRunTogether(t *testing.T) {
	const tabs = 4
	d := open(t, "First")
	var arrived, done sync.WaitGroup
	arrived.Add(tabs)
	d.site.Handle("/meet/", func(w http.ResponseWriter, _ *http.Request) {
		arrived.Done()
		arrived.Wait() // No page is served until all have been asked for.
		_, _ = w.Write([]byte("Met"))
	})
	for i := range tabs {
		done.Go(func() {
			if result := d.call("read", args{"url": d.site.URL + "/meet/" + string(rune('a'+i))}); result.Err != nil {
				t.Error(result.Err)
			}
		})
	}
	done.Wait()
}

// broken opens a page in a browser of its own, and returns a second line to its tab.
func broken(t *testing.T) (*driver, port.Session) {
	browser := testkit.Browser(t)
	d := newDriver(t, browser, nil, testkit.Pages{"/": "Alive"})
	d.do("navigate", args{"url": d.site.URL})
	conn := testkit.Connect(t, browser)
	attached, err := port.Call(t.Context(), conn.Browser(), target.AttachToTarget, target.AttachToTargetParams{TargetID: d.target(conn), Flatten: new(true)})
	if err != nil {
		t.Fatal(err)
	}
	return d, conn.Session(attached.SessionID)
}

func TestACrashedTabIsCalledCrashed(t *testing.T) {
	d, tab := broken(t)
	port.Send(tab, page.Crash, struct{}{})
	testkit.Eventually(t, "the crash", func() bool { return d.call("snapshot", args{}).Err != nil })
	d.refuses("snapshot", args{}, "crashed").do("navigate", args{"url": d.site.URL}).shows("Alive")
}

func TestAFrozenTabStallsNothing(t *testing.T) {
	d, tab := broken(t)
	frozen := tabID.FindString(d.reply)
	port.Send(tab, runtime.Evaluate, runtime.EvaluateParams{Expression: `const x = new XMLHttpRequest(); x.open('GET', '/slow', false); x.send(); for (;;);`})
	d.site.Await(t, "GET", "/slow")
	d.do("tabs", args{"action": "new", "url": d.site.CrossURL}).shows("Alive").do("tabs", args{"action": "list"}).shows(frozen)
	d.do("navigate", args{"url": d.site.URL, "tab": frozen}).shows("Alive")
}

func TestDownloadsKeepTheirNames(t *testing.T) {
	d := open(t, `<a href=/file>Export</a>`)
	d.site.Handle("/file", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="engine test.csv"`)
		_, _ = w.Write([]byte("a,b"))
	})
	saved := regexp.MustCompile(`to (.*)\.`).FindStringSubmatch(d.click("Export").shows(`Downloaded "engine test.csv"`).reply)[1]
	defer os.Remove(saved)
	if content, err := os.ReadFile(saved); string(content) != "a,b" {
		t.Errorf("%s holds %q: %v", saved, content, err)
	}
}

func TestAnAddressThatFailsSaysWhy(t *testing.T) {
	d := open(t, "First")
	d.site.Handle("/cut", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if typed := d.session.CallAsPerson(t.Context(), "navigate", []byte(`{"url":"ht tp://x"}`)).String(); !strings.Contains(typed, "is not an address") {
		t.Errorf("a mistyped address gave: %s", typed)
	}
	d.refuses("navigate", args{"url": d.site.URL + "/cut"}, "could not be loaded").do("navigate", args{"url": d.site.URL}).shows("First")
}

func TestABlankTabWorksAfterALoadThatShowedNothing(t *testing.T) {
	d := open(t, "First")
	d.site.Handle("/nothing", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	d.refuses("tabs", args{"action": "new", "url": d.site.URL + "/nothing"}, "stopped before it showed a page")
	d.do("snapshot", args{}).shows("blank").do("navigate", args{"url": d.site.URL}).shows("First").do("tabs", args{"action": "close"})
}
