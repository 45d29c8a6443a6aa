package logins

import (
	"reflect"
	"testing"

	"filippo.io/age"
	"github.com/chromedp/cdproto/network"
	"pgregory.net/rapid"
)

func TestAFileOpensWholeOrNotAtAll(t *testing.T) {
	key, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.String().Draw(t, "value")
		bundle := Bundle{
			Format:  format,
			Cookies: []*network.CookieParam{{Name: "id", Value: value, Domain: ".example.com"}},
			Storage: map[string]map[string]string{"https://example.com": {"token": value}},
		}
		sealed, err := bundle.Seal(key.Recipient())
		if err != nil {
			t.Fatal(err)
		}
		if opened, err := Open(sealed, key); err != nil || !reflect.DeepEqual(opened, bundle) {
			t.Fatalf("got %+v, %v", opened, err)
		}
		at := rapid.IntRange(0, len(sealed)-1).Draw(t, "at")
		if _, err := Open(sealed[:at], key); err == nil {
			t.Fatal("a file that was cut short opened")
		}
		sealed[at] ^= 1
		if _, err := Open(sealed, key); err == nil {
			t.Fatal("a changed file opened")
		}
	})
}

func FuzzOrigin(f *testing.F) {
	for _, site := range []string{"example.com", "*.Example.com", "localhost:3000", "http://[::1]:1/a?b", "file:///a", ""} {
		f.Add(site)
	}
	f.Fuzz(func(t *testing.T, site string) {
		if origin, err := Origin(site); err == nil && (origin != originOf(origin) || hostIn(origin) == "") {
			t.Errorf("%q reads as %q, which an import would refuse", site, origin)
		}
	})
}
