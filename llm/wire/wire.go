// Package wire holds what the adapters share: credentials, time limits, retries
// and the wording of failures. An adapter only translates one protocol.
package wire

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"time"

	"yoke/llm"
)

// Adapter speaks one protocol for one model, through an Endpoint's Client.
type Adapter interface {
	// Models lists the ids of the chat models that the server has.
	Models(ctx context.Context) ([]string, error)
	// Describe corrects traits with whatever the server says of the model.
	Describe(ctx context.Context, traits *Traits) error
	// Stream makes one attempt at a request, and fills in turn as the reply arrives.
	Stream(ctx context.Context, request llm.Request, traits Traits, turn *Turn) error
}

// Endpoint is a model at an address.
type Endpoint struct {
	Provider, Model string
	BaseURL         string            // with no last slash
	Headers         map[string]string // sent to BaseURL's origin alone
	Key             string            // likewise
	KeyHeader       string            // empty for a bearer token
	KeyEnv          string            // named in advice
	Local           bool
	Moved           bool // BaseURL is not the provider's usual address
	// Stall is the longest silence to bear. Zero suits it to the server.
	Stall time.Duration
}

// Traits is what is known of a model.
type Traits struct {
	Context, MaxOutput      int
	Tools, Vision, Thinking bool
	// Think is whether the person wants reasoning; nil leaves it to the model.
	Think *bool
	// Efforts are the named levels of reasoning that the model takes, least first.
	Efforts []string
	// Controls are the protocol's other words for turning reasoning on and off
	// that the model takes. They are empty when unknown.
	Controls []string
	// Hosted is set when a local server only relays to a cloud.
	Hosted bool
	Price  *Price
}

// ThinkingOn reports whether the person turned reasoning on.
func (t Traits) ThinkingOn() bool { return t.Think != nil && *t.Think }

// ThinkingOff reports whether the person turned reasoning off.
func (t Traits) ThinkingOff() bool { return t.Think != nil && !*t.Think }

// Price is US dollars for a million tokens.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// Replay returns what an adapter stored with one of its own turns, or nil.
func Replay(message llm.Message) json.RawMessage {
	if message.Payload == nil {
		return nil
	}
	return message.Payload.Data
}

// DataURL writes an image as a data: address.
func DataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
