package cdp

import (
	"context"
	"errors"
	"strconv"
	"strings"
)

// Describe returns the controls that refs name, each with its form if withForm is set.
func (t *Tab) Describe(ctx context.Context, withForm bool, refs ...int) ([]Control, error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	var controls []Control
	for apart := false; len(refs) > 0; {
		d, err := t.documentOf(ctx, refs[0])
		if err != nil {
			return nil, err
		}
		together := 1
		for !apart && together < len(refs) && t.refOwners[refs[together]] == t.refOwners[refs[0]] {
			together++
		}
		described, err := call[[]Control](ctx, d, "describe", refs[:together], withForm)
		if _, refused := errors.AsType[*PageError](err); refused && together > 1 {
			apart = true // Another process may have numbered some of them in a frame.
			continue
		} else if err != nil {
			return nil, err
		}
		for _, control := range described {
			controls = append(controls, t.placed(control, d))
		}
		refs = refs[together:]
	}
	return controls, nil
}

// placed gives a control in a frame with no address of its own that of the document that made the frame.
func (t *Tab) placed(control Control, d *document) Control {
	for ; d != nil && !strings.HasPrefix(control.FrameURL, "http"); d = d.parent {
		if address := locked(t, func() string { return t.frameURLs[d.frame] }); strings.HasPrefix(address, "http") {
			control.FrameURL = address
		}
	}
	return control
}

// DescribeAt returns the control at a point.
func (t *Tab) DescribeAt(ctx context.Context, at Point) (Control, error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	return callTop[Control](ctx, t, "describeAt", at)
}

// DescribeFocus returns the control that a key would reach.
func (t *Tab) DescribeFocus(ctx context.Context) (Control, error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	_, control, err := t.focus(ctx)
	return control, err
}

type focusAnswer struct {
	Control *Control `json:"control"`
	Frame   int      `json:"frame"` // else the index, plus one, of the frame that has the focus
}

func (t *Tab) focus(ctx context.Context) (*document, Control, error) {
	d, err := t.top(ctx)
	for looked := false; err == nil; {
		var focus focusAnswer
		if focus, err = call[focusAnswer](ctx, d, "describeFocus"); err != nil {
			break
		}
		if focus.Control != nil {
			return d, t.placed(*focus.Control, d), nil
		}
		if child := t.frameIn(d, focus.Frame-1); child != nil {
			d = child
		} else if looked {
			err = refusef("the focus is in a frame that cannot be seen; click the control that should get the key")
		} else {
			_, err = t.snapshot(ctx, walkOptions{Full: true})
			looked = true
		}
	}
	return nil, Control{}, err
}

func (t *Tab) frameIn(parent *document, owner int) *document {
	for _, d := range t.allDocuments() {
		if d.parent == parent && d.owner == owner {
			return d
		}
	}
	return nil
}

// RefOf returns a ref for the one visible element of the top document that a CSS selector matches.
func (t *Tab) RefOf(ctx context.Context, selector string) (int, error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	top, err := t.top(ctx)
	if err != nil {
		return 0, err
	}
	ref, err := call[string](ctx, top, "refOfSelector", selector, t.browser.status.Epoch)
	if err != nil {
		return 0, err
	}
	if ref, err = t.numberRefs(ctx, top, "["+ref+"]", strings.Count(ref, "\x01")); err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.Trim(ref, "[]"))
}
