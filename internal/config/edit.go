package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// WithChoice returns the file at path with choice as its default model. Other
// settings and comments stay as they are.
func WithChoice(path string, choice Choice) ([]byte, error) {
	if _, err := Load(path); err != nil {
		return nil, err
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	lines, err := toml.Marshal(choice)
	if err != nil {
		return nil, fmt.Errorf("cannot save the model: %w", err)
	}
	at := 0
	for _, old := range slices.Backward(entries(text)) {
		if old.key == "provider" || old.key == "model" || old.key == "base_url" {
			at = old.start
			rest := bytes.TrimPrefix(bytes.TrimLeft(text[old.end:], " \t"), []byte("\n"))
			text = slices.Concat(text[:at], rest)
		}
	}
	return slices.Concat(text[:at], lines, text[at:]), nil
}

// entry is a setting or a table heading, and the bytes that it spans.
type entry struct {
	key        string // dotted, in lower case
	start, end int
}

func entries(text []byte) []entry {
	var (
		parser unstable.Parser
		found  []entry
		table  []string
	)
	parser.Reset(text)
	for parser.NextExpression() {
		node := parser.Expression()
		span := node.Raw
		var key []string
		for parts := node.Key(); parts.Next(); {
			key = append(key, strings.ToLower(string(parts.Node().Data)))
			if node.Kind != unstable.KeyValue {
				span = parts.Node().Raw
			}
		}
		if node.Kind == unstable.KeyValue {
			key = slices.Concat(table, key)
		} else {
			table = key
		}
		found = append(found, entry{strings.Join(key, "."), int(span.Offset), int(span.Offset + span.Length)})
	}
	return found
}

// lineOf finds the line that sets key, or else the nearest table that holds it.
func lineOf(text []byte, key string) int {
	key = strings.ToLower(key) + "."
	start := 0
	for _, candidate := range entries(text) {
		inside := strings.HasPrefix(candidate.key+".", key)
		if inside || strings.HasPrefix(key, candidate.key+".") {
			start = candidate.start
		}
		if inside {
			break
		}
	}
	return 1 + bytes.Count(text[:start], []byte("\n"))
}
