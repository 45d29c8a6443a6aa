package catalog

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

const ollamaPort = "11434"

// Address returns the provider's usual base URL, or says what is missing.
func (p Provider) Address() (string, error) {
	if typed := os.Getenv(p.URLEnv); typed != "" {
		address, err := BaseURL(typed, p.Protocol)
		if err != nil {
			return "", fmt.Errorf("%s: %w", p.URLEnv, err)
		}
		return address, nil
	}
	missing := p.URLEnv
	complete := p.URL != ""
	address := os.Expand(p.URL, func(name string) string {
		if os.Getenv(name) == "" {
			missing, complete = name, false
		}
		return url.PathEscape(os.Getenv(name))
	})
	switch {
	case complete:
		return address, nil
	case missing != "":
		return "", fmt.Errorf("%s needs an address: set %s, or give --base-url", p.ID, missing)
	}
	return "", fmt.Errorf("%s needs an address: give --base-url, such as http://localhost:8080/v1", p.ID)
}

// BaseURL turns an address as people type it into the one that a protocol's
// adapter needs: with or without a scheme, a version, a route or a last slash.
func BaseURL(typed, protocol string) (string, error) {
	typed = strings.TrimSpace(typed)
	schemeless := !strings.Contains(typed, "://")
	if schemeless {
		typed = "http://" + typed
	}
	address, err := url.Parse(typed)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", errors.New("the base URL must be an http or https address, such as http://localhost:8080/v1")
	}
	if address.User != nil {
		return "", errors.New("the base URL must not hold a password: put an Authorization header in the settings")
	}
	host, port := strings.ToLower(address.Hostname()), address.Port()
	if ip, err := netip.ParseAddr(host); host == "" || err == nil && ip.IsUnspecified() {
		host = "127.0.0.1" // copied from where the server listens
	}
	if schemeless && (port == "443" || !isNearby(host)) { // a key never crosses the internet in the clear unasked
		address.Scheme = "https"
	} else if schemeless && port == "" && protocol == Ollama {
		port = ollamaPort
	}
	origin := url.URL{Scheme: address.Scheme, Host: strings.TrimSuffix(net.JoinHostPort(host, port), ":")}
	return origin.String() + basePath(address.EscapedPath(), protocol), nil
}

func basePath(path, protocol string) string {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	trim := func(more ...string) {
		routes := slices.Concat(more, []string{"chat", "completions", "responses", "messages", "models"})
		for len(parts) > 0 && slices.Contains(routes, strings.ToLower(parts[len(parts)-1])) {
			parts = parts[:len(parts)-1]
		}
	}
	switch protocol {
	case Chat, Responses:
		trim()
		if !slices.ContainsFunc(parts, isVersion) {
			parts = append(parts, "v1")
		}
	case Azure: // its portal gives the address of one deployment's route
		if i := slices.Index(parts, "openai"); i >= 0 {
			parts = parts[:i]
		}
		trim("v1")
		parts = append(parts, "openai", "v1")
	case Ollama:
		trim("api", "v1")
	default: // the SDK adds the version
		trim("v1", "v1beta")
	}
	return strings.Join(append([]string{""}, parts...), "/")
}

func isVersion(part string) bool {
	return len(part) > 1 && (part[0] == 'v' || part[0] == 'V') && '0' <= part[1] && part[1] <= '9'
}

// isNearby reports whether a host is on a home or office network, where servers seldom have TLS.
func isNearby(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip) // the last is Tailscale's
	}
	return !strings.Contains(host, ".") || slices.ContainsFunc([]string{".local", ".localhost", ".lan", ".internal"}, func(suffix string) bool {
		return strings.HasSuffix(host, suffix)
	})
}

// ProviderAt guesses the provider of a base URL that was given without one.
func ProviderAt(typed string) string {
	if address, err := BaseURL(typed, Chat); err == nil && strings.HasSuffix(address, ":"+ollamaPort+"/v1") {
		return "ollama"
	}
	return "openai-compatible"
}

// IsLocal reports whether a base URL is on this machine.
func IsLocal(baseURL string) bool {
	address, err := url.Parse(baseURL)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(address.Hostname())
	return address.Hostname() == "localhost" || err == nil && ip.IsLoopback()
}
