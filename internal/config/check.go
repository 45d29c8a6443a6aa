package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"yoke/llm"
	"yoke/llm/catalog"
)

// MinContext is the smallest window, in tokens, that may be asked for.
const MinContext = 1024

const day = 24 * 60 * 60

// problem is a well-typed value that makes no sense.
type problem struct{ key, advice string }

// check returns the first problem, and puts words from fixed sets in lower case.
func (c *Config) check() *problem {
	switches := []Switch{Auto, On, Off}
	found := cmp.Or(
		c.checkChoice("", c.Choice),
		require(c.Context == 0 || c.Context >= MinContext, "context", fmt.Sprintf("must be at least %d tokens, or 0 to ask the server", MinContext)),
		oneOf("tools", &c.Tools, switches...),
		oneOf("vision", &c.Vision, switches...),
		oneOf("thinking", &c.Thinking, switches...),
		require(c.SpendingCap >= 0, "spending_cap", "must be an amount in US dollars, or 0 for no cap"),
		between("stall_timeout", int(c.StallTimeout), 0, day),
		between("agent.max_steps", c.Agent.MaxSteps, 1, 100_000),
		between("agent.action_timeout", int(c.Agent.ActionTimeout), 1, day),
		oneOf("agent.tool_list", &c.Agent.ToolList, "auto", "core", "all"),
		require(isSearchURL(c.Agent.SearchURL), "agent.search_url", "must be an http or https address with %s where the query goes"),
		oneOf("ui.theme", &c.UI.Theme, "auto", "dark", "light"),
		between("history.keep_days", c.History.KeepDays, 0, 36_500),
	)
	for _, name := range c.Discover {
		found = cmp.Or(found, c.checkProviderName("discover", name))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		found = cmp.Or(found, c.checkProvider(name))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Roles)) {
		key := "roles." + name
		found = cmp.Or(found,
			require(slices.Contains(llm.Jobs(), llm.Job(name)), key, "is not a role; the roles are "+quoted(llm.Jobs())),
			require(c.Roles[name].Model != "", key, "needs a model"),
			c.checkChoice(key+".", c.Roles[name]),
		)
	}
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		found = cmp.Or(found, require((c.MCP[name].Command == "") != (c.MCP[name].URL == ""), "mcp."+name, "needs either a command or a url"))
	}
	return found
}

func (c *Config) checkChoice(prefix string, choice Choice) *problem {
	return cmp.Or(c.checkProviderName(prefix+"provider", choice.Provider), checkURL(prefix+"base_url", choice.BaseURL))
}

func (c *Config) checkProviderName(key, name string) *problem {
	if _, own := c.Providers[name]; own || name == "" {
		return nil
	}
	_, known := catalog.Lookup(name)
	return require(known, key, fmt.Sprintf("names %q, which is unknown; `yoke providers` lists the names", name))
}

func (c *Config) checkProvider(name string) *problem {
	key, provider := "providers."+name, c.Providers[name]
	listed, known := catalog.Lookup(name)
	found := cmp.Or(
		require(!strings.ContainsAny(provider.KeyEnv, "-. "), key+".key_env", "must be the name of an environment variable, not the key itself"),
		require(known || provider.BaseURL != "", key, "needs a base_url, since it is not in the catalogue"),
		checkURL(key+".base_url", provider.BaseURL),
	)
	if provider.Protocol != "" {
		found = cmp.Or(found, oneOf(key+".protocol", &provider.Protocol, catalog.Protocols()...))
	}
	for header, value := range provider.Headers {
		valid := httpguts.ValidHeaderFieldName(header) && httpguts.ValidHeaderFieldValue(value)
		found = cmp.Or(found, require(valid, key+".headers."+header, "is not a valid HTTP header"))
	}
	delete(c.Providers, name)
	c.Providers[cmp.Or(listed.ID, name)] = provider // however it was spelled
	return found
}

func checkURL(key, typed string) *problem {
	if typed == "" {
		return nil
	}
	_, err := catalog.BaseURL(typed, catalog.Chat)
	return require(err == nil, key, "must be an http or https address, such as http://localhost:8080/v1")
}

func isSearchURL(address string) bool {
	return strings.Count(address, "%s") == 1 && (strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://"))
}

func require(ok bool, key, advice string) *problem {
	if ok {
		return nil
	}
	return &problem{key, advice}
}

func between(key string, value, least, most int) *problem {
	return require(least <= value && value <= most, key, fmt.Sprintf("must be from %d to %d", least, most))
}

func oneOf[T ~string](key string, value *T, allowed ...T) *problem {
	*value = T(strings.ToLower(strings.TrimSpace(string(*value))))
	return require(slices.Contains(allowed, *value), key, "must be one of "+quoted(allowed))
}

func quoted[T ~string](words []T) string {
	list := make([]string, len(words))
	for i, word := range words {
		list[i] = `"` + string(word) + `"`
	}
	return strings.Join(list, ", ")
}
