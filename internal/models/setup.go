package models

import (
	"context"
	"errors"
	"path/filepath"

	"yoke/internal/paths"
	"yoke/llm"
	"yoke/llm/setup"
)

// ollama returns the Ollama that set-up works on, and the choice that names it.
func (l *Library) ollama() (*setup.Ollama, llm.Choice, error) {
	choice := l.merge(l.Current(), llm.Choice{Provider: ollamaID})
	server, err := l.build(choice, true)
	if err != nil {
		return nil, choice, err
	}
	ollama, err := setup.New(server.Endpoint, filepath.Join(paths.Data(), "ollama"))
	return ollama, choice, err
}

// wakeOllama starts an Ollama that is installed but stopped, as after a reboot.
func (l *Library) wakeOllama(ctx context.Context) {
	if ollama, _, err := l.ollama(); err == nil {
		_ = ollama.Start(ctx) // the first request says what is wrong
	}
}

// SetupPlan implements llm.Chooser.
func (l *Library) SetupPlan(ctx context.Context) string {
	ollama, _, err := l.ollama()
	if err != nil {
		return err.Error()
	}
	return ollama.Plan(ctx)
}

// Setup implements llm.Chooser.
func (l *Library) Setup(ctx context.Context, report func(llm.Progress)) (llm.Model, error) {
	return l.Get(ctx, "", "", report)
}

// Get is Setup for a given model: the one called name in Ollama's registry, or
// the one at source, a Hugging Face repository, folder or GGUF file. Given
// neither, it keeps a model that Ollama already has.
func (l *Library) Get(ctx context.Context, name, source string, report func(llm.Progress)) (llm.Model, error) {
	ollama, choice, err := l.ollama()
	if err != nil {
		return nil, err
	}
	if err := ollama.Ensure(ctx, report); err != nil {
		return nil, err
	}
	switch {
	case source != "":
		choice.Model, err = ollama.Import(ctx, source, name, report)
	case name != "":
		choice.Model, err = name, ollama.Pull(ctx, name, report)
	default:
		model, unusable := l.Use(ctx, choice)
		if failure, ok := errors.AsType[*llm.Error](unusable); !ok || failure.Kind != llm.NoModel && failure.Kind != llm.UnknownModel {
			return model, unusable
		}
		if choice.Model != "" {
			err = ollama.Pull(ctx, choice.Model, report)
		} else {
			choice.Model, err = ollama.GetRecommended(ctx, report)
		}
	}
	if err != nil {
		return nil, err
	}
	return l.Use(ctx, choice)
}
