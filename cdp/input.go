package cdp

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"

	"yoke/internal/port"
)

// An input event is one of the parameter types of the Input domain.
type inputEvent any

// dispatch is the one place from which keys and presses leave. Events go out together, in
// order, unless the person has taken over.
func (a *Action) dispatch(ctx context.Context, events ...inputEvent) error {
	t := a.tab
	replies := make([]port.Reply[cdp.Empty], 0, len(events))
	t.mu.Lock()
	if ctx.Err() != nil {
		t.mu.Unlock()
		return context.Cause(ctx)
	}
	t.sent.expire()
	t.sent.inFlight++
	for _, event := range events {
		switch event := event.(type) {
		case input.DispatchMouseEventParams:
			if event.Type == input.DispatchMouseEventTypeMousePressed {
				t.sent.pointer++
				t.sent.pointerAt = &Point{event.X, event.Y}
			}
			replies = append(replies, port.Send(t.session, input.DispatchMouseEvent, event))
		case input.DispatchKeyEventParams:
			if event.Type != input.DispatchKeyEventTypeKeyUp && modifierOf(event.Key) == 0 {
				t.sent.key++
			}
			replies = append(replies, port.Send(t.session, input.DispatchKeyEvent, event))
		case input.InsertTextParams:
			replies = append(replies, port.Send(t.session, input.InsertText, event))
		case input.DispatchDragEventParams:
			replies = append(replies, port.Send(t.session, input.DispatchDragEvent, event))
		}
	}
	t.mu.Unlock()
	defer t.update(func() {
		t.sent.inFlight--
		t.sent.acknowledged = time.Now()
	})
	for _, reply := range replies {
		_, err := reply.Wait(ctx)
		if errors.Is(err, port.ErrDetached) {
			return ErrTabClosed
		}
		// Input whose effect replaces the page may be answered with an error.
		if _, rejected := errors.AsType[*cdproto.Error](err); err != nil && (!rejected || !t.isLeaving()) {
			return err
		}
	}
	return nil
}

func (t *Tab) isLeaving() bool {
	return locked(t, func() bool { return t.activity.outcome.Navigated || len(t.activity.navigating) > 0 })
}
