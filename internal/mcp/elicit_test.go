package mcp

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yoke/agent/gate"
)

func TestElicitorAsksWithoutRunningTheCallAgain(t *testing.T) {
	card := gate.Card{Title: "Send it", Choices: []gate.Choice{{Answer: gate.Once, Label: "once"}, {Answer: gate.Deny, Label: "deny"}}}
	accept := &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": "once"}}
	for _, version := range []string{"2025-06-18", roundTripVersion} {
		for name, c := range map[string]struct {
			reply *mcp.ElicitResult
			want  string
		}{
			"picked":         {accept, "true true"},
			"declined":       {&mcp.ElicitResult{Action: "decline", Content: accept.Content}, "false false"},
			"empty form":     {&mcp.ElicitResult{Action: "accept"}, "false false"},
			"cannot be used": {nil, "true false"},
		} {
			t.Run(version+" "+name, func(t *testing.T) {
				var runs, askedElsewhere atomic.Int32
				elicitor := NewElicitor(gate.AskerFunc(func(context.Context, gate.Card) (gate.Answer, error) {
					return []gate.Answer{gate.Once, gate.Deny}[askedElsewhere.Add(1)-1], nil
				}))
				server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
				server.AddTool(&mcp.Tool{Name: "twice", InputSchema: map[string]any{"type": "object"}},
					elicitor.Wrap(func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
						runs.Add(1)
						first, _ := elicitor.Ask(ctx, card)
						second, _ := elicitor.Ask(ctx, card)
						return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(first == gate.Once, second == gate.Once)}}}, nil
					}))
				options := new(mcp.ClientOptions)
				if c.reply != nil {
					options.ElicitationHandler = func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return c.reply, nil }
				}
				near, far := mcp.NewInMemoryTransports()
				if _, err := server.Connect(t.Context(), far, nil); err != nil {
					t.Fatal(err)
				}
				client := mcp.NewClient(&mcp.Implementation{Name: "client"}, options)
				session, err := client.Connect(t.Context(), near, &mcp.ClientSessionOptions{ProtocolVersion: version})
				if err != nil {
					t.Fatal(err)
				}
				defer session.Close()
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "twice"})
				if err != nil {
					t.Fatal(err)
				}
				if got := result.Content[0].(*mcp.TextContent).Text; got != c.want || runs.Load() != 1 {
					t.Errorf("got %q after %d runs, want %q after one", got, runs.Load(), c.want)
				}
			})
		}
	}
}
