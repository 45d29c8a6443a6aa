//go:build live

package contract

import (
	"errors"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoke/internal/testkit/liveollama"
	"yoke/llm"
	"yoke/llm/wire"
)

func TestLiveOllama(t *testing.T) {
	base := liveollama.Start(t)
	for _, d := range []dialect{ollamaDialect(), chatDialect(), responsesDialect(), anthropicDialect()} {
		t.Run(d.name, func(t *testing.T) {
			endpoint := wire.Endpoint{Provider: d.name, Model: liveollama.Model, BaseURL: base + d.base, Local: true}
			model := open(t, d, endpoint)
			streamsText(t, model)
			callsATool(t, model)

			request := ask("Tell a long story about a lighthouse.")
			request.System, request.MaxTokens = "", 16
			if reply, err := model.Chat(t.Context(), request, nil); kindOf(err) != llm.TooLong {
				t.Errorf("a reply at its limit gave %+v, %v", reply, err)
			}
			if d.name == "ollama" { // through the other protocols, Ollama drops what overflows
				if _, err := model.Chat(t.Context(), ask(strings.Repeat("many words ", 3000)), nil); kindOf(err) != llm.Overflow {
					t.Errorf("a prompt past the window gave %v", err)
				}
			}
			endpoint.Model = "absent"
			wantFailure(t, open(t, d, endpoint), llm.UnknownModel, "absent")
		})
	}
}

func ask(text string) llm.Request {
	return llm.Request{System: "Answer in one sentence.", MaxTokens: 200, Messages: []llm.Message{{Role: llm.User, Text: text}}}
}

func streamsText(t *testing.T, model llm.Model) {
	var pieces []string
	reply := chat(t, model, ask("What is the capital of France?"), func(delta llm.Delta) { pieces = append(pieces, delta.Text) })
	t.Logf("%q in %d pieces, %+v", reply.Message.Text, len(pieces), reply.Usage)
	if len(pieces) < 2 || strings.Join(pieces, "") != reply.Message.Text || reply.Usage.Input == 0 || reply.Usage.Output == 0 {
		t.Error("the reply was not streamed and counted")
	}
}

func callsATool(t *testing.T, model llm.Model) {
	const tries = 5 // the model is small, and it samples
	request := task()
	request.System, request.Messages[0].Text = "You operate a web browser by calling tools.", "Click the element whose ref is 7."
	for try := 1; try <= tries; try++ {
		reply, err := model.Chat(t.Context(), request, nil) // Ollama gives an empty reply for a call that it cannot parse
		t.Logf("try %d: %q, %+v, %v", try, reply.Message.Text, reply.Message.Calls, err)
		if calls := reply.Message.Calls; len(calls) == 1 && calls[0].Name == "click" && gjson.Get(calls[0].Arguments, "ref").Int() == 7 {
			result := llm.Message{Role: llm.ToolResult, CallID: calls[0].ID, Tool: "click", Text: strings.Repeat("Saved it. ", 20)}
			request.Messages = append(request.Messages, reply.Message, result)
			request.MaxTokens = 1 // only the prompt matters
			if next, err := model.Chat(t.Context(), request, nil); next.Usage.Input < reply.Usage.Input+60 {
				t.Errorf("the prompt has %d tokens with the call and its result, and %d without (%v)", next.Usage.Input, reply.Usage.Input, err)
			}
			return
		}
	}
	t.Errorf("no right call in %d tries", tries)
}

func open(t *testing.T, d dialect, endpoint wire.Endpoint) llm.Model {
	t.Helper()
	adapter, err := d.adapter(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return &wire.Model{Endpoint: endpoint, Adapter: adapter, Overrides: wire.Overrides{Context: 4096}}
}

func kindOf(err error) llm.Kind {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Kind
	}
	return ""
}
