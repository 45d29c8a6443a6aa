// Package workflow turns what was done once, by the agent or by a person, into a
// file of steps, and does those steps again with no model.
//
// Compile makes a Draft from Deeds, a Library keeps it, and Replay runs it.
package workflow

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"yoke/agent/gate"
	"yoke/internal/safetext"
)

// Version is the newest format that this yoke reads, and the one that it writes.
const Version = 1

// Limits of one workflow.
const (
	MaxSteps = 500
	MaxBytes = 256 << 10
)

// Workflow is a list of steps, with a parameter for each value that they enter.
type Workflow struct {
	Name       string      `json:"name"`
	Path       string      `json:"path,omitempty"`
	About      string      `json:"about,omitempty"`
	Parameters []Parameter `json:"parameters"`
	Steps      []Step      `json:"steps"`

	source string // the file as it was read
}

// Parameter is a value that a replay is given.
type Parameter struct {
	Name    string `json:"name"`
	Label   string `json:"label,omitempty"`
	Default string `json:"default,omitempty"` // only a person writes one in a file
	Secret  bool   `json:"secret,omitempty"`
}

// Step is one action. Any of its texts may hold {{parameter}}.
type Step struct {
	Verb    string `json:"verb"`
	Subject string `json:"subject,omitempty"` // for a verb that takes no target
	Target  Target `json:"target,omitzero"`
	Onto    Target `json:"onto,omitzero"`
	Value   string `json:"value,omitempty"`
	Old     string `json:"old,omitempty"` // the part of a text that Value replaces
	How     string `json:"how,omitempty"`
	Submit  bool   `json:"submit,omitempty"`
	Public  bool   `json:"public,omitempty"`
	// Optional passes over the step when its target is not on the page.
	Optional bool   `json:"optional,omitempty"`
	Expect   Expect `json:"expect,omitzero"`

	line   int
	secret bool // its value is one
}

// Expect is what must be so after a step.
type Expect struct {
	Page     string `json:"page,omitempty"` // a path, in which * stands for anything
	Text     string `json:"text,omitempty"`
	Sends    bool   `json:"sends,omitempty"`
	Changes  bool   `json:"changes,omitempty"`
	Dialog   bool   `json:"dialog,omitempty"`
	Tab      bool   `json:"tab,omitempty"`
	Download bool   `json:"download,omitempty"`
}

// verb says what follows a step's first word, and what the step may do.
type verb struct {
	name     string
	aimed    bool   // it takes a target
	takes    string // else what it takes, if it must have something
	options  []string
	mode     gate.Mode
	mayWrite bool
}

func verbs() []verb {
	return []verb{
		{name: "go", takes: "an address", options: []string{"public"}, mode: gate.Ask},
		{name: "open", takes: "an address", options: []string{"public"}, mode: gate.Ask},
		{name: "tab", takes: "a tab's number", mode: gate.Ask},
		{name: "click", aimed: true, options: []string{"how"}, mayWrite: true},
		{name: "type", aimed: true, options: []string{"value", "submit"}},
		{name: "amend", aimed: true, options: []string{"old", "value"}},
		{name: "select", aimed: true, options: []string{"value"}},
		{name: "set", aimed: true, options: []string{"value"}},
		{name: "check", aimed: true},
		{name: "uncheck", aimed: true},
		{name: "hover", aimed: true},
		{name: "drag", aimed: true, options: []string{"onto"}, mayWrite: true},
		{name: "upload", aimed: true, options: []string{"value"}, mayWrite: true},
		{name: "press", takes: "a key", mayWrite: true},
		{name: "paste", takes: "text"},
		{name: "dialog", takes: "accept or dismiss", options: []string{"value"}, mayWrite: true},
		{name: "scroll", takes: "a direction", mode: gate.Ask},
		{name: "wait", takes: "the text to wait for", options: []string{"how"}, mode: gate.Ask},
		{name: "read", mode: gate.Ask},
		{name: "screenshot", options: []string{"how"}, mode: gate.Ask},
		{name: "eval", takes: "JavaScript", mode: gate.Dev, mayWrite: true},
		{name: "hand_over", takes: "what the person is to do", mode: gate.Ask, mayWrite: true},
	}
}

func verbNamed(name string) (verb, bool) {
	all := verbs()
	if i := slices.IndexFunc(all, func(v verb) bool { return v.name == name }); i >= 0 {
		return all[i], true
	}
	return verb{}, false
}

// Mode is the least mode in which every step is allowed.
func (w *Workflow) Mode() gate.Mode {
	mode := gate.Ask
	for _, step := range w.Steps {
		switch v, _ := verbNamed(step.Verb); v.mode {
		case gate.Dev:
			return gate.Dev
		case gate.Ask:
		default:
			mode = gate.Act
		}
	}
	return mode
}

func (w *Workflow) parameter(name string) (Parameter, bool) {
	if i := slices.IndexFunc(w.Parameters, func(p Parameter) bool { return spelling(p.Name) == spelling(name) }); i >= 0 {
		return w.Parameters[i], true
	}
	return Parameter{}, false
}

// ParameterNames lists the parameters, for a message.
func (w *Workflow) ParameterNames() string {
	names := make([]string, len(w.Parameters))
	for i, p := range w.Parameters {
		names[i] = p.Name
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

// Summary is one line about a workflow, for a list.
func (w *Workflow) Summary() string {
	return strings.TrimPrefix(fmt.Sprintf("%s; steps: %d; parameters: %s", safetext.Clip(safetext.Line(w.About), 80), len(w.Steps), w.ParameterNames()), "; ")
}

// spelling makes "Part name", "part-name" and "part_name" one name.
func spelling(name string) string { return strings.Join(alphanumerics(name), "") }

func alphanumerics(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}

// String is the step's first line in a file, without its colon.
func (s Step) String() string {
	return strings.TrimSpace(s.Verb + " " + safetext.Clip(safetext.Line(s.Subject+s.Target.String()), 100))
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{ *([\p{L}\p{N}\p{M}_-]+) *\}\}`) })

func placeholderFor(name string) string { return "{{" + name + "}}" }

// expand puts values in place of placeholders. escape is given each value and the text before it.
func expand(text string, values map[string]string, escape func(value, before string) string) string {
	var out strings.Builder
	done := 0
	for _, at := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[done:at[0]])
		out.WriteString(escape(values[text[at[2]:at[3]]], text[:at[0]]))
		done = at[1]
	}
	return out.String() + text[done:]
}

func asText(value, _ string) string { return value }

func inAddress(value, before string) string {
	switch {
	case before == "":
		return value
	case strings.Contains(before, "?"):
		return url.QueryEscape(value)
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// inScript makes a value a string literal. Its quotes are escaped, so it stays text even inside another literal.
func inScript(value, _ string) string {
	literal, _ := json.Marshal(value) //nolint:errchkjson // A string always encodes.
	var out strings.Builder
	for _, r := range string(literal[1 : len(literal)-1]) {
		if strings.ContainsRune("'`$", r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

// with returns the step as it is to be done.
func (s Step) with(values map[string]string) Step {
	escape := asText
	switch s.Verb {
	case "go", "open", "read":
		escape = inAddress
	case "eval":
		escape = inScript
	}
	s.Subject, s.Value = expand(s.Subject, values, escape), expand(s.Value, values, asText)
	s.Old = expand(s.Old, values, asText)
	s.Target, s.Onto = s.Target.with(values), s.Onto.with(values)
	s.Expect.Text, s.Expect.Page = expand(s.Expect.Text, values, asText), expand(s.Expect.Page, values, asText)
	return s
}

// uses lists the parameters that a step names.
func (s Step) uses() []string {
	texts := slices.Concat([]string{s.Subject, s.Value, s.Old, s.Expect.Text, s.Expect.Page}, s.Target.texts(), s.Onto.texts())
	var names []string
	for _, match := range placeholder().FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		names = append(names, match[1])
	}
	return names
}
