package testkit

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// Display is a virtual X screen of 1440x900, with no window manager: the
// keyboard goes to the window under the pointer.
type Display struct {
	// Name is the value for DISPLAY.
	Name string

	t testing.TB
}

// NewDisplay runs Xvfb on a free display number until the test ends.
func NewDisplay(t testing.TB) *Display {
	t.Helper()
	cmd := exec.Command(Program(t, "Xvfb"), "-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp", "-noreset")
	output, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	Background(t, cmd)
	number, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb did not start: %v", err)
	}
	return &Display{Name: ":" + strings.TrimSpace(number), t: t}
}

// Xdotool makes a person's input, as in Xdotool("mousemove", "300", "200", "click", "1").
func (d *Display) Xdotool(args ...string) string {
	d.t.Helper()
	cmd := exec.CommandContext(Context(d.t), Program(d.t, "xdotool"), args...)
	cmd.Env = append(os.Environ(), "DISPLAY="+d.Name)
	output, err := cmd.CombinedOutput()
	if err != nil {
		d.t.Fatalf("xdotool %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

// Background starts a server's process, and terminates it when the test ends.
func Background(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait() // It reports the signal.
	})
}
