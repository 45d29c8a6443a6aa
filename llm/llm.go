// Package llm is one small interface to chat models, with an adapter for each
// wire protocol.
package llm

import (
	"context"
	"encoding/json"
)

// Model is a chat model on some server. It is safe for concurrent use.
type Model interface {
	// Info reads the model's limits from its server, with overrides applied. It
	// remembers them for a while, so they may change from call to call.
	Info(ctx context.Context) (Info, error)
	// Chat sends a request and streams the reply to stream, which may be nil.
	// The calls in a Reply are always whole. Failures are of type *Error, or the
	// context's error. A failed Reply still holds its Usage, and no calls.
	Chat(ctx context.Context, request Request, stream func(Delta)) (Reply, error)
}

// Info is what a model can do.
type Info struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Context  int    `json:"context"` // the window, in tokens
	Tools    bool   `json:"tools"`
	Vision   bool   `json:"vision"`
	Thinking bool   `json:"thinking"`
	Local    bool   `json:"local"`  // the model runs on this machine
	Priced   bool   `json:"priced"` // Usage.Cost is known
	Address  string `json:"-"`      // its server's base URL
}

// Role says who a message is from.
type Role string

// The roles of a conversation.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one turn.
type Message struct {
	Role     Role     `json:"role"`
	Text     string   `json:"text,omitempty"`
	Thinking string   `json:"thinking,omitempty"`
	Images   []Image  `json:"images,omitempty"`
	Calls    []Call   `json:"calls,omitempty"`
	CallID   string   `json:"call_id,omitempty"` // the call that a tool result answers
	Tool     string   `json:"tool,omitempty"`    // and that call's name
	Payload  *Payload `json:"payload,omitempty"`
}

// Payload is an assistant turn as its provider sent it, to be replayed
// unchanged to that provider and model alone. Whoever edits a turn's Text or
// Calls must drop its Payload.
type Payload struct {
	Origin string          `json:"origin"`
	Data   json.RawMessage `json:"data,omitempty"`
}

// Image is a picture for a model with vision.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Call is a tool call. Arguments are as the model wrote them, valid JSON or not.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Tool describes a tool to the model. Schema is a plain JSON Schema object.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parameters"`
}

// Request is a whole prompt.
type Request struct {
	System    string          `json:"system"`
	Tools     []Tool          `json:"tools,omitempty"`
	Messages  []Message       `json:"messages"`
	Format    json.RawMessage `json:"format,omitempty"` // a JSON Schema for the reply's text; never with Tools
	MaxTokens int             `json:"max_tokens,omitempty"`
}

// Delta is a piece of a reply in flight.
type Delta struct {
	Text, Thinking string
	// Retry says why the request is being sent again. Earlier deltas are void.
	Retry string
}

// Reply is a finished assistant turn.
type Reply struct {
	Message Message
	Usage   Usage
}

// Usage counts tokens. Input includes Cached.
type Usage struct {
	Input  int     `json:"input"`
	Cached int     `json:"cached"`
	Output int     `json:"output"`
	Cost   float64 `json:"cost"` // US dollars; 0 when local or unknown
}

// Plus returns the sum of two counts.
func (u Usage) Plus(more Usage) Usage {
	return Usage{u.Input + more.Input, u.Cached + more.Cached, u.Output + more.Output, u.Cost + more.Cost}
}
