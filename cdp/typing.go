package cdp

import (
	"context"
	"errors"
	"fmt"
	"html"
	"strings"
	"unicode"

	"github.com/chromedp/cdproto/input"

	"yoke/internal/safetext"
)

// longestKeyed is the longest text that is ever sent key by key.
const longestKeyed = 300

// focusedField is what js/fields.js knows about the field that is being typed in.
type focusedField struct {
	Plain        bool `json:"plain"` // an ordinary input or textarea, whose text is now selected
	Code         bool `json:"code"`  // a code editor, which indents and closes what is typed, but not what is pasted
	Empty        bool `json:"empty"`
	Multiline    bool `json:"multiline"`
	OneCharacter bool `json:"oneCharacter"` // the first of a code's boxes
	OwnKeys      bool `json:"ownKeys"`      // it listens for keys itself, as masks do
	HearsKeys    bool `json:"hearsKeys"`    // something around it does
}

type readBack struct {
	Exact bool   `json:"exact"`
	Close bool   `json:"close"` // it differs only as a mask or a change of case would make it
	Value string `json:"value"`
}

// typeText replaces a field's text and reads it back. It never presses Enter or Tab.
func (a *Action) typeText(ctx context.Context, d *document, ref int, field fieldKind, text string) error {
	var held readBack
	for _, careful := range []bool{false, true} {
		focused, err := a.focusField(ctx, d, ref, field, careful)
		if err != nil {
			return err
		}
		text = typeable(text, focused.Multiline)
		if err := a.enter(ctx, d, focused, text, careful); err != nil {
			return err
		}
		if held, err = a.readBack(ctx, d, text); errors.Is(err, errGone) {
			return nil // The page took the text and moved on, as after a code's last digit.
		} else if err != nil {
			return err
		}
		if held.Close || !focused.Plain || focused.OneCharacter || len(text) > longestKeyed {
			break
		}
	}
	if !held.Close {
		return refusef("%s did not take the text as typed, and now holds %q", field.Label, held.Value)
	}
	if !held.Exact {
		a.notes = append(a.notes, fmt.Sprintf("%s now holds %q.", field.Label, held.Value))
	}
	return nil
}

// focusField gives a field the focus and selects its text. It is pressed only the first time.
func (a *Action) focusField(ctx context.Context, d *document, ref int, field fieldKind, again bool) (focusedField, error) {
	if !again && field.Focus != nil {
		return *field.Focus, nil
	}
	if !again && field.WantsPress {
		if err := a.click(ctx, d, ref); err != nil {
			return focusedField{}, err
		}
	}
	return call[focusedField](ctx, d, "focusField", ref, field.WantsPress)
}

// readBack gives a field that disagrees time to finish its own work, and asks again.
func (a *Action) readBack(ctx context.Context, d *document, text string) (readBack, error) {
	held, err := call[readBack](ctx, d, "readBack", text)
	if err != nil || held.Exact {
		return held, err
	}
	if err := a.settleTouched(ctx, startPatience/2); err != nil {
		return held, err
	}
	return call[readBack](ctx, d, "readBack", text)
}

// typeable drops what a field cannot hold, and what a page would take for a key.
func typeable(text string, multiline bool) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if !multiline {
		text = strings.TrimRight(text, "\n")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case (r == '\n' || r == '\t') && !multiline:
			return ' '
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, text)
}

// enter sends text as cheaply as the field allows: at once, with only the last
// character as a key for listeners around it, or key by key.
func (a *Action) enter(ctx context.Context, d *document, field focusedField, text string, careful bool) error {
	if field.OneCharacter && len(text) > 1 {
		return a.enterCode(ctx, d, text)
	}
	if !field.Plain {
		if err := a.dispatch(ctx, selectAll().events()...); err != nil {
			return err
		}
		// Editors learn of the selection a task later.
		if err := run(ctx, d, "nextFrame"); err != nil {
			return err
		}
	}
	if field.Code && text != "" {
		if offer, err := call[pasteOffer](ctx, d, "offerPaste", text, ""); err != nil || offer.Taken {
			return err
		}
	}
	keyed := field.Plain && (careful || field.OwnKeys && !field.Multiline) && len(text) <= longestKeyed
	var events []inputEvent
	if !field.Empty && (keyed || text == "") {
		events = namedChord("Backspace").events()
	}
	runes := []rune(text)
	split := len(runes)
	if keyed {
		split = 0
	} else if field.HearsKeys && field.Plain && split > 0 && isKey(runes[split-1]) {
		split--
	}
	if split > 0 {
		events = append(events, input.InsertTextParams{Text: string(runes[:split])})
	}
	for _, r := range runes[split:] {
		if careful {
			// Some masks move the caret from a timer after each key.
			if err := errors.Join(a.dispatch(ctx, events...), a.settleTouched(ctx, startPatience/10)); err != nil {
				return err
			}
			events = nil
		}
		events = append(events, keystroke(r)...)
	}
	return a.dispatch(ctx, events...)
}

func isKey(r rune) bool { return r >= ' ' && r <= '~' }

func keystroke(r rune) []inputEvent {
	if unicode.IsControl(r) {
		return []inputEvent{input.InsertTextParams{Text: string(r)}}
	}
	return Chord{key: keyFor(r)}.events()
}

func (a *Action) enterCode(ctx context.Context, d *document, code string) error {
	for i, r := range []rune(code) {
		if found, err := call[bool](ctx, d, "focusCodeBox", i); err != nil || !found {
			return ignoreGone(err) // Reading back says what is missing.
		}
		if err := a.dispatch(ctx, keystroke(r)...); err != nil {
			return err
		}
	}
	return nil
}

// Paste enters text at the focus as a paste would, without the system's clipboard.
func (a *Action) Paste(ctx context.Context, text string) error { return a.paste(ctx, text, "") }

// PasteRows pastes a block of cells into a spreadsheet. Formulas stay text.
func (a *Action) PasteRows(ctx context.Context, rows [][]string) error {
	var plain, table strings.Builder
	table.WriteString("<table>")
	for i, row := range rows {
		if i > 0 {
			plain.WriteByte('\n')
		}
		table.WriteString("<tr>")
		for j, cell := range row {
			if j > 0 {
				plain.WriteByte('\t')
			}
			cell = safetext.Cell(cell)
			table.WriteString("<td>" + strings.ReplaceAll(html.EscapeString(cell), "\n", "<br>") + "</td>")
			if strings.ContainsAny(cell, "\t\r\n") || strings.HasPrefix(cell, `"`) {
				cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			plain.WriteString(cell)
		}
		table.WriteString("</tr>")
	}
	return a.paste(ctx, plain.String(), table.String()+"</table>")
}

type pasteOffer struct {
	Taken    bool `json:"taken"`
	Heard    bool `json:"heard"`
	Editable bool `json:"editable"`
}

func (a *Action) paste(ctx context.Context, text, markup string) error {
	return a.onFocus(ctx, func(ctx context.Context, d *document) error {
		offer, err := call[pasteOffer](ctx, d, "offerPaste", text, markup)
		switch {
		case err != nil || offer.Taken:
			return err
		case offer.Editable:
			return a.dispatch(ctx, input.InsertTextParams{Text: text})
		case !offer.Heard:
			return refusef("nothing that takes text has the focus; click the field or the first cell, then paste")
		}
		return nil
	})
}
