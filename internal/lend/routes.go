package lend

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"yoke/agent/gate"
)

// Routes is the map from site to profile, the most exact site first.
type Routes []route

type route struct {
	site    gate.Pattern
	profile string
}

// ParseRoutes reads the settings' map.
func ParseRoutes(profiles map[string]string) (Routes, error) {
	sites := slices.SortedFunc(maps.Keys(profiles), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	patterns, err := gate.ParsePatterns(sites)
	routes := make(Routes, len(patterns))
	for i, pattern := range patterns {
		routes[i] = route{pattern, profiles[sites[i]]}
	}
	return routes, err
}

// For returns the profile that opens an address, or "".
func (r Routes) For(address string) string {
	for _, route := range r {
		if route.site.Covers(address) {
			return route.profile
		}
	}
	return ""
}

// addressIn returns the whole address that a call opens. A path, a link's ref,
// "back" and a call on a given tab all stay in the profile that they are in.
func addressIn(tool string, args json.RawMessage) string {
	if tool != "navigate" && tool != "tabs" && tool != "read" || gjson.GetBytes(args, "tab").String() != "" {
		return ""
	}
	address := strings.TrimSpace(gjson.GetBytes(args, "url").Str)
	if strings.HasPrefix(address, "/") || !strings.ContainsAny(address, ".:") && address != "localhost" {
		return ""
	}
	return address
}

// Follow sends a session's later calls to a profile, unless they name another or open an address.
func (c *Client) Follow(at Place) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.routedTo[at.Session] = at.Profile
}

// Following returns the profile that a session's calls now go to.
func (c *Client) Following(session string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.routedTo[session], c.options.Default.Profile)
}
