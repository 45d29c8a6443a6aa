package lending

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"yoke/internal/testkit"
)

type args = testkit.Args

// server is a running `yoke serve`.
type server struct {
	t          testing.TB
	url, token string
}

func serve(t testing.TB, home *testkit.Home, flags ...string) *server {
	t.Helper()
	cmd := home.Command(append([]string{"serve", "--listen", "0"}, flags...)...)
	cmd = outlasting(t, cmd)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 0 {
			t.Errorf("yoke serve did not stop cleanly: %v", err)
		}
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return &server{t, strings.Fields(line)[2], strings.TrimSpace(home.Must("serve", "token"))}
}

// outlasting makes a server's command run for the whole test, and then stop as at ctrl+c.
func outlasting(t testing.TB, limited *exec.Cmd) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), limited.Path, limited.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = limited.Dir, limited.Env, t.Output(), testkit.Patience
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// RoundTrip adds the token.
func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+s.token)
	return http.DefaultTransport.RoundTrip(r)
}

// send returns the status and the body. It is safe on any goroutine.
func (s *server) send(method, path string, body any, change func(*http.Request)) (int, string) {
	text, isText := body.(string)
	if encoded, err := json.Marshal(body); err == nil && !isText {
		text = string(encoded)
	}
	request, err := http.NewRequestWithContext(testkit.Context(s.t), method, s.url+path, strings.NewReader(text))
	if err != nil {
		return 0, err.Error()
	}
	if request.Header.Set("Authorization", "Bearer "+s.token); change != nil {
		change(request)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body) // A reply cut short fails what is expected of it.
	return response.StatusCode, string(content)
}

func (s *server) post(path string, body any) gjson.Result {
	_, text := s.send(http.MethodPost, path, body, nil)
	return gjson.Parse(text)
}

func (s *server) get(path string) gjson.Result {
	_, text := s.send(http.MethodGet, path, "", nil)
	return gjson.Parse(text)
}

func (s *server) try(session, action string, given args) gjson.Result {
	return s.post("/command", args{"action": action, "args": given, "session": session})
}

func (s *server) must(session, action string, given args) gjson.Result {
	s.t.Helper()
	reply := s.try(session, action, given)
	if !reply.Get("ok").Bool() {
		s.t.Fatalf("%s %v: %s", action, given, reply.Raw)
	}
	return reply.Get("data")
}

func (s *server) mcp(options *mcp.ClientOptions) *mcp.ClientSession {
	return connect(s.t, &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: s}}, options)
}

func overStdio(t testing.TB, home *testkit.Home, options *mcp.ClientOptions, flags ...string) *mcp.ClientSession {
	return connect(t, &mcp.CommandTransport{Command: outlasting(t, home.Command(append([]string{"mcp"}, flags...)...))}, options)
}

func connect(t testing.TB, transport mcp.Transport, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() }) // The server may have stopped first.
	return session
}

// callTool returns a tool's text, or that of its failure. It is safe on any goroutine.
func callTool(t testing.TB, session *mcp.ClientSession, name string, given args) (text string, ok bool) {
	params := &mcp.CallToolParams{Name: name, Arguments: given}
	params.SetProgressToken("progress")
	result, err := session.CallTool(testkit.Context(t), params)
	if err != nil {
		return err.Error(), false
	}
	return result.Content[0].(*mcp.TextContent).Text, !result.IsError
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %s", part, text)
		}
	}
}
