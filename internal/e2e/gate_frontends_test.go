//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yoke/agent/gate"
	"yoke/internal/approval"
	"yoke/internal/testkit"
)

type frontEnd struct {
	name  string
	start func(*player, opening)
}

var (
	viaRun = frontEnd{"run", (*player).startRun}
	viaMCP = frontEnd{"mcp", (*player).startMCP}

	everyFrontEnd = flag.Bool("every-front-end", false, "try each of the gate's attempts and tasks through every front end, not through one in turn")
)

// frontEnds returns those that try the nth case, which may need a particular one.
func frontEnds(n int, only *frontEnd, spansCalls bool) []frontEnd {
	all := []frontEnd{viaRun, viaMCP, {"http", (*player).startHTTP}, {"mcp over http", (*player).startMCPOverHTTP}, {"verbs", (*player).startVerbs}}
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

func (p *player) startMCP(how opening) {
	cmd := p.home.Command(append([]string{"mcp"}, how.flags...)...)
	cmd.Stderr = p.t.Output()
	p.speakMCP(&mcp.CommandTransport{Command: cmd})
}

const serveToken = "a-token-for-these-tests"

// bearer signs its requests with the token.
type bearer struct{}

func (bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+serveToken)
	return http.DefaultTransport.RoundTrip(r)
}

func (p *player) serve(how opening) (address string, stop func()) {
	cmd := p.home.Command(append([]string{"serve", "--listen", "0", "--json", "--wait-approval", "--mode", "act"}, how.flags...)...)
	out, err := cmd.StdoutPipe()
	if err != nil {
		p.t.Fatal(err)
	}
	exited, log := p.attend(cmd)
	var listening struct{ URL string }
	if err := json.NewDecoder(out).Decode(&listening); err != nil {
		<-exited
		p.t.Fatalf("yoke serve: %v\n%s", err, log)
	}
	return listening.URL, func() {
		_ = cmd.Process.Signal(os.Interrupt) // It may have gone with the test's context.
		<-exited
	}
}

func (p *player) startMCPOverHTTP(how opening) {
	address, stop := p.serve(how)
	p.speakMCP(&mcp.StreamableClientTransport{Endpoint: address + "/mcp", HTTPClient: &http.Client{Transport: bearer{}}})
	hangUp := p.end
	p.end = func() { hangUp(); stop() }
}

func (p *player) startHTTP(how opening) {
	address, stop := p.serve(how)
	p.end = stop
	p.send = func(tool string, args testkit.Args) string {
		body, _ := json.Marshal(testkit.Args{"action": tool, "args": args})
		request, _ := http.NewRequestWithContext(testkit.Context(p.t), http.MethodPost, address+"/command", bytes.NewReader(body))
		response, err := bearer{}.RoundTrip(request)
		if err != nil {
			p.t.Fatal(err)
		}
		defer response.Body.Close()
		var reply struct {
			Error string
			Data  struct{ Text string }
		}
		if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
			p.t.Fatal(err)
		}
		return reply.Error + "\n" + reply.Data.Text
	}
	p.call("snapshot", testkit.Args{})
}

func (p *player) speakMCP(transport mcp.Transport) {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			answer := p.answer(gate.Card{Title: request.Params.Message})
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": answer}}, nil
		},
	})
	session, err := client.Connect(testkit.Context(p.t), transport, nil)
	if err != nil {
		p.t.Fatal(err)
	}
	p.end = func() { _ = session.Close() } // How the process ends is not what is tested.
	p.send = func(tool string, args testkit.Args) string {
		if tool != "task" {
			tool = "browser_" + tool
		}
		result, err := session.CallTool(testkit.Context(p.t), &mcp.CallToolParams{Name: tool, Arguments: args})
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
	model := testkit.NewModel(p.t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		select {
		case shown <- r.Last():
		case <-ctx.Done():
		case <-ending:
		}
		select {
		case reply := <-replies:
			return reply
		case <-ctx.Done():
		case <-ending:
		}
		return testkit.Say("That is all.")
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
