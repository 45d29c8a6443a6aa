package testkit

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Request is what a Model was shown.
type Request struct {
	N         int // its place among the model's requests, from 0
	Messages  []Message
	Tools     []string // the names of the tools on offer
	MaxTokens int
	Body      []byte // the JSON as sent

	t testing.TB
}

// Message is one turn of a Request.
type Message struct {
	Role, Text string
	Images     int
	Calls      []ToolCall
}

// Text is the text of every message.
func (r *Request) Text() string { return joinText(r.Messages) }

// Last is the text of the messages since the model's last reply.
func (r *Request) Last() string {
	start := len(r.Messages)
	for start > 0 && r.Messages[start-1].Role != "assistant" {
		start--
	}
	return joinText(r.Messages[start:])
}

// Ref returns the ref of the control with this name, from the newest message
// that shows one. If there is none it fails the test, and returns 0.
func (r *Request) Ref(name string) int {
	for _, message := range slices.Backward(r.Messages) {
		if ref, ok := FindRef(message.Text, name); ok {
			return ref
		}
	}
	r.t.Errorf("the model was shown no control named %q in:\n%s", name, r.Text())
	return 0
}

// FindRef returns the ref of the first control in view with exactly this name.
// The name may follow its role, as in `button Save`.
func FindRef(view, name string) (int, bool) {
	for _, control := range regexp.MustCompile(`\[(\d+)\] ?([\w-]+) (?:("(?:[^"\\\n]|\\.)*")|([^\[\n]*))`).FindAllStringSubmatch(view, -1) {
		shown, err := strconv.Unquote(control[3])
		if err != nil {
			shown = strings.TrimSpace(control[4])
		}
		if name == shown || name == control[2]+" "+shown {
			ref, err := strconv.Atoi(control[1])
			return ref, err == nil
		}
	}
	return 0, false
}

// Ref is FindRef for a control that must be there.
func Ref(t testing.TB, view, name string) int {
	t.Helper()
	ref, ok := FindRef(view, name)
	if !ok {
		t.Fatalf("no control is named %q in:\n%s", name, view)
	}
	return ref
}

func joinText(messages []Message) string {
	texts := make([]string, len(messages))
	for i, message := range messages {
		texts[i] = message.Text
	}
	return strings.Join(texts, "\n")
}

func parseRequest(t testing.TB, body []byte) (*Request, error) {
	var wire struct {
		Messages []struct {
			Role      string
			Content   content
			ToolCalls []struct{ Function ToolCall } `json:"tool_calls"`
		}
		Tools               []struct{ Function struct{ Name string } }
		MaxTokens           int `json:"max_tokens"`
		MaxCompletionTokens int `json:"max_completion_tokens"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	request := &Request{t: t, Body: body, MaxTokens: max(wire.MaxTokens, wire.MaxCompletionTokens)}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	for _, sent := range wire.Messages {
		message := Message{Role: sent.Role}
		for _, part := range sent.Content {
			message.Text += part.Text
			if part.Type == "image_url" {
				message.Images++
			}
		}
		for _, call := range sent.ToolCalls {
			message.Calls = append(message.Calls, call.Function)
		}
		request.Messages = append(request.Messages, message)
	}
	return request, nil
}

type part struct{ Type, Text string }

// content is sent either as a string or as a list of parts.
type content []part

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]part)(c))
}
