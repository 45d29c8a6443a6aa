package gemini

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"google.golang.org/genai"

	"yoke/llm"
	"yoke/llm/wire"
)

// unsigned is Google's documented stand-in for the signature of a call that
// Gemini did not make. It is meant as the base64 text itself.
const unsigned = "skip_thought_signature_validator"

func settings(model string, request llm.Request, traits wire.Traits) *genai.GenerateContentConfig {
	config := &genai.GenerateContentConfig{MaxOutputTokens: int32(min(request.MaxTokens, math.MaxInt32))}
	if request.System != "" {
		config.SystemInstruction = genai.NewContentFromText(request.System, genai.RoleUser)
	}
	if request.Format != nil {
		config.ResponseMIMEType, config.ResponseJsonSchema = "application/json", request.Format
	}
	if len(request.Tools) > 0 {
		functions := new(genai.Tool)
		for _, tool := range request.Tools {
			functions.FunctionDeclarations = append(functions.FunctionDeclarations,
				&genai.FunctionDeclaration{Name: tool.Name, Description: tool.Description, ParametersJsonSchema: tool.Schema})
		}
		config.Tools = []*genai.Tool{functions}
	}
	switch {
	case !traits.Thinking:
	case !traits.ThinkingOff():
		config.ThinkingConfig = &genai.ThinkingConfig{IncludeThoughts: true}
	case len(traits.Efforts) > 0:
		config.ThinkingConfig = &genai.ThinkingConfig{ThinkingLevel: genai.ThinkingLevel(strings.ToUpper(traits.Efforts[0]))}
	case strings.Contains(model, "-pro"):
		const least = 128 // these cannot stop thinking
		config.ThinkingConfig = &genai.ThinkingConfig{ThinkingBudget: new(int32(least))}
	default:
		config.ThinkingConfig = &genai.ThinkingConfig{ThinkingBudget: new(int32(0))}
	}
	return config
}

// contents puts the results of one turn in one content, as the API requires.
func contents(messages []llm.Message) ([]*genai.Content, error) {
	var sent []*genai.Content
	var previous llm.Role
	sentIDs := map[string]bool{} // a result has an id only if its call went out with one
	for _, message := range wire.ImagesAfterResults(messages) {
		parts, err := partsOf(message)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			if part.FunctionCall != nil {
				sentIDs[part.FunctionCall.ID] = true
			} else if part.FunctionResponse != nil && sentIDs[message.CallID] {
				part.FunctionResponse.ID = message.CallID
			}
		}
		if message.Role != previous {
			role := genai.RoleUser
			if message.Role == llm.Assistant {
				role = genai.RoleModel
			}
			sent, previous = append(sent, &genai.Content{Role: role}), message.Role
		}
		last := sent[len(sent)-1]
		last.Parts = append(last.Parts, parts...)
	}
	return sent, nil
}

func partsOf(message llm.Message) (parts []*genai.Part, err error) {
	if stored := wire.Replay(message); stored != nil {
		if err := json.Unmarshal(stored, &parts); err != nil {
			return nil, fmt.Errorf("stored reasoning: %w", err)
		}
		return parts, nil
	}
	if message.Role == llm.ToolResult {
		return append(parts, genai.NewPartFromFunctionResponse(message.Tool, map[string]any{"output": message.Text})), nil
	}
	if message.Text != "" {
		parts = append(parts, genai.NewPartFromText(message.Text))
	}
	for _, image := range message.Images {
		parts = append(parts, genai.NewPartFromBytes(image.Data, image.MediaType))
	}
	for i, call := range message.Calls {
		part := &genai.Part{FunctionCall: &genai.FunctionCall{ID: call.ID, Name: call.Name}}
		if err := json.Unmarshal([]byte(call.Arguments), &part.FunctionCall.Args); err != nil {
			return nil, fmt.Errorf("arguments of %s: %w", call.Name, err)
		}
		if i == 0 {
			part.ThoughtSignature, _ = base64.URLEncoding.DecodeString(unsigned) // a valid constant
		}
		parts = append(parts, part)
	}
	return parts, nil
}
