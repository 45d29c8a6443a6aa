// Package anthropic is the adapter for Anthropic's Messages API, as Anthropic,
// Amazon Bedrock and others serve it.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"yoke/llm"
	"yoke/llm/wire"
)

// Adapter implements wire.Adapter.
type Adapter struct {
	model   string
	options []option.RequestOption
}

// New returns the adapter for an endpoint. The SDK's whole client is never
// built, since it reads Anthropic's key from the environment whatever the address.
func New(endpoint wire.Endpoint) *Adapter {
	endpoint.KeyHeader = "x-api-key"
	return &Adapter{endpoint.Model, options(endpoint)}
}

func options(endpoint wire.Endpoint) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(endpoint.BaseURL), option.WithHTTPClient(endpoint.Client()), option.WithMaxRetries(0)}
}

// Models implements wire.Adapter.
func (a *Adapter) Models(ctx context.Context) ([]string, error) {
	service := sdk.NewModelService(a.options...)
	page, err := service.List(ctx, sdk.ModelListParams{Limit: sdk.Int(1000)})
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, model := range page.Data {
		ids = append(ids, model.ID)
	}
	return ids, nil
}

// Describe implements wire.Adapter.
func (a *Adapter) Describe(ctx context.Context, traits *wire.Traits) error {
	service := sdk.NewModelService(a.options...)
	model, err := service.Get(ctx, a.model, sdk.ModelGetParams{})
	if err != nil {
		return wire.Optional(err)
	}
	traits.Context = cmp.Or(int(model.MaxInputTokens), traits.Context)
	traits.MaxOutput = cmp.Or(int(model.MaxTokens), traits.MaxOutput)
	if can := model.Capabilities; model.JSON.Capabilities.Valid() {
		traits.Vision, traits.Thinking = can.ImageInput.Supported, can.Thinking.Supported
		traits.Efforts = supported(can.Effort.RawJSON(), "low", "medium", "high", "xhigh", "max")
		traits.Controls = supported(can.Thinking.Types.RawJSON(), adaptive, budgeted, disabled, betweenTools)
	}
	return nil
}

func supported(capabilities string, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !gjson.Get(capabilities, name+".supported").Bool() })
}

// Stream implements wire.Adapter.
func (a *Adapter) Stream(ctx context.Context, request llm.Request, traits wire.Traits, turn *wire.Turn) error {
	params, err := translate(a.model, request, traits)
	if err != nil {
		return err
	}
	service := sdk.NewMessageService(a.options...)
	stream := service.NewStreaming(ctx, params)
	defer stream.Close()
	var message sdk.Message
	// The SDK turns broken arguments into {}, which would pass for a whole call.
	arguments := map[int64]string{}
	for stream.Next() {
		event := stream.Current()
		if err := message.Accumulate(event); err != nil {
			return err
		}
		arguments[event.Index] += event.Delta.PartialJSON
		turn.Say(event.Delta.Text)
		turn.Think(event.Delta.Thinking)
		usage := message.Usage
		turn.CacheWritten = int(usage.CacheCreationInputTokens)
		turn.Usage = llm.Usage{
			Input:  int(usage.InputTokens + usage.CacheReadInputTokens + usage.CacheCreationInputTokens),
			Cached: int(usage.CacheReadInputTokens), Output: int(usage.OutputTokens),
		}
		if event.Type == "message_stop" {
			return finish(message, arguments, turn)
		}
	}
	if reported, ok := errors.AsType[*sdk.Error](stream.Err()); ok {
		return &wire.ServerError{Body: reported.RawJSON()}
	}
	return stream.Err()
}

func finish(message sdk.Message, arguments map[int64]string, turn *wire.Turn) (err error) {
	switch message.StopReason { //nolint:exhaustive // every other reason is an ordinary end
	case sdk.StopReasonMaxTokens, sdk.StopReasonModelContextWindowExceeded:
		turn.Ending = wire.AtLimit
		return nil
	case sdk.StopReasonRefusal:
		turn.Ending = wire.Filtered
		return nil
	}
	turn.Ending = wire.Finished
	var blocks []json.RawMessage
	reasoned := false
	for i, block := range message.Content {
		reasoned = reasoned || block.Type == "thinking" || block.Type == "redacted_thinking"
		if block.Type == "tool_use" {
			turn.Calls = append(turn.Calls, llm.Call{ID: block.ID, Name: block.Name, Arguments: cmp.Or(arguments[int64(i)], string(block.Input))})
		}
		if block.Type != "text" || block.Text != "" { // the API sends empty text, and refuses it back
			blocks = append(blocks, json.RawMessage(block.RawJSON()))
		}
	}
	if reasoned {
		turn.Replay, err = json.Marshal(blocks)
	}
	return err
}
