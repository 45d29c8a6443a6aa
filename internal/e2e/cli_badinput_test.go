package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"yoke/internal/testkit"
)

const keptTask = "Sign the guest book"

// failsPlainly checks for one message, on stderr, that holds the cause and the next step.
func failsPlainly(t *testing.T, out testkit.Output, cause, nextStep string) {
	t.Helper()
	if out.Code != 1 || out.Stdout != "" || strings.Count(out.Stderr, cause) != 1 || !strings.Contains(out.Stderr, nextStep) {
		t.Errorf("want status 1, no answer, %q once and %q; got %d\nstdout: %s\nstderr: %s", cause, nextStep, out.Code, out.Stdout, out.Stderr)
	}
	for _, noise := range []string{"goroutine ", "dial tcp", "context canceled", "EOF", "Usage:", "\x1b"} {
		if strings.Contains(out.Stderr, noise) {
			t.Errorf("the message holds %q:\n%s", noise, out.Stderr)
		}
	}
	t.Log(out.Stderr)
}

func taskIsKept(t *testing.T, home *testkit.Home) {
	t.Helper()
	if history := home.Must("history"); !strings.Contains(history, keptTask) {
		t.Errorf("the history lacks the task:\n%s", history)
	}
}

func unaskedModel(t *testing.T) *testkit.Model { return testkit.NewModel(t, testkit.Steps()) }

func deadAddress(t *testing.T) string { return fmt.Sprintf("127.0.0.1:%d", testkit.FreePort(t)) }

func TestRunWithNoBrowserInstalled(t *testing.T) {
	home := testkit.NewHome(t)
	home.Set("YOKE_CHROME", "")
	home.Set("PATH", home.Dir)
	failsPlainly(t, home.Run(runArgs(unaskedModel(t), keptTask)...), "no browser was found", "YOKE_CHROME")
	taskIsKept(t, home)
}

func TestRunWithYokeChromeNamingNothing(t *testing.T) {
	home := testkit.NewHome(t)
	missing := filepath.Join(home.Dir, "no-such-browser")
	home.Set("YOKE_CHROME", missing)
	failsPlainly(t, home.Run(runArgs(unaskedModel(t), keptTask)...), "cannot be run", "unset it")
	taskIsKept(t, home)
}

func TestRunWithNoModel(t *testing.T) {
	home := testkit.NewHome(t)
	failsPlainly(t, home.Run("run", keptTask), "No model is chosen", "yoke models setup")
	if statusOf(t, home).Running {
		t.Error("a browser was started for a run that could not begin")
	}
}

func TestRunWithTheModelServerDown(t *testing.T) {
	for provider, path := range map[string]string{"ollama": "", "openai-compatible": "/v1"} {
		t.Run(provider, func(t *testing.T) {
			home, address := testkit.NewHome(t), deadAddress(t)
			out := home.Run("run", "--provider", provider, "--base-url", "http://"+address+path, "--model", "any", keptTask)
			failsPlainly(t, out, address, "Start")
			taskIsKept(t, home)
		})
	}
}

// holdProfile starts a browser that is not yoke's on yoke's profile.
func holdProfile(t *testing.T, home *testkit.Home) {
	site := guestbook(t)
	args := []string{"--headless", "--no-first-run", "--remote-debugging-port=0", "--user-data-dir=" + filepath.Join(home.Dir, "profiles", "default"), site.URL}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	for flag := range strings.SplitSeq(strings.TrimPrefix(testkit.LoopbackFlags, "--"), " --") {
		args = append(args, "--"+flag)
	}
	other := exec.Command(testkit.Chromium(t), args...)
	other.Env = home.Env
	testkit.Background(t, other)
	site.Await(t, http.MethodGet, "/")
}

func TestRunOnAProfileThatAnotherBrowserHolds(t *testing.T) {
	home := testkit.NewHome(t)
	holdProfile(t, home)
	failsPlainly(t, home.Run(runArgs(unaskedModel(t), keptTask)...), "is in use by another browser", "--profile")
	taskIsKept(t, home)
}

func TestRunAttachedToADeadAddress(t *testing.T) {
	home, address := testkit.NewHome(t), deadAddress(t)
	out := home.Run(runArgs(unaskedModel(t), "--attach", "http://"+address, keptTask)...)
	failsPlainly(t, out, "cannot attach to http://"+address, "--remote-debugging-port")
	taskIsKept(t, home)
}

func TestRunWhoseBrowserIsClosed(t *testing.T) {
	home, site, closed := testkit.NewHome(t), guestbook(t), make(chan struct{})
	model := signer(t, "lost", closed)
	wait := home.Start(runArgs(model, "--yes", "--url", site.URL, keptTask)...)
	model.Await(t, 0)
	home.Must("quit")
	close(closed)

	failsPlainly(t, wait(), "browser was closed", "--continue")
	if statusOf(t, home).Running {
		t.Error("the run opened the browser again")
	}
	taskIsKept(t, home)

	later := testkit.NewModel(t, func(context.Context, *testkit.Request) testkit.Reply { return testkit.Say("Nothing is open.") })
	home.Must(runArgs(later, "--continue", "Where were we?")...)
	if shown := later.Await(t, 0).Text(); !strings.Contains(shown, keptTask) {
		t.Errorf("the continued conversation lacks the first task:\n%s", shown)
	}
}
