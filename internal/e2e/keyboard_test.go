package e2e

import (
	"context"
	"errors"
	"testing"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"yoke/internal/testkit"
)

func TestARunLeavesTheKeyboardWithThePerson(t *testing.T) {
	home, display := testkit.NewHome(t), testkit.NewDisplay(t)
	home.Set("DISPLAY", display.Name)
	site := testkit.NewSite(t, testkit.Pages{"/": `<button onclick="item.hidden = false; count.textContent++" onblur="item.hidden = true">Menu</button>
		<button id="item" hidden onmousedown="event.preventDefault()" onclick="this.after('Chosen')">Item</button><p id=count>0</p>`})
	clicks := make(chan string, 1)
	refs := map[string]int{}
	model := testkit.NewModel(t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		select {
		case name := <-clicks:
			if name != "" {
				if refs[name] == 0 {
					refs[name] = testkit.Ref(t, r.Text(), name)
				}
				return testkit.Call("click", testkit.Args{"ref": refs[name]})
			}
		case <-ctx.Done():
		}
		return testkit.Say("Done.")
	})
	wait := home.Start(runArgs(model, "--max-steps", "1000", "--url", site.URL, "Choose the item")...)
	model.Await(t, 0)
	steps := 0
	click := func(name string) *testkit.Request {
		clicks <- name
		steps++
		return model.Await(t, steps)
	}

	// On a slow machine yoke may miss its moment, and leaves the keyboard be. So the click is tried again.
	testkit.Eventually(t, "the keyboard to leave and come back", func() bool {
		cameBack := focusNewWindow(t, display)
		click("Menu")
		return cameBack()
	})
	wantIn(t, "the menu, which must stay open,", click("Item").Last(), "Chosen")
	close(clicks)
	wait()
}

// focusNewWindow stands in for the person's terminal. cameBack reports whether it has lost the keyboard, and has it again.
func focusNewWindow(t *testing.T, display *testkit.Display) (cameBack func() bool) {
	conn, err := xgb.NewConnDisplay(display.Name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	window, err := xproto.NewWindowId(conn)
	if err = errors.Join(err,
		xproto.CreateWindowChecked(conn, 0, window, xproto.Setup(conn).DefaultScreen(conn).Root, 0, 0, 1, 1, 0, 0, 0, xproto.CwEventMask, []uint32{xproto.EventMaskFocusChange}).Check(),
		xproto.MapWindowChecked(conn, window).Check(),
		xproto.SetInputFocusChecked(conn, xproto.InputFocusParent, window, xproto.TimeCurrentTime).Check(),
	); err != nil {
		t.Fatal(err)
	}
	hasKeyboard := func() bool {
		reply, err := xproto.GetInputFocus(conn).Reply()
		return err == nil && reply.Focus == window
	}
	return func() bool {
		for event, _ := conn.PollForEvent(); event != nil; event, _ = conn.PollForEvent() {
			if _, left := event.(xproto.FocusOutEvent); left {
				return hasKeyboard()
			}
		}
		return false
	}
}
