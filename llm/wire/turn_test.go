package wire

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"yoke/llm"
)

func TestReasoningInTagsIsSplitOffHoweverItArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SampledFrom([]string{thinkOpen, thinkClose, "<", "</th", "<thi", " ", "\n", "é"})
		written := strings.Join(rapid.SliceOf(words).Draw(t, "written"), "")
		text, thought := written, ""
		if rest, tagged := strings.CutPrefix(strings.TrimLeft(written, " \n"), thinkOpen); tagged {
			thought, text, _ = strings.Cut(rest, thinkClose)
			text = strings.TrimLeft(text, " \n")
		}

		var streamed llm.Delta
		turn := Turn{stream: func(delta llm.Delta) {
			streamed.Text += delta.Text
			streamed.Thinking += delta.Thinking
		}}
		for rest := []rune(written); len(rest) > 0; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
			turn.Say(string(rest[:n]))
			rest = rest[n:]
		}
		turn.release()
		if string(turn.text) != text || string(turn.thinking) != thought || streamed != (llm.Delta{Text: text, Thinking: thought}) {
			t.Fatalf("text %q, reasoning %q, streamed %+v", turn.text, turn.thinking, streamed)
		}
	})
}
