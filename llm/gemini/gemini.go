// Package gemini is the adapter for Google's Gemini API.
package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"google.golang.org/genai"

	"yoke/llm"
	"yoke/llm/wire"
)

// Adapter implements wire.Adapter.
type Adapter struct {
	models *genai.Models
	model  string
}

// New returns the adapter for an endpoint.
func New(endpoint wire.Endpoint) (*Adapter, error) {
	endpoint.KeyHeader = "x-goog-api-key"
	client, err := genai.NewClient(context.Background(), &genai.ClientConfig{ // so configured, it does no I/O
		Backend:     genai.BackendGeminiAPI,
		APIKey:      "replaced by the endpoint", // else the SDK reads one from the environment
		HTTPClient:  endpoint.Client(),
		HTTPOptions: genai.HTTPOptions{BaseURL: endpoint.BaseURL, APIVersion: "v1beta", RetryOptions: &genai.HTTPRetryOptions{Attempts: new(int32(1))}},
	})
	if err != nil {
		return nil, err
	}
	return &Adapter{client.Models, endpoint.Model}, nil
}

// Models implements wire.Adapter.
func (a *Adapter) Models(ctx context.Context) ([]string, error) {
	var ids []string
	for model, err := range a.models.All(ctx) {
		if err != nil {
			return nil, err
		}
		if slices.Contains(model.SupportedActions, "generateContent") {
			ids = append(ids, strings.TrimPrefix(model.Name, "models/"))
		}
	}
	return ids, nil
}

// Describe implements wire.Adapter.
func (a *Adapter) Describe(ctx context.Context, traits *wire.Traits) error {
	model, err := a.models.Get(ctx, a.model, nil)
	if err != nil {
		return wire.Optional(err)
	}
	traits.Context = cmp.Or(int(model.InputTokenLimit), traits.Context)
	traits.MaxOutput = cmp.Or(int(model.OutputTokenLimit), traits.MaxOutput)
	traits.Thinking = model.Thinking
	traits.Vision = traits.Vision || strings.Contains(model.Name, "gemini")
	return nil
}

// Stream implements wire.Adapter. Gemini caches a repeated prefix by itself.
func (a *Adapter) Stream(ctx context.Context, request llm.Request, traits wire.Traits, turn *wire.Turn) error {
	conversation, err := contents(request.Messages)
	if err != nil {
		return err
	}
	var parts []*genai.Part
	for response, err := range a.models.GenerateContentStream(ctx, a.model, conversation, settings(a.model, request, traits)) {
		if err != nil {
			return streamError(err)
		}
		if usage := response.UsageMetadata; usage != nil {
			turn.Usage = llm.Usage{
				Input: int(usage.PromptTokenCount), Cached: int(usage.CachedContentTokenCount),
				Output: int(usage.CandidatesTokenCount + usage.ThoughtsTokenCount),
			}
		}
		if feedback := response.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
			turn.Ending = wire.Filtered
		}
		if len(response.Candidates) == 0 {
			continue
		}
		candidate := response.Candidates[0]
		if candidate.Content != nil {
			parts = append(parts, candidate.Content.Parts...)
			if err := addParts(candidate.Content.Parts, turn); err != nil {
				return err
			}
		}
		if err := end(candidate.FinishReason, turn); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(parts, func(part *genai.Part) bool { return part.ThoughtSignature != nil }) {
		turn.Replay, err = json.Marshal(slices.DeleteFunc(parts, func(part *genai.Part) bool {
			return part.Text == "" && part.FunctionCall == nil && part.ThoughtSignature == nil
		}))
	}
	return err
}

func addParts(parts []*genai.Part, turn *wire.Turn) error {
	for _, part := range parts {
		switch call := part.FunctionCall; {
		case call != nil:
			arguments, err := json.Marshal(call.Args)
			if err != nil {
				return err
			}
			turn.Calls = append(turn.Calls, llm.Call{ID: call.ID, Name: call.Name, Arguments: strings.TrimPrefix(string(arguments), "null")})
		case part.Thought:
			turn.Think(part.Text)
		default:
			turn.Say(part.Text)
		}
	}
	return nil
}

func end(reason genai.FinishReason, turn *wire.Turn) error {
	switch reason { //nolint:exhaustive // the rest are named in the fault
	case "", genai.FinishReasonUnspecified:
	case genai.FinishReasonStop:
		turn.Ending = wire.Finished
	case genai.FinishReasonMaxTokens:
		turn.Ending = wire.AtLimit
	case genai.FinishReasonSafety, genai.FinishReasonRecitation, genai.FinishReasonBlocklist, genai.FinishReasonProhibitedContent,
		genai.FinishReasonSPII, genai.FinishReasonEscalation, genai.FinishReasonModelArmor:
		turn.Ending = wire.Filtered
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonMalformedResponse, genai.FinishReasonUnexpectedToolCall:
		// The server withholds what the model wrote, and another try usually mends it.
		return &llm.Error{Kind: llm.Empty, Message: fmt.Sprintf("Gemini wrote a reply that its server could not read (%s). Try again, or choose another model.", reason)}
	default:
		return &wire.ServerError{Body: fmt.Sprint("the reply ended with ", reason)}
	}
	return nil
}

func streamError(err error) error {
	if reported, ok := errors.AsType[genai.APIError](err); ok {
		return &wire.ServerError{Status: reported.Code, Body: reported.Message}
	}
	if _, halfLine := errors.AsType[*json.SyntaxError](err); halfLine {
		return io.ErrUnexpectedEOF
	}
	return err
}
