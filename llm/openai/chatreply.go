package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	sdk "github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"yoke/llm"
	"yoke/llm/wire"
)

// chatReplay is what compatible servers add to a turn and need back.
type chatReplay struct {
	Fields     map[string]any          `json:"fields,omitempty"`
	CallExtras map[int]json.RawMessage `json:"call_extras,omitempty"` // Gemini's thought signatures
}

// chatReply joins chunks. The SDK's accumulator drops reasoning, and merges the
// calls of servers that give them all one index.
type chatReply struct {
	turn   *wire.Turn
	callAt map[int64]int // a chunk's index -> the place in turn.Calls
	// reasoning goes back in the field that it came in.
	reasoning      []byte
	reasoningField string
	text           []byte
	details        []map[string]any
	callExtras     map[int]json.RawMessage
}

func (r *chatReply) add(chunk sdk.ChatCompletionChunk) error {
	if err := wire.FaultIn(chunk.RawJSON()); err != nil {
		return err
	}
	if usage := chunk.Usage; usage.PromptTokens > 0 {
		extra := gjson.Parse(usage.RawJSON())
		r.turn.Usage = llm.Usage{
			Input:  int(usage.PromptTokens),
			Cached: int(cmp.Or(usage.PromptTokensDetails.CachedTokens, extra.Get("prompt_cache_hit_tokens").Int(), extra.Get("cached_tokens").Int())),
			Output: int(max(usage.CompletionTokens, usage.TotalTokens-usage.PromptTokens)), // xAI counts reasoning apart
			Cost:   extra.Get("cost").Float(),
		}
		r.turn.CacheWritten = int(extra.Get("prompt_tokens_details.cache_write_tokens").Int())
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	delta := gjson.Parse(choice.Delta.RawJSON())
	r.addReasoning(delta)
	r.addContent(delta.Get("content"))
	r.turn.Say(choice.Delta.Refusal)
	for _, call := range choice.Delta.ToolCalls {
		r.addCall(call)
	}
	switch choice.FinishReason {
	case "":
	case "length", "model_length":
		r.turn.Ending = wire.AtLimit
	case "content_filter":
		r.turn.Ending = wire.Filtered
	case "error", "insufficient_system_resource":
		return cmp.Or[error](wire.FaultIn(choice.RawJSON()), &wire.ServerError{Body: "the reply ended with " + choice.FinishReason})
	default:
		r.turn.Ending = max(r.turn.Ending, wire.Finished)
	}
	return nil
}

// addContent takes text, or the list of parts that Mistral's reasoning models send.
func (r *chatReply) addContent(content gjson.Result) {
	r.say(content.Str)
	for _, part := range content.Array() {
		for _, thought := range part.Get("thinking").Array() {
			r.think("content", thought.Get("text").Str)
		}
		if part.IsObject() {
			r.say(part.Get("text").Str)
		}
	}
}

func (r *chatReply) say(text string) {
	r.text = append(r.text, text...)
	r.turn.Say(text)
}

func (r *chatReply) think(field, text string) {
	if text != "" {
		r.reasoning, r.reasoningField = append(r.reasoning, text...), field
		r.turn.Think(text)
	}
}

func (r *chatReply) addReasoning(delta gjson.Result) {
	if content := delta.Get("reasoning_content").Str; content != "" { // some servers fill both fields
		r.think("reasoning_content", content)
	} else {
		r.think("reasoning", delta.Get("reasoning").Str)
	}
	for _, piece := range delta.Get("reasoning_details").Array() {
		if detail, ok := piece.Value().(map[string]any); ok {
			r.addDetail(detail)
		}
	}
}

// addDetail rebuilds OpenRouter's reasoning blocks, whose signature covers their whole text.
func (r *chatReply) addDetail(piece map[string]any) {
	if n := len(r.details); n > 0 && piece["type"] != "reasoning.encrypted" {
		last := r.details[n-1]
		kind, _ := piece["type"].(string)
		index, _ := piece["index"].(float64)
		if lastIndex, _ := last["index"].(float64); last["type"] == kind && lastIndex == index {
			for field, value := range piece {
				text, _ := value.(string)
				if before, _ := last[field].(string); field == "text" || field == "summary" {
					last[field] = before + text
				} else if text != "" {
					last[field] = text
				}
			}
			return
		}
	}
	r.details = append(r.details, piece)
}

func (r *chatReply) addCall(piece sdk.ChatCompletionChunkChoiceDeltaToolCall) {
	if r.callAt == nil {
		r.callAt, r.callExtras = map[int64]int{}, map[int]json.RawMessage{}
	}
	at, begun := r.callAt[piece.Index]
	if !begun || isAnother(r.turn.Calls[at], piece) {
		at = len(r.turn.Calls)
		r.callAt[piece.Index] = at
		r.turn.Calls = append(r.turn.Calls, llm.Call{ID: piece.ID})
	}
	call, raw := &r.turn.Calls[at], gjson.Parse(piece.RawJSON())
	call.Name = cmp.Or(call.Name, piece.Function.Name)
	call.Arguments += raw.Get("function.arguments").String() // a few servers send an object
	if extra := raw.Get("extra_content"); extra.IsObject() {
		r.callExtras[at] = json.RawMessage(extra.Raw)
	}
}

// isAnother reports whether piece starts a new call, though it has the index of call.
func isAnother(call llm.Call, piece sdk.ChatCompletionChunkChoiceDeltaToolCall) bool {
	if piece.Function.Name == "" {
		return false
	}
	if piece.ID != "" && call.ID != "" {
		return piece.ID != call.ID
	}
	return piece.Function.Arguments != "" && gjson.Valid(call.Arguments)
}

// finish ends a stream, which done says was closed by its server's own mark.
func (r *chatReply) finish(done bool) (err error) {
	halfCall := func(call llm.Call) bool { return !gjson.Valid(call.Arguments) }
	if r.turn.Ending == wire.Unfinished && done && !slices.ContainsFunc(r.turn.Calls, halfCall) { // a few servers give no finish_reason
		r.turn.Ending = wire.Finished
	}
	replay := chatReplay{Fields: map[string]any{}, CallExtras: r.callExtras}
	if len(r.details) > 0 {
		replay.Fields["reasoning_details"] = r.details
	}
	switch {
	case r.reasoningField == "content":
		part := func(text []byte) map[string]any { return map[string]any{"type": "text", "text": string(text)} }
		parts := []any{map[string]any{"type": "thinking", "thinking": []any{part(r.reasoning)}}}
		if len(r.text) > 0 {
			parts = append(parts, part(r.text))
		}
		replay.Fields["content"] = parts
	case bytes.HasPrefix(bytes.TrimSpace(r.text), []byte("<think>")):
		replay.Fields["content"] = string(r.text)
	case r.reasoningField == "reasoning_content", r.reasoningField == "reasoning" && len(r.details) == 0:
		replay.Fields[r.reasoningField] = string(r.reasoning)
	}
	if len(replay.Fields)+len(replay.CallExtras) > 0 {
		r.turn.Replay, err = json.Marshal(replay)
	}
	return err
}
