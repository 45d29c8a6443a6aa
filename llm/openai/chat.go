package openai

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"

	"yoke/llm"
	"yoke/llm/wire"
)

// Chat is the wire.Adapter for Chat Completions.
type Chat struct{ server }

// NewChat returns the adapter for an endpoint.
func NewChat(endpoint wire.Endpoint) *Chat {
	return &Chat{server{endpoint}}
}

// Stream implements wire.Adapter.
func (c *Chat) Stream(ctx context.Context, request llm.Request, traits wire.Traits, turn *wire.Turn) error {
	params, err := c.translate(request, traits)
	if err != nil {
		return err
	}
	service := sdk.NewChatCompletionService(c.options()...)
	var ending tail
	// Outside events mode the SDK takes `"error": null` for an error.
	stream := service.NewStreaming(ctx, params, option.WithMiddleware(ending.watch, wholeAsStream)).WithEventsMode()
	defer stream.Close()
	reply := chatReply{turn: turn}
	for stream.Next() {
		if err := reply.add(stream.Current()); err != nil {
			return err
		}
	}
	if err := stream.Err(); err != nil {
		return err
	}
	return reply.finish(ending.isDone())
}

func (c *Chat) translate(request llm.Request, traits wire.Traits) (sdk.ChatCompletionNewParams, error) {
	params := sdk.ChatCompletionNewParams{Model: c.Model}
	if c.Provider != "mistral" { // it reports usage unasked, and refuses fields that it does not know
		params.StreamOptions.IncludeUsage = sdk.Bool(true)
	}
	if limit := int64(request.MaxTokens); limit > 0 && (c.Provider == "openai" || c.Provider == "azure") {
		params.MaxCompletionTokens = sdk.Int(limit)
	} else if limit > 0 {
		params.MaxTokens = sdk.Int(limit)
	}
	if traits.ThinkingOff() && len(traits.Efforts) > 0 {
		params.ReasoningEffort = shared.ReasoningEffort(traits.Efforts[0])
	} else if traits.Think != nil && c.Local {
		params.SetExtraFields(map[string]any{"chat_template_kwargs": map[string]bool{"enable_thinking": *traits.Think}})
	}
	if c.Provider == "openrouter" && strings.HasPrefix(c.Model, "anthropic/") { // Claude caches only when asked
		params.SetExtraFields(map[string]any{"cache_control": map[string]string{"type": "ephemeral"}})
	}
	if request.Format != nil {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "reply", Schema: request.Format},
		}
	}
	for _, tool := range request.Tools {
		// Sent whole, so that the schema keeps its order.
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(param.Override[shared.FunctionDefinitionParam](tool)))
	}
	var err error
	params.Messages, err = c.messages(request)
	return params, err
}

func (c *Chat) messages(request llm.Request) ([]sdk.ChatCompletionMessageParamUnion, error) {
	var messages []sdk.ChatCompletionMessageParamUnion
	if request.System != "" {
		messages = append(messages, sdk.SystemMessage(request.System))
	}
	var previous llm.Role
	for _, message := range wire.ImagesAfterResults(request.Messages) {
		switch message.Role {
		case llm.User:
			if previous == llm.ToolResult && c.isMistral() { // its format has no user turn after a result
				messages = append(messages, sdk.AssistantMessage("I have the result."))
			}
			messages = append(messages, userMessage(message.Text, message.Images))
		case llm.Assistant:
			turn, err := c.assistantMessage(message)
			if err != nil {
				return nil, err
			}
			messages = append(messages, turn)
		case llm.ToolResult:
			messages = append(messages, sdk.ToolMessage(message.Text, message.CallID))
		}
		previous = message.Role
	}
	return messages, nil
}

// isMistral reports whether the model is Mistral's, whoever serves it.
func (c *Chat) isMistral() bool {
	return c.Provider == "mistral" || strings.Contains(strings.ToLower(c.Model), "stral")
}

func userMessage(text string, images []llm.Image) sdk.ChatCompletionMessageParamUnion {
	if len(images) == 0 {
		return sdk.UserMessage(text)
	}
	parts := []sdk.ChatCompletionContentPartUnionParam{sdk.TextContentPart(text)}
	for _, image := range images {
		parts = append(parts, sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: wire.DataURL(image)}))
	}
	return sdk.UserMessage(parts)
}

func (c *Chat) assistantMessage(message llm.Message) (sdk.ChatCompletionMessageParamUnion, error) {
	replay := chatReplay{Fields: map[string]any{}}
	if c.Provider == "deepseek" || c.Provider == "moonshot" { // they refuse a turn without it, such as another model's
		replay.Fields["reasoning_content"] = " "
	}
	if stored := wire.Replay(message); stored != nil {
		if err := json.Unmarshal(stored, &replay); err != nil {
			return sdk.ChatCompletionMessageParamUnion{}, fmt.Errorf("stored reasoning: %w", err)
		}
	}
	turn := sdk.AssistantMessage(message.Text)
	turn.OfAssistant.SetExtraFields(replay.Fields)
	for i, call := range message.Calls {
		sent := &sdk.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments},
		}
		if extra, ok := replay.CallExtras[i]; ok {
			sent.SetExtraFields(map[string]any{"extra_content": extra})
		}
		turn.OfAssistant.ToolCalls = append(turn.OfAssistant.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: sent})
	}
	return turn, nil
}
