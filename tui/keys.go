package tui

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

// leader stands for the leader key in a binding: "leader z" is ctrl+x, then z.
const leader = "leader"

// binding ties keys to the command of the same name.
type binding struct {
	name string
	keys []string
	hint string // a word or two, shown after the leader key
}

// bindings is the one table of keys. Hints, help and the manual come from it.
func bindings() []binding {
	return []binding{
		{"takeover", []string{"ctrl+o"}, ""},
		{"mode", []string{"shift+tab"}, ""},
		{"stop", []string{"esc"}, ""},
		{"interrupt", []string{"ctrl+c"}, ""},
		{"help", []string{"f1", "leader ?"}, "help"},
		{"newline", []string{"ctrl+j", "alt+enter", "shift+enter"}, ""},
		{"next", []string{"tab"}, ""},
		{"up", []string{"pgup"}, ""},
		{"down", []string{"pgdown"}, ""},
		{leader, []string{"ctrl+x"}, ""},
		{"chat", []string{"leader 1"}, "chat"},
		{"steps", []string{"leader 2"}, "plan"},
		{"actions", []string{"leader 3"}, "actions"},
		{"trace", []string{"leader 4"}, "trace"},
		{"page", []string{"leader p", "leader 5"}, "page"},
		{"zoom", []string{"leader z"}, "zoom"},
		{"search", []string{"leader /"}, "search"},
		{"again", []string{"leader n"}, "next match"},
		{"copy", []string{"leader y"}, "copy"},
		{"mouse", []string{"leader m"}, "mouse"},
		{"tabs", []string{"leader t"}, "tabs"},
		{"history", []string{"leader h"}, "history"},
		{"continue", []string{"leader c"}, "continue"},
		{"editor", []string{"leader ctrl+e", "leader e"}, "editor"},
		{"quit", []string{"leader q"}, "quit"},
	}
}

// keymap is the bindings with the person's changes.
type keymap struct {
	names map[string]string   // by key
	keys  map[string][]string // by name
}

// CheckKeys says what is wrong with the person's changes to the keys, if anything.
func CheckKeys(changes map[string]string) error {
	_, err := newKeymap(changes)
	return err
}

func newKeymap(changes map[string]string) (keymap, error) {
	k := keymap{map[string]string{}, map[string][]string{}}
	for _, b := range bindings() {
		k.keys[b.name] = b.keys
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if _, known := findCommand(name); !known && name != leader {
			return k, fmt.Errorf("[keys] in the config: no command is called %q; did you mean %q?", name, nearest(name, commandNames()))
		}
		k.keys[name] = nil
		for key := range strings.FieldsFuncSeq(changes[name], func(r rune) bool { return r == ',' }) {
			key = strings.Join(strings.Fields(strings.ToLower(key)), " ")
			if !bindable(key) {
				return k, fmt.Errorf(`[keys] in the config: %s cannot have the key %q; write one like "ctrl+g", "f2" or "leader g"`, name, key)
			}
			k.keys[name] = append(k.keys[name], key)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(k.keys)) {
		for _, key := range k.keys[name] {
			if other, taken := k.names[key]; taken && other != name {
				return k, fmt.Errorf("[keys] in the config: both %s and %s have the key %s; give one of them another", other, name, key)
			}
			k.names[key] = name
		}
	}
	return k, nil
}

// bindable accepts keys as Bubble Tea names them, but none that is needed for typing.
func bindable(key string) bool {
	key, led := strings.CutPrefix(key, leader+" ")
	base := key
	for _, modifier := range []string{"ctrl+", "alt+", "shift+", "super+"} {
		base = strings.TrimPrefix(base, modifier)
	}
	if len([]rune(base)) == 1 || slices.Contains([]string{"enter", "space", "backspace"}, base) {
		return led || base != key
	}
	named := "tab esc up down left right home end pgup pgdown insert delete f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12"
	return slices.Contains(strings.Fields(named), base)
}

// all spells out a command's keys.
func (k keymap) all(name string) []string {
	var keys []string
	for _, key := range k.keys[name] {
		if rest, led := strings.CutPrefix(key, leader+" "); led {
			if len(k.keys[leader]) == 0 {
				continue
			}
			key = k.keys[leader][0] + " " + rest
		}
		keys = append(keys, key)
	}
	return keys
}

// show is the shortest way to run a command: its first key, or else its name.
func (k keymap) show(name string) string { return append(k.all(name), "/"+name)[0] }

// press routes a key: to a popup, the card, the offers, a binding, a pane, or else the box.
func (m *model) press(key tea.KeyPressMsg) {
	sinceLastKey := time.Since(m.lastKey)
	m.lastKey = time.Now()
	typed := key.String()
	if m.leading {
		m.leading = false
		if name := m.keys.names[leader+" "+typed]; name != "" {
			m.execute(name, "")
		}
		return
	}
	switch name := m.keys.names[typed]; {
	case m.popup != nil && (typed == "esc" || name == "interrupt"):
		m.popup = nil
		m.abandonHeld()
	case m.popup != nil && name != "takeover":
		m.popup.update(m, key)
	case m.answerKey(key, sinceLastKey), m.offerKey(typed):
	case name == leader:
		m.leading = true
	case name != "":
		m.execute(name, "")
	case m.input.empty() && m.paneKey(typed):
	case typed == "enter":
		m.submit()
	case typed == "up" && m.input.browse(1), typed == "down" && m.input.browse(-1):
	default:
		m.input.update(key)
		m.complete()
	}
}
