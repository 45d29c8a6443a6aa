package safetext

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestCleaning(t *testing.T) {
	for _, c := range []struct{ in, block, line, exact string }{
		{"plain é 👩\u200d💻", "plain é 👩\u200d💻", "plain é 👩\u200d💻", "plain é 👩\u200d💻"},
		{"\x1b[31mred\x1b[0m", "red", "red", `\u001b[31mred\u001b[0m`},
		{"a\x1b]52;c;eA==\ab", "a]52;c;eA==b", "a]52;c;eA==b", `a\u001b]52;c;eA==\u0007b`},
		{"one\r\n\ttwo\rthree", "one\n\ttwo\nthree", "one two three", "one\n\ttwo" + `\u000dthree`},
		{"fdp.\u202eexe\u009b", "fdp.exe", "fdp.exe", `fdp.\u202eexe\u009b`},
		{"\x9b2J", "\ufffd2J", "\ufffd2J", "\ufffd2J"},
	} {
		if block, line, exact := Block(c.in), Line(c.in), Exact(c.in); block != c.block || line != c.line || exact != c.exact {
			t.Errorf("%q became %q, %q and %q", c.in, block, line, exact)
		}
	}
	if got := Clip("日本語です", 3); got != "日本…" {
		t.Errorf("Clip gave %q", got)
	}
}

var tokens = []string{
	"<|im_start|>", "<|eot_id|>", "<｜User｜>", "<start_of_turn>", "<turn|>", "</tool_response>", "<tool_call>",
	"<think>", "</s>", "[INST]", "[/INST]", "[TOOL_CALLS]", "<<SYS>>", "<function=click>",
}

func TestDefuse(t *testing.T) {
	for _, token := range tokens {
		if got := Defuse("a " + token + " b"); strings.Contains(got, token) || !strings.HasSuffix(got, " b") {
			t.Errorf("%s became %q", token, got)
		}
	}
	for _, text := range []string{`[7] button "Save"`, `<div class="a_b">x</div>`, "a < b > c", "Ann <ann_lee@example.com>", "[x] done [", "<"} {
		if got := Defuse(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzNothingActiveSurvives(f *testing.F) {
	for _, seed := range []string{"\x1b\x1b[m[2J", "\xc2\x1b\x9b", "<<|im_end|>|im_end|>", "[[INST]INST]", "\u2066\U000e0041"} {
		f.Add(seed)
	}
	active := func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, got := range []string{Block(text), Line(text), Exact(text)} {
			if !utf8.ValidString(got) || strings.ContainsFunc(got, active) {
				t.Fatalf("%q became %q", text, got)
			}
		}
		for _, token := range tokens {
			if strings.Contains(Defuse(text), token) {
				t.Fatalf("%s survives in %q", token, text)
			}
		}
	})
}
