package e2e

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"yoke/internal/testkit"
)

// Keys as a terminal sends them.
const (
	keyEnter, keyEsc, keyShiftTab = "\r", "\x1b", "\x1b[Z"
	keyCtrlC, keyCtrlO, keyCtrlX  = "\x03", "\x0f", "\x18"
)

// terminal is the built binary on a pseudo-terminal, with an emulator for its screen.
type terminal struct {
	t       testing.TB
	cmd     *exec.Cmd
	pty     *os.File
	drawn   chan struct{} // holds a token once there is new output
	drained chan struct{} // closed when the program has let go of the terminal

	mu       sync.Mutex
	emulator *vt.Emulator
}

func openTerminal(t testing.TB, home *testkit.Home, width, height int, args ...string) *terminal {
	t.Helper()
	s := &terminal{t: t, cmd: home.Command(args...), emulator: vt.NewEmulator(width, height), drawn: make(chan struct{}, 1), drained: make(chan struct{})}
	var err error
	if s.pty, err = pty.StartWithSize(s.cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		t.Fatal(err)
	}
	go io.Copy(s.pty, s.emulator) //nolint:errcheck // It carries the emulator's replies until the pipes close.
	go func() {
		defer close(s.drained)
		_, _ = io.Copy(s, s.pty) // It fails when the program ends.
	}()
	t.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		<-s.drained
		s.pty.Close()
		s.emulator.InputPipe().(io.Closer).Close()
	})
	return s
}

// openScreen starts the TUI with a model, and waits for its first frame.
func openScreen(t testing.TB, home *testkit.Home, model *testkit.Model, args ...string) *terminal {
	t.Helper()
	s := openTerminal(t, home, 120, 36, append(model.Flags(), args...)...)
	s.sees("f1 help")
	return s
}

func (s *terminal) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.drawn <- struct{}{}:
	default:
	}
	return s.emulator.Write(output)
}

func (s *terminal) screen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

// chat is the text of the left-hand pane, with its wrapped lines joined again.
func (s *terminal) chat() string {
	var words []string
	for line := range strings.Lines(s.screen()) {
		if cells := strings.Split(line, "│"); len(cells) > 1 {
			words = append(words, strings.Fields(cells[1])...)
		}
	}
	return strings.Join(words, " ")
}

func (s *terminal) shows(text string) bool {
	return strings.Contains(s.screen(), text) || strings.Contains(s.chat(), text)
}

func (s *terminal) await(what string, holds func() bool) {
	s.t.Helper()
	for limit := time.After(testkit.Patience / 2); !holds(); {
		select {
		case <-s.drawn:
		case <-limit:
			s.t.Fatalf("gave up waiting for %s:\n%s", what, s.screen())
		}
	}
}

func (s *terminal) sees(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.await(text, func() bool { return s.shows(text) })
	}
}

func (s *terminal) loses(text string) {
	s.t.Helper()
	s.await(text+" to go", func() bool { return !s.shows(text) })
}

func (s *terminal) press(keys ...string) {
	s.t.Helper()
	if _, err := s.pty.WriteString(strings.Join(keys, "")); err != nil {
		s.t.Fatal(err)
	}
}

func (s *terminal) say(text string) { s.press(text, keyEnter) }

// answer reads a card as a person would: its keys do nothing until typing has paused.
func (s *terminal) answer(key string) {
	s.t.Helper()
	s.sees(" n  deny")
	time.Sleep(time.Second)
	s.press(key)
}

func (s *terminal) resize(width, height int) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
	if err := pty.Setsize(s.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		s.t.Fatal(err)
	}
}

// exits waits for the program to end, and checks that it has given the terminal back.
func (s *terminal) exits(status int) {
	s.t.Helper()
	_ = s.cmd.Wait() // The status says how.
	<-s.drained
	stty := exec.Command("stty", "-a")
	stty.Stdin = s.pty
	settings, err := stty.Output()
	cooked := strings.Contains(string(settings), " icanon") && strings.Contains(string(settings), " echo ")
	if got := s.cmd.ProcessState.ExitCode(); got != status || err != nil || !cooked || s.emulator.IsAltScreen() || s.emulator.CursorHidden() {
		s.t.Fatalf("want status %d and the terminal restored; got %d, alternate screen %v, %v\n%s\n%s", status, got, s.emulator.IsAltScreen(), err, settings, s.screen())
	}
}

func (s *terminal) quit() {
	s.t.Helper()
	s.press(keyCtrlX, "q")
	s.exits(0)
}
