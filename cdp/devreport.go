package cdp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"

	"yoke/internal/port"
)

// LoadReport is what the top document's timeline says of its load. Times are in milliseconds, and 0 if not reached.
type LoadReport struct {
	FirstByte  float64        `json:"firstByte"`
	FirstPaint float64        `json:"firstPaint"`
	Loaded     float64        `json:"loaded"`
	LCP        float64        `json:"lcp"`
	Largest    string         `json:"largest"` // the element that LCP timed
	CLS        float64        `json:"cls"`
	Shifted    string         `json:"shifted"` // the worst shift
	LongTasks  []float64      `json:"longTasks"`
	Scripts    []SlowScript   `json:"scripts"`
	Requests   []TimedRequest `json:"requests"`
}

// SlowScript is a script that kept the page from drawing.
type SlowScript struct {
	URL  string  `json:"url"`
	Name string  `json:"name"`
	Took float64 `json:"took"`
}

// LoadReport reads the timeline that the browser keeps of every page, so it needs no reload.
func (t *Tab) LoadReport(ctx context.Context) (LoadReport, error) {
	return callDevTop[LoadReport](ctx, t, "loadReport")
}

// Storage lists the page's cookies and what it has stored, a line for each, without any value.
func (t *Tab) Storage(ctx context.Context) ([]string, error) {
	stored, err := callDevTop[[]string](ctx, t, "storageKeys")
	if err != nil {
		return nil, err
	}
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	jar, err := port.Call(ctx, t.session, network.GetCookies, network.GetCookiesParams{URLs: []string{t.Page().URL}})
	var lines []string
	for _, cookie := range jar.Cookies {
		var line strings.Builder
		fmt.Fprintf(&line, "cookie %s (%s%s", cookie.Name, cookie.Domain, cookie.Path)
		for _, flag := range []struct {
			set  bool
			name string
		}{{cookie.HTTPOnly, "HttpOnly"}, {cookie.Secure, "Secure"}, {cookie.SameSite != "", "SameSite " + string(cookie.SameSite)}, {cookie.Session, "session"}} {
			if flag.set {
				line.WriteString(", " + flag.name)
			}
		}
		lines = append(lines, line.String()+")")
	}
	slices.Sort(lines)
	return append(lines, stored...), err
}
