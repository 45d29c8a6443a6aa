package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"yoke/cdp"
	"yoke/internal/safetext"
)

// FileError is a fault in a workflow's file.
type FileError struct {
	Path  string
	Line  int
	Cause string
}

func (e *FileError) Error() string {
	return fmt.Sprintf("%s:%d: %s", e.Path, max(e.Line, 1), safetext.Clip(safetext.Line(e.Cause), 400))
}

func faultf(at ast.Node, format string, args ...any) error {
	return &FileError{Line: lineOf(at), Cause: fmt.Sprintf(format, args...)}
}

func lineOf(node ast.Node) int {
	if node == nil || node.GetToken() == nil {
		return 1
	}
	return node.GetToken().Position.Line
}

// field ties a key of the file to a *string, *bool, *[]string, *Target or *Expect. Reading and writing share them.
type field struct {
	key   string
	value any
}

func (p *Parameter) fields() []field {
	return []field{{"label", &p.Label}, {"default", &p.Default}, {"secret", &p.Secret}}
}

func (t *Target) fields() []field {
	return []field{{"row", &t.Row}, {"under", &t.Under}, {"near", &t.Near}, {"to", &t.To}, {"leads", &t.Leads}, {"frame", &t.Frame}, {"any", &t.Any}}
}

func (e *Expect) fields() []field {
	return []field{
		{"sends", &e.Sends}, {"page", &e.Page}, {"text", &e.Text}, {"changes", &e.Changes},
		{"dialog", &e.Dialog}, {"tab", &e.Tab}, {"download", &e.Download},
	}
}

// fields begins with the verb. A target's first line is kept in heading.
func (s *Step) fields(v verb, heading *string) []field {
	fields := []field{{v.name, heading}}
	for _, option := range []field{{"old", &s.Old}, {"value", &s.Value}, {"submit", &s.Submit}, {"how", &s.How}, {"public", &s.Public}, {"onto", &s.Onto}} {
		if slices.Contains(v.options, option.key) {
			fields = append(fields, option)
		}
	}
	if v.aimed {
		fields = append(append(fields, s.Target.fields()...), field{"optional", &s.Optional})
	}
	return append(fields, field{"expect", &s.Expect})
}

// Parse reads a workflow's file. Its error is a *FileError.
func Parse(path, source string) (*Workflow, error) {
	w := &Workflow{Path: path, source: source}
	err := w.parse()
	if fault, ok := errors.AsType[*FileError](err); ok {
		fault.Path = path
		return nil, fault
	}
	return w, nil
}

func (w *Workflow) parse() error {
	root, err := parseYAML(w.source)
	if err != nil {
		return err
	}
	pairs, err := pairsOf(root, "a workflow")
	if err != nil {
		return faultf(root, "this is not a workflow: one starts with `version: %d` and lists its `steps:`", Version)
	}
	// The version comes first, since a newer file may hold anything.
	if err := checkVersion(root, pairs); err != nil {
		return err
	}
	for _, pair := range pairs {
		switch key := keyOf(pair); key {
		case "version":
		case "about":
			w.About, err = textOf(pair.Value)
		case "parameters":
			err = w.parseParameters(pair.Value)
		case "steps":
			err = w.parseSteps(pair.Value)
		default:
			err = faultf(pair.Key, "%q is not a key of a workflow; they are version, about, parameters and steps", key)
		}
		if err != nil {
			return err
		}
	}
	if len(w.Steps) == 0 {
		return faultf(root, "it has no steps")
	}
	for _, step := range w.Steps {
		for _, name := range step.uses() {
			if p, _ := w.parameter(name); p.Name != name {
				return &FileError{Line: step.line, Cause: fmt.Sprintf("%s is not under parameters, which lists %s", placeholderFor(name), w.ParameterNames())}
			} else if p.Secret && (step.Verb != "type" || step.Value != placeholderFor(name) || len(step.uses()) > 1) {
				return &FileError{Line: step.line, Cause: fmt.Sprintf("%s is secret, so it can only be the whole value of a type step", placeholderFor(name))}
			}
		}
	}
	return nil
}

// unseenSlip names a mistake on a line that looks right in an editor, or returns "".
func unseenSlip(source string, number int) string {
	lines := strings.Split(source, "\n")
	switch line := lines[min(max(number, 1), len(lines))-1]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "it is indented with a tab; use spaces"
	case strings.ContainsRune(line, '\u00a0'):
		return "it has a no-break space; use an ordinary one"
	}
	return ""
}

func parseYAML(source string) (ast.Node, error) {
	const mostBrackets = 5000 // The parser's time grows with the square of their depth.
	if len(source) > MaxBytes || strings.Count(source, "[")+strings.Count(source, "{") > mostBrackets {
		return nil, faultf(nil, "it is too large: a workflow holds at most %d KB and %d brackets", MaxBytes>>10, mostBrackets)
	}
	file, err := parser.ParseBytes([]byte(source), 0)
	if err != nil {
		fault := &FileError{Cause: "this is not valid YAML: " + err.Error()}
		if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
			fault.Line = syntax.GetToken().Position.Line
			fault.Cause = "this is not valid YAML: " + cmp.Or(unseenSlip(source, fault.Line), syntax.GetMessage())
		}
		return nil, fault
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	switch len(documents) {
	case 0:
		return nil, faultf(nil, "it is empty")
	case 1:
		return documents[0].Body, nil
	}
	return nil, faultf(documents[1].Body, "a second document starts here; a file holds one workflow")
}

func checkVersion(root ast.Node, pairs []*ast.MappingValueNode) error {
	i := slices.IndexFunc(pairs, func(pair *ast.MappingValueNode) bool { return keyOf(pair) == "version" })
	if i < 0 {
		return faultf(root, "it has no version; start it with `version: %d`", Version)
	}
	text, _ := textOf(pairs[i].Value) // Anything else is reported as not a number.
	switch version, err := strconv.Atoi(text); {
	case err != nil || version < 1:
		return faultf(pairs[i].Key, "the version must be a whole number, such as %d", Version)
	case version > Version:
		return faultf(pairs[i].Key, "it is in format version %d, and this yoke reads up to %d; upgrade yoke", version, Version)
	}
	return nil
}

func (w *Workflow) parseParameters(node ast.Node) error {
	pairs, err := pairsOf(node, "parameters")
	if err != nil {
		return err
	}
	for _, pair := range pairs {
		p := Parameter{Name: keyOf(pair)}
		if placeholder().FindString(placeholderFor(p.Name)) != placeholderFor(p.Name) || strings.Contains(p.Name, " ") || spelling(p.Name) == "" {
			return faultf(pair.Key, "%q cannot name a parameter; use letters, digits and _", p.Name)
		}
		if other, taken := w.parameter(p.Name); taken {
			return faultf(pair.Key, "the parameters %s and %s are spelt too much alike", other.Name, p.Name)
		}
		if err := readFields(pair.Value, "the parameter "+p.Name, p.fields()); err != nil {
			return err
		}
		if p.Secret && p.Default != "" {
			return faultf(pair.Key, "%s is secret, so it cannot have a default", p.Name)
		}
		w.Parameters = append(w.Parameters, p)
	}
	return nil
}

func (w *Workflow) parseSteps(node ast.Node) error {
	list, isList := node.(*ast.SequenceNode)
	switch {
	case node.Type() == ast.NullType:
		return nil
	case !isList:
		return faultf(node, "steps must be a list, with a dash before each")
	case len(list.Values) > MaxSteps:
		return faultf(node, "it has %d steps, and a workflow holds at most %d", len(list.Values), MaxSteps)
	}
	for _, item := range list.Values {
		step, err := parseStep(item)
		if err != nil {
			return err
		}
		w.Steps = append(w.Steps, step)
	}
	return nil
}

func parseStep(node ast.Node) (Step, error) {
	step := Step{line: lineOf(node)}
	bare, isBare := node.(*ast.StringNode)
	if isBare {
		step.Verb = bare.Value
	}
	pairs, _ := pairsOf(node, "") // Anything else has no verb.
	for _, pair := range slices.Backward(pairs) {
		if _, known := verbNamed(keyOf(pair)); known || step.Verb == "" {
			step.Verb = keyOf(pair)
		}
	}
	v, known := verbNamed(step.Verb)
	if !known {
		var names []string
		for _, v := range verbs() {
			names = append(names, v.name)
		}
		if len(pairs) > 0 {
			step.Verb = keyOf(pairs[0])
		}
		return step, faultf(node, "%q is not a step; the steps are %s", safetext.Clip(step.Verb, 40), strings.Join(names, ", "))
	}
	var heading string
	if !isBare {
		if err := readFields(node, "a "+v.name+" step", step.fields(v, &heading)); err != nil {
			return step, err
		}
	}
	if v.aimed {
		step.Target.Role, step.Target.Name = parseHeading(heading)
	} else {
		step.Subject = heading
	}
	hasValue := slices.ContainsFunc(pairs, func(pair *ast.MappingValueNode) bool { return keyOf(pair) == "value" })
	if cause := step.fault(v, hasValue); cause != "" {
		return step, faultf(node, "%s", cause)
	}
	return step, nil
}

// fault says what keeps a step from being run, if anything does.
func (s Step) fault(v verb, hasValue bool) string {
	ways := map[string][]string{"click": {"double", "right"}, "wait": {"gone"}, "screenshot": {"full"}}[s.Verb]
	subjects := map[string][]string{"dialog": {"accept", "dismiss"}, "scroll": {"down", "up", "left", "right", "top", "bottom"}}[s.Verb]
	switch {
	case v.aimed && s.Target.String() == "":
		return fmt.Sprintf(`%s needs a control, as in %[1]s: button "Save"`, s.Verb)
	case v.takes != "" && strings.TrimSpace(s.Subject) == "":
		return fmt.Sprintf("%s needs %s", s.Verb, v.takes)
	case v.aimed && slices.Contains(v.options, "value") && !hasValue:
		return s.Verb + " needs a value"
	case s.Verb == "amend" && s.Old+s.Value == "":
		return "amend needs old, the text to replace, or a value to add at the end"
	case s.Verb == "drag" && s.Onto.String() == "":
		return "drag needs onto, the control to drop it on"
	case s.How != "" && !slices.Contains(ways, s.How):
		return "how must be " + strings.Join(ways, " or ")
	case subjects != nil && !slices.Contains(subjects, s.Subject):
		return s.Verb + " takes one of " + strings.Join(subjects, ", ")
	case s.Verb == "screenshot" && strings.ContainsAny(s.Subject, `/\`):
		return "screenshot takes a name, not a path"
	}
	if number, err := strconv.Atoi(s.Subject); s.Verb == "tab" && (err != nil || number < 1) {
		return "tab takes a number: 1 is the tab that the workflow starts in"
	}
	if _, err := cdp.ParseChord(s.Subject); s.Verb == "press" && err != nil && len(s.uses()) == 0 {
		return err.Error()
	}
	return ""
}

var headingForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^([a-z-]*) ?"(.*)"$`) })

// parseHeading reads `button "Save"`, or a bare name.
func parseHeading(heading string) (role, name string) {
	if parts := headingForm().FindStringSubmatch(heading); parts != nil {
		return parts[1], parts[2]
	}
	return "", strings.TrimSpace(heading)
}

func keyOf(pair *ast.MappingValueNode) string { return pair.Key.GetToken().Value }

func pairsOf(node ast.Node, what string) ([]*ast.MappingValueNode, error) {
	switch node := node.(type) {
	case *ast.MappingNode:
		return node.Values, nil
	case *ast.NullNode:
		return nil, nil
	}
	return nil, faultf(node, "%s must be written as `key: value` lines", what)
}

// textOf keeps a scalar as it was spelt, so that 007 and no stay text.
func textOf(node ast.Node) (string, error) {
	switch node := node.(type) {
	case *ast.NullNode:
		return "", nil
	case *ast.StringNode:
		return node.Value, nil
	case *ast.LiteralNode:
		return node.Value.Value, nil
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		return node.GetToken().Value, nil
	}
	return "", faultf(node, `text is needed here; put it in quotes, as in "{{name}}"`)
}

func readFields(node ast.Node, what string, fields []field) error {
	pairs, err := pairsOf(node, what)
	if err != nil {
		return err
	}
	for _, pair := range pairs {
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == keyOf(pair) })
		if i < 0 {
			keys := make([]string, len(fields))
			for i, f := range fields {
				keys[i] = f.key
			}
			return faultf(pair.Key, "%s takes no %q; its keys are %s", what, safetext.Clip(keyOf(pair), 40), strings.Join(keys, ", "))
		}
		if err := fields[i].read(pair.Value); err != nil {
			return err
		}
	}
	return nil
}

func (f field) read(node ast.Node) (err error) {
	switch into := f.value.(type) {
	case *string:
		*into, err = textOf(node)
	case *bool:
		text, _ := textOf(node) // Anything else is reported below.
		text = strings.ToLower(text)
		if *into = text == "true" || text == "yes"; !*into && text != "false" && text != "no" {
			err = faultf(node, "%s must be true or false", f.key)
		}
	case *[]string:
		items := []ast.Node{node}
		if list, isList := node.(*ast.SequenceNode); isList {
			items = list.Values
		}
		for _, item := range items {
			text, itemErr := textOf(item)
			*into, err = append(*into, text), cmp.Or(err, itemErr)
		}
	case *Expect:
		err = readFields(node, f.key, into.fields())
	case *Target:
		heading, notText := textOf(node)
		if notText != nil {
			err = readFields(node, f.key, append([]field{{"control", &heading}}, into.fields()...))
		}
		into.Role, into.Name = parseHeading(heading)
	}
	return err
}
