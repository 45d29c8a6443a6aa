package anthropic

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/tidwall/gjson"

	"yoke/llm"
	"yoke/llm/wire"
)

const (
	usualOutput = 16384 // the API requires a limit
	leastBudget = 1024  // of thinking, in tokens
)

func translate(model string, request llm.Request, traits wire.Traits) (sdk.MessageNewParams, error) {
	limit := int64(cmp.Or(request.MaxTokens, min(usualOutput, cmp.Or(traits.MaxOutput, usualOutput/2))))
	params := sdk.MessageNewParams{Model: model, MaxTokens: limit, Messages: messages(request.Messages)}
	if request.System != "" { // the cache holds tools first, so this mark covers them too
		params.System = []sdk.TextBlockParam{{Text: request.System, CacheControl: sdk.NewCacheControlEphemeralParam()}}
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name: tool.Name, Description: sdk.String(tool.Description), InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Schema),
		}})
	}
	if request.Format != nil {
		var schema map[string]any
		if err := json.Unmarshal(request.Format, &schema); err != nil {
			return params, fmt.Errorf("schema of the reply: %w", err)
		}
		// The API takes a subset of JSON Schema, which the SDK's helper makes.
		params.OutputConfig.Format = param.Override[sdk.JSONOutputFormatParam](sdk.BetaJSONSchemaOutputFormat(schema))
	}
	setThinking(&params, traits)
	return params, nil
}

// The values of thinking.type. Each model takes some of them.
const (
	adaptive     = "adaptive"
	budgeted     = "enabled"
	disabled     = "disabled"
	betweenTools = "between_tools"
)

func setThinking(params *sdk.MessageNewParams, traits wire.Traits) {
	takes := func(control string) bool { return slices.Contains(traits.Controls, control) }
	// Where the server does not say, the models with the effort "max" are those that set their own budget.
	adapts := takes(adaptive) || len(traits.Controls) == 0 && slices.Contains(traits.Efforts, "max")
	switch on, off := traits.ThinkingOn(), traits.ThinkingOff(); {
	case off && takes(disabled):
		params.Thinking.OfDisabled = new(sdk.NewThinkingConfigDisabledParam())
	case off && takes(betweenTools):
		params.Thinking.OfBetweenTools = new(sdk.NewThinkingConfigBetweenToolsParam())
	case off && len(traits.Efforts) > 0:
		params.OutputConfig.Effort = sdk.OutputConfigEffort(traits.Efforts[0])
	case on && adapts: // the newest models hide their reasoning unless asked
		params.Thinking.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{Display: sdk.ThinkingConfigAdaptiveDisplaySummarized}
	case on && params.MaxTokens >= 2*leastBudget:
		params.Thinking = sdk.ThinkingConfigParamOfEnabled(params.MaxTokens / 2)
	}
}

// messages joins neighbouring user turns, since a turn's results must share a message.
func messages(conversation []llm.Message) []sdk.MessageParam {
	var sent []sdk.MessageParam
	for _, message := range conversation {
		var last sdk.MessageParam
		if len(sent) > 0 {
			last = sent[len(sent)-1]
		}
		switch {
		case message.Role == llm.Assistant:
			sent = append(sent, sdk.NewAssistantMessage(blocks(message)...))
		case last.OfUser != nil:
			last.OfUser.Content = append(last.OfUser.Content, blocks(message)...)
		default:
			sent = append(sent, sdk.NewUserMessage(blocks(message)...))
		}
	}
	// Mark where this prompt ends, to write the cache, and where the last one
	// ended, to read it: the API looks only twenty blocks back by itself.
	marks := 0
	for _, message := range slices.Backward(sent) {
		if user := message.OfUser; user != nil && marks < 2 {
			*user.Content[len(user.Content)-1].GetCacheControl() = sdk.NewCacheControlEphemeralParam()
			marks++
		}
	}
	return sent
}

func blocks(message llm.Message) (content []sdk.ContentBlockParamUnion) {
	if stored := wire.Replay(message); stored != nil {
		for _, block := range gjson.ParseBytes(stored).Array() {
			content = append(content, param.Override[sdk.ContentBlockParamUnion](json.RawMessage(block.Raw)))
		}
		return content
	}
	if strings.TrimSpace(message.Text) != "" {
		content = append(content, sdk.NewTextBlock(message.Text))
	}
	for _, image := range message.Images {
		content = append(content, sdk.NewImageBlockBase64(image.MediaType, base64.StdEncoding.EncodeToString(image.Data)))
	}
	for _, call := range message.Calls {
		content = append(content, sdk.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Name))
	}
	if message.Role != llm.ToolResult {
		return content
	}
	result := &sdk.ToolResultBlockParam{ToolUseID: message.CallID}
	for _, block := range content {
		result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfText: block.OfText, OfImage: block.OfImage})
	}
	return []sdk.ContentBlockParamUnion{{OfToolResult: result}}
}
