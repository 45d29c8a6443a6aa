package openai

import (
	"bytes"
	"context"
	"strings"

	sdk "github.com/openai/openai-go/v3"

	"yoke/llm/wire"
)

// Transcribe turns speech in WAV form into text.
func Transcribe(ctx context.Context, endpoint wire.Endpoint, wav []byte) (string, error) {
	service := sdk.NewAudioTranscriptionService(server{endpoint}.options()...)
	heard, err := service.New(ctx, sdk.AudioTranscriptionNewParams{
		Model: endpoint.Model,
		File:  sdk.File(bytes.NewReader(wav), "speech.wav", "audio/wav"),
	})
	if ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		return "", endpoint.Explain(err)
	}
	return strings.TrimSpace(heard.Text), nil
}
