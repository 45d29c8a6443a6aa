package devtest

import (
	"testing"

	"yoke/agent/gate"
	"yoke/internal/practice"
)

// Each cause must show in three calls at most, counting the one that opens the page.
func TestEachBrokenPageShowsItsCause(t *testing.T) {
	site, err := practice.Start(practice.DemoSeed)
	if err != nil {
		t.Fatal(err)
	}
	defer site.Close()
	d := newDeveloper(t, gate.Dev, site.URL)
	call := func(tool string, with args) func() string { return func() string { return d.must(tool, with) } }
	diagnoses := map[string]struct {
		look  func() string
		cause []string
	}{
		"total":   {call("console", nil), []string{"TypeError", "/broken/src/cart.js:7:", "item.discount.percent"}},
		"orders":  {call("network", nil), []string{"500 GET /broken/api/orders", "no such column"}},
		"rates":   {call("network", nil), []string{"/broken/api/rates", "No 'Access-Control-Allow-Origin' header"}},
		"sale":    {call("inspect", args{"ref": ".sale"}), []string{"theme.css:2 main span.price { color: dimgray }", "color: crimson (overridden)"}},
		"button":  {call("inspect", args{"ref": "button"}), []string{"covered by div.toast-area", "z-index: 10"}},
		"slow":    {call("perf", nil), []string{"200 /broken/api/reviews.js script", "s (blocks rendering)"}},
		"chart":   {call("console", nil), []string{"404 (Not Found) /broken/chart.v2.js", "drawChart is not defined"}},
		"jump":    {func() string { d.must("wait", args{"text": "teapots"}); return d.must("perf", nil) }, []string{"about the height of div#advert"}},
		"clock":   {call("console", nil), []string{"Content Security Policy", "script-src 'self'"}},
		"profile": {func() string { return d.detail("fetch") }, []string{"after 302 GET /broken/api/profile", "session has expired"}},
	}
	for _, page := range practice.BrokenPages() {
		wantAll(t, d.must("navigate", args{"url": site.URL + "/broken/" + page.Name}), page.Symptom)
		wantAll(t, diagnoses[page.Name].look(), diagnoses[page.Name].cause...)
	}
	wantAll(t, d.must("navigate", args{"url": site.URL + "/broken"}), "The total never appears")
	d.must("navigate", args{"url": site.URL + "/broken/total"})
	wantAll(t, d.must("source", args{"url": "src/cart.js", "line": 7}), "6 function linePrice(item)")
}
