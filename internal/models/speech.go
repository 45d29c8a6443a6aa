package models

import (
	"context"

	"yoke/llm"
	"yoke/llm/catalog"
	"yoke/llm/openai"
)

// Transcribe turns speech in WAV form into text, with the model for speech or
// else the default one.
func (l *Library) Transcribe(ctx context.Context, wav []byte) (string, error) {
	choice := l.merge(l.Current(), llm.Choice(l.options.Config.Roles[string(llm.Transcribing)]))
	model, err := l.build(choice, true)
	if err != nil {
		return "", err
	}
	endpoint := model.Endpoint
	if choice.Provider == ollamaID { // its transcription route is among those that copy OpenAI's
		if endpoint.BaseURL, err = catalog.BaseURL(endpoint.BaseURL, catalog.Chat); err != nil {
			return "", err
		}
	}
	text, err := openai.Transcribe(ctx, endpoint, wav)
	if _, own := l.options.Config.Roles[string(llm.Transcribing)]; err != nil && !own && ctx.Err() == nil {
		return "", &llm.Error{Kind: llm.NoModel, Message: choice.Model + " could not transcribe speech. Name a model that can under [roles.speech] in the settings."}
	}
	return text, err
}
