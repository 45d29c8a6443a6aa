package lending

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yoke/internal/testkit"
)

// notesServer is an MCP server behind OAuth, whose first token has all but expired.
func notesServer(t *testing.T, added *atomic.Int32) *testkit.Site {
	site, notes := testkit.NewSite(t, nil), mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	for _, name := range []string{"list", "add"} {
		tool := &mcp.Tool{Name: name, InputSchema: args{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
		notes.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if name == "add" {
				added.Add(1)
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "buy tea"}}}, nil
		})
	}
	answer := func(pattern string, body func(*http.Request) args) {
		site.Handle(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if err := json.NewEncoder(w).Encode(body(r)); err != nil {
				t.Error(err)
			}
		})
	}
	answer("/.well-known/oauth-protected-resource/mcp", func(*http.Request) args {
		return args{"resource": site.URL + "/mcp", "authorization_servers": []string{site.URL}}
	})
	answer("/.well-known/oauth-authorization-server", func(*http.Request) args {
		return args{
			"issuer": site.URL, "authorization_endpoint": site.URL + "/authorize", "token_endpoint": site.URL + "/token",
			"registration_endpoint": site.URL + "/register", "code_challenge_methods_supported": []string{"S256"},
		}
	})
	answer("/register", func(*http.Request) args { return args{"client_id": "yoke"} })
	answer("/token", func(r *http.Request) args {
		if got := r.FormValue("resource"); got != site.URL+"/mcp" {
			t.Errorf("a request for a token by %s named the resource %q", r.FormValue("grant_type"), got)
		}
		if r.FormValue("refresh_token") == "again" {
			return args{"access_token": "good-later", "token_type": "Bearer", "expires_in": 3600}
		}
		return args{"access_token": "good-first", "token_type": "Bearer", "expires_in": 1, "refresh_token": "again"}
	})
	site.Handle("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=1&state="+r.FormValue("state"), http.StatusFound)
	})
	transport := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notes }, nil)
	site.Handle("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer good") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		transport.ServeHTTP(w, r)
	})
	return site
}

func TestAnOAuthServersToolsPassTheGate(t *testing.T) {
	var added atomic.Int32
	home, site := testkit.NewHome(t), notesServer(t, &added)
	home.Configure(fmt.Sprintf("[mcp.notes]\nurl = %q\nread_only = ['list']\n", site.URL+"/mcp"))
	holds(t, home.Run("mcp", "list").Stdout, "yoke mcp login notes")

	login := home.Command("mcp", "login", "notes")
	login.Stderr = t.Output()
	out, err := login.StdoutPipe()
	if err != nil || login.Start() != nil {
		t.Fatal("starting the sign-in: ", err)
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), site.URL) {
			_, page := (&server{t: t}).send(http.MethodGet, lines.Text(), "", nil)
			t.Log(page)
		}
	}
	if err := login.Wait(); err != nil {
		t.Fatal(err)
	}

	run := func(flags ...string) (shown string) {
		model := testkit.NewModel(t, func(_ context.Context, r *testkit.Request) testkit.Reply {
			if r.N < 2 {
				return testkit.Call([]string{"notes__list", "notes__add"}[r.N], nil)
			}
			return testkit.Say("Finished.")
		})
		home.Run(append(append([]string{"run", "Note it"}, model.Flags()...), flags...)...)
		return model.Await(t, 2).Text()
	}
	if holds(t, run(), "buy tea", "needs the person's approval"); added.Load() != 0 {
		t.Error("the server's own hint let a call through")
	}
	if run("--yes"); added.Load() != 1 {
		t.Errorf("an approved call ran %d times", added.Load())
	}
	if got := len(site.HitsTo(http.MethodPost, "/token")); got != 2 {
		t.Errorf("want one token and one refresh, got %d requests", got)
	}
	home.Must("mcp", "logout", "notes")
	holds(t, home.Run("mcp", "list").Stdout, "yoke mcp login notes")
}

func TestAStdioServerGetsOnlyTheEnvironmentItIsGiven(t *testing.T) {
	home := testkit.NewHome(t)
	home.Set("PRIVATE", "key")
	home.Set("SHARED", "mcp")
	home.Configure(fmt.Sprintf(`[mcp.inner]
command = "sh"
args = ["-c", 'test -z "$PRIVATE" && exec "$0" "$VERB"', %q]
env = {VERB = "$SHARED"}
tools = ["browser_read"]
[mcp.missing]
command = "/no/such/server"
`, testkit.Binary(t)))
	out := home.Run("mcp", "list")
	if holds(t, out.Stdout, "inner: inner__browser_read\n", "missing: the MCP server missing"); out.Code != 1 {
		t.Errorf("%+v", out)
	}
}
