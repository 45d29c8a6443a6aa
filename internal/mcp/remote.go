package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"yoke/agent"
	"yoke/agent/gate"
	"yoke/internal/config"
	"yoke/internal/environ"
	"yoke/internal/safetext"
	"yoke/llm"
)

const (
	connectLimit = 30 * time.Second
	callLimit    = 2 * time.Minute
	// What a server can make every prompt carry is bounded.
	mostTools          = 64
	longestDescription = 500
	longestToolName    = 64
)

// Remote is a server in the person's settings. It connects when first used, and again if it has gone.
type Remote struct {
	Name     string
	Settings config.MCPServer
	Version  string // yoke's

	mu      sync.Mutex
	session *mcp.ClientSession
}

// Tools lists what the server offers, as tools whose every call passes the gate.
func (r *Remote) Tools(ctx context.Context) ([]agent.ExtraTool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, connectLimit, errors.New("it did not answer in time"))
	defer cancel()
	session, err := r.connect(ctx, savedLogin{r})
	if err != nil {
		return nil, r.failed(err)
	}
	var offered []agent.ExtraTool
	for tool, err := range session.Tools(ctx, nil) {
		switch {
		case err != nil:
			return nil, r.failed(err)
		case len(r.Settings.Tools) > 0 && !slices.Contains(r.Settings.Tools, tool.Name):
		case len(offered) == mostTools:
			return nil, r.failed(fmt.Errorf("it has over %d tools; choose some with mcp.%s.tools", mostTools, r.Name))
		default:
			offered = append(offered, r.offer(tool))
		}
	}
	return offered, nil
}

func (r *Remote) failed(err error) error {
	return fmt.Errorf("the MCP server %s: %s", r.Name, safetext.Clip(safetext.Line(err.Error()), 400))
}

func (r *Remote) offer(tool *mcp.Tool) agent.ExtraTool {
	schema, _ := json.Marshal(tool.InputSchema)           //nolint:errchkjson // It came as JSON.
	if !gjson.GetBytes(schema, "properties").IsObject() { // MCP may leave them out; OpenAI refuses that.
		schema, _ = sjson.SetRawBytes(schema, "properties", []byte("{}")) // The path is valid.
	}
	// A server's own hint that a tool only reads earns nothing.
	readOnly := slices.Contains(r.Settings.ReadOnly, tool.Name)
	return agent.ExtraTool{
		Tool:     llm.Tool{Name: toolName(r.Name, tool.Name), Description: safetext.Defuse(safetext.Clip(tool.Description, longestDescription)), Schema: schema},
		ReadOnly: readOnly,
		Run: func(ctx context.Context, g *gate.Gate, args json.RawMessage) (string, error) {
			if err := g.Use(ctx, gate.Use{Tool: tool.Name, Server: r.Name, Arguments: string(args), ReadOnly: readOnly}); err != nil {
				return "", err
			}
			return r.call(ctx, tool.Name, args)
		},
	}
}

// toolName is one that every provider takes, and that no other tool has.
// MCP allows dots and twice the length, so a name that had to change gets a suffix.
func toolName(server, tool string) string {
	whole := server + "__" + tool
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, whole)
	if name == whole && len(name) <= longestToolName {
		return name
	}
	suffix := fmt.Sprintf("_%.3x", sha256.Sum256([]byte(whole)))
	return name[:min(len(name), longestToolName-len(suffix))] + suffix
}

func (r *Remote) call(ctx context.Context, tool string, args json.RawMessage) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	session, err := r.connect(ctx, savedLogin{r})
	if err != nil {
		return "", r.failed(err)
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return "", fmt.Errorf("%w. The call may or may not have taken effect", r.failed(err))
	}
	var parts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, content.Text)
		case *mcp.ResourceLink:
			parts = append(parts, content.URI)
		case *mcp.EmbeddedResource:
			if content.Resource != nil {
				parts = append(parts, cmp.Or(content.Resource.Text, content.Resource.URI))
			}
		default:
			parts = append(parts, "(A picture or a sound was left out.)")
		}
	}
	if structured, _ := json.Marshal(result.StructuredContent); len(parts) == 0 && result.StructuredContent != nil { //nolint:errchkjson // It came as JSON.
		parts = append(parts, string(structured))
	}
	text := safetext.Defuse(cmp.Or(strings.Join(parts, "\n"), "Done."))
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

func (r *Remote) connect(ctx context.Context, login auth.OAuthHandler) (*mcp.ClientSession, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.session != nil {
		return r.session, nil
	}
	transport, err := r.transport(login)
	if err != nil {
		return nil, err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "yoke", Version: r.Version}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	r.session = session
	go func() {
		_ = session.Wait() // However it ends, the next call connects again.
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.session == session {
			r.session = nil
		}
	}()
	return session, nil
}

func (r *Remote) transport(login auth.OAuthHandler) (mcp.Transport, error) {
	settings := r.Settings
	if (settings.Command == "") == (settings.URL == "") {
		return nil, errors.New("its settings need either command or url")
	}
	if settings.URL != "" {
		headers, err := expandAll(settings.Headers)
		client := &http.Client{Transport: withHeaders(headers), CheckRedirect: sameHostOnly}
		return &mcp.StreamableClientTransport{Endpoint: settings.URL, HTTPClient: client, OAuthHandler: login, DisableStandaloneSSE: true}, err
	}
	variables, err := expandAll(settings.Env)
	cmd := exec.Command(settings.Command, settings.Args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return !isHandedOn(setting) })
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return &mcp.CommandTransport{Command: cmd}, err
}

// isHandedOn keeps the person's keys from a server that was not given them.
func isHandedOn(setting string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(setting), "=")
	const usual = "PATH HOME USER LOGNAME SHELL LANG TERM TMPDIR TEMP TMP APPDATA LOCALAPPDATA USERPROFILE SYSTEMROOT SYSTEMDRIVE PATHEXT COMSPEC"
	return slices.Contains(strings.Fields(usual), name)
}

func expandAll(values map[string]string) (expanded map[string]string, err error) {
	expanded = map[string]string{}
	for name, value := range values {
		if expanded[name], err = environ.Expand(value); err != nil {
			return nil, err
		}
	}
	return expanded, nil
}

type withHeaders map[string]string

func (h withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range h {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

func sameHostOnly(next *http.Request, earlier []*http.Request) error {
	const mostRedirects = 5
	if first := earlier[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(earlier) > mostRedirects {
		return errors.New("it redirects elsewhere; put its new address in the settings")
	}
	return nil
}

// Close ends the connection, and with it a server that yoke started.
func (r *Remote) Close() {
	r.mu.Lock()
	session := r.session
	r.session = nil
	r.mu.Unlock()
	if session != nil {
		_ = session.Close() // How the server ends is its own affair.
	}
}
