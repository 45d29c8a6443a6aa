package wire

import (
	"encoding/json"
	"strings"
	"unicode"

	"yoke/llm"
)

// Ending is how a reply ended.
type Ending int

// A stream that stops while Unfinished was cut.
const (
	Unfinished Ending = iota
	Finished
	AtLimit
	Filtered
)

// Turn collects one reply.
type Turn struct {
	Calls        []llm.Call
	Replay       json.RawMessage // what must go back with this turn, if anything
	Usage        llm.Usage
	CacheWritten int // tokens of Usage.Input that were written to the cache
	Ending       Ending

	text, thinking []byte
	stream         func(llm.Delta)

	tags tagState
	held string // text that may be the start of a tag
}

// A server with no parser for a model's reasoning leaves it at the start of the text, in these tags.
const thinkOpen, thinkClose = "<think>", "</think>"

type tagState int

const (
	beforeTags tagState = iota
	insideTags
	afterTags // the space that follows them is dropped
	plainText
)

// Say adds to the reply's text.
func (t *Turn) Say(text string) {
	t.held += text
	if t.tags == beforeTags {
		start := strings.TrimLeftFunc(t.held, unicode.IsSpace)
		if rest, opens := strings.CutPrefix(start, thinkOpen); opens {
			t.tags, t.held = insideTags, rest
		} else if !strings.HasPrefix(thinkOpen, start) {
			t.tags = plainText
		}
	}
	if t.tags == insideTags {
		thought, rest, closes := strings.Cut(t.held, thinkClose)
		if closes {
			t.tags = afterTags
		} else if i := strings.LastIndexByte(thought, '<'); i >= 0 && strings.HasPrefix(thinkClose, thought[i:]) {
			thought, rest = thought[:i], thought[i:]
		}
		t.Think(thought)
		t.held = rest
	}
	if t.tags == afterTags {
		if t.held = strings.TrimLeftFunc(t.held, unicode.IsSpace); t.held != "" {
			t.tags = plainText
		}
	}
	if t.tags == plainText {
		t.release()
	}
}

// release passes on the text that was held back.
func (t *Turn) release() {
	if t.tags == insideTags {
		t.Think(t.held)
	} else if t.held != "" {
		t.text = append(t.text, t.held...)
		t.stream(llm.Delta{Text: t.held})
	}
	t.held = ""
}

// Think adds to the reply's reasoning.
func (t *Turn) Think(text string) {
	if text != "" {
		t.thinking = append(t.thinking, text...)
		t.stream(llm.Delta{Thinking: text})
	}
}
