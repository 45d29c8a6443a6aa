package gate

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var (
	//go:embed data/sites.txt
	sitesFile string
	//go:embed data/controls.txt
	controlsFile string
	//go:embed data/requests.txt
	requestsFile string

	siteLists    = sync.OnceValue(func() map[string][]string { return readLists(sitesFile) })
	controlWords = sync.OnceValue(func() vocabulary { return readVocabulary(controlsFile) })
	requestWords = sync.OnceValue(func() vocabulary { return readVocabulary(requestsFile) })
)

func readLists(file string) map[string][]string {
	lists := map[string][]string{}
	name := ""
	for line := range strings.Lines(file) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			name = strings.Trim(line, "[]")
		default:
			lists[name] = append(lists[name], strings.Split(line, ", ")...)
		}
	}
	return lists
}

// words is text as it is matched: lower case, with one space around each word.
type words string

// wordsOf drops invisible characters, so that they cannot split a word.
func wordsOf(text string) words {
	folded := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			return unicode.ToLower(r)
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return ' '
	}, norm.NFKC.String(text))
	return words(" " + strings.Join(strings.Fields(folded), " ") + " ")
}

// wordsOfName also splits a programmer's name, such as deleteAccount.
func wordsOfName(name string) words {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return wordsOf(spaced.String())
}

// count takes three letters of a script without spaces for one word.
func (w words) count() int {
	letters := 0
	for _, r := range w {
		if unspaced(r) {
			letters++
		}
	}
	return max(len(strings.Fields(string(w))), letters/3)
}

func (w words) first(n int) words {
	fields := strings.Fields(string(w))
	return words(" " + strings.Join(fields[:min(n, len(fields))], " ") + " ")
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// vocabulary holds named lists of phrases.
type vocabulary map[string][]string

func readVocabulary(file string) vocabulary {
	lists := readLists(file)
	for _, phrases := range lists {
		for i, phrase := range phrases {
			phrases[i] = string(wordsOf(phrase))
			if strings.ContainsFunc(phrase, unspaced) {
				phrases[i] = strings.TrimSpace(phrases[i])
			}
		}
	}
	return lists
}

func (v vocabulary) has(list string, text words) bool {
	return slices.ContainsFunc(v[list], func(phrase string) bool { return strings.Contains(string(text), phrase) })
}

// deed is a kind of commit.
type deed string

const (
	paying    deed = "pay"
	deleting  deed = "delete"
	sending   deed = "send"
	uploading deed = "upload"
	scripting deed = "script"
	calling   deed = "call" // a tool of a page's or of another program's, which may do anything
)

// openEnded reports whether the person approves it word for word, whatever it goes on to do.
func (d deed) openEnded() bool { return d == scripting || d == calling }

// sure returns the deed that text names beyond doubt, if any.
func (v vocabulary) sure(text words) deed { return v.deedIn("", text) }

// likely also counts the words that only sometimes commit.
func (v vocabulary) likely(text words) deed {
	if found := v.sure(text); found != "" {
		return found
	}
	return v.deedIn("maybe-", text)
}

func (v vocabulary) deedIn(prefix string, text words) deed {
	for _, candidate := range []deed{paying, deleting, sending} {
		if v.has(prefix+string(candidate), text) {
			return candidate
		}
	}
	return ""
}
