// Package salvage recovers the tool calls that a small model meant to make.
package salvage

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/kaptinlin/jsonrepair"

	"yoke/llm"
)

// maxText bounds the work spent on one reply. Calls come at a reply's end.
const maxText = 32 << 10

// Known reports whether a tool has this name.
type Known func(name string) bool

type patterns struct{ tagged, function, parameter, written, keyword *regexp.Regexp }

var find = sync.OnceValue(func() patterns {
	return patterns{
		tagged:    regexp.MustCompile(`(?s)(?:<\|?tool_call\|?>|\[TOOL_CALLS\]|<\|python_tag\|>)(.*?)(?:</tool_call>|<tool_call\|>|$)`),
		function:  regexp.MustCompile(`(?s)<function=([\w.]+)>(.*?)</function>`),
		parameter: regexp.MustCompile(`(?s)<parameter=(\w+)>\n?(.*?)\n?</parameter>`),
		written:   regexp.MustCompile(`(?s)^(?:call:)?([\w.]+)(?:\[ARGS\])? ?(?:\((.*)\)|(\{.*\}))$`),
		keyword:   regexp.MustCompile(`("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|=`),
	}
})

// Calls finds the calls written in text, and returns what was said before
// them. Untagged calls count only when the text ends with them, so that an
// answer may quote one. The calls have no IDs.
func Calls(text string, known Known) (said string, calls []llm.Call) {
	if len(text) > maxText {
		return text, nil
	}
	if tags := find().tagged.FindAllStringSubmatchIndex(text, -1); tags != nil {
		for _, tag := range tags {
			calls = append(calls, parse(text[tag[2]:tag[3]], known)...)
		}
		if calls != nil {
			return strings.TrimSpace(text[:tags[0][0]]), calls
		}
	}
	if at := strings.Index(text, "<function="); at >= 0 {
		if calls = parse(text[at:], known); calls != nil {
			return strings.TrimSpace(text[:at]), calls
		}
	}
	return trailing(text, known)
}

// trailing takes calls off the end of text, each the shortest run of lines that is one.
func trailing(text string, known Known) (string, []llm.Call) {
	const longestCall = 80 // lines
	lines := strings.Split(strings.TrimSpace(text), "\n")
	var calls []llm.Call
	end := len(lines)
	for start := end - 1; start >= 0 && end-start <= longestCall; start-- {
		line := strings.TrimSpace(lines[start])
		if start == end-1 && (line == "" || strings.HasPrefix(line, "```")) {
			end = start
			continue
		}
		block := strings.Trim(strings.Join(lines[start:end], "\n"), "` \t\r")
		if !balanced(block) {
			continue
		}
		if found := parse(block, known); found != nil {
			calls, end = append(found, calls...), start
		}
	}
	if calls == nil {
		return text, nil
	}
	return strings.TrimSpace(strings.Join(lines[:end], "\n")), calls
}

// balanced reports whether block ends just where its first bracket closes.
func balanced(block string) bool {
	depth, quoted := 0, false
	for i := 0; i < len(block); i++ {
		switch c := block[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[' || c == '(':
			depth++
		case c == '}' || c == ']' || c == ')':
			if depth--; depth <= 0 {
				return depth == 0 && i == len(block)-1
			}
		}
	}
	return false
}

func parse(block string, known Known) (calls []llm.Call) {
	block = strings.TrimSpace(strings.ReplaceAll(block, `<|"|>`, `"`))
	add := func(name string, args any) {
		if name = Name(name); known(name) {
			calls = append(calls, llm.Call{Name: name, Arguments: encode(args)})
		}
	}
	for _, function := range find().function.FindAllStringSubmatch(block, -1) {
		args := map[string]any{}
		for _, parameter := range find().parameter.FindAllStringSubmatch(function[2], -1) {
			args[parameter[1]] = parameter[2]
		}
		if object, ok := decode(function[2]).(map[string]any); ok && len(args) == 0 {
			args = object
		}
		add(function[1], args)
	}
	if calls != nil {
		return calls
	}
	if written := find().written.FindStringSubmatch(block); written != nil {
		if args, ok := writtenArguments(written[2] + written[3]); ok {
			add(written[1], args)
		}
		return calls
	}
	walk(decode(block), add)
	return calls
}

// writtenArguments reads {"ref": 7}, or ref=7 as in a Python call.
func writtenArguments(text string) (map[string]any, bool) {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") {
		keywords := find().keyword.ReplaceAllStringFunc(text, func(match string) string {
			if match == "=" {
				return ":"
			}
			return match
		})
		if text != "" && keywords == text {
			return nil, false
		}
		text = "{" + keywords + "}"
	}
	args, ok := decode(text).(map[string]any)
	return args, ok
}

// walk finds the objects that name a tool and give its arguments.
func walk(value any, add func(name string, args any)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			walk(item, add)
		}
	case map[string]any:
		name, named := first(value, "name", "tool", "action", "function").(string)
		args := first(value, "arguments", "parameters", "args", "input")
		if text, ok := args.(string); ok {
			args = decode(text)
		}
		if _, ok := args.(map[string]any); ok && named {
			add(name, args)
			return
		}
		walk(first(value, "tool_calls", "function", "call"), add)
	}
}

func first(object map[string]any, keys ...string) any {
	for _, key := range keys {
		if value, ok := object[key]; ok {
			return value
		}
	}
	return nil
}

// decode reads a JSON object or array, mending it if need be. Otherwise it returns nil.
func decode(text string) any {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return nil
	}
	if !json.Valid([]byte(text)) {
		// Mending would close a string that was cut off, and half a value must not be typed.
		if len(text) > maxText || !strings.HasSuffix(text, "}") && !strings.HasSuffix(text, "]") {
			return nil
		}
		mended, err := jsonrepair.Repair(text)
		if err != nil {
			return nil
		}
		text = mended
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return nil
	}
	return value
}

func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return strings.TrimSuffix(out.String(), "\n")
}

// Thought returns the remark in a reply of the form {"thought": …, "call": …}.
func Thought(text string) string {
	object, _ := decode(text).(map[string]any)
	thought, _ := object["thought"].(string)
	return thought
}
