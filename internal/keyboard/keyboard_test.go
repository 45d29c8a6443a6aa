package keyboard

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"yoke/internal/testkit"
)

func TestTheKeyboardIsGivenBackOnlyJustAfterAnInput(t *testing.T) {
	conn, err := xgb.NewConnDisplay(testkit.NewDisplay(t).Name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	d := display{conn, xproto.Setup(conn).DefaultScreen(conn).Root}
	terminal, browser := newWindow(t, d, "terminal"), newWindow(t, d, "browser")
	focus := func(window xproto.Window) {
		if err := xproto.SetInputFocusChecked(conn, xproto.InputFocusParent, window, xproto.TimeCurrentTime).Check(); err != nil {
			t.Fatal(err)
		}
	}
	focus(terminal)
	var ready, ended, settling atomic.Bool
	go func() {
		defer ended.Store(true)
		d.keep(func() { ready.Store(true) }, func() time.Time {
			if settling.Load() {
				return time.Now().Add(-2 * Moment)
			}
			return time.Now().Add(testkit.Patience) // However slow the machine, the moment has not passed.
		})
	}()
	testkit.Eventually(t, "the watch to begin", ready.Load)
	focus(browser)
	testkit.Eventually(t, "the keyboard to come back", func() bool { return d.focus() == terminal })
	settling.Store(true)
	focus(browser)
	testkit.Eventually(t, "the watch to end", func() bool { return ended.Load() || d.focus() == terminal })
	if d.focus() != browser {
		t.Error("the person was sent back from the browser")
	}
}

func newWindow(t *testing.T, d display, role string) xproto.Window {
	window, err := xproto.NewWindowId(d.conn)
	err = errors.Join(err,
		xproto.CreateWindowChecked(d.conn, 0, window, d.root, 0, 0, 1, 1, 0, 0, 0, 0, nil).Check(),
		xproto.MapWindowChecked(d.conn, window).Check())
	for _, name := range []string{"WM_WINDOW_ROLE", "WM_CLASS"} {
		err = errors.Join(err, xproto.ChangePropertyChecked(d.conn, xproto.PropModeReplace, window, d.atom(name), xproto.AtomString, 8, uint32(len(role)), []byte(role)).Check())
	}
	if err != nil {
		t.Fatal(err)
	}
	return window
}
