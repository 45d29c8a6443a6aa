package gate

import (
	"fmt"
	"net"
	"slices"
	"strings"
)

// Pattern is a site as a person writes it in a flag or a list: example.com,
// *.example.com, an address, localhost:3000 or localhost:*.
type Pattern struct {
	at         place
	anyPort    bool
	subdomains bool
}

// ParsePatterns reads sites, and names the first that it cannot.
func ParsePatterns(texts []string) ([]Pattern, error) {
	patterns := make([]Pattern, len(texts))
	for i, text := range texts {
		var pattern Pattern
		rest := strings.TrimSpace(text)
		rest, pattern.anyPort = strings.CutSuffix(rest, ":*")
		rest, pattern.subdomains = strings.CutPrefix(rest, "*.")
		if pattern.at = locateTyped(rest); !pattern.at.web() || strings.ContainsAny(pattern.at.host, "*,") {
			return nil, fmt.Errorf("%q is not a site: write one like example.com, *.example.com, localhost:3000 or localhost:*", text)
		}
		patterns[i] = pattern
	}
	return patterns, nil
}

func (p Pattern) namesSite(site string) bool {
	host, port, err := net.SplitHostPort(site)
	if err != nil {
		host, port = site, p.at.port
	}
	if p.subdomains {
		return within(host, p.at.host) && (p.anyPort || port == p.at.port)
	}
	return site == p.at.site || p.anyPort && host == p.at.host
}

// namesHost is narrower than namesSite: staging.example.com does not name www.example.com.
func (p Pattern) namesHost(at place) bool {
	return p.namesSite(at.site) && within(at.host, strings.TrimPrefix(p.at.host, "www."))
}

// blocks errs the other way: it takes in subdomains, other names for this
// machine and, unless a port was written, every port.
func (p Pattern) blocks(at place) bool {
	sameHost := within(at.host, strings.TrimPrefix(p.at.host, "www.")) || p.at.loopback() && at.loopback()
	return sameHost && (p.at.url.Port() == "" || p.at.port == at.port)
}

func anyNames(patterns []Pattern, site string) bool {
	return slices.ContainsFunc(patterns, func(p Pattern) bool { return p.namesSite(site) })
}
