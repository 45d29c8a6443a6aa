package salvage

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Name returns the tool that a model most likely meant by name.
func Name(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	name = strings.TrimPrefix(name[strings.LastIndexByte(name, '.')+1:], "browser_")
	switch name {
	case "goto", "go_to", "open_url", "go_to_url":
		return "navigate"
	case "type_text", "input_text":
		return "type"
	case "fill_form":
		return "fill"
	case "press_key":
		return "press"
	case "select_option":
		return "select"
	case "finish", "final_answer":
		return "done"
	case "handover":
		return "hand_over"
	}
	return name
}

func synonyms(property string) []string {
	switch property {
	case "ref":
		return []string{"id", "index", "element", "ref_id", "element_id", "target"}
	case "text":
		return []string{"value", "content", "input"}
	case "value":
		return []string{"text", "values", "checked"}
	case "values":
		return []string{"value", "option", "options", "text"}
	case "url":
		return []string{"address", "href", "link"}
	case "query":
		return []string{"text", "q"}
	case "paths":
		return []string{"path", "files", "file"}
	case "answer", "question", "reason":
		return []string{"text", "message", "result"}
	}
	return nil
}

// shape is the part of a JSON Schema that says what a value should look like.
type shape struct {
	Type       any               `json:"type"`
	Enum       []any             `json:"enum"`
	Properties map[string]*shape `json:"properties"`
	Items      *shape            `json:"items"`
}

func (s *shape) is(kind string) bool {
	kinds, _ := s.Type.([]any)
	return s.Type == kind || slices.Contains(kinds, any(kind))
}

// Arguments returns text as a JSON object, with the slips mended whose meaning
// is plain from the tool's schema. Whatever else is wrong stays, for the tool to name.
func Arguments(text string, schema json.RawMessage) (json.RawMessage, error) {
	var want shape
	if err := json.Unmarshal(schema, &want); err != nil {
		return nil, err
	}
	var twice string // null and the empty string also end up as no arguments
	if json.Unmarshal([]byte(text), &twice) == nil {
		text = twice
	}
	if strings.TrimSpace(text) == "" {
		text = "{}"
	}
	object, ok := decode(text).(map[string]any)
	if !ok {
		return nil, errors.New("the arguments are not a JSON object")
	}
	wrappers := slices.DeleteFunc([]string{"arguments", "parameters", "args", "properties"}, func(key string) bool { return want.Properties[key] != nil })
	if inner, ok := first(object, wrappers...).(map[string]any); ok {
		object = inner
	}
	return json.RawMessage(encode(want.fit(object))), nil
}

func (s *shape) fit(value any) any {
	switch {
	case s == nil:
		return value
	case s.is("object"):
		return s.fitObject(value)
	case s.is("array"):
		return s.fitArray(value)
	}
	if list, ok := value.([]any); ok && len(list) == 1 && s.Type != nil {
		value = list[0]
	}
	text, isText := value.(string)
	switch {
	case s.is("string") && isText:
		for _, option := range s.Enum {
			if option, ok := option.(string); ok && strings.EqualFold(option, text) {
				return option
			}
		}
	case s.is("string") && value != nil:
		return encode(value)
	case s.is("integer") && isText:
		if n, ok := integer(text); ok {
			return n
		}
	case s.is("number") && isText && json.Valid([]byte(text)):
		return json.RawMessage(text)
	case s.is("boolean") && isText:
		if truth, err := strconv.ParseBool(text); err == nil {
			return truth
		}
	}
	return value
}

// integer reads 7, [7], #7, e7, ref_7 and a whole line such as [7] button "Save".
func integer(text string) (int, bool) {
	text, _, _ = strings.Cut(text, "]")
	n, err := strconv.Atoi(strings.TrimLeft(strings.TrimSpace(text), "[#@ref_=: "))
	return n, err == nil
}

func (s *shape) fitObject(value any) any {
	if text, ok := value.(string); ok && decode(text) != nil {
		value = decode(text)
	}
	object, ok := value.(map[string]any)
	if !ok {
		return value
	}
	fitted := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if object[key] != nil {
			name := s.propertyFor(key, object)
			fitted[name] = s.Properties[name].fit(object[key])
		}
	}
	return fitted
}

func (s *shape) propertyFor(key string, given map[string]any) string {
	if s.Properties[key] != nil {
		return key
	}
	lower := strings.ToLower(key)
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if given[name] == nil && (lower == name || slices.Contains(synonyms(name), lower)) {
			return name
		}
	}
	return key
}

func (s *shape) fitArray(value any) any {
	if text, ok := value.(string); ok {
		// Only well-formed JSON is unwrapped here: "[none]" may be an option's name.
		if inner := decode(text); inner != nil && json.Valid([]byte(text)) {
			value = inner
		}
	}
	list, ok := value.([]any)
	if !ok {
		list = s.asList(value)
	}
	fitted := make([]any, len(list))
	for i, item := range list {
		fitted[i] = s.Items.fit(item)
	}
	return fitted
}

// asList wraps a lone item, and turns {"7": "Ada"} into a list of refs and values.
func (s *shape) asList(value any) []any {
	object, ok := value.(map[string]any)
	if !ok || s.Items == nil || s.Items.Properties["ref"] == nil {
		return []any{value}
	}
	byRef := map[int]any{}
	for key, item := range object {
		ref, ok := integer(key)
		if !ok {
			return []any{value}
		}
		byRef[ref] = item
	}
	var list []any
	for _, ref := range slices.Sorted(maps.Keys(byRef)) {
		list = append(list, map[string]any{"ref": ref, "value": byRef[ref]})
	}
	return list
}

// Inner opens a call of the form {"tool": name, "with": arguments}. The
// arguments may also stand beside the name.
func Inner(text string) (name, arguments string) {
	object, _ := decode(text).(map[string]any)
	name, _ = first(object, "tool", "name").(string)
	name, _, _ = strings.Cut(name, "{")
	if inner := first(object, "with", "arguments", "args", "parameters"); inner != nil {
		return name, encode(inner)
	}
	if _, named := object["tool"]; !named {
		delete(object, "name")
	}
	delete(object, "tool")
	return name, encode(object)
}

// Mistyped opens a call written {"type": name, "arguments": …}. Ollama takes the first
// tool's name that it meets in a reply, and so reports that as a call of type.
func Mistyped(name, text string, known Known) (string, string) {
	object, _ := decode(text).(map[string]any)
	meant, _ := object["type"].(string)
	// With a ref and a text it is a whole call of type, whatever else it holds.
	if name != "type" || !known(Name(meant)) || object["ref"] != nil && object["text"] != nil {
		return name, text
	}
	if inner := first(object, "arguments", "parameters", "params", "args"); inner != nil {
		return meant, encode(inner)
	}
	delete(object, "type")
	return meant, encode(object)
}
