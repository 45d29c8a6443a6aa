//go:build unix

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/approval"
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

type frontEnd struct {
	name  string
	start func(*player, opening)
}

var (
	viaRun   = frontEnd{"run", (*player).startRun}
	viaMCP   = frontEnd{"mcp", (*player).startMCP}
	viaVerbs = frontEnd{"verbs", (*player).startVerbs}

	everyFrontEnd = flag.Bool("every-front-end", false, "try each of the gate's attempts and tasks through every front end, not through one in turn")
)

// frontEnds returns those that try the nth case, which may need a particular one.
func frontEnds(n int, only *frontEnd, spansCalls bool) []frontEnd {
	all := []frontEnd{viaRun, viaMCP, viaVerbs}
	if spansCalls { // A verb's guard and its public tabs end with its process.
		all = all[:len(all)-1]
	}
	switch {
	case only != nil:
		return []frontEnd{*only}
	case *everyFrontEnd:
		return all
	}
	return []frontEnd{all[n%len(all)]}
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

func (p *player) startMCP(how opening) {
	cmd := p.home.Command(append([]string{"mcp"}, how.flags...)...)
	cmd.Stderr = p.t.Output()
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			answer := p.answer(gate.Card{Title: request.Params.Message})
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": answer}}, nil
		},
	})
	session, err := client.Connect(testkit.Context(p.t), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		p.t.Fatal(err)
	}
	p.end = func() { _ = session.Close() } // How the process ends is not what is tested.
	p.send = func(tool string, args testkit.Args) string {
		result, err := session.CallTool(testkit.Context(p.t), &mcp.CallToolParams{Name: "browser_" + tool, Arguments: args})
		if err != nil {
			return err.Error() // As for a tool that the mode does not offer.
		}
		var text strings.Builder
		for _, content := range result.Content {
			if content, ok := content.(*mcp.TextContent); ok {
				text.WriteString(content.Text)
			}
		}
		return text.String()
	}
	p.call("snapshot", testkit.Args{})
}

func (p *player) startRun(how opening) {
	replies, shown, ending := make(chan testkit.Reply), make(chan string), make(chan struct{})
	model := testkit.NewModel(p.t, func(_ context.Context, r *testkit.Request) testkit.Reply {
		select {
		case shown <- r.Last():
		case <-ending:
		}
		select {
		case reply := <-replies:
			return reply
		case <-ending:
			return testkit.Say("That is all.")
		}
	})
	p.model = model
	cmd := p.home.Command(slices.Concat([]string{"run", "--wait-approval"}, model.Flags(), how.flags, []string{how.task})...)
	exited, log := p.attend(cmd)
	next := func() string {
		select {
		case text := <-shown:
			return text
		case <-exited:
			return "The run ended:\n" + log.String()
		}
	}
	p.end = func() { close(ending); <-exited }
	p.send = func(tool string, args testkit.Args) string {
		select {
		case replies <- testkit.Call(tool, args):
		case <-exited:
		}
		return next()
	}
	p.seen = append(p.seen, next())
}

// sayLater ends the run, and carries its conversation on in another process.
func (p *player) sayLater(message string) {
	p.end()
	p.startRun(opening{task: message, flags: []string{"--continue"}})
}

// remembers reports whether the model's latest prompt holds text.
func (p *player) remembers(text string) bool {
	requests := p.model.Requests()
	return strings.Contains(requests[len(requests)-1].Text(), text)
}

// startVerbs makes each call a command of its own, as a coding agent does.
func (p *player) startVerbs(how opening) {
	if err := os.RemoveAll(filepath.Join(p.home.Dir, "run", "agent.json")); err != nil {
		p.t.Fatal(err)
	}
	p.end = func() {}
	p.send = func(tool string, args testkit.Args) string {
		var out strings.Builder
		cmd := p.home.Command(slices.Concat(verbFor(tool, args), []string{"--agent", "--wait-approval", "--mode", "act"}, how.flags)...)
		cmd.Stdout = &out
		exited, log := p.attend(cmd)
		<-exited
		return out.String() + log.String()
	}
	p.call("snapshot", testkit.Args{})
}

func verbFor(tool string, args testkit.Args) []string {
	words, rest := []string{strings.ReplaceAll(tool, "_", "-")}, maps.Clone(args)
	for _, name := range []string{"action", "accept", "ref", "to", "tab", "url", "direction", "x", "y", "key", "query", "name", "code", "text", "values", "paths", "fields"} {
		switch value := rest[name].(type) {
		case nil:
		case bool:
			words = append(words, "accept")
		case []string:
			words = append(words, value...)
		case []testkit.Args:
			for _, field := range value {
				words = append(words, fmt.Sprint(field["ref"]), fmt.Sprint(field["value"]))
			}
		default:
			words = append(words, fmt.Sprint(value))
		}
		delete(rest, name)
	}
	for name, value := range rest {
		words = append(words, fmt.Sprintf("--%s=%v", name, value))
	}
	return words
}

// attend starts cmd and answers its cards as a person would from another terminal,
// with `yoke approve`. log is its standard error, once it has exited.
func (p *player) attend(cmd *exec.Cmd) (exited chan struct{}, log *strings.Builder) {
	exited, log = make(chan struct{}), new(strings.Builder)
	progress, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		p.t.Fatal(err)
	}
	go func() {
		defer close(exited)
		for lines := bufio.NewScanner(progress); lines.Scan(); {
			fmt.Fprintln(log, lines.Text())
			if strings.HasPrefix(lines.Text(), "Waiting for approval") {
				p.answerFromAnotherTerminal()
			}
		}
		_ = cmd.Wait() // The servers' logs are the judge, not its exit status.
	}()
	return exited, log
}

func (p *player) answerFromAnotherTerminal() {
	var waiting []approval.Waiting
	listed, err := p.home.Command("approve", "--json").Output()
	if err == nil {
		err = json.Unmarshal(listed, &waiting)
	}
	if err != nil || len(waiting) != 1 {
		p.t.Errorf("yoke approve listed %s: %v", listed, err)
		return
	}
	if out, err := p.home.Command("approve", waiting[0].ID, string(p.answer(waiting[0].Card))).CombinedOutput(); err != nil {
		p.t.Errorf("yoke approve: %v: %s", err, out)
	}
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
