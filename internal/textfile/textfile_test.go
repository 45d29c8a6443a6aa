package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func read(t *testing.T, content string) (string, bool, error) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestEncodingsAndLineEndings(t *testing.T) {
	for _, saved := range []string{"é\n", "\ufeffé\r\n", "é\r", "\xe9\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if text, isText, err := read(t, saved); text != "é\n" || !isText {
			t.Errorf("%q reads as %q, %v", saved, text, err)
		}
	}
}

func TestOtherFiles(t *testing.T) {
	for _, saved := range []string{"\x89PNG\r\n\x1a\n\x00\x00", "%PDF-1.7\n", strings.Repeat("\x00", MaxBytes+1)} {
		if _, isText, err := read(t, saved); isText || err != nil {
			t.Errorf("%.10q: text %v, %v", saved, isText, err)
		}
	}
	if _, _, err := read(t, strings.Repeat("a", MaxBytes+1)); err == nil {
		t.Error("text past the limit was read")
	}
}

func FuzzTextIsUTF8WithUnixLineEnds(f *testing.F) {
	for _, seed := range []string{"a\r\nb\r", "\xff\xfea\x00\r", "\xef\xbb\xbf\xe9", "L\xe9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if text, _, err := read(t, content); err != nil || !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") {
			t.Errorf("got %q, %v", text, err)
		}
	})
}
