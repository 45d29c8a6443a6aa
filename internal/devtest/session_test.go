package devtest

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/port"
	"yoke/internal/testkit"
	"yoke/internal/tokens"
	"yoke/launcher"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type args = map[string]any

// smallView is the budget of a view in an 8k context.
const smallView = 1200

// developer is a client in a tab of its own, trusted on one site and with nobody to ask about others.
type developer struct {
	t *testing.T
	*tools.Session
	gate *gate.Gate
}

func newDeveloper(t *testing.T, mode gate.Mode, trusted string) developer {
	t.Helper()
	patterns, err := gate.ParsePatterns([]string{gate.Site(trusted)})
	if err != nil {
		t.Fatal(err)
	}
	browser := testkit.SharedBrowser(t)
	d := developer{t: t, gate: gate.New(gate.Options{Mode: mode, Outside: true, Trust: patterns})}
	d.Session = tools.NewSession(tools.Options{
		Gate: d.gate, ViewTokens: smallView, Downloads: t.TempDir(), Background: true, Timeout: testkit.Patience,
		Connect: func(ctx context.Context) (*port.Conn, error) {
			conn, _, err := launcher.Connect(ctx, browser)
			return conn, err
		},
	})
	t.Cleanup(d.Close)
	return d
}

// visit opens an address in Dev mode.
func visit(t *testing.T, address string) developer {
	t.Helper()
	d := newDeveloper(t, gate.Dev, address)
	d.must("navigate", args{"url": address})
	return d
}

func (d developer) try(tool string, with args) tools.Result {
	d.t.Helper()
	raw, err := json.Marshal(with)
	if err != nil {
		d.t.Fatal(err)
	}
	result := d.Call(testkit.Context(d.t), tool, raw)
	d.t.Logf("%s %.200s\n%.900s", tool, raw, result)
	return result
}

// must returns the reply of a call that has to succeed, and to suit a small context.
func (d developer) must(tool string, with args) string {
	d.t.Helper()
	result := d.try(tool, with)
	if result.Err != nil {
		d.t.Fatalf("%s: %v", tool, result.Err)
	}
	if size := tokens.Estimate(result.Text); size > 2*smallView {
		d.t.Errorf("%s replied with %d tokens", tool, size)
	}
	return result.Text
}

func (d developer) eval(code string) string {
	d.t.Helper()
	return d.must("eval", args{"code": code})
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%.3000s", part, text)
		}
	}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("found %q in:\n%.3000s", part, text)
		}
	}
}
