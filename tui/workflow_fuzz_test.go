package tui

import (
	"testing"

	"yoke/skills/workflow"
)

func FuzzValuesHaveNames(f *testing.F) {
	f.Add(`name=Ann Lee city="Rome x=1" --each rows.csv`)
	f.Fuzz(func(t *testing.T, line string) {
		set, _, _ := readValues(line)
		for name := range set {
			if err := workflow.CheckName(name); err != nil {
				t.Errorf("%q: %v", line, err)
			}
		}
	})
}
