package testkit

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// ModelName is the one model that a Model's server lists.
const ModelName = "scripted"

// Model is an OpenAI-compatible streaming server whose replies come from a Script.
type Model struct {
	// URL is the base URL, ending in /v1.
	URL string

	t      testing.TB
	script Script
	mu     sync.Mutex // numbers the requests
	log    journal[*Request]
}

// Script answers one request. It runs on the server's goroutine, so it must
// not call t.Fatal. It may block until ctx ends, which is when yoke hangs up.
type Script func(ctx context.Context, r *Request) Reply

// Step is one turn of Steps.
type Step func(r *Request) Reply

// Steps answers each request with the next step, and any further one with an error.
func Steps(steps ...Step) Script {
	return func(_ context.Context, r *Request) Reply {
		if r.N >= len(steps) {
			r.t.Errorf("the model was asked %d times, but its script has %d steps; it was last shown:\n%s", r.N+1, len(steps), r.Last())
			return Reply{Status: http.StatusBadRequest, Text: "the script has ended"}
		}
		return steps[r.N](r)
	}
}

// Reply is what the model answers.
type Reply struct {
	Text, Thinking string
	Calls          []ToolCall
	// Status, if set, makes the reply an HTTP error with Text as its message.
	Status int
}

// ToolCall is a call with its arguments as JSON text.
type ToolCall struct{ Name, Arguments string }

// Args are a call's arguments.
type Args map[string]any

// Say is a reply of plain text, which ends a run.
func Say(text string) Reply { return Reply{Text: text} }

// Call is a reply of one tool call.
func Call(name string, args Args) Reply { return Reply{}.Call(name, args) }

// Call adds another call to the reply.
func (r Reply) Call(name string, args Args) Reply {
	if args == nil {
		args = Args{}
	}
	r.Calls = append(r.Calls, ToolCall{name, mustJSON(args)})
	return r
}

// NewModel serves script until the test ends. Warm-up requests, which ask for
// one token, are answered without the script and are not recorded.
func NewModel(t testing.TB, script Script) *Model {
	m := &Model{t: t, script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", m.chat)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, Args{"object": "list", "data": []Args{{"id": ModelName, "object": "model", "max_model_len": 32768}}})
	})
	m.URL = serve(t, mux) + "/v1"
	return m
}

// Flags point yoke at this model.
func (m *Model) Flags() []string {
	return []string{"--provider", "openai-compatible", "--base-url", m.URL, "--model", ModelName}
}

// Requests returns the requests so far, oldest first.
func (m *Model) Requests() []*Request { return m.log.all() }

// Await returns request n, counted from 0, waiting for it if need be.
func (m *Model) Await(t testing.TB, n int) *Request {
	t.Helper()
	return m.log.await(t, "the model's request "+strconv.Itoa(n), func(i int, _ *Request) bool { return i == n })
}

func (m *Model) chat(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // yoke hung up.
	}
	request, err := parseRequest(m.t, body)
	if err != nil {
		m.t.Errorf("the model was sent a malformed request: %v", err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if request.MaxTokens == 1 {
		stream(w, request, Say("."))
		return
	}
	m.mu.Lock()
	request.N = len(m.log.all())
	m.log.add(request)
	m.mu.Unlock()

	reply := m.script(r.Context(), request)
	if reply.Status != 0 {
		writeJSON(w, reply.Status, Args{"error": Args{"message": reply.Text}})
		return
	}
	stream(w, request, reply)
}

// stream sends text word by word and arguments in two pieces, as real servers do.
func stream(w http.ResponseWriter, request *Request, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	written := 0
	send := func(chunk Args) {
		chunk["id"], chunk["object"], chunk["model"] = "reply", "chat.completion.chunk", ModelName
		_, _ = fmt.Fprintf(w, "data: %s\n\n", mustJSON(chunk))
		_ = http.NewResponseController(w).Flush()
	}
	delta := func(fields Args) {
		written++
		send(Args{"choices": []Args{{"index": 0, "delta": fields}}})
	}
	delta(Args{"role": "assistant"})
	if reply.Thinking != "" {
		delta(Args{"reasoning_content": reply.Thinking})
	}
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		delta(Args{"content": word})
	}
	finish := "stop"
	for i, call := range reply.Calls {
		finish = "tool_calls"
		arguments := []rune(call.Arguments)
		head, tail := string(arguments[:len(arguments)/2]), string(arguments[len(arguments)/2:])
		id := fmt.Sprintf("call_%d_%d", request.N, i)
		delta(Args{"tool_calls": []Args{{"index": i, "id": id, "type": "function", "function": Args{"name": call.Name, "arguments": head}}}})
		delta(Args{"tool_calls": []Args{{"index": i, "function": Args{"arguments": tail}}}})
	}
	send(Args{"choices": []Args{{"index": 0, "delta": Args{}, "finish_reason": finish}}})
	read := len(request.Body) / 4
	send(Args{"choices": []Args{}, "usage": Args{"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}})
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, mustJSON(value))
}

func mustJSON(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}
