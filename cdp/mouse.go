package cdp

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/chromedp/cdproto/input"

	"yoke/internal/port"
)

// Point is a place in the tab's viewport, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

type aimedPoint struct {
	Point
	Scrolled bool `json:"scrolled"`
}

// Press says how to click. The zero value is one left click.
type Press struct {
	Right, Double bool
}

// mostPresses bounds the tries at a target that moves from under the pointer.
// A press that misses is stopped before the page sees it, so none is repeated.
const mostPresses = 8

// aim finds where to press a ref in d or, with ref 0, what d found last.
func (a *Action) aim(ctx context.Context, d *document, ref int, press bool) (aimedPoint, error) {
	a.enlist(d)
	at, err := call[aimedPoint](ctx, d, "aim", ref, press)
	for ; err == nil && d.parent != nil; d = d.parent {
		at, err = call[aimedPoint](ctx, d.parent, "aimThrough", d.owner, at)
	}
	return at, err
}

func (a *Action) aimAt(ctx context.Context, ref int, press bool) (aimedPoint, error) {
	d, err := a.tab.documentOf(ctx, ref)
	if err != nil {
		return aimedPoint{}, err
	}
	return a.aim(ctx, d, ref, press)
}

func mouse(kind input.DispatchMouseEventType, at Point, button input.MouseButton, held, count int64) inputEvent {
	return input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y, Button: button, Buttons: held, ClickCount: count}
}

func moveTo(at Point) inputEvent {
	return mouse(input.DispatchMouseEventTypeMouseMoved, at, input.MouseButtonNone, 0, 0)
}

func (p Press) events(at Point) []inputEvent {
	button, held, clicks := input.MouseButtonLeft, int64(1), int64(1)
	if p.Right {
		button, held = input.MouseButtonRight, 2
	}
	if p.Double {
		clicks = 2
	}
	events := []inputEvent{moveTo(at)}
	for count := int64(1); count <= clicks; count++ {
		events = append(events,
			mouse(input.DispatchMouseEventTypeMousePressed, at, button, held, count),
			mouse(input.DispatchMouseEventTypeMouseReleased, at, button, 0, count))
	}
	return events
}

// Click presses a ref where a person could.
func (a *Action) Click(ctx context.Context, ref int, press Press) error {
	return a.onRef(ctx, ref, func(ctx context.Context, d *document) error { return a.press(ctx, d, ref, press, requestPatience) })
}

// onRef runs one step on the document that holds a ref. Its first call must begin the action in the page.
func (a *Action) onRef(ctx context.Context, ref int, step func(context.Context, *document) error) error {
	return a.within(ctx, func(ctx context.Context) error {
		d, err := a.tab.documentOf(ctx, ref)
		if err != nil {
			return &unsentError{err}
		}
		a.enlist(d)
		return step(ctx, d)
	})
}

// onTop runs one step that has no ref.
func (a *Action) onTop(ctx context.Context, step func(context.Context, *document) error) error {
	return a.within(ctx, func(ctx context.Context) error {
		top, err := a.tab.top(ctx)
		if err != nil {
			return &unsentError{err}
		}
		a.touch(top)
		return step(ctx, top)
	})
}

// click is a plain press that is part of a longer step.
func (a *Action) click(ctx context.Context, d *document, ref int) error {
	return a.press(ctx, d, ref, Press{}, 0)
}

// press tries until it hits. With patience for requests, the call that checks on it also waits for the page's reaction.
func (a *Action) press(ctx context.Context, d *document, ref int, press Press, patience time.Duration) error {
	for range mostPresses {
		at, err := a.aim(ctx, d, ref, true)
		if err != nil {
			return &unsentError{err}
		}
		if d.parent != nil {
			if arrived, err := a.enterFrame(ctx, d, at.Point); err != nil {
				return &unsentError{err}
			} else if !arrived {
				continue
			}
		}
		if err := a.dispatch(ctx, press.events(at.Point)...); err != nil {
			return err
		}
		began := time.Now()
		pressed, err := call[struct {
			Outcome string   `json:"outcome"`
			Settled *settled `json:"settled"`
		}](ctx, d, "settlePress", patience.Milliseconds(), timerPatience.Milliseconds())
		switch {
		case err != nil:
			return ignoreGone(err)
		case pressed.Outcome == "hit":
			if pressed.Settled == nil {
				return nil
			}
			a.noteSettled(d, *pressed.Settled)
			again, err := a.wasHeldUp(ctx, began)
			if !again {
				a.calm = d
			}
			return err
		case pressed.Outcome == "":
			return refusef("the click was sent but never reached its target; look at the page before trying again")
		}
		if err := run(ctx, d, "nextFrame"); err != nil {
			return err
		}
	}
	return refusef("the target keeps moving, or something covers it as the pointer arrives; nothing was clicked")
}

// enterFrame moves the pointer, and says whether it came to the target. The browser
// routes input among frames by what it last drew, which may be from before a scroll,
// and a press that lands in another frame cannot be stopped.
func (a *Action) enterFrame(ctx context.Context, d *document, at Point) (bool, error) {
	if err := a.dispatch(ctx, moveTo(at)); err != nil {
		return false, err
	}
	return call[bool](ctx, d, "pointerArrived")
}

// ClickAt presses a point, for canvases and anything else without a ref.
func (a *Action) ClickAt(ctx context.Context, at Point, press Press) error {
	return a.onTop(ctx, func(ctx context.Context, top *document) error {
		if err := a.dispatch(ctx, press.events(at)...); err != nil {
			return err
		}
		return ignoreGone(run(ctx, top, "nextFrame"))
	})
}

func ignoreGone(err error) error {
	if errors.Is(err, errGone) {
		return nil
	}
	return err
}

// Hover moves the pointer onto a ref.
func (a *Action) Hover(ctx context.Context, ref int) error {
	return a.onRef(ctx, ref, func(ctx context.Context, d *document) error {
		at, err := a.aim(ctx, d, ref, false)
		if err != nil {
			return &unsentError{err}
		}
		// Some menus wait for the pointer to move within them.
		return a.dispatch(ctx, moveTo(Point{at.X - 0.5, at.Y}), moveTo(at.Point))
	})
}

// Drag drags one ref onto another, with the pointer or, if the page starts one, as a native drag.
func (a *Action) Drag(ctx context.Context, ref, onto int) error {
	return a.onRef(ctx, ref, func(ctx context.Context, d *document) error {
		if _, err := a.aimAt(ctx, onto, false); err != nil {
			return &unsentError{err}
		}
		from, err := a.aim(ctx, d, ref, false)
		if err != nil {
			return &unsentError{err}
		}
		t := a.tab
		t.update(func() { t.activity.dragged = nil })
		port.Send(t.session, input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: true})
		defer port.Send(t.session, input.SetInterceptDrags, input.SetInterceptDragsParams{})
		if err := a.dispatch(ctx, moveTo(from.Point), mouse(input.DispatchMouseEventTypeMousePressed, from.Point, input.MouseButtonLeft, 1, 1)); err != nil {
			return err
		}
		// The target is found before anything shifts to make room, or follows the pointer and covers it.
		to, err := a.aimAt(ctx, onto, false)
		if err == nil {
			err = a.carry(ctx, d, from.Point, to.Point)
		} else {
			to = from
		}
		return errors.Join(err, a.dispatch(ctx, mouse(input.DispatchMouseEventTypeMouseReleased, to.Point, input.MouseButtonLeft, 0, 1)))
	})
}

// carry moves the held pointer in steps, a frame apart, as drag libraries need.
func (a *Action) carry(ctx context.Context, d *document, from, to Point) error {
	t := a.tab
	distance := math.Max(1, math.Hypot(to.X-from.X, to.Y-from.Y))
	along := func(share float64) Point { return Point{from.X + (to.X-from.X)*share, from.Y + (to.Y-from.Y)*share} }
	dragged := func() *input.DragData { return locked(t, func() *input.DragData { return t.activity.dragged }) }
	// Some libraries start a drag only after the button has been held for a moment.
	if err := a.settleTouched(ctx, startPatience); err != nil {
		return err
	}
	for _, share := range []float64{math.Min(0.2, 6/distance), math.Min(0.3, 14/distance), 0.5, 0.75, 1 - 1/distance, 1} {
		if dragged() != nil {
			break
		}
		if err := a.dispatch(ctx, mouse(input.DispatchMouseEventTypeMouseMoved, along(share), input.MouseButtonLeft, 1, 0)); err != nil {
			return err
		}
		if err := run(ctx, d, "nextFrame"); err != nil {
			return err
		}
	}
	data := dragged()
	if data == nil {
		return a.settleTouched(ctx, startPatience/2)
	}
	for _, kind := range []input.DispatchDragEventType{"dragEnter", "dragOver", "dragOver", "drop"} {
		if err := a.settleTouched(ctx, startPatience/4); err != nil {
			return err
		}
		if err := a.dispatch(ctx, input.DispatchDragEventParams{Type: kind, X: to.X, Y: to.Y, Data: data}); err != nil {
			return err
		}
	}
	return nil
}

// Scroll moves the page, or the scroller around ref if that is not 0. direction is
// up, down, left, right, top or bottom. It reports whether anything moved.
func (a *Action) Scroll(ctx context.Context, direction string, ref int) (moved bool, err error) {
	unread := 0
	if seen := a.tab.seen; seen != nil && direction == "down" {
		unread = seen.cutAt
	}
	scroll := func(ctx context.Context, d *document) (err error) {
		moved, err = call[bool](ctx, d, "scrollPage", ref, direction, unread)
		return err
	}
	if ref != 0 {
		err = a.onRef(ctx, ref, scroll)
		return moved, err
	}
	err = a.onTop(ctx, func(ctx context.Context, top *document) error {
		if err := scroll(ctx, top); err != nil || moved || a.tab.seen == nil {
			return err
		}
		for _, frame := range a.tab.seen.frames {
			a.touch(frame)
			if err := ignoreGone(scroll(ctx, frame)); err != nil || moved {
				return err
			}
		}
		return nil
	})
	return moved, err
}
