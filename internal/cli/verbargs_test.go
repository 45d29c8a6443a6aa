package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"yoke/agent/tools"
)

// parseVerb reads a command line as a verb does.
func parseVerb(v verb, line []string) (json.RawMessage, error) {
	cmd := v.command(&flags{})
	cmd.SetIn(strings.NewReader("piped"))
	if err := cmd.ParseFlags(line); err != nil {
		return nil, err
	}
	words, options := v.split(tools.Lookup(v.tool))
	return v.arguments(cmd, words, options, cmd.Flags().Args())
}

// Words are parted by line ends.
func FuzzAVerbGivesItsToolsArgumentsOrAnError(f *testing.F) {
	for _, line := range []string{"", "7", "7\nhello\n--submit", "new\nhttp://a/\n--tab=t2", "1\nx\n2", "--rows=[[1]]", "accept\n\xff", "--\n-1\n{"} {
		f.Add(line)
	}
	all := verbs()
	f.Fuzz(func(t *testing.T, line string) {
		for _, v := range all {
			raw, err := parseVerb(v, strings.FieldsFunc(line, func(r rune) bool { return r == '\n' }))
			if err != nil {
				continue
			}
			var args map[string]json.RawMessage
			if err := json.Unmarshal(raw, &args); err != nil {
				t.Fatalf("%s gave %s: %v", v.name, raw, err)
			}
			for name := range args {
				if name != "tab" && !slices.ContainsFunc(tools.Lookup(v.tool).Arguments(), func(a tools.Argument) bool { return a.Name == name }) {
					t.Errorf("%s gave %s, which its tool does not take", v.name, name)
				}
			}
		}
	})
}

func FuzzTypedTextArrivesAsItIs(f *testing.F) {
	for _, text := range []string{"007", "true", `"quoted"`, "--submit", "1e3", " ", "null", ""} {
		f.Add(text)
	}
	all := verbs()
	typeVerb := all[slices.IndexFunc(all, func(v verb) bool { return v.name == "type" })]
	f.Fuzz(func(t *testing.T, text string) {
		raw, err := parseVerb(typeVerb, []string{"--", "7", text})
		var args struct{ Text string }
		if err != nil || json.Unmarshal(raw, &args) != nil || utf8.ValidString(text) && args.Text != text {
			t.Errorf("got %s, %v", raw, err)
		}
	})
}

func FuzzASetValueIsKeptWhole(f *testing.F) {
	f.Add("to=a=b")
	f.Fuzz(func(t *testing.T, pair string) {
		set, _ := parseSet([]string{pair})
		for name, value := range set {
			if name+"="+value != pair {
				t.Errorf("got %q and %q", name, value)
			}
		}
	})
}
