package models

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"yoke/internal/config"
	"yoke/llm"
	"yoke/llm/anthropic"
	"yoke/llm/catalog"
	"yoke/llm/gemini"
	"yoke/llm/keys"
	"yoke/llm/ollama"
	"yoke/llm/openai"
	"yoke/llm/wire"
)

// The windows assumed when neither the server nor the catalogue gives one.
const (
	localContext    = 8192
	cloudContext    = 32768
	frontierContext = 128_000
)

// provider is a catalogue entry with the person's settings applied.
type provider struct {
	catalog.Provider
	settings config.Provider
	takesKey bool // it serves nobody without one
}

func (l *Library) provider(name string) (provider, error) {
	if name == "" {
		return provider{}, noModel()
	}
	listed, isListed := catalog.Lookup(name)
	settings, isOwn := l.options.Config.Providers[cmp.Or(listed.ID, name)]
	if !isListed && !isOwn {
		return provider{}, fmt.Errorf("there is no provider %q; `yoke providers` lists them, and openai-compatible with --base-url reaches any other", name)
	} else if !isListed {
		listed = catalog.Provider{ID: name, Name: name, Protocol: catalog.Chat}
	}
	takesKey := isListed && listed.ID != compatibleID && !catalog.IsLocal(listed.URL)
	listed.Protocol = cmp.Or(settings.Protocol, listed.Protocol)
	listed.KeyEnv = cmp.Or(strings.TrimPrefix(settings.KeyEnv, "$"), listed.KeyEnv)
	return provider{listed, settings, takesKey}, nil
}

func (p provider) address(typed string) (string, error) {
	if typed = cmp.Or(typed, p.settings.BaseURL); typed != "" {
		return catalog.BaseURL(typed, p.Protocol)
	}
	return p.Address()
}

func (l *Library) locate(choice llm.Choice) (provider, string, error) {
	p, err := l.provider(l.merge(llm.Choice{}, choice).Provider)
	if err != nil {
		return provider{}, "", err
	}
	address, err := p.address(choice.BaseURL)
	return p, address, err
}

// account names a stored key, which serves one provider at one origin.
func account(p provider, address string) string {
	parsed, _ := url.Parse(address) // it came from the catalogue, parsed
	return p.ID + " at " + parsed.Scheme + "://" + parsed.Host
}

func (l *Library) hasKey(p provider, address string) bool {
	return os.Getenv(p.KeyEnv) != "" || l.options.Keys.Has(account(p, address)) ||
		p.Protocol == catalog.Bedrock && anthropic.HasAWSCredentials()
}

func (l *Library) key(p provider, address string) (string, error) {
	set := os.Getenv(p.KeyEnv)
	if set == "" {
		return l.options.Keys.Get(account(p, address))
	}
	key, err := keys.Clean(set)
	if err != nil {
		return "", fmt.Errorf("%s: %w", p.KeyEnv, err)
	}
	return key, nil
}

// Open returns a model without contacting its server.
func (l *Library) Open(choice llm.Choice) (llm.Model, error) {
	model, err := l.build(choice, true)
	if err != nil {
		return nil, err
	}
	return model, nil
}

func (l *Library) build(choice llm.Choice, withCredentials bool) (*wire.Model, error) {
	p, address, err := l.locate(choice)
	if err != nil {
		return nil, err
	}
	settings := l.options.Config
	endpoint := wire.Endpoint{
		Provider: p.ID, Model: strings.TrimSpace(choice.Model), BaseURL: address, KeyEnv: p.KeyEnv,
		Local: catalog.IsLocal(address), Stall: settings.StallTimeout.Duration(),
	}
	if usual, _ := p.address(""); usual != address {
		endpoint.Moved = true
	}
	if withCredentials {
		endpoint.Headers = p.settings.Headers
		if endpoint.Key, err = l.key(p, address); err != nil {
			return nil, err
		}
	}
	if p.takesKey && !l.hasKey(p, address) && choice.BaseURL == "" && p.settings.BaseURL == "" {
		return nil, &llm.Error{Kind: llm.BadKey, Message: p.Name + " needs an API key. " + endpoint.KeyAdvice()}
	}
	adapter, err := newAdapter(p.Protocol, endpoint)
	if err != nil {
		return nil, err
	}
	return &wire.Model{
		Endpoint: endpoint, Adapter: adapter, Assumed: assume(p, endpoint),
		Overrides: wire.Overrides{
			Context: settings.Context,
			Tools:   settings.Tools.Override(), Vision: settings.Vision.Override(), Thinking: settings.Thinking.Override(),
		},
	}, nil
}

func assume(p provider, endpoint wire.Endpoint) wire.Traits {
	traits := wire.Traits{Context: cloudContext, Tools: true}
	if endpoint.Local && !p.Relay {
		traits.Context = localContext
	}
	if p.takesKey {
		// Every current model of the makers with a protocol of their own sees images.
		traits.Vision = slices.Contains([]string{"openai", "azure", "anthropic", "bedrock", "gemini"}, p.ID)
		if traits.Vision {
			traits.Context = frontierContext
		}
		if listed, ok := catalog.Traits(p.ID, endpoint.Model); ok {
			traits = listed
		}
	}
	traits.Hosted = p.Relay || p.takesKey
	return traits
}

func newAdapter(protocol string, endpoint wire.Endpoint) (wire.Adapter, error) {
	switch protocol {
	case catalog.Ollama:
		return ollama.New(endpoint)
	case catalog.Chat:
		return openai.NewChat(endpoint), nil
	case catalog.Responses:
		return openai.NewResponses(endpoint), nil
	case catalog.Azure:
		return openai.NewAzure(endpoint), nil
	case catalog.Anthropic:
		return anthropic.New(endpoint), nil
	case catalog.Bedrock:
		return anthropic.NewBedrock(endpoint), nil
	case catalog.Gemini:
		return gemini.New(endpoint)
	}
	return nil, fmt.Errorf("there is no adapter for the protocol %q", protocol)
}
