package openai

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"yoke/llm"
	"yoke/llm/wire"
)

// leastOutput is the smallest max_output_tokens that the API takes.
const leastOutput = 16

// Responses is the wire.Adapter for the Responses API. It stores nothing with
// the provider, and so replays each turn's encrypted reasoning.
type Responses struct{ server }

// NewResponses returns the adapter for an endpoint.
func NewResponses(endpoint wire.Endpoint) *Responses {
	return &Responses{server{endpoint}}
}

// NewAzure returns the adapter for Azure OpenAI's v1 API, where a model is a deployment's name.
func NewAzure(endpoint wire.Endpoint) *Responses {
	endpoint.KeyHeader = "api-key"
	return NewResponses(endpoint)
}

// Stream implements wire.Adapter.
func (r *Responses) Stream(ctx context.Context, request llm.Request, traits wire.Traits, turn *wire.Turn) error {
	service := responses.NewResponseService(r.options()...)
	params := r.translate(request, traits)
	stream := service.NewStreaming(ctx, params).WithEventsMode()
	defer stream.Close()
	var items []json.RawMessage
	for stream.Next() {
		event := gjson.Parse(stream.Current().RawJSON())
		switch kind := event.Get("type").Str; kind {
		case "response.output_text.delta", "response.refusal.delta":
			turn.Say(event.Get("delta").Str)
		case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
			turn.Think(event.Get("delta").Str)
		case "response.reasoning_summary_part.added":
			if event.Get("summary_index").Int() > 0 {
				turn.Think("\n\n")
			}
		case "response.output_item.done":
			item := event.Get("item")
			items = append(items, json.RawMessage(item.Raw))
			if item.Get("type").Str == "function_call" {
				turn.Calls = append(turn.Calls, llm.Call{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: item.Get("arguments").Str})
			}
		case "response.completed", "response.incomplete", "response.failed":
			if mustReplay(items) {
				turn.Replay, _ = json.Marshal(items) // each item is valid JSON
			}
			return endResponse(kind, event.Get("response"), int(params.MaxOutputTokens.Value), turn)
		case "error":
			return &wire.ServerError{Body: event.Raw}
		default:
			if err := wire.FaultIn(event.Raw); err != nil {
				return err
			}
		}
	}
	return stream.Err()
}

// mustReplay reports whether a turn holds what its text and calls do not: sealed
// reasoning, or the phase that tells a remark from the final answer.
func mustReplay(items []json.RawMessage) bool {
	var phased, unsealed bool
	for _, raw := range items {
		item := gjson.ParseBytes(raw)
		if item.Get("encrypted_content").Str != "" {
			return true
		}
		phased = phased || item.Get("phase").Str != ""
		unsealed = unsealed || item.Get("type").Str == "reasoning" // it would be looked up by id, and nothing is stored
	}
	return phased && !unsealed
}

func endResponse(kind string, response gjson.Result, limit int, turn *wire.Turn) error {
	count := func(path string) int { return int(response.Get("usage." + path).Int()) }
	turn.Usage = llm.Usage{Input: count("input_tokens"), Cached: count("input_tokens_details.cached_tokens"), Output: count("output_tokens")}
	turn.CacheWritten = count("input_tokens_details.cache_write_tokens")
	switch {
	case kind == "response.failed":
		return &wire.ServerError{Body: cmp.Or(response.Get("error").Raw, "the response failed")}
	case kind == "response.completed" && (limit == 0 || turn.Usage.Output < limit): // Ollama calls every reply complete
		turn.Ending = wire.Finished
	case response.Get("incomplete_details.reason").Str == "content_filter":
		turn.Ending = wire.Filtered
	default:
		turn.Ending = wire.AtLimit
	}
	return nil
}

func (r *Responses) translate(request llm.Request, traits wire.Traits) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model: r.Model,
		Store: sdk.Bool(false),
		// Requests with one key go to the machine that holds their prefix.
		PromptCacheKey: sdk.String(fmt.Sprintf("yoke-%.8x", sha256.Sum256([]byte(request.System)))),
	}
	if request.System != "" {
		params.Instructions = sdk.String(request.System)
	}
	if request.MaxTokens > 0 {
		params.MaxOutputTokens = sdk.Int(int64(max(request.MaxTokens, leastOutput)))
	}
	if traits.Thinking || traits.ThinkingOn() {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if traits.ThinkingOff() && len(traits.Efforts) > 0 {
		params.Reasoning.Effort = shared.ReasoningEffort(traits.Efforts[0])
	} else if traits.ThinkingOn() { // summaries are refused to organisations that OpenAI has not verified
		params.Reasoning = shared.ReasoningParam{Effort: shared.ReasoningEffortMedium, Summary: shared.ReasoningSummaryAuto}
	}
	if request.Format != nil {
		params.Text.Format.OfJSONSchema = new(param.Override[responses.ResponseFormatTextJSONSchemaConfigParam](
			map[string]any{"type": "json_schema", "name": "reply", "schema": request.Format, "strict": false}))
	}
	for _, tool := range request.Tools {
		// Strict, the default, would make every optional argument required.
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: new(param.Override[responses.FunctionToolParam](
			map[string]any{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Schema, "strict": false}))})
	}
	for _, message := range wire.ImagesAfterResults(request.Messages) {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, inputItems(message)...)
	}
	return params
}

func inputItems(message llm.Message) (items []responses.ResponseInputItemUnionParam) {
	if stored := wire.Replay(message); stored != nil {
		for _, item := range gjson.ParseBytes(stored).Array() {
			items = append(items, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.Raw)))
		}
		return items
	}
	switch message.Role {
	case llm.ToolResult:
		result := responses.ResponseInputItemParamOfFunctionCallOutput(message.Text)
		result.OfFunctionCallOutput.CallID = sdk.String(message.CallID)
		return append(items, result)
	case llm.User:
		content := responses.ResponseInputMessageContentListParam{responses.ResponseInputContentParamOfInputText(message.Text)}
		for _, image := range message.Images {
			content = append(content, responses.ResponseInputContentUnionParam{OfInputImage: &responses.ResponseInputImageParam{
				ImageURL: sdk.String(wire.DataURL(image)), Detail: responses.ResponseInputImageDetailAuto,
			}})
		}
		items = append(items, responses.ResponseInputItemParamOfMessage(content, responses.EasyInputMessageRoleUser))
	case llm.Assistant:
		if message.Text != "" {
			items = append(items, responses.ResponseInputItemParamOfMessage(message.Text, responses.EasyInputMessageRoleAssistant))
		}
	}
	for _, item := range items {
		item.OfMessage.Type = responses.EasyInputMessageTypeMessage // compatible servers require it
	}
	for _, call := range message.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(call.Arguments, call.ID, call.Name))
	}
	return items
}
