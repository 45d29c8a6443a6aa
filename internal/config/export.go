package config

import (
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const exportHeading = "# yoke's settings, without headers, queries in addresses, the search address,\n" +
	"# or the settings for other programs (MCP servers, profiles, attaching).\n\n"

// WithoutSecrets writes the settings as TOML that is fit to show to others.
func (c Config) WithoutSecrets() ([]byte, error) {
	roles, providers := map[string]Choice{}, map[string]Provider{}
	for name, role := range c.Roles {
		role.BaseURL = withoutQuery(role.BaseURL)
		roles[name] = role
	}
	for name, provider := range c.Providers {
		provider.BaseURL, provider.Headers = withoutQuery(provider.BaseURL), nil
		providers[name] = provider
	}
	c.BaseURL, c.Roles, c.Providers = withoutQuery(c.BaseURL), roles, providers
	c.Agent.SearchURL, c.Lending = Default().Agent.SearchURL, Lending{}
	text, err := toml.Marshal(c)
	return append([]byte(exportHeading), text...), err
}

// withoutQuery leaves no room for a key: a base URL that holds a password is refused on loading.
func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}
