package cdp

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"yoke/internal/port"
)

// longestBurst is how long the page may go on setting fields by itself, and so how late a stop can take effect.
const longestBurst = 50 * time.Millisecond

// fieldKind says how a field is set.
type fieldKind struct {
	Kind       string  `json:"kind"`
	Label      string  `json:"label"`
	Checked    bool    `json:"checked"`
	Number     float64 `json:"number"`
	Suggests   bool    `json:"suggests"` // typing in it opens a list to choose from
	WantsPress bool    `json:"wantsPress"`
	// Focus is set if it has been given the focus already.
	Focus *focusedField `json:"focus"`
}

// Entry is a value for a field of any kind. A checkbox takes "true" or "false".
type Entry struct {
	Ref   int
	Value string
}

// Type replaces the text of a field. With submit it then presses Enter.
func (a *Action) Type(ctx context.Context, ref int, text string, submit bool) error {
	return a.onRef(ctx, ref, func(ctx context.Context, d *document) error {
		_, field, err := a.setUnheard(ctx, d, []Entry{{ref, text}})
		switch {
		case field == nil:
		case field.Kind == "text":
			err = a.typeText(ctx, d, ref, *field, text)
		case field.Kind == "other" || field.Kind == "menu":
			err = a.typeInOpened(ctx, d, ref, *field, text)
		default:
			err = a.set(ctx, d, ref, *field, text)
		}
		if err != nil || !submit {
			return err
		}
		return a.dispatch(ctx, namedChord("Enter").events()...)
	})
}

// typeInOpened types in the field that pressing a control opens, as in a search box or a cell.
func (a *Action) typeInOpened(ctx context.Context, d *document, ref int, field fieldKind, text string) error {
	if opens, err := call[bool](ctx, d, "mayOpenField"); err != nil {
		return err
	} else if !opens {
		return refusef("%s does not take text; click it, or pick a field", field.Label)
	}
	field.WantsPress = true
	return a.typeText(ctx, d, ref, field, text)
}

// Fill sets fields in order, and returns how many it has set.
func (a *Action) Fill(ctx context.Context, entries []Entry) (set int, err error) {
	for stirred := false; set < len(entries); {
		count, err := a.fillSome(ctx, entries[set:])
		set, stirred = set+count, stirred || count > 0
		if _, refused := errors.AsType[*PageError](err); refused && stirred {
			// An earlier field may have yet to enable this one or load its options, or have left a list open over it.
			stirred, err = false, a.within(ctx, func(ctx context.Context) error { return a.settleTouched(ctx, timerPatience) })
		}
		if errors.Is(err, errGone) {
			err = refusef("the page was replaced before all its fields were set")
		}
		if err != nil {
			return set, err
		}
	}
	return set, nil
}

// fillSome sets the first entries: those that need no real input, and one more.
func (a *Action) fillSome(ctx context.Context, entries []Entry) (set int, err error) {
	err = a.onRef(ctx, entries[0].Ref, func(ctx context.Context, d *document) error {
		if locked(a.tab, func() bool { _, leaving := a.tab.activity.navigating[d.frame]; return leaving }) {
			return errGone // An earlier field has sent the form.
		}
		var next *fieldKind
		if set, next, err = a.setUnheard(ctx, d, entries); next == nil {
			return err
		}
		if err := a.set(ctx, d, entries[set].Ref, *next, entries[set].Value); err != nil {
			return err
		}
		set++
		return nil
	})
	return set, err
}

// setUnheard has the page set the first entries, for as long as no script would miss real input.
// It stops at a ref of another document. next, unless nil, describes the entry after those that are done.
func (a *Action) setUnheard(ctx context.Context, d *document, entries []Entry) (done int, next *fieldKind, err error) {
	sent := make([]map[string]any, len(entries))
	for i, entry := range entries {
		sent[i] = map[string]any{"ref": entry.Ref, "value": entry.Value}
		if checked, known := parseToggle(entry.Value); known {
			sent[i]["checked"] = checked
		}
	}
	progress, err := call[struct {
		Done int        `json:"done"`
		Next *fieldKind `json:"next"`
	}](ctx, d, "setUnheard", sent, time.Now().Add(longestBurst).UnixMilli(), longestBurst.Milliseconds())
	if _, refused := errors.AsType[*PageError](err); refused {
		err = &unsentError{err}
	}
	return progress.Done, progress.Next, err
}

func (a *Action) onField(ctx context.Context, ref int, step func(context.Context, *document, fieldKind) error) error {
	return a.onRef(ctx, ref, func(ctx context.Context, d *document) error {
		field, err := call[fieldKind](ctx, d, "inspectField", ref)
		if err != nil {
			return &unsentError{err}
		}
		return step(ctx, d, field)
	})
}

func (a *Action) set(ctx context.Context, d *document, ref int, field fieldKind, value string) error {
	switch field.Kind {
	case "text":
		if err := a.typeText(ctx, d, ref, field, value); err != nil || !field.Suggests || value == "" {
			return err
		}
		if clicked, _, err := a.clickOption(ctx, d, value); err != nil || !clicked {
			return err
		}
		return a.closeList(ctx, d, ref)
	case "picked":
		return run(ctx, d, "setPicked", ref, strings.TrimSpace(value))
	case "toggle":
		return a.toggle(ctx, d, ref, field, value)
	case "stepper":
		return a.step(ctx, d, ref, field, value)
	case "select", "menu":
		return a.choose(ctx, d, ref, field, []string{value})
	case "file":
		return refusef("%s takes files; use upload", field.Label)
	}
	return refusef("%s is not a field; click it instead", field.Label)
}

func parseToggle(value string) (checked, known bool) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true", "yes", "on", "checked", "1":
		return true, true
	case "false", "no", "off", "unchecked", "0", "":
		return false, true
	}
	return false, false
}

func (a *Action) toggle(ctx context.Context, d *document, ref int, field fieldKind, value string) error {
	wanted, known := parseToggle(value)
	if !known {
		return refusef(`%s takes "true" or "false"`, field.Label)
	}
	if field.Checked == wanted {
		return nil
	}
	if err := a.click(ctx, d, ref); err != nil {
		return err
	}
	for range 2 {
		if checked, err := call[bool](ctx, d, "isAimedChecked"); err != nil || checked == wanted {
			return ignoreGone(err)
		}
		if err := a.settleTouched(ctx, timerPatience); err != nil {
			return err
		}
	}
	return refusef("%s was clicked, but did not become %t", field.Label, wanted)
}

// step moves a custom slider or spinner with the arrow keys.
func (a *Action) step(ctx context.Context, d *document, ref int, field fieldKind, value string) error {
	wanted, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		return refusef("%s takes a number", field.Label)
	}
	if err := run(ctx, d, "focusField", ref, false); err != nil {
		return err
	}
	const mostPresses = 200
	for stride := 0.0; field.Number != wanted; {
		key, gap := "ArrowUp", wanted-field.Number
		if gap < 0 {
			key = "ArrowDown"
		}
		presses := 1
		if stride > 0 {
			presses = min(mostPresses, int(math.Round(math.Abs(gap)/stride)))
		}
		var events []inputEvent
		for range presses {
			events = append(events, namedChord(key).events()...)
		}
		if err := errors.Join(a.dispatch(ctx, events...), run(ctx, d, "nextFrame")); err != nil {
			return err
		}
		before := field.Number
		if field, err = call[fieldKind](ctx, d, "inspectField", ref); err != nil {
			return err
		}
		if math.Abs(wanted-field.Number) >= math.Abs(gap) {
			return refusef("%s stops at %g, and will not go to %g", field.Label, field.Number, wanted)
		}
		stride = math.Max(stride, math.Abs(field.Number-before)/float64(presses))
	}
	return nil
}

// Select chooses options by their text, in a native select or a custom one.
func (a *Action) Select(ctx context.Context, ref int, values []string) error {
	return a.onField(ctx, ref, func(ctx context.Context, d *document, field fieldKind) error {
		return a.choose(ctx, d, ref, field, values)
	})
}

func (a *Action) choose(ctx context.Context, d *document, ref int, field fieldKind, values []string) error {
	if field.Kind == "select" {
		key, err := call[string](ctx, d, "chooseOptions", ref, values)
		if err == nil && key != "" {
			err = a.dispatch(ctx, namedChord(key).events()...)
		}
		if err != nil {
			return err
		}
		return ignoreGone(run(ctx, d, "confirmOptions"))
	}
	if opens, err := call[bool](ctx, d, "mayOpenField"); err != nil {
		return err
	} else if !opens && field.Kind != "text" {
		return refusef("%s is not a list; click it to see what it offers", field.Label)
	}
	for i, value := range values {
		if err := a.chooseCustom(ctx, d, ref, field, value, i > 0); err != nil {
			return err
		}
	}
	return a.closeList(ctx, d, ref)
}

// closeList shuts a list that stays open after a choice. It would cover the next
// field, and some apply the choice only on closing.
func (a *Action) closeList(ctx context.Context, d *document, ref int) error {
	for _, shut := range []func() error{
		func() error { return a.dispatch(ctx, namedChord("Escape").events()...) },
		func() error { return run(ctx, d, "blurField") },
		func() error { return a.click(ctx, d, ref) },
	} {
		if err := a.settleTouched(ctx, timerPatience); err != nil {
			return err
		}
		if open, _ := call[bool](ctx, d, "isListOpen", ref); !open { // A control that has gone is not open.
			return nil
		}
		if err := shut(); err != nil {
			return err
		}
	}
	return nil
}

func (a *Action) chooseCustom(ctx context.Context, d *document, ref int, field fieldKind, value string, mayBeOpen bool) error {
	expanded, err := call[bool](ctx, d, "isExpanded", ref)
	if err != nil {
		return err
	}
	if expanded || mayBeOpen {
		if clicked, _, err := a.clickOption(ctx, d, value); clicked || err != nil {
			return err
		}
	}
	if !expanded {
		if err := a.click(ctx, d, ref); err != nil {
			return err
		}
	}
	clicked, list, err := a.clickOption(ctx, d, value)
	if !clicked && err == nil && list.CanFilter {
		if err := a.enter(ctx, d, focusedField{Plain: true, Empty: true, OwnKeys: true}, typeable(value, false), false); err != nil {
			return err
		}
		clicked, list, err = a.clickOption(ctx, d, value)
	}
	if clicked || err != nil {
		return err
	}
	return refusef("%s shows no single option %q; it offers: %s", field.Label, value, list.Offered)
}

type optionList struct {
	Found     bool   `json:"found"`
	CanFilter bool   `json:"canFilter"`
	Offered   string `json:"offered"`
}

// clickOption waits for a list to open or fill, and clicks the option if it is there.
func (a *Action) clickOption(ctx context.Context, d *document, value string) (clicked bool, list optionList, err error) {
	if err = a.settleTouched(ctx, timerPatience); err == nil {
		list, err = call[optionList](ctx, d, "findOption", value)
	}
	if err != nil || !list.Found {
		return false, list, err
	}
	return true, list, a.click(ctx, d, 0)
}

// chooser is a file dialog that a page asked for, and that was never shown.
type chooser struct {
	session port.Session
	page.EventFileChooserOpened
}

// Upload gives files to a file field, or to the chooser that clicking ref opens.
func (a *Action) Upload(ctx context.Context, ref int, paths []string) error {
	t := a.tab
	return a.onRef(ctx, ref, func(ctx context.Context, d *document) error {
		field, err := call[struct {
			Found    bool `json:"found"`
			Multiple bool `json:"multiple"`
		}](ctx, d, "findFileInput", ref)
		if err != nil {
			return &unsentError{err}
		}
		session, params := d.session, dom.SetFileInputFilesParams{Files: paths}
		if field.Found {
			defer d.releaseHandles()
			invocation := d.invocation("()=>yoke.aimed()", nil)
			invocation.ObjectGroup = objectGroup
			element, err := objectOf(ctx, port.Send(d.session, runtime.CallFunctionOn, invocation))
			if err != nil {
				return err
			}
			params.ObjectID = element.ObjectID
		} else {
			if err := errors.Join(a.click(ctx, d, ref), a.settleTouched(ctx, timerPatience)); err != nil {
				return err
			}
			var opened *chooser
			if !t.awaitFor(ctx, startPatience, func() bool { opened = t.activity.chooser; return opened != nil }) {
				return refusef("[%d] was clicked, but asked for no file; upload to the control that opens the file chooser", ref)
			}
			t.update(func() { t.activity.chooser = nil })
			session, params.BackendNodeID, field.Multiple = opened.session, opened.BackendNodeID, opened.Mode == page.FileChooserOpenedModeSelectMultiple
		}
		if len(paths) > 1 && !field.Multiple {
			return refusef("[%d] takes one file at a time", ref)
		}
		_, err = port.Call(ctx, session, dom.SetFileInputFiles, params)
		return err
	})
}
