// Package openai has the adapters for OpenAI's two protocols: Chat Completions,
// which most other servers speak too, and Responses.
package openai

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"yoke/llm/wire"
)

const (
	maxBody            = 32 << 20
	leastOllamaContext = 4096
)

// server is what both protocols share: the listing of models and their traits.
type server struct{ wire.Endpoint }

// options configure one SDK service. The SDK's whole client is never built,
// since it reads OpenAI's key from the environment whatever the address.
func (s server) options() []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(s.BaseURL), option.WithHTTPClient(s.Client()), option.WithMaxRetries(0)}
}

// get fetches JSON whose shape differs from server to server.
func (s server) get(ctx context.Context, address string) (gjson.Result, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return gjson.Result{}, err
	}
	response, err := s.Client().Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	return gjson.ParseBytes(body), err
}

func (s server) listing(ctx context.Context) ([]gjson.Result, error) {
	list, err := s.get(ctx, s.BaseURL+"/models")
	if !list.IsArray() { // Together sends the bare array
		list = list.Get("data")
	}
	return list.Array(), err
}

// Models implements wire.Adapter.
func (s server) Models(ctx context.Context) ([]string, error) {
	entries, err := s.listing(ctx)
	var ids []string
	for _, entry := range entries {
		if id := entry.Get("id").Str; id != "" && !strings.Contains(strings.ToLower(id), "embed") {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Describe implements wire.Adapter.
func (s server) Describe(ctx context.Context, traits *wire.Traits) error {
	entries, err := s.listing(ctx)
	if err != nil {
		return wire.Optional(err)
	}
	var entry gjson.Result
	isModel := func(e gjson.Result) bool { return e.Get("id").Str == s.Model || e.Get("id").Str == s.Model+":latest" }
	if i := slices.IndexFunc(entries, isModel); i >= 0 {
		entry = entries[i]
	} else if len(entries) == 1 { // a server with one model answers to any name
		entry = entries[0]
	}
	readEntry(entry, traits)

	root := strings.TrimSuffix(s.BaseURL, "/v1")
	switch owner := entry.Get("owned_by").Str; {
	case s.Provider == "llama.cpp", owner == "llamacpp":
		props, err := s.get(ctx, root+"/props")
		readLlamaProps(props, traits)
		return wire.Optional(err)
	case s.Provider == "lmstudio", owner == "organization_owner":
		list, err := s.get(ctx, root+"/api/v1/models")
		for _, model := range list.Get("models").Array() {
			if model.Get("key").Str == s.Model {
				readLMStudioModel(model, traits)
			}
		}
		return wire.Optional(err)
	case owner == "library" && !traits.Hosted:
		// This is Ollama, which through these routes keeps its own window and drops what overflows.
		traits.Context = leastOllamaContext
		loaded, err := s.get(ctx, root+"/api/ps")
		for _, model := range loaded.Get("models").Array() {
			if model.Get("name").Str == entry.Get("id").Str {
				readSize(model.Get("context_length"), &traits.Context)
			}
		}
		return wire.Optional(err)
	}
	return nil
}

// readEntry reads the fields that vLLM, SGLang, OpenRouter, Groq and Mistral add to a listing.
func readEntry(entry gjson.Result, traits *wire.Traits) {
	for _, field := range []string{"max_context_length", "context_window", "context_length", "max_model_len"} {
		readSize(entry.Get(field), &traits.Context)
	}
	readFlag(entry.Get("capabilities.vision"), &traits.Vision)
	readFlag(entry.Get("capabilities.function_calling"), &traits.Tools)
	readMember(entry.Get("architecture.input_modalities"), "image", &traits.Vision)
	readMember(entry.Get("supported_parameters"), "tools", &traits.Tools)
	readMember(entry.Get("supported_parameters"), "reasoning", &traits.Thinking)
	if pricing := entry.Get("pricing"); pricing.Get("prompt").Type == gjson.String {
		perMillion := func(field string) float64 { return pricing.Get(field).Float() * 1e6 }
		input := perMillion("prompt")
		price := wire.Price{
			Input: input, Output: perMillion("completion"),
			CacheRead: cmp.Or(perMillion("input_cache_read"), input), CacheWrite: cmp.Or(perMillion("input_cache_write"), input),
		}
		if min(price.Input, price.Output, price.CacheRead, price.CacheWrite) >= 0 { // Routers give -1 for a price that varies.
			traits.Price = &price
		}
	}
}

func readLlamaProps(props gjson.Result, traits *wire.Traits) {
	readSize(props.Get("default_generation_settings.n_ctx"), &traits.Context)
	readFlag(props.Get("modalities.vision"), &traits.Vision)
	readFlag(props.Get("chat_template_caps.supports_tool_calls"), &traits.Tools)
	traits.Thinking = strings.Contains(props.Get("chat_template").Str, "think")
}

func readLMStudioModel(model gjson.Result, traits *wire.Traits) {
	readSize(model.Get("loaded_instances.0.config.context_length"), &traits.Context)
	readFlag(model.Get("capabilities.vision"), &traits.Vision)
	traits.Thinking = model.Get("capabilities.reasoning").IsObject()
}

func readSize(value gjson.Result, into *int) {
	if value.Int() > 0 {
		*into = int(value.Int())
	}
}

func readFlag(value gjson.Result, into *bool) {
	if value.IsBool() {
		*into = value.Bool()
	}
}

func readMember(list gjson.Result, member string, into *bool) {
	if list.IsArray() {
		*into = slices.ContainsFunc(list.Array(), func(item gjson.Result) bool { return item.Str == member })
	}
}
