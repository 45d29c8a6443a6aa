package workflow

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Text is the workflow's file: as it was read, or as it is to be written.
func (w *Workflow) Text() string {
	if w.source != "" {
		return w.source
	}
	lines := append([]string{fmt.Sprint("version: ", Version)}, linesOf([]field{{"about", &w.About}})...)
	if len(w.Parameters) > 0 {
		lines = append(lines, "parameters:")
	}
	for _, p := range w.Parameters {
		lines = append(append(lines, "  "+scalar(p.Name)+":"), indent("    ", linesOf(p.fields()))...)
	}
	lines = append(lines, "steps:")
	for _, step := range w.Steps {
		lines = append(lines, indent("  ", step.lines())...)
	}
	return strings.Join(lines, "\n") + "\n"
}

func (s Step) lines() []string {
	v, _ := verbNamed(s.Verb)
	heading := s.Subject + s.Target.String()
	rest := linesOf(s.fields(v, &heading)[1:])
	if v.aimed && s.Value == "" && slices.Contains(v.options, "value") {
		rest = slices.Insert(rest, 0, `value: ""`)
	}
	first := "- " + s.Verb + ":"
	if heading != "" {
		first += " " + scalar(heading)
	}
	return append([]string{first}, indent("  ", rest)...)
}

// linesOf writes the fields that are set.
func linesOf(fields []field) []string {
	var lines []string
	nest := func(key string, inner []string) {
		if len(inner) > 0 {
			lines = append(append(lines, key+":"), indent("  ", inner)...)
		}
	}
	for _, f := range fields {
		switch value := f.value.(type) {
		case *string:
			if *value != "" {
				lines = append(lines, f.key+": "+scalar(*value))
			}
		case *bool:
			if *value {
				lines = append(lines, f.key+": true")
			}
		case *[]string:
			var items []string
			for _, item := range *value {
				items = append(items, "- "+scalar(item))
			}
			if len(items) == 1 {
				lines = append(lines, f.key+":"+items[0][1:])
			} else {
				nest(f.key, items)
			}
		case *Expect:
			nest(f.key, linesOf(value.fields()))
		case *Target:
			heading := value.String()
			nest(f.key, linesOf(append([]field{{"control", &heading}}, value.fields()...)))
		}
	}
	return lines
}

func indent(prefix string, lines []string) []string {
	for i := range lines {
		lines[i] = prefix + lines[i]
	}
	return lines
}

var needsQuotes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^\p{L}/]|[: ]$|: | #|[^\p{L}\p{N}\p{P}\p{S} ]|^(?i:null|true|false|yes|no|on|off)$|^$`)
})

// scalar quotes only what YAML could misread. Go's escapes are all YAML's too.
func scalar(text string) string {
	if needsQuotes().MatchString(text) {
		return strconv.Quote(strings.ToValidUTF8(text, "\ufffd"))
	}
	return text
}

// repaired returns the workflow with some steps replaced, and the rest of its file as the person left it.
func (w *Workflow) repaired(repairs []Repair) (*Workflow, error) {
	lines, steps := strings.Split(w.Text(), "\n"), slices.Clone(w.Steps)
	for _, repair := range slices.Backward(repairs) {
		steps = slices.Replace(steps, repair.Index, repair.Index+1, repair.Steps...)
		start := max(w.Steps[repair.Index].line-1, 0)
		margin, _, _ := strings.Cut(lines[start], "-")
		end := start + 1
		for end < len(lines) && strings.HasPrefix(lines[end], margin+" ") {
			end++
		}
		var replacement []string
		for _, step := range repair.Steps {
			replacement = append(replacement, indent(margin, step.lines())...)
		}
		lines = slices.Replace(lines, start, end, replacement...)
	}
	afresh := (&Workflow{About: w.About, Parameters: w.Parameters, Steps: steps}).Text()
	mended, err := Parse(w.Path, strings.Join(lines, "\n"))
	if err != nil || (&Workflow{About: mended.About, Parameters: mended.Parameters, Steps: mended.Steps}).Text() != afresh {
		mended, err = Parse(w.Path, afresh) // The file is laid out in a way that cannot be patched.
	}
	if err == nil {
		mended.Name = w.Name
	}
	return mended, err
}
