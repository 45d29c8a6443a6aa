package testkit

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// LoopbackFlags is the YOKE_CHROME_FLAGS that keeps Chromium on this machine
// and out of the system's keychain.
const LoopbackFlags = "--no-proxy-server --disable-background-networking --disable-component-update --disable-sync" +
	" --disable-quic --password-store=basic --use-mock-keychain" +
	" --host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1"

// Chromium returns the browser that tests use: YOKE_CHROME, or one on the PATH.
func Chromium(t testing.TB) string {
	t.Helper()
	if chosen := os.Getenv("YOKE_CHROME"); chosen != "" {
		return Program(t, chosen)
	}
	return Program(t, "chromium", "chromium-browser", "google-chrome")
}

func browserEnv(dir string) []string {
	return []string{"YOKE_HOME=" + dir, "TMPDIR=" + dir, "YOKE_CHROME_FLAGS=" + LoopbackFlags, "GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(dir, "race")}
}

// races returns what the race detector found in the processes of a home, whose output may go nowhere.
func races(dir string) (err error) {
	reports, _ := filepath.Glob(filepath.Join(dir, "race.*")) // The pattern is well formed.
	for _, report := range reports {
		text, _ := os.ReadFile(report)
		err = errors.Join(err, errors.New(string(text)))
	}
	return err
}

// Home is a temporary YOKE_HOME in which to run the built binary. Its browser
// is headless unless Set gives it a DISPLAY. Every browser that its commands
// started is closed when the test ends.
type Home struct {
	Dir string
	// Env is the whole environment of its commands. It holds no keys, proxies or display.
	Env []string

	t        testing.TB
	binary   string
	mu       sync.Mutex
	browsers [][]string // the flags that choose each browser used
}

// NewHome builds yoke and makes a home for it, whose one setting keeps it from
// looking for the machine's own model servers.
func NewHome(t testing.TB) *Home {
	t.Helper()
	h := &Home{t: t, binary: Binary(t), Dir: TempDir(t), browsers: [][]string{nil}}
	h.Env = append(browserEnv(h.Dir), "HOME="+h.Dir, "PATH="+os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=xterm-256color", "YOKE_CHROME="+Chromium(t))
	h.Configure("")
	t.Cleanup(h.quit)
	return h
}

// Configure replaces the settings file with this TOML, and the setting that NewHome made.
func (h *Home) Configure(settings string) {
	h.t.Helper()
	if err := os.WriteFile(filepath.Join(h.Dir, "config.toml"), []byte("discover = []\n"+settings), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

// Set puts a variable in the environment of later commands.
func (h *Home) Set(name, value string) {
	h.Env = slices.DeleteFunc(h.Env, func(setting string) bool { return strings.HasPrefix(setting, name+"=") })
	h.Env = append(h.Env, name+"="+value)
}

// Command prepares yoke with these arguments. It is killed when the test ends,
// or after Patience.
func (h *Home) Command(args ...string) *exec.Cmd {
	h.noteBrowser(args)
	return h.command(Context(h.t), args)
}

// Output is how a command ended.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Start runs yoke in the background; wait returns once it has exited.
func (h *Home) Start(args ...string) (wait func() Output) {
	h.t.Helper()
	var stdout, stderr strings.Builder
	cmd := h.Command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		h.t.Fatal(err)
	}
	return func() Output {
		h.t.Helper()
		err := cmd.Wait()
		if exit := new(exec.ExitError); err != nil && (!errors.As(err, &exit) || !exit.Exited()) {
			h.t.Fatalf("yoke %s: %v\n%s%s", strings.Join(args, " "), err, &stdout, &stderr)
		}
		return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

// Run runs yoke to its end, whatever its exit status.
func (h *Home) Run(args ...string) Output {
	h.t.Helper()
	return h.Start(args...)()
}

// Must runs yoke, which has to succeed, and returns its standard output.
func (h *Home) Must(args ...string) string {
	h.t.Helper()
	out := h.Run(args...)
	if out.Code != 0 {
		h.t.Fatalf("yoke %s exited with %d\n%s%s", strings.Join(args, " "), out.Code, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

func (h *Home) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, h.binary, args...)
	cmd.Dir, cmd.Env = h.Dir, h.Env
	return cmd
}

func (h *Home) noteBrowser(args []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if name != "--profile" && name != "--attach" {
			continue
		}
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if flags := []string{name, value}; !slices.ContainsFunc(h.browsers, func(known []string) bool { return slices.Equal(known, flags) }) {
			h.browsers = append(h.browsers, flags)
		}
	}
}

func (h *Home) quit() {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	for _, flags := range h.browsers {
		// Status 2 answers a name that a test made invalid, under which nothing can have started.
		cmd := h.command(ctx, append([]string{"quit"}, flags...))
		if output, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 2 {
			h.t.Errorf("yoke quit %s: %v\n%s", strings.Join(flags, " "), err, output)
		}
	}
	if err := races(h.Dir); err != nil {
		h.t.Error(err)
	}
}
