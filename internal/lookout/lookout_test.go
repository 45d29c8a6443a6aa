package lookout_test

import (
	"slices"
	"testing"

	"github.com/chromedp/cdproto/target"

	"yoke/internal/lookout"
	"yoke/internal/port"
	"yoke/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestFrontFollowsTheActiveTab(t *testing.T) {
	ctx, options := testkit.Context(t), testkit.Browser(t)
	site := testkit.NewSite(t, testkit.Pages{"/a": "a", "/b": "b"})
	watch := lookout.New(options)
	if _, err := watch.Watch(ctx, lookout.Listener{Moved: func() {}}); err != nil {
		t.Fatal(err)
	}
	defer watch.Close()
	browser := testkit.Connect(t, options).Browser()
	var opened []target.ID
	for _, path := range []string{"/a", "/b"} {
		created, err := port.Call(ctx, browser, target.CreateTarget, target.CreateTargetParams{URL: site.URL + path})
		if err != nil {
			t.Fatal(err)
		}
		opened = append(opened, created.TargetID)
	}
	for _, id := range opened {
		if _, err := port.Call(ctx, browser, target.ActivateTarget, target.ActivateTargetParams{TargetID: id}); err != nil {
			t.Fatal(err)
		}
		testkit.Eventually(t, "the activated tab to be in front", func() bool {
			front, _ := watch.Front(ctx)
			tabs, _ := watch.Tabs(ctx)
			return slices.ContainsFunc(tabs, func(tab port.Tab) bool { return tab.ID == front && tab.TargetID == id })
		})
	}
}
