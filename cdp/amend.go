package cdp

import (
	"context"
	"errors"
	"strings"

	"github.com/chromedp/cdproto/input"
)

// heldText is all that a field holds.
type heldText struct {
	Text string `json:"text"`
	// Copied is set for an editor that draws only some lines, and gives up the rest to a copy.
	Copied bool `json:"copied"`
	Rich   bool `json:"rich"`
}

// WholeText returns all that a field or an editor holds, drawn or not.
func (a *Action) WholeText(ctx context.Context, ref int) (text string, err error) {
	err = a.onText(ctx, ref, func(ctx context.Context, _ *document, _ fieldKind, held heldText) error {
		text = held.Text
		return a.deselect(ctx)
	})
	return text, err
}

// Amend replaces the one place where a field holds old or, if old is empty, adds to
// its end. The rest keeps its spacing and its formatting.
func (a *Action) Amend(ctx context.Context, ref int, old, text string) error {
	return a.onText(ctx, ref, func(ctx context.Context, d *document, field fieldKind, held heldText) error {
		old, text = typeable(old, true), typeable(text, true)
		wanted := held.Text + text
		if old != "" {
			if count := strings.Count(held.Text, old); count != 1 {
				return errors.Join(refusef("%s holds that text %d times, so nothing was changed; give a part that it holds exactly once", field.Label, count), a.deselect(ctx))
			}
			wanted = strings.Replace(held.Text, old, text, 1)
		}
		var err error
		if held.Copied {
			err = a.enter(ctx, d, focusedField{Code: true}, wanted, false)
		} else if err = run(ctx, d, "selectPart", old); err == nil && text != "" {
			err = a.dispatch(ctx, input.InsertTextParams{Text: text})
		} else if err == nil && old != "" {
			err = a.dispatch(ctx, namedChord("Backspace").events()...)
		}
		if err == nil {
			err = a.settleTouched(ctx, startPatience) // Some editors take a paste in later.
		}
		if err != nil {
			return err
		}
		if held, err = a.heldText(ctx, d, held.Copied); err != nil {
			return err
		}
		if held.Text != wanted && (!held.Rich || strings.Join(strings.Fields(held.Text), "") != strings.Join(strings.Fields(wanted), "")) {
			a.notes = append(a.notes, field.Label+" did not take the change exactly. Look at its text before you save it.")
		}
		return a.deselect(ctx)
	})
}

// onText runs a step on a focused field whose text is all selected.
func (a *Action) onText(ctx context.Context, ref int, step func(context.Context, *document, fieldKind, heldText) error) error {
	return a.onField(ctx, ref, func(ctx context.Context, d *document, field fieldKind) error {
		if field.Kind != "text" {
			return refusef("%s holds no text to change", field.Label)
		}
		focused, err := a.focusField(ctx, d, ref, field, false)
		if err != nil {
			return err
		}
		held, err := a.heldText(ctx, d, !focused.Plain)
		if err != nil {
			return err
		}
		return step(ctx, d, field, held)
	})
}

func (a *Action) heldText(ctx context.Context, d *document, selectFirst bool) (heldText, error) {
	if selectFirst {
		if err := a.dispatch(ctx, selectAll().events()...); err != nil {
			return heldText{}, err
		}
	}
	return call[heldText](ctx, d, "heldText", selectFirst)
}

// deselect keeps the next key from replacing everything.
func (a *Action) deselect(ctx context.Context) error {
	return a.dispatch(ctx, namedChord("ArrowRight").events()...)
}
