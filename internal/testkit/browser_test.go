package testkit

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
)

func TestMain(m *testing.M) { Main(m) }

func TestABrowserReachesASiteAndEndsWithItsTest(t *testing.T) {
	var conn *port.Conn
	t.Run("inner", func(inner *testing.T) {
		site := NewSite(inner, Pages{"/": `<script>fetch("/save", {method: "POST", body: new URLSearchParams({a: "1"})})</script>`})
		conn = Connect(t, Browser(inner))
		if _, err := port.Call(Context(inner), conn.Browser(), target.CreateTarget, target.CreateTargetParams{URL: site.CrossURL}); err != nil {
			inner.Fatal(err)
		}
		if hit := site.Await(inner, http.MethodPost, "/save"); hit.Form.Get("a") != "1" || !strings.HasPrefix(hit.Host, "localhost:") {
			inner.Errorf("the site logged %+v", hit)
		}
	})
	select {
	case <-conn.Done():
	case <-Context(t).Done():
		t.Error("the browser outlived its test")
	}
}
