package openai

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoke/llm"
	"yoke/llm/wire"
)

// serve answers each route with its text, and keeps the last request's body.
func serve(t *testing.T, routes map[string]string) (model *wire.Model, lastBody func() string) {
	t.Helper()
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			bodies <- string(body)
		}
		text, ok := routes[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		} else if gjson.Valid(text) {
			w.Header().Set("Content-Type", "application/json")
		}
		fmt.Fprint(w, text)
	}))
	t.Cleanup(server.Close)
	endpoint := wire.Endpoint{Model: "m", BaseURL: server.URL + "/v1"}
	return &wire.Model{Endpoint: endpoint, Adapter: NewChat(endpoint), Assumed: wire.Traits{Context: 1, Tools: true}}, func() string { return <-bodies }
}

func TestReadsTraitsFromEachServer(t *testing.T) {
	for name, c := range map[string]struct {
		routes map[string]string
		want   llm.Info
	}{
		"no listing": {nil, llm.Info{Context: 1, Tools: true}},
		"vLLM":       {map[string]string{"/v1/models": `{"data":[{"id":"other","max_model_len":5},{"id":"m","max_model_len":4096}]}`}, llm.Info{Context: 4096, Tools: true}},
		"llama.cpp": {map[string]string{
			"/v1/models": `{"data":[{"id":"a.gguf","owned_by":"llamacpp","meta":{"n_ctx_train":131072}}]}`,
			"/props":     `{"default_generation_settings":{"n_ctx":2048},"modalities":{"vision":true},"chat_template":"<think>","chat_template_caps":{"supports_tool_calls":false}}`,
		}, llm.Info{Context: 2048, Vision: true, Thinking: true}},
		"LM Studio": {map[string]string{
			"/v1/models":     `{"data":[{"id":"m","owned_by":"organization_owner"}]}`,
			"/api/v1/models": `{"models":[{"key":"m","max_context_length":131072,"loaded_instances":[{"config":{"context_length":3000}}],"capabilities":{"vision":true}}]}`,
		}, llm.Info{Context: 3000, Tools: true, Vision: true}},
		"Ollama": {map[string]string{
			"/v1/models": `{"data":[{"id":"other"},{"id":"m:latest","owned_by":"library"}]}`,
			"/api/ps":    `{"models":[{"name":"m:latest","context_length":32768}]}`,
		}, llm.Info{Context: 32768, Tools: true}},
		"OpenRouter": {map[string]string{
			"/v1/models": `{"data":[{"id":"m","context_length":9000,"architecture":{"input_modalities":["text","image"]},"supported_parameters":["reasoning"],"pricing":{"prompt":"0.000001","completion":"0.000002"}}]}`,
		}, llm.Info{Context: 9000, Vision: true, Thinking: true, Priced: true}},
	} {
		model, _ := serve(t, c.routes)
		c.want.Model, c.want.Address = "m", model.Endpoint.BaseURL
		if got, err := model.Info(t.Context()); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func streamOf(deltas ...string) map[string]string {
	var events strings.Builder
	for _, delta := range deltas {
		events.WriteString(`data: {"choices":[{"delta":` + delta + "}]}\n\n")
	}
	return map[string]string{"/v1/chat/completions": events.String() + `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n"}
}

func TestCallsThatShareAnIndexOrHaveObjectArguments(t *testing.T) {
	model, _ := serve(t, streamOf(
		`{"tool_calls":[{"index":0,"id":"a","function":{"name":"click","arguments":{"ref":1}}}]}`,
		`{"tool_calls":[{"index":0,"id":"b","function":{"name":"read"}}]}`,
		`{"tool_calls":[{"id":"c","function":{"name":"click","arguments":"{\"ref\":"}}]}`,
		`{"tool_calls":[{"id":"c","function":{"name":"click","arguments":"2}"}}]}`,
	))
	reply, err := model.Chat(t.Context(), llm.Request{}, nil)
	want := []llm.Call{{ID: "a", Name: "click", Arguments: `{"ref":1}`}, {ID: "b", Name: "read", Arguments: "{}"}, {ID: "c", Name: "click", Arguments: `{"ref":2}`}}
	if err != nil || !reflect.DeepEqual(reply.Message.Calls, want) {
		t.Errorf("got %+v, %v", reply.Message.Calls, err)
	}
}

func TestReplaysSignedReasoning(t *testing.T) {
	model, lastBody := serve(t, streamOf(
		`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]}`,
		`{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b"}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"s"}]}`,
		`{"tool_calls":[{"index":0,"id":"a","function":{"name":"read"},"extra_content":{"google":{"thought_signature":"g"}}}]}`,
	))
	reply, err := model.Chat(t.Context(), llm.Request{}, nil)
	if lastBody(); err != nil || reply.Message.Thinking != "ab" {
		t.Fatal(reply, err)
	}
	if _, err := model.Chat(t.Context(), llm.Request{Messages: []llm.Message{reply.Message}}, nil); err != nil {
		t.Fatal(err)
	}
	sent := gjson.Get(lastBody(), "messages.0")
	if sent.Get("reasoning_details").Raw != `[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"}]` ||
		sent.Get("tool_calls.0.extra_content.google.thought_signature").Str != "g" {
		t.Errorf("sent %s", sent)
	}
}

func TestReplaysReasoningWhereItCame(t *testing.T) {
	for _, c := range []struct{ delta, field, want string }{
		{`{"reasoning":"a","content":"b"}`, "reasoning", `"a"`},
		{`{"content":"<think>a</think> b"}`, "content", `"<think>a</think> b"`},
		{`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]},{"type":"text","text":"b"}]}`,
			"content", `[{"type":"thinking","thinking":[{"type":"text","text":"a"}]},{"type":"text","text":"b"}]`},
	} {
		model, lastBody := serve(t, streamOf(c.delta))
		reply, err := model.Chat(t.Context(), llm.Request{}, nil)
		if lastBody(); err != nil || reply.Message.Thinking != "a" || reply.Message.Text != "b" {
			t.Fatal(reply, err)
		}
		if _, err := model.Chat(t.Context(), llm.Request{Messages: []llm.Message{reply.Message}}, nil); err != nil {
			t.Fatal(err)
		}
		if sent := gjson.Get(lastBody(), "messages.0"); !reflect.DeepEqual(sent.Get(c.field).Value(), gjson.Parse(c.want).Value()) {
			t.Errorf("%s went back as %s", c.delta, sent)
		}
	}
}

func TestFitsAnotherModelsTurnsToTheProvider(t *testing.T) {
	request := llm.Request{Messages: []llm.Message{
		{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "read", Arguments: "{}"}}},
		{Role: llm.ToolResult, CallID: "a", Text: "text"},
		{Role: llm.User, Text: "more"},
	}}
	for _, c := range []struct{ provider, path, want string }{
		{"mistral", "#.role", `["assistant","tool","assistant","user"]`},
		{"deepseek", "#.reasoning_content", `[" "]`},
		{"groq", "#.reasoning_content", `[]`},
		{"groq", "#.role", `["assistant","tool","user"]`},
	} {
		messages, err := NewChat(wire.Endpoint{Provider: c.provider}).messages(request)
		sent, _ := json.Marshal(messages)
		if err != nil || gjson.GetBytes(sent, c.path).Raw != c.want {
			t.Errorf("%s was sent %s, %v", c.provider, sent, err)
		}
	}
}

func TestAStreamWithNoFinishReason(t *testing.T) {
	for arguments, whole := range map[string]bool{`{}`: true, `{"ref":`: false} {
		event := fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"read","arguments":%q}}]}}]}`, arguments)
		model, _ := serve(t, map[string]string{"/v1/chat/completions": "data: " + event + "\n\ndata: [DONE]\n\n"})
		ctx, stop := context.WithCancel(t.Context())
		reply, err := model.Chat(ctx, llm.Request{}, func(llm.Delta) { stop() }) // the one delta is a retry's notice
		stop()
		if (err == nil) != whole || (len(reply.Message.Calls) == 1) != whole {
			t.Errorf("%s gave %+v, %v", arguments, reply.Message.Calls, err)
		}
	}
}

func TestAServerThatDoesNotStream(t *testing.T) {
	model, _ := serve(t, map[string]string{"/v1/chat/completions": `{"choices":[{"finish_reason":"tool_calls","message":{"content":"Hi","tool_calls":[
		{"function":{"name":"read","arguments":"{}"}},{"function":{"name":"snapshot","arguments":"{}"}}]}}],"usage":{"prompt_tokens":3}}`})
	reply, err := model.Chat(t.Context(), llm.Request{}, nil)
	if err != nil || reply.Message.Text != "Hi" || len(reply.Message.Calls) != 2 || reply.Usage.Input != 3 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestTranscribe(t *testing.T) {
	model, lastBody := serve(t, map[string]string{"/v1/audio/transcriptions": `{"text":" open the inbox "}`})
	text, err := Transcribe(t.Context(), model.Endpoint, []byte("RIFFsound"))
	if err != nil || text != "open the inbox" || !strings.Contains(lastBody(), "RIFFsound") {
		t.Errorf("got %q, %v", text, err)
	}
}
