package tokens

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestEstimateCountsWhatLengthHides(t *testing.T) {
	for text, least := range map[string]int{"1234567890": 10, "東京の天気": 5, "a b c d e": 5, strings.Repeat("aZ", 50): 40} {
		if got := Estimate(text); got < least {
			t.Errorf("%q is %d tokens, want at least %d", text, got, least)
		}
	}
}

func TestSplitGivesTheLongestHeadThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`([a-z]{1,9} {1,3}){0,40}`)).Draw(t, "text")
		limit := rapid.IntRange(0, 50).Draw(t, "limit")
		head, rest := Split(text, limit)
		if head+rest != text || !utf8.ValidString(head) || Estimate(head) > limit {
			t.Fatalf("split into %q and %q", head, rest)
		}
		if _, size := utf8.DecodeRuneInString(rest); size > 0 && Estimate(head+rest[:size]) <= limit {
			t.Fatalf("%q could have been longer", head)
		}
	})
}

func FuzzSplitLosesNothing(f *testing.F) {
	f.Add("Some words, 中文 and 12345.", uint8(3))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		if head, rest := Split(text, int(limit)); head+rest != text || Estimate(head) > int(limit) {
			t.Errorf("%q within %d: %q and %q", text, limit, head, rest)
		}
	})
}
