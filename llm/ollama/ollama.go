// Package ollama is the adapter for Ollama's own API.
package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"

	"yoke/llm"
	"yoke/llm/wire"
)

const (
	// usualContext holds a long task, yet fits beside the weights on a laptop.
	usualContext = 16384
	keepAlive    = 30 * time.Minute
)

// Adapter implements wire.Adapter.
type Adapter struct {
	client *api.Client
	model  string
}

// New returns the adapter for an endpoint.
func New(endpoint wire.Endpoint) (*Adapter, error) {
	base, err := url.Parse(endpoint.BaseURL)
	if err != nil {
		return nil, err
	}
	return &Adapter{api.NewClient(base, endpoint.Client()), endpoint.Model}, nil
}

// Models lists the installed models, newest first.
func (a *Adapter) Models(ctx context.Context) ([]string, error) {
	list, err := a.client.List(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, installed := range list.Models {
		if !slices.Contains(installed.Capabilities, model.CapabilityEmbedding) {
			names = append(names, installed.Name)
		}
	}
	return names, nil
}

// Describe implements wire.Adapter.
func (a *Adapter) Describe(ctx context.Context, traits *wire.Traits) error {
	shown, err := a.client.Show(ctx, &api.ShowRequest{Model: a.model})
	if err != nil {
		return err
	}
	if slices.Contains(shown.Capabilities, model.CapabilityEmbedding) {
		return &llm.Error{Kind: llm.UnknownModel, Message: a.model + " makes embeddings and cannot chat. `yoke models` lists the others."}
	}
	traits.Tools = slices.Contains(shown.Capabilities, model.CapabilityTools)
	traits.Vision = slices.Contains(shown.Capabilities, model.CapabilityVision)
	traits.Thinking = slices.Contains(shown.Capabilities, model.CapabilityThinking)
	traits.Hosted = shown.RemoteHost != ""
	trained, _ := shown.ModelInfo[fmt.Sprint(shown.ModelInfo["general.architecture"], ".context_length")].(float64)
	traits.Context = cmp.Or(int(trained), usualContext)
	if !traits.Hosted {
		traits.Context = min(traits.Context, cmp.Or(modelfileContext(shown.Parameters), usualContext))
	}
	traits.Efforts = efforts(shown)
	return nil
}

// modelfileContext is the window that the model's maker chose, or 0.
func modelfileContext(parameters string) (size int) {
	for line := range strings.Lines(parameters) {
		if _, err := fmt.Sscanf(line, "num_ctx %d", &size); err == nil {
			return max(0, size)
		}
	}
	return 0
}

// efforts lists the levels of a model that cannot stop thinking.
func efforts(shown *api.ShowResponse) (levels []string) {
	for _, level := range []string{"minimal", "low", "medium", "high"} {
		if shown.Thinking.Supports(level) && !shown.Thinking.Supports(false) {
			levels = append(levels, level)
		}
	}
	if shown.Thinking == nil && shown.Details.Family == "gptoss" { // older servers do not say
		return []string{"low", "medium", "high"}
	}
	return levels
}

// Stream implements wire.Adapter.
func (a *Adapter) Stream(ctx context.Context, request llm.Request, traits wire.Traits, turn *wire.Turn) error {
	chat, err := a.translate(request, traits)
	if err != nil {
		return err
	}
	err = a.client.Chat(ctx, chat, func(response api.ChatResponse) error {
		turn.Think(response.Message.Thinking)
		turn.Say(response.Message.Content)
		for _, call := range response.Message.ToolCalls {
			turn.Calls = append(turn.Calls, llm.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments.String()})
		}
		if response.Done {
			turn.Ending = wire.Finished
			if response.DoneReason == "length" {
				turn.Ending = wire.AtLimit
			}
			turn.Usage = llm.Usage{Input: response.PromptEvalCount, Output: response.EvalCount}
			if cached := response.PromptEvalCachedCount; cached != nil {
				turn.Usage.Cached = *cached
			}
		}
		return nil
	})
	return streamError(err)
}

// streamError restores the meaning of the bare errors that the client makes
// from an error event, or from half a line.
func streamError(err error) error {
	switch {
	case err == nil, errors.Unwrap(err) != nil, wire.IsCut(err):
		return err
	case err.Error() == "" || err.Error()[0] == '{':
		return io.ErrUnexpectedEOF
	}
	return &wire.ServerError{Body: err.Error()}
}

func (a *Adapter) translate(request llm.Request, traits wire.Traits) (*api.ChatRequest, error) {
	// Left to itself Ollama silently drops the oldest messages, the task among
	// them. These settings never vary, since a change reloads the model.
	chat := &api.ChatRequest{
		Model: a.model, Format: request.Format, Think: think(traits),
		Truncate: new(false), Shift: new(false), KeepAlive: &api.Duration{Duration: keepAlive},
		Options: map[string]any{"num_ctx": traits.Context},
	}
	if request.MaxTokens > 0 {
		chat.Options["num_predict"] = request.MaxTokens
	}
	for _, tool := range request.Tools {
		function := api.ToolFunction{Name: tool.Name, Description: tool.Description}
		if err := json.Unmarshal(tool.Schema, &function.Parameters); err != nil {
			return nil, fmt.Errorf("schema of %s: %w", tool.Name, err)
		}
		chat.Tools = append(chat.Tools, api.Tool{Type: "function", Function: function})
	}
	if request.System != "" {
		chat.Messages = append(chat.Messages, api.Message{Role: "system", Content: request.System})
	}
	for _, message := range request.Messages {
		sent := api.Message{
			Role: string(message.Role), Content: message.Text, Thinking: message.Thinking,
			ToolName: message.Tool, ToolCallID: message.CallID,
		}
		for _, image := range message.Images {
			sent.Images = append(sent.Images, image.Data)
		}
		for i, call := range message.Calls {
			function := api.ToolCallFunction{Index: i, Name: call.Name}
			if err := json.Unmarshal([]byte(call.Arguments), &function.Arguments); err != nil {
				return nil, fmt.Errorf("arguments of %s: %w", call.Name, err)
			}
			sent.ToolCalls = append(sent.ToolCalls, api.ToolCall{ID: call.ID, Function: function})
		}
		chat.Messages = append(chat.Messages, sent)
	}
	return chat, nil
}

// think is nil, which is the model's default, unless the person chose.
func think(traits wire.Traits) *api.ThinkValue {
	switch {
	case !traits.Thinking || traits.Think == nil, traits.ThinkingOn() && len(traits.Efforts) > 0:
		return nil
	case len(traits.Efforts) > 0:
		return &api.ThinkValue{Value: traits.Efforts[0]}
	}
	return &api.ThinkValue{Value: *traits.Think}
}
