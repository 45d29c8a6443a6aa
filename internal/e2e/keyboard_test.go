package e2e

import (
	"errors"
	"testing"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"yoke/internal/testkit"
)

func TestARunLeavesTheKeyboardWithThePerson(t *testing.T) {
	home, display := testkit.NewHome(t), testkit.NewDisplay(t)
	home.Set("DISPLAY", display.Name)
	site := testkit.NewSite(t, testkit.Pages{"/": `<button onclick="item.hidden = false" onblur="item.hidden = true">Menu</button>
		<button id="item" hidden onmousedown="event.preventDefault()" onclick="this.after('Chosen')">Item</button>`})
	proceed := make(chan struct{}, 2)
	click := func(name string) testkit.Step {
		return func(r *testkit.Request) testkit.Reply {
			select {
			case <-proceed:
			case <-t.Context().Done():
			}
			return testkit.Call("click", testkit.Args{"ref": r.Ref(name)})
		}
	}
	model := testkit.NewModel(t, testkit.Steps(click("Menu"), click("Item"), func(*testkit.Request) testkit.Reply { return testkit.Say("Done.") }))
	wait := home.Start(runArgs(model, "--url", site.URL, "Choose the item")...)

	model.Await(t, 0)
	hasKeyboard := focusNewWindow(t, display)
	proceed <- struct{}{}
	model.Await(t, 1)
	testkit.Eventually(t, "the keyboard to come back", hasKeyboard)
	proceed <- struct{}{}
	wait()
	wantIn(t, "the menu, which must stay open,", model.Await(t, 2).Last(), "Chosen")
}

// focusNewWindow stands in for the person's terminal.
func focusNewWindow(t *testing.T, display *testkit.Display) (hasKeyboard func() bool) {
	conn, err := xgb.NewConnDisplay(display.Name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	window, err := xproto.NewWindowId(conn)
	if err = errors.Join(err,
		xproto.CreateWindowChecked(conn, 0, window, xproto.Setup(conn).DefaultScreen(conn).Root, 0, 0, 1, 1, 0, 0, 0, 0, nil).Check(),
		xproto.MapWindowChecked(conn, window).Check(),
		xproto.SetInputFocusChecked(conn, xproto.InputFocusParent, window, xproto.TimeCurrentTime).Check(),
	); err != nil {
		t.Fatal(err)
	}
	return func() bool {
		reply, err := xproto.GetInputFocus(conn).Reply()
		return err == nil && reply.Focus == window
	}
}
