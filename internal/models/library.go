// Package models turns flags, settings and stored keys into open models.
package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"yoke/internal/config"
	"yoke/internal/paths"
	"yoke/llm"
	"yoke/llm/catalog"
	"yoke/llm/keys"
	"yoke/llm/wire"
)

const (
	ollamaID     = "ollama"
	compatibleID = "openai-compatible"
)

// Options is what a Library is made from.
type Options struct {
	Config     config.Config
	ConfigFile string     // where a new default is saved
	Flags      llm.Choice // any part may be empty
	Keys       keys.Store
}

// Library is every model that the person can use. It implements llm.Chooser,
// and is safe for concurrent use.
type Library struct {
	options Options

	mu      sync.Mutex
	current llm.Choice
}

// New returns a Library, or says what is wrong with the flags. It contacts nobody.
func New(options Options) (*Library, error) {
	l := &Library{options: options}
	l.current = l.merge(llm.Choice(options.Config.Choice), options.Flags)
	if l.current.Provider != "" {
		provider, err := l.provider(l.current.Provider)
		if err != nil {
			return nil, err
		}
		l.current.Provider = provider.ID
		if l.current.BaseURL != "" {
			if _, err := catalog.BaseURL(l.current.BaseURL, provider.Protocol); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

// merge lays one choice over another. An address never meets a provider that it
// was not given with, since that provider's key would follow.
func (l *Library) merge(base, over llm.Choice) llm.Choice {
	if base.Provider == "" && base.BaseURL != "" {
		base.Provider = catalog.ProviderAt(base.BaseURL)
	}
	if over.Provider == "" && over.BaseURL != "" {
		over.Provider = catalog.ProviderAt(over.BaseURL)
	}
	if over.Provider != "" {
		old, _ := l.provider(base.Provider)
		if named, err := l.provider(over.Provider); err != nil || named.ID != old.ID {
			return over
		}
	}
	return llm.Choice{Provider: base.Provider, Model: cmp.Or(over.Model, base.Model), BaseURL: cmp.Or(over.BaseURL, base.BaseURL)}
}

// Current is the default choice. Parts of it are empty until they are known.
func (l *Library) Current() llm.Choice {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

func (l *Library) setCurrent(choice llm.Choice) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.current = choice
}

// Default implements llm.Chooser.
func (l *Library) Default(ctx context.Context) (llm.Model, error) {
	choice := l.Current()
	if choice.Provider == ollamaID && choice.BaseURL == "" && l.options.Flags.Provider == "" {
		l.wakeOllama(ctx)
	}
	choice, err := l.complete(ctx, choice)
	if err != nil {
		return nil, err
	}
	l.setCurrent(choice)
	return l.Open(choice)
}

// ForJob opens the model that the settings give to a job, or returns nil if the
// job falls to the default model.
func (l *Library) ForJob(job llm.Job) (llm.Model, error) {
	own, ok := l.options.Config.Roles[string(job)]
	if !ok {
		return nil, nil //nolint:nilnil // having no model of its own is the usual case
	}
	choice := l.merge(l.Current(), llm.Choice(own))
	if choice.Provider == "" {
		return nil, fmt.Errorf("roles.%s in the settings needs a provider", job)
	}
	model, err := l.build(choice, true)
	if err != nil {
		return nil, err
	}
	// The overrides describe the default model. Kept for that same model, they spare Ollama a reload.
	if choice != l.Current() {
		model.Overrides = wire.Overrides{Thinking: model.Overrides.Thinking}
	}
	model.Assumed.Vision = model.Assumed.Vision || job == llm.Seeing
	return model, nil
}

// Use implements llm.Chooser.
func (l *Library) Use(ctx context.Context, choice llm.Choice) (llm.Model, error) {
	choice, err := l.complete(ctx, l.merge(llm.Choice{}, choice))
	if err != nil {
		return nil, err
	}
	model, err := l.Open(choice)
	if err != nil {
		return nil, err
	}
	info, err := model.Info(ctx)
	if err != nil {
		return nil, err
	}
	choice.Provider = info.Provider
	settings, err := config.WithChoice(l.options.ConfigFile, config.Choice(choice))
	if err != nil {
		return nil, err
	}
	if err := paths.WritePrivate(realPath(l.options.ConfigFile), settings); err != nil {
		return nil, fmt.Errorf("cannot save the model in the settings: %w", err)
	}
	l.setCurrent(choice)
	return model, nil
}

// realPath follows links, so that a settings file kept among dotfiles stays there.
func realPath(name string) string {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		return target
	}
	return name
}

// Parse implements llm.Chooser.
func (l *Library) Parse(typed string) llm.Choice {
	typed = strings.TrimSpace(typed)
	if strings.Contains(typed, "://") {
		return llm.Choice{Provider: catalog.ProviderAt(typed), BaseURL: typed}
	}
	name, model, _ := strings.Cut(typed, "/")
	if provider, err := l.provider(name); err == nil {
		return l.merge(l.Current(), llm.Choice{Provider: provider.ID, Model: model})
	}
	return l.merge(l.Current(), llm.Choice{Model: typed})
}

// Sources implements llm.Chooser.
func (l *Library) Sources() []llm.Source {
	var ids []string
	for _, provider := range catalog.All() {
		ids = append(ids, provider.ID)
	}
	for _, name := range slices.Sorted(maps.Keys(l.options.Config.Providers)) {
		if _, listed := catalog.Lookup(name); !listed {
			ids = append(ids, name)
		}
	}
	sources := make([]llm.Source, len(ids))
	for i, id := range ids {
		provider, _ := l.provider(id)      // each id is known
		address, _ := provider.address("") // empty is the answer when it has none
		hasKey := l.hasKey(provider, address)
		sources[i] = llm.Source{
			ID: id, Name: provider.Name, Protocol: provider.Protocol, BaseURL: address, KeyEnv: provider.KeyEnv,
			Local:  catalog.IsLocal(address) && !provider.Relay,
			HasKey: hasKey, NeedsKey: provider.takesKey && !hasKey,
		}
	}
	return sources
}

// At returns a provider at the address given, or else the one it is in use at.
func (l *Library) At(provider, baseURL string) (llm.Choice, error) {
	at := l.merge(l.Current(), llm.Choice{Provider: provider, BaseURL: baseURL})
	_, _, err := l.locate(at)
	return at, err
}

// SaveKey implements llm.Chooser.
func (l *Library) SaveKey(at llm.Choice, key string) (string, error) {
	provider, address, err := l.locate(at)
	if err != nil {
		return "", err
	}
	place, err := l.options.Keys.Set(account(provider, address), key)
	if os.Getenv(provider.KeyEnv) != "" {
		place += fmt.Sprintf(", but %s is used until you unset it", provider.KeyEnv)
	}
	return place, err
}

// ForgetKey removes a stored key.
func (l *Library) ForgetKey(at llm.Choice) error {
	provider, address, err := l.locate(at)
	if err != nil {
		return err
	}
	if !l.options.Keys.Has(account(provider, address)) {
		return errors.New("no key is stored for " + account(provider, address))
	}
	return l.options.Keys.Delete(account(provider, address))
}
