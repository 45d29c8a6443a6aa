// Package logins says which sites a profile may be signed in to, and moves
// logins between profiles in encrypted files. It never shows a cookie's value.
package logins

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/storage"
	"golang.org/x/net/publicsuffix"
	_ "modernc.org/sqlite" // The browser's cookie file is SQLite.

	"yoke/internal/port"
	"yoke/launcher"
)

// Held lists the sites that have given a profile a cookie that scripts cannot
// read, as nearly every sign-in does. It starts no browser.
func Held(ctx context.Context, profile launcher.Profile) ([]string, error) {
	conn, err := launcher.Join(ctx, launcher.Options{Profile: profile.Name})
	if errors.Is(err, launcher.ErrNotRunning) {
		return heldOnDisk(ctx, profile.Dir)
	}
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return HeldBy(ctx, conn)
}

// HeldBy is Held for a running browser.
func HeldBy(ctx context.Context, conn *port.Conn) ([]string, error) {
	jar, err := port.Call(ctx, conn.Browser(), storage.GetCookies, storage.GetCookiesParams{})
	var hosts []string
	for _, cookie := range jar.Cookies {
		if cookie.HTTPOnly {
			hosts = append(hosts, cookie.Domain)
		}
	}
	return sitesOf(hosts), err
}

func heldOnDisk(ctx context.Context, dir string) ([]string, error) {
	file := filepath.Join(dir, "Default", "Network", "Cookies") // Where Windows has it.
	if _, err := os.Stat(file); err != nil {
		file = filepath.Join(dir, "Default", "Cookies")
	}
	if _, err := os.Stat(file); errors.Is(err, os.ErrNotExist) {
		return []string{}, nil
	}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(file)}).EscapedPath()+"?immutable=1")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	// Chrome counts microseconds from 1601.
	const query = `SELECT coalesce(group_concat(DISTINCT host_key), '') FROM cookies
		WHERE is_httponly AND (NOT has_expires OR expires_utc / 1000000 - 11644473600 > unixepoch())`
	var hosts string
	err = db.QueryRowContext(ctx, query).Scan(&hosts)
	return sitesOf(strings.FieldsFunc(hosts, func(r rune) bool { return r == ',' })), err
}

func sitesOf(hosts []string) []string {
	sites := []string{}
	for _, host := range hosts {
		sites = append(sites, siteOf(host))
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}

// siteOf has no port, because cookies have none.
func siteOf(host string) string {
	host = strings.TrimPrefix(host, ".")
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && net.ParseIP(host) == nil {
		return site
	}
	return host
}
