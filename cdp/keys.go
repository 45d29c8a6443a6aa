package cdp

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"
)

// Modifiers, as the protocol numbers them.
const (
	alt int64 = 1 << iota
	control
	meta
	shift
)

func modifierOf(key string) int64 {
	return map[string]int64{"Alt": alt, "Control": control, "Meta": meta, "Shift": shift}[key]
}

// namedKeys finds a key by its lower-case name, or by what people and models also call it.
var namedKeys = sync.OnceValue(func() map[string]kb.Key {
	keys := map[string]kb.Key{"space": *kb.Keys[' '], "plus": *kb.Keys['+']}
	for _, key := range kb.Keys {
		if len(key.Key) > 1 {
			keys[strings.ToLower(key.Key)] = *key
		}
	}
	for alias, name := range map[string]string{
		"ctrl": "control", "cmd": "meta", "command": "meta", "option": "alt", "return": "enter", "esc": "escape", "del": "delete",
		"up": "arrowup", "down": "arrowdown", "left": "arrowleft", "right": "arrowright", "pgup": "pageup", "pgdown": "pagedown", "spacebar": "space",
	} {
		keys[alias] = keys[name]
	}
	return keys
})

// Chord is a key with its modifiers.
type Chord struct {
	held []kb.Key
	key  kb.Key
}

// ParseChord reads a key such as "Enter", "a" or "ctrl+shift+ArrowLeft".
func ParseChord(text string) (Chord, error) {
	if text != " " {
		text = strings.TrimSpace(text)
	}
	names := strings.Split(text, "+")
	if text == "+" || strings.HasSuffix(text, "++") {
		names = append(names[:len(names)-2], "+")
	}
	var chord Chord
	for i, name := range names {
		key, known := namedKeys()[strings.ToLower(strings.TrimSpace(name))]
		if r, size := utf8.DecodeRuneInString(name); size > 0 && size == len(name) && unicode.IsGraphic(r) {
			if i > 0 && r < utf8.RuneSelf {
				r = unicode.ToLower(r)
				if chord.modifiers()&shift != 0 {
					r = unicode.ToUpper(r)
				}
			}
			key, known = keyFor(r), true
		}
		switch last := i == len(names)-1; {
		case !known || !last && modifierOf(key.Key) == 0:
			return Chord{}, refusef("there is no key %q; use one character or a name such as Enter, Tab, Escape, ArrowDown or Control+a, and type for text", text)
		case last:
			chord.key = key
		default:
			chord.held = append(chord.held, key)
		}
	}
	return chord, nil
}

func keyFor(r rune) kb.Key {
	if key, ok := kb.Keys[r]; ok && r < utf8.RuneSelf {
		return *key
	}
	return kb.Key{Key: string(r), Text: string(r), Unmodified: string(r), Print: true}
}

func namedChord(name string) Chord { return Chord{key: namedKeys()[strings.ToLower(name)]} }

// String spells the chord one way, whatever it was called: "Control+a", "Enter", "Space".
func (c Chord) String() string {
	var names []string
	for _, key := range c.held {
		names = append(names, key.Key)
	}
	if c.key.Key == " " {
		return strings.Join(append(names, "Space"), "+")
	}
	return strings.Join(append(names, c.key.Key), "+")
}

func (c Chord) modifiers() (all int64) {
	for _, key := range c.held {
		all |= modifierOf(key.Key)
	}
	return all
}

func (c Chord) events() []inputEvent {
	event := func(kind input.DispatchKeyEventType, key kb.Key, modifiers int64) input.DispatchKeyEventParams {
		return input.DispatchKeyEventParams{Type: kind, Key: key.Key, Code: key.Code, WindowsVirtualKeyCode: key.Windows, Modifiers: modifiers}
	}
	var down, up []inputEvent
	var modifiers int64
	for _, key := range c.held {
		up = append([]inputEvent{event(input.DispatchKeyEventTypeKeyUp, key, modifiers)}, up...)
		modifiers |= modifierOf(key.Key)
		down = append(down, event(input.DispatchKeyEventTypeRawKeyDown, key, modifiers))
	}
	if c.key.Shift {
		modifiers |= shift
	}
	press := event(input.DispatchKeyEventTypeRawKeyDown, c.key, modifiers)
	if c.key.Print && modifiers&^shift == 0 {
		press.Type, press.Text, press.UnmodifiedText = input.DispatchKeyEventTypeKeyDown, c.key.Text, c.key.Unmodified
	}
	// On macOS the menu bar, not the page, turns these keys into commands.
	if command := map[string]string{"a": "selectAll", "z": "undo"}[c.key.Key]; command != "" && (modifiers == control || modifiers == meta) {
		press.Commands = []string{command}
	}
	return append(append(down, press, event(input.DispatchKeyEventTypeKeyUp, c.key, modifiers)), up...)
}

func selectAll() Chord {
	modifier := "control"
	if runtime.GOOS == "darwin" {
		modifier = "meta"
	}
	return Chord{held: []kb.Key{namedKeys()[modifier]}, key: keyFor('a')}
}

// Press presses a chord wherever the focus is.
func (a *Action) Press(ctx context.Context, chord Chord) error {
	return a.onFocus(ctx, func(ctx context.Context, d *document) error {
		if err := a.dispatch(ctx, chord.events()...); err != nil || chord.key.Print {
			return err
		}
		// Keys that scroll, and editors that draw, show it at the next frame.
		return ignoreGone(run(ctx, d, "nextFrame"))
	})
}

// onFocus runs one step on the document that has the focus.
func (a *Action) onFocus(ctx context.Context, step func(context.Context, *document) error) error {
	return a.onTop(ctx, func(ctx context.Context, d *document) error {
		if len(a.tab.allDocuments()) > 1 {
			var err error
			if d, _, err = a.tab.focus(ctx); err != nil {
				return &unsentError{err}
			}
			a.touch(d)
		}
		return step(ctx, d)
	})
}
