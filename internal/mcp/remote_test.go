package mcp

import (
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestEveryToolIsOfferedAsProvidersTakeIt(t *testing.T) {
	long, valid, seen := strings.Repeat("x", 100), regexp.MustCompile(`^[\w-]{1,64}$`), map[string]bool{}
	for _, name := range []string{"list_all", "list.all", long + "_read", long + "_delete"} {
		offered := (&Remote{Name: "notes"}).offer(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}})
		if seen[offered.Name] || !valid.MatchString(offered.Name) || string(offered.Schema) != `{"type":"object","properties":{}}` {
			t.Errorf("%s is offered as %s, with %s", name, offered.Name, offered.Schema)
		}
		seen[offered.Name] = true
	}
	if !seen["notes__list_all"] {
		t.Errorf("a plain name was changed: %v", seen)
	}
}
