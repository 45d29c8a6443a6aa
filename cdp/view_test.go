package cdp

import (
	"slices"
	"strings"
	"testing"
)

func TestAColumnThatIsCutSaysSo(t *testing.T) {
	view := fit(&snapshot{lines: []line{
		{onScreen, 700, "First comment"},
		{nearScreen, 900, strings.Repeat("The last word. ", 50)},
		{onScreen, 100, "Sidebar"},
	}}, 20)
	if want := []string{"First comment", "(This goes on below the screen.)", "Sidebar"}; !slices.Equal(view.shown, want) {
		t.Errorf("the view is %q", view.shown)
	}
}
