package logins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"yoke/agent/gate"
	"yoke/internal/port"
)

const moveLimit = 2 * time.Minute

var errSlow = errors.New("the browser did not answer in time")

// Origin reads a site as a person writes it: example.com, localhost:3000 or a whole address.
func Origin(site string) (string, error) {
	address := gate.WithScheme(strings.TrimPrefix(strings.TrimSpace(site), "*."))
	if origin := originOf(address); origin != "-" && origin == originOf(origin) {
		return origin, nil
	}
	return "", fmt.Errorf("%q is not a site: write one like example.com or localhost:3000", site)
}

func within(host, domain string) bool { return host == domain || strings.HasSuffix(host, "."+domain) }

// Export collects the cookies that the origins' hosts and their subdomains are
// sent, and the localStorage of those origins and of their open tabs.
func Export(ctx context.Context, conn *port.Conn, origins []string) (Bundle, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, moveLimit, errSlow)
	defer cancel()
	chosen := func(host string, withSubdomains bool) bool {
		return slices.ContainsFunc(origins, func(origin string) bool {
			return within(host, hostIn(origin)) || withSubdomains && within(hostIn(origin), host)
		})
	}
	jar, jarErr := port.Call(ctx, conn.Browser(), storage.GetCookies, storage.GetCookiesParams{})
	open, tabsErr := port.Call(ctx, conn.Browser(), port.GetTabs, cdp.Empty{})
	if err := errors.Join(jarErr, tabsErr); err != nil {
		return Bundle{}, err
	}
	b, stores := Bundle{Storage: map[string]map[string]string{}}, slices.Clone(origins)
	for _, cookie := range jar.Cookies {
		if host, withSubdomains := strings.CutPrefix(cookie.Domain, "."); chosen(host, withSubdomains) {
			b.Cookies = append(b.Cookies, portable(cookie))
			if !withSubdomains {
				stores = append(stores, "https://"+host)
			}
		}
	}
	for _, tab := range open.Tabs {
		if origin := originOf(tab.URL); origin != "-" && chosen(hostIn(origin), false) {
			stores = append(stores, origin)
		}
	}
	slices.Sort(stores)
	err := visit(ctx, conn, slices.Compact(stores), func(origin string, run func(string) ([]byte, error)) error {
		var items map[string]string
		value, err := run("Object.fromEntries(Array.from({length: localStorage.length}, (_, i) => [localStorage.key(i), localStorage.getItem(localStorage.key(i))]))")
		if err == nil && json.Unmarshal(value, &items) == nil && len(items) > 0 {
			b.Storage[origin] = items
		}
		return err
	})
	return b, err
}

func portable(cookie *network.Cookie) *network.CookieParam {
	param := &network.CookieParam{
		Name: cookie.Name, Value: cookie.Value, Domain: cookie.Domain, Path: cookie.Path, Secure: cookie.Secure, HTTPOnly: cookie.HTTPOnly,
		SameSite: cookie.SameSite, Priority: cookie.Priority, SourceScheme: cookie.SourceScheme, PartitionKey: cookie.PartitionKey,
	}
	if !cookie.Session {
		param.Expires = cdp.TimeSinceEpoch(cookie.Expires)
	}
	return param
}

// Import adds a bundle's logins to the browser, in place of those of the same names.
func Import(ctx context.Context, conn *port.Conn, b Bundle) error {
	ctx, cancel := context.WithTimeoutCause(ctx, moveLimit, errSlow)
	defer cancel()
	// An expired cookie would delete a newer one.
	fresh := slices.DeleteFunc(slices.Clone(b.Cookies), func(cookie *network.CookieParam) bool {
		return cookie.Expires > 0 && float64(cookie.Expires) < float64(time.Now().Unix())
	})
	if len(fresh) == 0 && len(b.Storage) == 0 {
		return errors.New("every login in the file has expired; sign in, and export them again")
	}
	if len(fresh) > 0 {
		if _, err := port.Call(ctx, conn.Browser(), storage.SetCookies, storage.SetCookiesParams{Cookies: fresh}); err != nil {
			return fmt.Errorf("the browser refused the cookies: %w", err)
		}
	}
	return visit(ctx, conn, slices.Sorted(maps.Keys(b.Storage)), func(origin string, run func(string) ([]byte, error)) error {
		items, err := json.Marshal(b.Storage[origin])
		if err == nil {
			quoted, _ := json.Marshal(string(items)) //nolint:errchkjson // It is a string.
			_, err = run(fmt.Sprintf("for (const item of Object.entries(JSON.parse(%s))) localStorage.setItem(...item)", quoted))
		}
		return err
	})
}

// visit runs scripts in an empty page at each origin. No request reaches the site, and none of its code runs.
func visit(ctx context.Context, conn *port.Conn, origins []string, use func(origin string, run func(code string) ([]byte, error)) error) error {
	if len(origins) == 0 {
		return nil
	}
	created, err := port.Call(ctx, conn.Browser(), target.CreateTarget, target.CreateTargetParams{URL: "about:blank", Background: new(true)})
	if err != nil {
		return err
	}
	defer func() { // At worst a blank tab stays open.
		_, _ = port.Call(ctx, conn.Browser(), target.CloseTarget, target.CloseTargetParams{TargetID: created.TargetID})
	}()
	attached, err := port.Call(ctx, conn.Browser(), target.AttachToTarget, target.AttachToTargetParams{TargetID: created.TargetID, Flatten: new(true)})
	if err != nil {
		return err
	}
	tab := conn.Session(attached.SessionID)
	conn.Listen(func(e *port.Event) {
		if paused, ok := port.Decode(e, fetch.RequestPaused); ok && e.SessionID == tab.ID {
			port.Send(tab, fetch.FulfillRequest, fetch.FulfillRequestParams{
				RequestID: paused.RequestID, ResponseCode: 200, Body: []byte("<title>yoke</title>"),
				ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}, {Name: "Cache-Control", Value: "no-store"}},
			})
		}
	})
	port.Send(tab, network.Enable, network.EnableParams{})
	port.Send(tab, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	if _, err := port.Call(ctx, tab, fetch.Enable, fetch.EnableParams{}); err != nil {
		return err
	}
	for _, origin := range origins {
		if _, err := port.Call(ctx, tab, page.Navigate, page.NavigateParams{URL: origin + "/"}); err != nil {
			return err
		}
		err := use(origin, func(code string) ([]byte, error) {
			// The browser may have moved to https, and one origin's storage must not land in another's.
			code = fmt.Sprintf("if (origin === new URL(%q).origin) {%s}", origin, code)
			got, err := port.Call(ctx, tab, runtime.Evaluate, runtime.EvaluateParams{Expression: code, ReturnByValue: new(true)})
			if err != nil {
				return nil, err
			} else if got.ExceptionDetails != nil {
				return nil, fmt.Errorf("the browser refused the storage of %s", origin)
			}
			return got.Result.Value, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
