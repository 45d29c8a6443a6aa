package config

// Lending is what concerns other programs, and other profiles.
type Lending struct {
	SiteProfiles map[string]string    `toml:"site_profiles"` // site -> the profile that opens it
	MCP          map[string]MCPServer `toml:"mcp"`
}

// MCPServer is a server whose tools the agent may call. It has a Command or a URL.
// $NAME in the values of Env and Headers is that environment variable.
type MCPServer struct {
	Command  string            `toml:"command"`
	Args     []string          `toml:"args"`
	Env      map[string]string `toml:"env"`
	URL      string            `toml:"url"`
	Headers  map[string]string `toml:"headers"`
	ClientID string            `toml:"client_id"` // for an OAuth server that registers no clients itself
	Tools    []string          `toml:"tools"`     // the only ones to offer; empty for all
	ReadOnly []string          `toml:"read_only"` // those that change nothing, and so need no yes each time
}
