package cdp

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"yoke/cdp/devlog"
)

func FuzzAChordsSpellingIsStable(f *testing.F) {
	for _, seed := range []string{"Enter", "ctrl+shift+ArrowLeft", "+", "cmd++", " ", "alt+é", "shift+a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		chord, err := ParseChord(text)
		if err != nil {
			return
		}
		// The gate judges the spelling, so it must name the keys that are sent.
		if again, err := ParseChord(chord.String()); err != nil || again.String() != chord.String() {
			t.Errorf("%q is spelt %q, which reads as %q, %v", text, chord, again, err)
		}
	})
}

func FuzzAPagesWordsHoldNoRef(f *testing.F) {
	for _, seed := range []string{"[7] a", "[[1]2]", "[07]", "0,12,[3] link"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parseLine(text)
		for ref := range refsIn(" " + UnlikeRefs(text)) {
			t.Errorf("%q still holds ref %d as %q", text, ref, UnlikeRefs(text))
		}
	})
}

func FuzzChangesAccountForEveryLine(f *testing.F) {
	f.Add("abcd", "axcdb")
	f.Fuzz(func(t *testing.T, was, is string) {
		before, after := strings.Split(was[:min(len(was), 200)], ""), strings.Split(is[:min(len(is), 200)], "")
		added, gone := newLines(before, after)
		untold := slices.ContainsFunc(after, func(l string) bool { return !slices.Contains(before, l) && !slices.Contains(added, l) })
		if untold || len(before)-gone != len(after)-len(added) {
			t.Errorf("from %q to %q: %q added, %d gone", was, is, added, gone)
		}
	})
}

func FuzzSourceMap(f *testing.F) {
	f.Add(`{"version":3,"sources":["a.js"],"sourcesContent":["x"],"names":["n"],"mappings":"AAAAA,CAAC;ACCA"}`)
	base := &url.URL{Scheme: "http", Host: "a", Path: "/a.map"}
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := parseSourceMap(base, []byte(text)); (m == nil) == (err == nil) {
			t.Errorf("got %v and %v", m, err)
		} else if m != nil {
			m.original(devlog.Frame{Line: 1, Column: 1})
			m.original(devlog.Frame{Line: 2, Column: 6})
		}
	})
}

func TestAnUntitledPageGivesItsAddressOnce(t *testing.T) {
	if got := (Page{Tab: "t3", Title: "about:blank", URL: "about:blank"}).Heading(); got != "t3 about:blank" {
		t.Errorf("the heading is %q", got)
	}
}
