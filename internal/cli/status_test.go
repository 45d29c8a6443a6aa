package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoke/internal/testkit"
	"yoke/launcher"
)

func TestStatusProfilesAndQuit(t *testing.T) {
	home := testkit.NewHome(t)
	says := func(want string, args ...string) {
		t.Helper()
		if got := home.Must(args...); !strings.Contains(got, want) {
			t.Errorf("yoke %v printed %q, want %q in it", args, got, want)
		}
	}
	says(`"running": false`, "status", "--json")
	says("not running", "quit")
	says("No profiles yet", "profiles")
	if _, err := os.Stat(filepath.Join(home.Dir, "run")); err == nil {
		t.Error("looking at the browser's state left files behind")
	}

	for _, setting := range home.Env {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	testkit.Connect(t, launcher.Options{Profile: "work", Headless: true, Executable: testkit.Binary(t)})
	status := gjson.Parse(home.Must("status", "--json", "--profile", "work"))
	if status.Get("debug_port").Int() == 0 || status.Get("clients").Int() != 1 || status.Get("tabs.0.id").Str != "t1" {
		t.Errorf("got status %s", status)
	}
	says("headless", "status", "--profile", "work")
	says("not running (profile default)", "status")
	says("work  running", "profiles")
	says("Closed", "quit", "--profile", "work")
	says("work  closed", "profiles")
}

func TestWrongUsageIsOneLineAndStatusTwo(t *testing.T) {
	home := testkit.NewHome(t)
	for _, args := range [][]string{
		{"--no-such-flag"},
		{"status", "extra"},
		{"quit", "--profile", "../x"},
		{"status", "--attach", "ftp://127.0.0.1"},
		{"status", "--context", "many"},
	} {
		if out := home.Run(args...); out.Code != 2 || out.Stdout != "" || strings.Count(out.Stderr, "\n") != 1 {
			t.Errorf("yoke %v: got %+v", args, out)
		}
	}
}
