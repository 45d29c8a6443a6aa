// Package safetext keeps text from pages and models from acting as anything
// but text, in a terminal or in a model's prompt.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Block returns s without anything that a terminal would obey or that would
// reorder or hide text. Newlines and tabs stay. It is safe to apply to each
// piece of a stream, since no piece can keep an escape character.
func Block(s string) string {
	if !strings.ContainsFunc(s, needsCleaning) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\x1b':
			size = escapeLength(s)
		case r == '\r' && !strings.HasPrefix(s, "\r\n"), r == '\u2028', r == '\u2029':
			out.WriteByte('\n')
		case !unsafe(r):
			out.WriteRune(r)
		}
		s = s[size:]
	}
	return out.String()
}

// Line is Block on one line: each run of white space becomes one space.
func Line(s string) string {
	return strings.Join(strings.Fields(Block(s)), " ")
}

// Exact is for values that a person approves: it spells out what Block would
// drop, as in \u001b, so that nothing in s goes unseen. Newlines stay.
func Exact(s string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if unsafe(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Clip shortens s to at most limit characters, the last being an ellipsis.
func Clip(s string, limit int) string {
	if utf8.RuneCountInString(s) <= limit {
		return s
	}
	if limit < 1 {
		return ""
	}
	return string([]rune(s)[:limit-1]) + "…"
}

// needsCleaning also catches invalid UTF-8, whose bytes may be 8-bit controls.
func needsCleaning(r rune) bool { return r == utf8.RuneError || unsafe(r) }

// unsafe spares the zero-width joiners, which Persian, Indic scripts and emoji need.
func unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == '\x7f'
	}
	isTag := r >= 0xE0000 && r <= 0xE007F
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || isTag || r == '\u2028' || r == '\u2029'
}

// escapeLength measures a colour or cursor sequence, so that none of it is left
// as litter. Of any other sequence only the escape goes, and the rest shows.
func escapeLength(s string) int {
	if !strings.HasPrefix(s, "\x1b[") {
		return 1
	}
	rest := strings.TrimLeft(s[2:], "0123456789;:?")
	if rest == "" || rest[0] < '@' || rest[0] > '~' {
		return 1
	}
	return len(s) - len(rest) + 1
}
