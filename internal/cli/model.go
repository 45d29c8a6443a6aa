package cli

import (
	"context"
	"os"
	"path/filepath"

	"yoke/internal/config"
	"yoke/internal/models"
	"yoke/internal/paths"
	"yoke/llm"
	"yoke/llm/keys"
)

func configFile() string { return filepath.Join(paths.Config(), "config.toml") }

// config reads the settings, with the flags laid over them.
func (f *flags) config() (config.Config, error) {
	if f.context != 0 && f.context < config.MinContext {
		return config.Config{}, usageErrorf("--context must be at least %d tokens", config.MinContext)
	}
	settings, err := config.Load(configFile())
	if f.context != 0 {
		settings.Context = f.context
	}
	return settings, err
}

// library returns the models that the flags, settings and keys give. It contacts nobody.
func (f *flags) library() (*models.Library, error) {
	settings, err := f.config()
	if err != nil {
		return nil, err
	}
	library, err := models.New(models.Options{
		Config:     settings,
		ConfigFile: configFile(),
		Flags:      llm.Choice{Provider: f.provider, Model: f.model, BaseURL: f.baseURL},
		// YOKE_HOME promises that everything is in one folder.
		Keys: keys.Store{File: filepath.Join(paths.Data(), "keys.json"), UseKeyring: os.Getenv("YOKE_HOME") == ""},
	})
	if err != nil {
		return nil, exitError{exitUsage, err}
	}
	return library, nil
}

// openModel opens the default model. Given --provider and --model, it contacts nobody.
func (f *flags) openModel(ctx context.Context) (llm.Model, error) {
	library, err := f.library()
	if err != nil {
		return nil, err
	}
	return library.Default(ctx)
}
