// Package catalog is the list of named providers, with their models' prices.
package catalog

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
	"github.com/pelletier/go-toml/v2"
)

// The wire protocols.
const (
	Ollama    = "ollama"
	Chat      = "chat"
	Responses = "responses"
	Anthropic = "anthropic"
	Gemini    = "gemini"
	Azure     = "azure"
	Bedrock   = "bedrock"
)

// Protocols lists the wire protocols.
func Protocols() []string {
	return []string{Ollama, Chat, Responses, Anthropic, Gemini, Azure, Bedrock}
}

// Provider is a named model server.
type Provider struct {
	ID       string `toml:"id"`
	Also     string `toml:"also"` // another name that people know it by
	Name     string `toml:"name"`
	Protocol string `toml:"protocol"`
	URL      string `toml:"url"`
	URLEnv   string `toml:"url_env"` // a variable that replaces URL
	KeyEnv   string `toml:"key_env"`
	Relay    bool   `toml:"relay"` // it runs locally, but may pass requests to a cloud
}

//go:embed providers.toml
var providersTOML []byte

var own = sync.OnceValue(func() []Provider {
	var file struct{ Provider []Provider }
	if err := toml.Unmarshal(providersTOML, &file); err != nil {
		panic(err) // the file is part of the program
	}
	for i := range file.Provider {
		if file.Provider[i].Protocol == "" {
			file.Provider[i].Protocol = Chat
		}
	}
	return file.Provider
})

// priced is slow to parse, and local models never need it.
var priced = sync.OnceValue(embedded.GetAll)

// All lists the providers, local servers first.
func All() []Provider {
	all := slices.Clone(own())
	for _, entry := range priced() {
		keyEnv, hasKey := strings.CutPrefix(entry.APIKey, "$")
		if _, corrected := find(own(), string(entry.ID)); corrected || !hasKey {
			continue // those without a key need a sign-in that yoke does not have
		}
		provider := Provider{ID: string(entry.ID), Name: entry.Name, Protocol: Chat, URL: entry.APIEndpoint, KeyEnv: keyEnv}
		if entry.Type == catwalk.TypeAnthropic {
			provider.Protocol = Anthropic
		}
		all = append(all, provider)
	}
	return all
}

// Lookup finds a provider by its id, ignoring letter case and punctuation.
func Lookup(id string) (Provider, bool) {
	if provider, ok := find(own(), id); ok {
		return provider, true
	}
	return find(All(), id)
}

func find(providers []Provider, id string) (Provider, bool) {
	id = bare(id)
	for _, provider := range providers {
		if id != "" && (bare(provider.ID) == id || provider.Also == id) {
			return provider, true
		}
	}
	return Provider{}, false
}

func bare(id string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" .-_", r) {
			return -1
		}
		return r
	}, strings.ToLower(id))
}
