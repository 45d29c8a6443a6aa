package paths

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRelativeHomeIsMadeAbsolute(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("YOKE_HOME", "home")
	if want := filepath.Join(dir, "home"); Config() != want || Data() != want {
		t.Errorf("got %s and %s, want %s", Config(), Data(), want)
	}
}

func TestWritePrivateReplacesAReadableFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, []byte("old and longer"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := WritePrivate(name, []byte("new")); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(name)
	info, _ := os.Stat(name)
	entries, _ := os.ReadDir(filepath.Dir(name))
	if string(content) != "new" || info.Mode().Perm() != 0o600 || len(entries) != 1 {
		t.Errorf("got %q with mode %v, among %d files", content, info.Mode(), len(entries))
	}
}
