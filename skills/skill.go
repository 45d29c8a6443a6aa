// Package skills is what the agent knows how to do: playbooks and site notes in
// the Agent Skills format, bundled or the person's own. A skill is advice to the
// model, and grants nothing.
package skills

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"

	"yoke/internal/safetext"
)

// FileName is the file that makes a folder a skill.
const FileName = "SKILL.md"

const (
	longestName        = 64
	longestDescription = 1024
	largestFrontMatter = 16 << 10
	largestSkill       = 256 << 10
)

// Skill is one SKILL.md.
type Skill struct {
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Triggers    []string   `json:"triggers,omitempty"` // phrases in a task that call for it
	Actions     []string   `json:"actions,omitempty"`  // those that do only when something is to be done
	URLs        []string   `json:"urls,omitempty"`     // patterns of the pages that do
	Marks       []string   `json:"marks,omitempty"`    // texts by which such a page is known at any address
	Tried       string     `json:"tried,omitempty"`    // what a site note was checked against
	Tools       []HTTPTool `json:"tools,omitempty"`
	Folder      string     `json:"folder,omitempty"` // empty for a bundled skill
	Body        string     `json:"-"`
}

type frontMatter struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Metadata    struct {
		Triggers list   `yaml:"triggers"`
		Actions  list   `yaml:"actions"`
		URLs     list   `yaml:"urls"`
		Marks    list   `yaml:"marks"`
		Tried    string `yaml:"tried"`
	} `yaml:"metadata"`
	Tools []HTTPTool `yaml:"http-tools"`
}

// list is written with commas, since the format wants metadata to be text, or as a YAML list.
type list []string

func (l *list) UnmarshalYAML(unmarshal func(any) error) error {
	var items []string
	if unmarshal(&items) != nil {
		var text string
		if err := unmarshal(&text); err != nil {
			return err
		}
		items = strings.Split(text, ",")
	}
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			*l = append(*l, item)
		}
	}
	return nil
}

// Parse reads the text of a SKILL.md. An error names file, the line and the cause.
func Parse(file, text string) (*Skill, error) {
	skill, line, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %s", file, line, safetext.Line(err.Error()))
	}
	return skill, nil
}

func parse(text string) (skill *Skill, line int, err error) {
	if len(text) > largestSkill {
		return nil, 1, fmt.Errorf("it is over %d KB; move the details to files beside it", largestSkill>>10)
	}
	lines := strings.Split(strings.ReplaceAll(text, "\u00a0", " "), "\n") // Text copied from a web page has these.
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	open := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if open < 0 || !isFence(lines[open]) {
		return nil, 1, errors.New("it must start with front matter: a line of ---, name: and description:, and --- again")
	}
	length := slices.IndexFunc(lines[open+1:], isFence)
	if length < 0 {
		return nil, open + 1, errors.New("the front matter that starts here has no closing line of ---")
	}
	// Blank lines stand in for what is above, so that YAML's line numbers are the file's.
	source := []byte(strings.Repeat("\n", open+1) + strings.Join(lines[open+1:open+1+length], "\n") + "\n")
	if len(source) > largestFrontMatter {
		return nil, open + 1, fmt.Errorf("the front matter is over %d KB", largestFrontMatter>>10)
	}
	var front frontMatter
	if err := yaml.Unmarshal(source, &front); err != nil {
		line, err := explainYAML(err)
		return nil, max(line, open+1), err
	}
	skill = &Skill{
		Name: front.Name, Description: safetext.Line(front.Description),
		Triggers: front.Metadata.Triggers, Actions: front.Metadata.Actions,
		URLs: front.Metadata.URLs, Marks: front.Metadata.Marks, Tried: front.Metadata.Tried, Tools: front.Tools,
		Body: strings.TrimSpace(strings.Join(lines[open+length+2:], "\n")),
	}
	if key, err := skill.check(); err != nil {
		return nil, max(lineOf(source, key), open+1), err
	}
	return skill, 0, nil
}

func explainYAML(err error) (line int, explained error) {
	failure, ok := errors.AsType[yaml.Error](err)
	if !ok || failure.GetToken() == nil {
		return 0, fmt.Errorf("the front matter is not YAML: %w", err)
	}
	cause := failure.GetMessage()
	if _, isType := errors.AsType[*yaml.TypeError](err); isType {
		cause = "this value is of the wrong kind"
	} else if strings.Contains(cause, "mapping value is not allowed") {
		cause = "a value that holds a colon must be in quotes"
	}
	return failure.GetToken().Position.Line, fmt.Errorf("the front matter cannot be read: %s", cause)
}

// lineOf finds a key such as metadata.urls, or returns 0.
func lineOf(source []byte, key string) int {
	file, err := parser.ParseBytes(source, 0)
	if err != nil {
		return 0
	}
	path, err := yaml.PathString("$." + key)
	if err != nil {
		return 0
	}
	node, err := path.FilterFile(file)
	if err != nil || node == nil {
		return 0
	}
	return node.GetToken().Position.Line
}

// check returns the key that is wrong, and why.
func (s *Skill) check() (key string, err error) {
	switch {
	case s.Name == "":
		return "name", errors.New("name is missing")
	case !validName(s.Name):
		return "name", fmt.Errorf("the name %q must be at most %d lower-case letters, digits and hyphens, such as expense-report",
			safetext.Clip(s.Name, 80), longestName)
	case s.Description == "":
		return "description", errors.New("description is missing; say what the skill is for")
	case utf8.RuneCountInString(s.Description) > longestDescription:
		return "description", fmt.Errorf("the description is over %d characters", longestDescription)
	case s.Body == "" && len(s.Tools) == 0:
		return "name", errors.New("there are no instructions below the front matter")
	}
	for _, pattern := range s.URLs {
		if host, _ := splitPattern(pattern); host == "" || strings.ContainsAny(pattern, " \t") {
			return "metadata.urls", fmt.Errorf("%q is not an address pattern; write ones like example.com, example.com/cart or */doku.php, with commas between", pattern)
		}
	}
	for i, tool := range s.Tools {
		err := tool.check()
		if slices.ContainsFunc(s.Tools[:i], func(earlier HTTPTool) bool { return earlier.Name == tool.Name }) {
			err = errors.New("it is declared twice")
		}
		if err != nil {
			return fmt.Sprintf("http-tools[%d]", i), fmt.Errorf("the HTTP tool %q: %w", tool.Name, err)
		}
	}
	return "", nil
}

func validName(name string) bool {
	valid, _ := regexp.MatchString(`^[\p{Ll}\p{Lo}\d]+(-[\p{Ll}\p{Lo}\d]+)*$`, name)
	return valid && utf8.RuneCountInString(name) <= longestName
}

// Untried reports whether it is a bundled site note that has never been checked on its site.
func (s *Skill) Untried() bool { return s.Folder == "" && len(s.URLs) > 0 && s.Tried == "" }

// Text is the skill as a model reads it.
func (s *Skill) Text() string {
	lines := []string{"Skill " + s.Name + ":"}
	if s.Untried() {
		lines[0] = "Skill " + s.Name + " (untried; trust the page over it):"
	}
	for _, tool := range s.Tools {
		lines = append(lines, tool.usage(s.Name))
	}
	return safetext.Defuse(safetext.Block(strings.TrimSpace(strings.Join(append(lines, s.Body), "\n"))))
}
