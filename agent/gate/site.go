package gate

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// Site names the site that an address belongs to: its registrable domain, its
// host on a domain that holds many products, or host and port for an IP address
// or a local name. It is empty for a blank page.
func Site(address string) string { return locate(address).site }

// place is an address, read as the browser reads it.
type place struct {
	site       string
	host, port string     // empty unless it is on the web
	ip         netip.Addr // set if host is an IP address
	url        *url.URL
}

// unreadable is the site of an address that cannot be parsed. Nothing is allowed there.
const unreadable = "an unreadable address"

// fileSource starts the name of a file in the ledger.
const fileSource = "file://"

func locate(address string) place {
	address = strings.TrimPrefix(strings.TrimSpace(address), "blob:")
	parsed, err := url.Parse(address)
	if errors.As(err, new(url.EscapeError)) { // Browsers accept a stray %.
		parsed, err = url.Parse(strings.ReplaceAll(address, "%", "%25"))
	}
	if err != nil {
		return place{site: unreadable, url: new(url.URL)}
	}
	at := place{url: parsed}
	switch {
	case parsed.Scheme == "http" || parsed.Scheme == "https":
		if !at.readHost() {
			return place{site: unreadable, url: parsed}
		}
	case isBlank(address, parsed):
	case parsed.Scheme == "file":
		at.site = fileSource + parsed.Path
	default:
		at.site = parsed.Scheme + ":" + parsed.Host
	}
	return at
}

func isBlank(address string, parsed *url.URL) bool {
	isNewTab := parsed.Host == "newtab" || strings.HasPrefix(parsed.Host, "new-tab-page")
	return address == "" || parsed.Scheme == "chrome-error" ||
		parsed.Scheme == "about" && (parsed.Opaque == "blank" || parsed.Opaque == "srcdoc") ||
		isNewTab && slices.Contains([]string{"chrome", "edge", "brave"}, parsed.Scheme)
}

func (p *place) readHost() bool {
	usual := map[bool]string{false: "80", true: "443"}[p.url.Scheme == "https"]
	number, err := strconv.ParseUint(cmp.Or(p.url.Port(), usual), 10, 16)
	if err != nil {
		return false
	}
	p.port = strconv.FormatUint(number, 10)

	host := p.url.Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		p.ip = ip.Unmap().WithZone("")
	} else {
		names := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
		if host, err = names.ToASCII(host); err != nil || strings.ContainsAny(host, `%\/:@ <>`) {
			return false
		}
		p.host = strings.TrimSuffix(host, ".")
		if endsInNumber(p.host) {
			if p.ip = readIPv4(p.host); !p.ip.IsValid() {
				return false
			}
		}
	}
	if p.ip.IsValid() {
		p.host = p.ip.String()
	}
	p.site = p.siteName()
	return p.host != ""
}

func (p place) siteName() string {
	if p.ip.IsValid() || p.private() {
		return net.JoinHostPort(p.host, p.port)
	}
	domain, err := publicsuffix.EffectiveTLDPlusOne(p.host)
	if err != nil || slices.Contains(siteLists()["shared"], domain) {
		return strings.TrimPrefix(p.host, "www.")
	}
	return domain
}

func endsInNumber(host string) bool {
	last := host[strings.LastIndexByte(host, '.')+1:]
	return last != "" && (strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x"))
}

// readIPv4 reads the spellings that browsers accept, such as 0x7f.1 and 2130706433.
func readIPv4(host string) netip.Addr {
	parts := strings.Split(host, ".")
	if len(parts) > 4 {
		return netip.Addr{}
	}
	var octets [4]byte
	for i, part := range parts {
		width := 1
		if i == len(parts)-1 {
			width = 4 - i
		}
		number, err := strconv.ParseUint(part, 0, 8*width)
		if err != nil {
			return netip.Addr{}
		}
		for at := i + width - 1; at >= i; at-- {
			octets[at] = byte(number & 0xff)
			number >>= 8
		}
	}
	return netip.AddrFrom4(octets)
}

func (p place) web() bool   { return p.host != "" }
func (p place) blank() bool { return p.site == "" }

func (p place) loopback() bool {
	return p.ip.IsLoopback() || p.ip.IsUnspecified() || within(p.host, "localhost")
}

// private reports whether being on this machine or its network may be all that
// it takes to be let in, so that a visit without cookies is still not public.
func (p place) private() bool {
	if p.ip.IsValid() {
		carrierGrade := netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64}), 10)
		return !p.ip.IsGlobalUnicast() || p.ip.IsPrivate() || carrierGrade.Contains(p.ip)
	}
	return !strings.Contains(p.host, ".") ||
		slices.ContainsFunc(siteLists()["private"], func(ending string) bool { return within(p.host, ending) })
}

// source reports whether a page there may hold something private.
func (p place) source(public bool) bool { return !p.blank() && (!public || p.private()) }

func (p place) signIn() bool {
	return p.url.Scheme == "https" && slices.Contains(siteLists()["sign-in"], p.host)
}

// exact is the address in a form that two spellings of it share.
func (p place) exact() string {
	return p.url.Scheme + "://" + p.url.User.String() + "@" + net.JoinHostPort(p.host, p.port) + p.url.RequestURI() + "#" + p.url.Fragment
}

func within(host, domain string) bool {
	return host == domain || strings.HasSuffix(host, "."+domain)
}

// WithScheme completes "example.com/a" and "nas.local:5000" as the address bar does.
// Anything else is returned as it is.
func WithScheme(address string) string {
	parsed, err := url.Parse("//" + address)
	if err != nil || parsed.Host == "" || parsed.User != nil || strings.HasSuffix(parsed.Host, ":") {
		return address
	}
	if at := locate("http://" + address); at.ip.IsValid() || at.private() {
		return "http://" + address
	}
	return "https://" + address
}

// locateTyped reads an address as a person writes it, perhaps without a scheme.
func locateTyped(text string) place { return locate(WithScheme(text)) }
