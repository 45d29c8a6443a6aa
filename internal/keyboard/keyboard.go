// Package keyboard keeps the person's keyboard where they have it. Chromium
// activates its window at every click, the agent's included, so keys meant for
// the terminal would go to the page. It works on X11, and elsewhere does nothing.
package keyboard

import (
	"context"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

const (
	// patience is how long an input may be held up for a slow display.
	patience = 200 * time.Millisecond
	// Moment is how long after an input the browser's taking the keyboard is put down to it.
	Moment = 300 * time.Millisecond
)

// Keep notes which window has the keyboard, and gives it back whenever a browser takes it in
// the Moment after lastInput. It stops when ctx ends, or the keyboard moves in any other way.
func Keep(ctx context.Context, lastInput func() time.Time) {
	if runtime.GOOS != "linux" || os.Getenv("DISPLAY") == "" || os.Getenv("WAYLAND_DISPLAY") != "" {
		return
	}
	xgb.Logger.SetOutput(io.Discard) // It would write over the TUI.
	watching, ready := context.WithTimeout(ctx, patience)
	go func() {
		defer ready()
		conn, err := xgb.NewConn()
		if err != nil {
			return // The input goes ahead as well without.
		}
		context.AfterFunc(ctx, conn.Close)
		display{conn, xproto.Setup(conn).DefaultScreen(conn).Root}.keep(ready, lastInput)
	}()
	<-watching.Done()
}

// display asks an X server. A question that fails has an empty answer: any window may close at any time.
type display struct {
	conn *xgb.Conn
	root xproto.Window
}

func (d display) keep(ready func(), lastInput func() time.Time) {
	owner, active := d.focus(), d.property(d.root, "_NET_ACTIVE_WINDOW")
	program := d.property(owner, "WM_CLASS")
	if xproto.ChangeWindowAttributesChecked(d.conn, owner, xproto.CwEventMask, []uint32{xproto.EventMaskFocusChange}).Check() != nil {
		return
	}
	ready()
	for {
		if event, err := d.conn.WaitForEvent(); event == nil && err == nil {
			return
		}
		switch taker := d.focus(); {
		case taker == owner:
		case time.Since(lastInput()) > Moment, !d.isBrowser(taker) || slices.Equal(d.property(taker, "WM_CLASS"), program) || d.buttonIsDown():
			return // The person has moved on, or was in this browser already.
		case len(active) >= 4 && xgb.Get32(active) != 0:
			d.activate(xproto.Window(xgb.Get32(active)))
		default:
			xproto.SetInputFocus(d.conn, xproto.InputFocusParent, owner, xproto.TimeCurrentTime)
		}
	}
}

// activate has the window manager raise a window and focus it.
func (d display) activate(window xproto.Window) {
	const forThePerson = 2 // A request from a pager, which is not weighed as a program's is.
	request := xproto.ClientMessageEvent{
		Format: 32, Window: window, Type: d.atom("_NET_ACTIVE_WINDOW"),
		Data: xproto.ClientMessageDataUnionData32New([]uint32{forThePerson, 0, 0, 0, 0}),
	}
	xproto.SendEvent(d.conn, false, d.root, xproto.EventMaskSubstructureRedirect|xproto.EventMaskSubstructureNotify, string(request.Bytes()))
}

func (d display) focus() xproto.Window {
	reply, err := xproto.GetInputFocus(d.conn).Reply()
	if err != nil || reply == nil {
		return 0
	}
	return reply.Focus
}

func (d display) isBrowser(window xproto.Window) bool {
	role := string(d.property(window, "WM_WINDOW_ROLE"))
	return role == "browser" || role == "pop-up"
}

func (d display) buttonIsDown() bool {
	const buttons = xproto.KeyButMaskButton1 | xproto.KeyButMaskButton2 | xproto.KeyButMaskButton3
	reply, err := xproto.QueryPointer(d.conn, d.root).Reply()
	return err == nil && reply != nil && reply.Mask&buttons != 0
}

func (d display) property(window xproto.Window, name string) []byte {
	const longest = 256 // in units of four bytes
	reply, err := xproto.GetProperty(d.conn, false, window, d.atom(name), xproto.GetPropertyTypeAny, 0, longest).Reply()
	if err != nil || reply == nil {
		return nil
	}
	return reply.Value
}

func (d display) atom(name string) xproto.Atom {
	reply, err := xproto.InternAtom(d.conn, false, uint16(len(name)), name).Reply()
	if err != nil || reply == nil {
		return 0
	}
	return reply.Atom
}
