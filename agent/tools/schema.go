package tools

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Argument is one of a tool's arguments. It comes from a struct field: the json
// tag names it, omitempty makes it optional, and the enum and help tags say more.
type Argument struct {
	Name     string
	Type     string // its JSON Schema type
	Required bool
	Enum     []string
	Help     string

	field reflect.StructField
}

// Arguments lists a tool's arguments, in their natural order.
func (t *Tool) Arguments() []Argument { return argumentsOf(t.arguments) }

func argumentsOf(structType reflect.Type) []Argument {
	var arguments []Argument
	for _, field := range reflect.VisibleFields(structType) {
		if field.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		arguments = append(arguments, Argument{
			Name: name, Type: typeName(field.Type), Required: options == "", Help: field.Tag.Get("help"),
			Enum: strings.Fields(field.Tag.Get("enum")), field: field,
		})
	}
	return arguments
}

func typeName(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return typeName(t.Elem())
	case t == reflect.TypeFor[Ref](), kind == reflect.Int:
		return "integer"
	case kind == reflect.Float64:
		return "number"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Slice:
		return "array"
	case kind == reflect.Struct, kind == reflect.Map:
		return "object"
	}
	return "string"
}

// schema is the plain part of JSON Schema, which every model server passes on whole.
type schema struct {
	Type        string             `json:"type"`
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitempty"`
}

// Schema returns the JSON Schema of the tool's arguments.
func (t *Tool) Schema() json.RawMessage {
	encoded, _ := json.Marshal(schemaOf(t.arguments)) //nolint:errchkjson // It is plain data.
	return encoded
}

func schemaOf(t reflect.Type) *schema {
	s := &schema{Type: typeName(t)}
	if s.Type == "array" {
		s.Items = schemaOf(t.Elem())
	}
	if s.Type == "object" && t.Kind() == reflect.Struct {
		s.Properties = map[string]*schema{}
		for _, argument := range argumentsOf(t) {
			property := schemaOf(argument.field.Type)
			property.Description, property.Enum = argument.Help, argument.Enum
			if s.Properties[argument.Name] = property; argument.Required {
				s.Required = append(s.Required, argument.Name)
			}
		}
	}
	return s
}

// decode reads a call's arguments, and says what is missing or of the wrong kind.
func decode(raw json.RawMessage, into any) error {
	var given map[string]json.RawMessage
	if json.Unmarshal(raw, &given) != nil {
		return usagef("the arguments must be a JSON object")
	}
	value := reflect.ValueOf(into).Elem()
	for _, argument := range argumentsOf(value.Type()) {
		text, ok := given[argument.Name]
		if !ok || string(text) == "null" {
			if argument.Required {
				return usagef("%s is missing", argument.Name)
			}
			continue
		}
		field := value.FieldByIndex(argument.field.Index)
		if err := json.Unmarshal(text, field.Addr().Interface()); errors.Is(err, ErrUsage) {
			return err
		} else if err != nil {
			shape, _ := json.Marshal(schemaOf(argument.field.Type)) //nolint:errchkjson // It is plain data.
			return usagef("%s must fit %s", argument.Name, shape)
		}
		if len(argument.Enum) > 0 && !slices.Contains(argument.Enum, field.String()) {
			return usagef("%s must be one of %s", argument.Name, strings.Join(argument.Enum, ", "))
		}
	}
	return nil
}

// Ref names an element: by its number in a snapshot or, for scripts, by a CSS selector.
type Ref struct {
	Number   int
	Selector string
}

func (r Ref) given() bool { return r != Ref{} }

// UnmarshalJSON takes 7, "7", "[7]", "@e7" or a selector.
func (r *Ref) UnmarshalJSON(raw []byte) error {
	text := string(raw)
	isText := json.Unmarshal(raw, &text) == nil
	number, err := strconv.Atoi(strings.Trim(strings.TrimPrefix(text, "@e"), "[] "))
	switch {
	case err == nil && number > 0:
		*r = Ref{Number: number}
	case err != nil && isText && strings.TrimSpace(text) != "":
		*r = Ref{Selector: text}
	default:
		return usagef("a ref is the number in brackets before a control, such as 7")
	}
	return nil
}

// Text is a string that a model may write as a number or a boolean.
type Text string

// UnmarshalJSON keeps a number's or a boolean's spelling.
func (t *Text) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' || raw[0] == '[' || raw[0] == '{' || raw[0] == 'n' {
		return json.Unmarshal(raw, (*string)(t))
	}
	*t = Text(raw)
	return nil
}

func plainStrings(texts []Text) []string {
	plain := make([]string, len(texts))
	for i, text := range texts {
		plain[i] = string(text)
	}
	return plain
}
