package main

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"yoke/agent/tools"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

const repository = "../.."

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestReferenceIsCurrent(t *testing.T) {
	t.Setenv("YOKE_SESSION", "the developer's own") // It must not show as a default.
	name, current := filepath.Join(repository, "docs", "reference.md"), reference()
	if *update {
		if err := os.WriteFile(name, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if read(t, name) != current {
		t.Error("docs/reference.md is stale; run go test ./internal/manual -update")
	}
}

func TestEveryRiskHasWords(t *testing.T) {
	for _, tool := range tools.All() {
		if risks[tool.Effect] == "" {
			t.Errorf("add the effect of %s to risks in entries.go", tool.Name)
		}
	}
}

func TestVariablesAreThoseOfTheSource(t *testing.T) {
	variable := regexp.MustCompile(`\bYOKE_[A-Z_]+`)
	var used []string
	err := filepath.WalkDir(repository, func(path string, file fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file.IsDir() && slices.Contains([]string{".git", "bin", "node_modules", "manual", "testkit"}, file.Name()):
			return fs.SkipDir
		case slices.Contains([]string{".go", ".toml"}, filepath.Ext(path)) && !strings.HasSuffix(path, "_test.go"):
			used = append(used, variable.FindAllString(read(t, path), -1)...)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	listed := variable.FindAllString(definitions(variables), -1)
	slices.Sort(used)
	slices.Sort(listed)
	if used = slices.Compact(used); !slices.Equal(used, listed) {
		t.Errorf("the source uses\n%v\nbut entries.go lists\n%v", used, listed)
	}
}

func TestManPagesAndCompletions(t *testing.T) {
	dir := t.TempDir()
	if err := writeManPages("v1.2.3", dir); err != nil {
		t.Fatal(err)
	}
	if err := writeCompletions(dir); err != nil {
		t.Fatal(err)
	}
	for name, wants := range map[string][]string{
		"yoke.1":              {"yoke v1.2.3", ".SH ENVIRONMENT", "YOKE_HOME", ".SH EXIT STATUS"},
		"yoke-click.1":        {"yoke click REF", "--session"},
		"yoke-schedule-add.1": {"--cron"},
		"yoke.bash":           {"__start_yoke"},
		"_yoke":               {"#compdef yoke"},
		"yoke.fish":           {"complete -c yoke"},
		"yoke.ps1":            {"Register-ArgumentCompleter"},
	} {
		for _, want := range wants {
			if !strings.Contains(read(t, dir, name), want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
}
