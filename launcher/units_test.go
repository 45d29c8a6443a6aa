package launcher

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBrowserFlags(t *testing.T) {
	extra := " --mute-audio  --host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"
	person := browserFlags(orders{}, false, extra)
	want := []string{"--mute-audio", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost", "about:blank"}
	if !slices.Equal(person[len(person)-3:], want) {
		t.Errorf("got %q, want it to end with %q", person, want)
	}
	if slices.Contains(person, "--no-sandbox") || !slices.Contains(browserFlags(orders{}, true, ""), "--no-sandbox") {
		t.Error("--no-sandbox must be passed as root, and only then")
	}
}

func TestProfileNames(t *testing.T) {
	for name, valid := range map[string]bool{
		"work": true, "Büro 2": true, "a.b-c_d": true, "仕事": true,
		"..": false, "../x": false, `a\b`: false, ".hidden": false, "end.": false, "a\nb": false, strings.Repeat("x", 65): false,
	} {
		if err := (Options{Profile: name}).Validate(); (err == nil) != valid {
			t.Errorf("%q: got %v, want valid = %v", name, err, valid)
		}
	}
}

func TestSnapKeepsProfilesWhereItCanWrite(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for yokeHome, want := range map[string]string{
		"":                           filepath.Join(home, "snap/chromium/common/yoke-profiles"),
		filepath.Join(home, "yoke"):  filepath.Join(home, "yoke/profiles"),
		filepath.Join(home, ".yoke"): "",
		t.TempDir():                  "",
	} {
		t.Setenv("YOKE_HOME", yokeHome)
		if got, err := profilesDir("/snap/bin/chromium"); got != want || (err != nil) != (want == "") {
			t.Errorf("YOKE_HOME=%s: got %q, %v; want %q", yokeHome, got, err, want)
		}
	}
}

func FuzzParseAttach(f *testing.F) {
	for _, seed := range []string{"9222", "localhost:9222", "[::1]:9222", "HTTP://Host/json/version/", "wss://u:p@host/?token=t", "://"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if address, err := parseAttach(text); err == nil && (address.Host == "" || strings.ContainsAny(public(address), "@?")) {
			t.Errorf("%q is shown as %q", text, public(address))
		}
	})
}

func FuzzFlagsAndHeaders(f *testing.F) {
	f.Add("--a=b c --d")
	f.Add("Authorization: Bearer $$KEY")
	f.Fuzz(func(t *testing.T, text string) {
		if got := strings.Join(splitFlags(text), " "); got != strings.Join(strings.Fields(text), " ") {
			t.Errorf("%q became %q", text, got)
		}
		header, _ := parseHeaders([]string{text})
		for name, values := range header {
			if strings.ContainsAny(name+values[0], "\r\n") {
				t.Errorf("%q gives more than one line", text)
			}
		}
	})
}

func FuzzAnActivePortIsOnLoopback(f *testing.F) {
	f.Add("9222\n/devtools/browser/id")
	f.Add("1@host\n/devtools/browser")
	f.Fuzz(func(t *testing.T, content string) {
		if address, ok := activePort(content); ok && !strings.HasPrefix(address.String(), "ws://127.0.0.1:"+address.Port()+"/") {
			t.Errorf("got %s", address)
		}
	})
}
