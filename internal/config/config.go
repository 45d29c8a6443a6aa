// Package config reads yoke's TOML settings file.
package config

import "time"

// Config is the settings file, with defaults filled in.
type Config struct {
	Choice
	Context      int      `toml:"context"` // tokens; 0 asks the server
	Tools        Switch   `toml:"tools"`
	Vision       Switch   `toml:"vision"`
	Thinking     Switch   `toml:"thinking"`
	SpendingCap  float64  `toml:"spending_cap"`  // US dollars a run; 0 is no cap
	StallTimeout Seconds  `toml:"stall_timeout"` // 0 suits the wait to the server
	Discover     []string `toml:"discover"`      // the local servers to look for; nil is all

	Roles     map[string]Choice   `toml:"roles"`
	Providers map[string]Provider `toml:"providers"`
	Agent     Agent               `toml:"agent"`
	Sites     Sites               `toml:"sites"`
	UI        UI                  `toml:"ui"`
	Keys      map[string]string   `toml:"keys"` // command -> the keys that replace its own
	History   History             `toml:"history"`
	Lending
}

// Choice names a model and where it is served.
type Choice struct {
	Provider string `toml:"provider,omitempty"`
	Model    string `toml:"model,omitempty"`
	BaseURL  string `toml:"base_url,omitempty"`
}

// Provider adds a provider, or changes one from the catalogue.
type Provider struct {
	BaseURL  string            `toml:"base_url"`
	Protocol string            `toml:"protocol"`
	KeyEnv   string            `toml:"key_env"`
	Headers  map[string]string `toml:"headers"`
}

// Agent bounds a run.
type Agent struct {
	MaxSteps      int     `toml:"max_steps"`
	ActionTimeout Seconds `toml:"action_timeout"`
	ToolList      string  `toml:"tool_list"`  // auto, core or all
	SearchURL     string  `toml:"search_url"` // %s stands for the query
}

// Sites are standing decisions about sites.
type Sites struct {
	Allow []string `toml:"allow"`
	Block []string `toml:"block"`
	Trust []string `toml:"trust"`
}

// UI is how the screen looks.
type UI struct {
	Theme  string `toml:"theme"` // auto, dark or light
	Notify bool   `toml:"notify"`
	Mouse  bool   `toml:"mouse"`
}

// History is how long runs are stored.
type History struct {
	KeepDays int `toml:"keep_days"` // 0 keeps them for good
}

// Switch is a setting that yoke works out itself unless told.
type Switch string

// The positions of a Switch.
const (
	Auto Switch = "auto"
	On   Switch = "on"
	Off  Switch = "off"
)

// Override returns the forced value, or nil for Auto.
func (s Switch) Override() *bool {
	if s != On && s != Off {
		return nil
	}
	return new(s == On)
}

// Seconds is a length of time as the file gives it.
type Seconds int

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(s) * time.Second }

// Default is the configuration of an empty file.
func Default() Config {
	return Config{
		Tools: Auto, Vision: Auto, Thinking: Auto,
		Agent: Agent{
			MaxSteps:      130,
			ActionTimeout: 30,
			ToolList:      "auto",
			SearchURL:     "https://duckduckgo.com/?q=%s",
		},
		UI:      UI{Theme: "auto", Notify: true, Mouse: true},
		History: History{KeepDays: 90},
	}
}
