// Package mcpclient talks to `yoke mcp` over stdio, as an outside agent would.
package mcpclient

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yoke/internal/testkit"
)

// Client is a session with one `yoke mcp` process.
type Client struct {
	Session *mcp.ClientSession

	t testing.TB
}

// Result is a tool's reply.
type Result struct {
	Text    string
	Images  [][]byte
	IsError bool
}

// Start runs `yoke mcp` with these flags until the test ends.
func Start(t testing.TB, home *testkit.Home, flags ...string) *Client {
	t.Helper()
	cmd := home.Command(append([]string{"mcp"}, flags...)...)
	cmd.Stderr = t.Output()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(testkit.Context(t), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatalf("starting yoke mcp: %v", err)
	}
	t.Cleanup(func() { _ = session.Close() }) // It reports that the test's end killed the process.
	return &Client{Session: session, t: t}
}

// Call calls a tool, named without the browser_ prefix.
func (c *Client) Call(tool string, args testkit.Args) Result {
	c.t.Helper()
	if args == nil {
		args = testkit.Args{}
	}
	reply, err := c.Session.CallTool(testkit.Context(c.t), &mcp.CallToolParams{Name: "browser_" + tool, Arguments: args})
	if err != nil {
		c.t.Fatalf("%s %v: %v", tool, args, err)
	}
	return Read(reply)
}

// Read sorts a reply's content by kind.
func Read(reply *mcp.CallToolResult) Result {
	result := Result{IsError: reply.IsError}
	var texts []string
	for _, content := range reply.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, content.Text)
		case *mcp.ImageContent:
			result.Images = append(result.Images, content.Data)
		}
	}
	result.Text = strings.Join(texts, "\n")
	return result
}

// Must calls a tool, which has to succeed, and returns its text.
func (c *Client) Must(tool string, args testkit.Args) string {
	c.t.Helper()
	result := c.Call(tool, args)
	if result.IsError {
		c.t.Fatalf("%s %v failed: %s", tool, args, result.Text)
	}
	return result.Text
}
