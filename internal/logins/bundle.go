package logins

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/chromedp/cdproto/network"
)

const (
	format      = "yoke-logins/1"
	largestFile = 64 << 20
)

// Bundle is the logins of some sites. It is only ever written encrypted.
type Bundle struct {
	Format  string                       `json:"format"`
	Cookies []*network.CookieParam       `json:"cookies"`
	Storage map[string]map[string]string `json:"storage"` // localStorage, by origin
}

// Sites lists the sites that it has something for.
func (b Bundle) Sites() []string {
	var hosts []string
	for _, cookie := range b.Cookies {
		hosts = append(hosts, hostOf(cookie))
	}
	for origin := range b.Storage {
		hosts = append(hosts, hostIn(origin))
	}
	return sitesOf(hosts)
}

// Has reports whether it has something for an origin's site.
func (b Bundle) Has(origin string) bool { return slices.Contains(b.Sites(), siteOf(hostIn(origin))) }

func hostOf(cookie *network.CookieParam) string {
	if cookie.Domain != "" {
		return strings.TrimPrefix(cookie.Domain, ".")
	}
	return hostIn(cookie.URL)
}

func hostIn(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Hostname())
}

// Seal encrypts the bundle as an age file.
func (b Bundle) Seal(recipients ...age.Recipient) ([]byte, error) {
	b.Format = format
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, recipients...)
	if err == nil {
		err = errors.Join(json.NewEncoder(w).Encode(b), w.Close())
	}
	return sealed.Bytes(), err
}

// ReadSealed reads a file that Seal wrote, or the same in age's text form.
func ReadSealed(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sealed, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if err != nil {
		return nil, err
	}
	if len(sealed) > largestFile {
		return nil, fmt.Errorf("%s is over %d MB, so it is not an export of logins", name, largestFile>>20)
	}
	if text := bytes.TrimSpace(bytes.TrimPrefix(sealed, []byte("\uFEFF"))); bytes.HasPrefix(text, []byte(armor.Header)) {
		if sealed, err = io.ReadAll(armor.NewReader(bytes.NewReader(text))); err != nil {
			return nil, errDamaged
		}
	}
	if !bytes.HasPrefix(sealed, []byte("age-encryption.org/")) {
		return nil, fmt.Errorf("%s is not an age file; make one with `yoke session export`", name)
	}
	return sealed, nil
}

var errDamaged = errors.New("the file is damaged or cut short; copy it again, as a binary file")

// Open decrypts and checks all of a file. Its errors hold nothing of the contents.
func Open(sealed []byte, identities ...age.Identity) (Bundle, error) {
	plain, err := age.Decrypt(bytes.NewReader(sealed), identities...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return Bundle{}, errors.New("that passphrase or key does not open the file")
	}
	var content []byte
	if err == nil {
		content, err = io.ReadAll(plain)
	}
	if err != nil {
		return Bundle{}, errDamaged
	}
	var b Bundle
	valid := json.Unmarshal(content, &b) == nil && b.Format == format
	for _, cookie := range b.Cookies {
		valid = valid && cookie != nil && hostOf(cookie) != ""
	}
	for origin := range b.Storage {
		valid = valid && origin == originOf(origin)
	}
	if !valid {
		return Bundle{}, errors.New("the file opens, but `yoke session export` did not write it")
	}
	return b, nil
}

// originOf returns a web address's origin, or "-".
func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "-"
	}
	return parsed.Scheme + "://" + strings.ToLower(parsed.Host)
}
