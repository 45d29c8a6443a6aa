// Package redact blanks credentials in what a page logs, sends and holds. It
// knows them by value where it has been told them, and otherwise by shape.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Mask stands for what was blanked.
const Mask = "•••"

// Blanking every "en" or "1" would spoil a reply, so short values need more to go on.
const (
	shortestToken  = 8
	shortestSecret = 3
)

// Secrets is a set of values to blank. Its zero value blanks by shape alone.
type Secrets struct {
	known    map[string]string // each spelling, and what replaces it
	words    []string          // short values, blanked only as whole words
	replacer *strings.Replacer
}

// Token adds a value that a machine made up. A short one is taken for a setting, and ignored.
func (s *Secrets) Token(value string) {
	if len(value) < shortestToken {
		return
	}
	quoted, _ := json.Marshal(value) //nolint:errchkjson // A string always encodes.
	decoded, _ := url.QueryUnescape(value)
	for _, spelling := range []string{
		value, decoded, url.QueryEscape(value), url.PathEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"),
		html.EscapeString(value), string(quoted[1 : len(quoted)-1]), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value),
		base64.RawStdEncoding.EncodeToString([]byte(value)),
	} {
		if len(spelling) >= shortestToken {
			s.replace(spelling, Mask)
		}
	}
}

// Field adds what a secret field holds.
func (s *Secrets) Field(value string) {
	if s.Token(value); len(value) >= shortestSecret && len(value) < shortestToken {
		s.words = append(s.words, value, url.QueryEscape(value))
	}
}

// Cookie adds a cookie's value. A short one is blanked only after its name.
func (s *Secrets) Cookie(name, value string) {
	if s.Token(value); value != "" && name != "" {
		s.replace(name+"="+value, name+"="+Mask)
	}
}

// Header returns a header's value as it may be shown, and learns the credential in it.
func (s *Secrets) Header(name, value string) string {
	if !IsSensitive(name) {
		return value
	}
	if scheme, credential, ok := strings.Cut(value, " "); ok && strings.HasSuffix(strings.ToLower(name), "authorization") {
		s.Token(credential)
		return scheme + " " + Mask
	}
	s.Token(value)
	return Mask
}

// Add adds all that other holds.
func (s *Secrets) Add(other *Secrets) {
	for spelling, with := range other.known {
		s.replace(spelling, with)
	}
	s.words = append(s.words, other.words...)
}

func (s *Secrets) replace(spelling, with string) {
	if s.known == nil {
		s.known = map[string]string{}
	}
	s.known[spelling], s.replacer = with, nil
}

// Blank returns text without its credentials. Blank before cutting text short, or half of one may stay.
func (s *Secrets) Blank(text string) string {
	if s.replacer == nil {
		var pairs []string
		for _, spelling := range slices.SortedFunc(maps.Keys(s.known), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
			pairs = append(pairs, spelling, s.known[spelling])
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	text = s.replacer.Replace(text)
	for _, word := range s.words {
		text = blankWord(text, word)
	}
	return blankShapes(text)
}

func blankWord(text, word string) string {
	var out strings.Builder
	for {
		at := strings.Index(text, word)
		if at < 0 {
			return out.String() + text
		}
		end := at + len(word)
		if at > 0 && isAlphanumeric(text[at-1]) || end < len(text) && isAlphanumeric(text[end]) {
			out.WriteString(text[:end])
		} else {
			out.WriteString(text[:at] + Mask)
		}
		text = text[end:]
	}
}

func isAlphanumeric(b byte) bool {
	return b < unicode.MaxASCII && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
}
