//go:build live

package contract

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yoke/internal/testkit"
	"yoke/llm"
	"yoke/llm/setup"
	"yoke/llm/wire"
)

func TestLiveOllama(t *testing.T) {
	base, name := liveOllama(t)
	for _, d := range dialects() {
		if d.name == "azure" || d.name == "bedrock" || d.name == "gemini" {
			continue // Ollama speaks the other four
		}
		t.Run(d.name, func(t *testing.T) {
			endpoint := wire.Endpoint{Provider: d.name, Model: name, BaseURL: base + d.base, Local: true}
			model := open(t, d, endpoint)
			request := llm.Request{System: "Answer in one sentence.", MaxTokens: 200, Messages: []llm.Message{{Role: llm.User, Text: "What is the capital of France?"}}}
			var pieces []string
			reply := chat(t, model, request, func(delta llm.Delta) { pieces = append(pieces, delta.Text) })
			t.Logf("%q in %d pieces, %+v", reply.Message.Text, len(pieces), reply.Usage)
			if len(pieces) < 2 || strings.Join(pieces, "") != reply.Message.Text || reply.Usage.Input == 0 || reply.Usage.Output == 0 {
				t.Error("the reply was not streamed and counted")
			}

			// So small a model calls no tool reliably, but the server must read calls and results.
			history := answered(t, llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "click", Arguments: `{"ref":7}`}, {ID: "b", Name: "type", Arguments: `{}`}}})
			history.MaxTokens = 1
			first := history
			first.Messages = history.Messages[:1]
			if short, long := promptSize(t, model, first), promptSize(t, model, history); long < short+30 {
				t.Errorf("the prompt has %d tokens with calls and results, and %d without", long, short)
			}

			endpoint.Model = "absent"
			wantFailure(t, open(t, d, endpoint), llm.UnknownModel, "absent")
			if d.name == "ollama" {
				request.Messages[0].Text = strings.Repeat("many words ", 3000)
				if _, err := model.Chat(t.Context(), request, nil); kindOf(err) != llm.Overflow {
					t.Errorf("a prompt past the window gave %v", err)
				}
			}
		})
	}
}

// liveOllama sets up an Ollama of its own, as yoke would for a person. The
// program and the weights are kept in the cache folder for the next run.
func liveOllama(t *testing.T) (base, model string) {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(cache, "yoke-test", "ollama")
	t.Setenv("OLLAMA_MODELS", filepath.Join(dir, "models"))
	t.Setenv("OLLAMA_NO_CLOUD", "1")
	base = fmt.Sprint("http://127.0.0.1:", testkit.FreePort(t))
	server, err := setup.New(wire.Endpoint{Provider: "ollama", BaseURL: base, Local: true}, dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	if err := server.Ensure(t.Context(), func(llm.Progress) {}); err != nil {
		t.Fatal(err)
	}
	if model, err = server.Import(t.Context(), "HuggingFaceTB/SmolLM2-135M-Instruct", "", func(llm.Progress) {}); err != nil {
		t.Fatal(err)
	}
	return base, model
}

func open(t *testing.T, d dialect, endpoint wire.Endpoint) llm.Model {
	t.Helper()
	adapter, err := d.adapter(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return &wire.Model{Endpoint: endpoint, Adapter: adapter, Overrides: wire.Overrides{Context: 4096}}
}

func promptSize(t *testing.T, model llm.Model, request llm.Request) int {
	t.Helper()
	reply, err := model.Chat(t.Context(), request, nil)
	if err != nil && kindOf(err) != llm.TooLong && kindOf(err) != llm.Empty {
		t.Fatal(err)
	}
	return reply.Usage.Input
}

func kindOf(err error) llm.Kind {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Kind
	}
	return ""
}
