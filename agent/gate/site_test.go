package gate

import (
	"fmt"
	"net/netip"
	"testing"

	"pgregory.net/rapid"
)

func TestSite(t *testing.T) {
	for address, want := range map[string]string{
		"https://www.Example.com./a?b#c":      "example.com",
		"https://shop.example.co.uk/":         "example.co.uk",
		"https://ann.github.io/":              "ann.github.io",
		"https://docs.google.com/":            "docs.google.com",
		"https://www.google.com/":             "google.com",
		"https://bank.example@evil.example/":  "evil.example",
		"https://bücher.example/100%":         "xn--bcher-kva.example",
		"blob:https://example.com/1":          "example.com",
		"http://localhost:3000/":              "localhost:3000",
		"http://wiki/":                        "wiki:80",
		"https://nas.local/":                  "nas.local:443",
		"http://0x7f.1:0080/":                 "127.0.0.1:80",
		"http://１２７．０．０．１/":                   "127.0.0.1:80",
		"http://[::ffff:127.0.0.1]:8/":        "127.0.0.1:8",
		`https://evil.example\@bank.example/`: unreadable,
		"http://1.2.3.4.5/":                   unreadable,
		"http:///evil.example":                unreadable,
		"about:blank":                         "",
		"chrome://new-tab-page/":              "",
		"chrome://settings/":                  "chrome:settings",
	} {
		if got := Site(address); got != want {
			t.Errorf("Site(%q) = %q, want %q", address, got, want)
		}
	}
}

func TestEverySpellingOfAnAddressIsOneSite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Uint32().Draw(t, "address")
		a, b, c, d := byte(n>>24), byte(n>>16), byte(n>>8), byte(n)
		want := netip.AddrFrom4([4]byte{a, b, c, d}).String() + ":80"
		for _, host := range []string{
			fmt.Sprint(n), fmt.Sprintf("0X%X", n), fmt.Sprintf("0%o.0x%x.%d", a, b, n&0xffff),
			fmt.Sprintf("%d.%d.%d.%d.", a, b, c, d), fmt.Sprintf("[::ffff:%x:%x]", n>>16, n&0xffff),
		} {
			if got := Site("http://" + host + "/"); got != want {
				t.Fatalf("%s is %s, want %s", host, got, want)
			}
		}
	})
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, address    string
		site, host, blocked bool
	}{
		{"example.com", "https://www.example.com/", true, true, true},
		{"https://Example.com/a", "https://app.example.com/", true, true, true},
		{"example.com", "https://notexample.com/", false, false, false},
		{"staging.example.com", "https://www.example.com/", true, false, false},
		{"google.com", "https://mail.google.com/", false, false, true},
		{"*.google.com", "https://mail.google.com/", true, true, true},
		{"localhost:*", "http://localhost:5173/", true, true, true},
		{"localhost:3000", "http://localhost:3001/", false, false, false},
		{"localhost:3000", "http://127.0.0.1:3000/", false, false, true},
		{"localhost", "http://localhost:3000/", false, false, true},
	} {
		p, at := patterns(t, c.pattern)[0], locate(c.address)
		if site, host, blocked := p.namesSite(at.site), p.namesHost(at), p.blocks(at); site != c.site || host != c.host || blocked != c.blocked {
			t.Errorf("%s on %s: site %t, host %t, blocked %t", c.pattern, c.address, site, host, blocked)
		}
	}
	for _, text := range []string{"", "*", "a b", "a.com,b.com", "file:///tmp", "localhost:99999"} {
		if _, err := ParsePatterns([]string{text}); err == nil {
			t.Errorf("%q was taken for a site", text)
		}
	}
}

func TestSitesInAMessage(t *testing.T) {
	for text, want := range map[string]string{
		"Compare amazon.de and (https://en.wikipedia.org/wiki/Go_(game)).": "[amazon.de wikipedia.org]",
		"Open localhost:3000, then 10.0.0.2:81/admin":                      "[10.0.0.2:81 localhost:3000]",
		"Mail ann@example.org report.pdf at 10:30, v1.2, 3.14 e.g. now:5":  "[]",
		"see [this](https://example.com/?to=https://evil.example)":         "[example.com]",
	} {
		g := New(Options{})
		g.Begin("about:blank", text)
		if got := fmt.Sprint(g.State().Scope.sorted()); got != want {
			t.Errorf("%q names %s, want %s", text, got, want)
		}
	}
}

func FuzzAddressesAndMessages(f *testing.F) {
	for _, seed := range []string{"http://[::1]:1/%", "http://0x/", "a.com:*", `"x y.txt" http://a..b./`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParsePatterns([]string{text})
		mentions(text)
		if at := locate(text); at.web() && at.site == "" {
			t.Fatalf("%q is on the web, yet counts as a blank page", text)
		}
	})
}

func TestWithScheme(t *testing.T) {
	for typed, want := range map[string]string{
		"example.com/a":       "https://example.com/a",
		"localhost:3000":      "http://localhost:3000",
		"10.0.0.7":            "http://10.0.0.7",
		"nas.local:5000/a":    "http://nas.local:5000/a",
		"buildbox:8080":       "http://buildbox:8080",
		"https://nas.local":   "https://nas.local",
		"about:blank":         "about:blank",
		"javascript:alert(1)": "javascript:alert(1)",
		"/a":                  "/a",
	} {
		if got := WithScheme(typed); got != want {
			t.Errorf("%s became %s", typed, got)
		}
	}
}
