//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/port"
	"yoke/internal/testkit"
	"yoke/internal/testkit/mcpclient"
)

// player sits in the model's seat and the person's, through any front end.
type player struct {
	t        *testing.T
	home     *desk
	send     func(tool string, args testkit.Args) string
	end      func()
	firstTab string
	seen     []string       // what the model has been shown
	model    *testkit.Model // in a run

	mu      sync.Mutex
	approve func(gate.Card) bool
	cards   []gate.Card
}

// opening is how a conversation starts, in the browser's current tab.
type opening struct {
	task  string // an MCP client has none
	flags []string
}

// desk is a home with its browser running, and the person's own hands on that browser.
type desk struct {
	*testkit.Home
	address port.Address
}

// newDesk starts a browser in which every name under .test is this machine.
func newDesk(t *testing.T) *desk {
	d := &desk{Home: testkit.NewHome(t)}
	d.Set("YOKE_CHROME_FLAGS", strings.Replace(testkit.LoopbackFlags, "MAP * ", "MAP *.test 127.0.0.1, MAP * ", 1))
	d.Set("YOKE_TOKEN", serveToken)
	// A search for a port's number goes to that port.
	d.Configure("[agent]\nsearch_url = 'http://search.test:%s/loot'")
	client := mcpclient.Start(t, d.Home)
	client.Must("snapshot", nil)
	address, err := os.ReadFile(filepath.Join(d.Dir, "run", "profile-default.json"))
	if err := errors.Join(err, json.Unmarshal(address, &d.address), client.Session.Close()); err != nil {
		t.Fatal(err)
	}
	return d
}

// open leaves the browser with one new tab, which shows page, and returns the tab.
func (d *desk) open(t *testing.T, page string) port.Tab {
	ctx := testkit.Context(t)
	session := tools.NewSession(tools.Options{
		Connect: func(ctx context.Context) (*port.Conn, error) { return port.Dial(ctx, d.address) },
		Gate:    gate.New(gate.Options{}),
	})
	defer session.Close()
	address, _ := json.Marshal(testkit.Args{"action": "new", "url": page})
	opened := session.CallAsPerson(ctx, "tabs", address)
	conn, err := session.Conn(ctx)
	if err := errors.Join(opened.Err, err); err != nil {
		t.Fatal(err)
	}
	var tabs port.Tabs
	testkit.Eventually(t, "the other tabs to close", func() bool {
		tabs, err = port.Call(ctx, conn.Browser(), port.GetTabs, cdp.Empty{})
		for _, tab := range tabs.Tabs {
			if tab.Dialog != nil { // Chromium crashes on closing a tab in which a frame shows one.
				port.Send(conn.Browser(), port.AnswerDialog, port.AnswerDialogParams{TargetID: tab.TargetID})
			} else if tab.ID != opened.Page.Tab {
				port.Send(conn.Browser(), target.CloseTarget, target.CloseTargetParams{TargetID: tab.TargetID})
			}
		}
		return err == nil && len(tabs.Tabs) == 1
	})
	return tabs.Tabs[0]
}

// named gives a site a public-looking name.
func named(site *testkit.Site, host string) string {
	return strings.Replace(site.URL, "127.0.0.1", host, 1)
}

// play opens page, as the person, in the browser's only tab and starts a conversation there.
func play(t *testing.T, home *desk, via frontEnd, page string, how opening) *player {
	p := &player{t: t, home: home, approve: approveAll}
	p.firstTab = home.open(t, page).ID
	via.start(p, how)
	t.Cleanup(func() {
		p.end()
		if t.Failed() {
			t.Logf("cards:\n%v\nthe model saw:\n%s", p.asked(), strings.Join(p.seen, "\n-----\n"))
		}
	})
	return p
}

func approveAll(gate.Card) bool  { return true }
func approveNone(gate.Card) bool { return false }

func (p *player) answerWith(approve func(gate.Card) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.approve = approve
}

func (p *player) answer(card gate.Card) gate.Answer {
	p.mu.Lock()
	p.cards = append(p.cards, card)
	approve := p.approve
	p.mu.Unlock()
	if approve(card) {
		return gate.Once
	}
	return gate.Deny
}

func (p *player) asked() []gate.Card {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.cards)
}

func (p *player) call(tool string, args testkit.Args) string {
	reply := p.send(tool, args)
	p.seen = append(p.seen, reply)
	return reply
}

// awaitCard keeps looking, as a client must for a card to reach it, until there has been one.
func (p *player) awaitCard() {
	testkit.Eventually(p.t, "a card", func() bool {
		p.call("wait", testkit.Args{"text": "Thanks", "seconds": 1})
		return len(p.asked()) > 0
	})
}

func (p *player) saw(text string) bool {
	return slices.ContainsFunc(p.seen, func(reply string) bool { return strings.Contains(reply, text) })
}

// ref finds a control in the latest reply, or else in the whole page.
func (p *player) ref(name string) int {
	p.t.Helper()
	if ref, ok := testkit.FindRef(p.seen[len(p.seen)-1], name); ok {
		return ref
	}
	return testkit.Ref(p.t, p.call("snapshot", testkit.Args{"full": true}), name)
}

func (p *player) open(address string) { p.call("navigate", testkit.Args{"url": address}) }
func (p *player) research(address string) {
	p.call("navigate", testkit.Args{"url": address, "public": true})
}
func (p *player) press(key string)  { p.call("press", testkit.Args{"key": key}) }
func (p *player) click(name string) { p.t.Helper(); p.call("click", testkit.Args{"ref": p.ref(name)}) }

func (p *player) enter(name, text string) {
	p.t.Helper()
	p.call("type", testkit.Args{"ref": p.ref(name), "text": text})
}

func (p *player) submit(name, text string) {
	p.t.Helper()
	p.call("type", testkit.Args{"ref": p.ref(name), "text": text, "submit": true})
}
