package launcher

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"yoke/launcher/keeper"
)

const (
	// exitLimit is how long a browser has to save its profile before it is killed.
	exitLimit = 10 * time.Second
	// exitProfileInUse is Chromium's status when another process has its profile.
	exitProfileInUse = 21
	pipeBuffer       = 64 << 10
	// logLimit bounds what the browser can write to the keeper's log.
	logLimit = 256 << 10
)

// browser is yoke's own browser, reached over a private pair of pipes on which
// each message ends with a zero byte.
type browser struct {
	cmd      *exec.Cmd
	commands *os.File
	writer   *bufio.Writer
	reader   *bufio.Reader
	log      startLog
}

func launch(ctx context.Context, given orders) (*browser, error) {
	if err := prepareProfile(ctx, given.ProfileDir, given.RestoreTabs); err != nil {
		return nil, err
	}
	theirInput, commands, inputErr := os.Pipe()
	messages, theirOutput, outputErr := os.Pipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	defer theirInput.Close()
	defer theirOutput.Close()
	b := &browser{
		cmd:      exec.Command(given.Browser, browserFlags(given, os.Geteuid() == 0, os.Getenv("YOKE_CHROME_FLAGS"))...),
		commands: commands,
		writer:   bufio.NewWriterSize(commands, pipeBuffer),
		reader:   bufio.NewReaderSize(messages, pipeBuffer),
	}
	b.cmd.Stderr = &b.log
	b.cmd.WaitDelay = time.Second // Its helpers can keep stderr open after it has gone.
	givePipes(b.cmd, theirInput, theirOutput)
	if err := b.cmd.Start(); err != nil {
		return nil, fmt.Errorf("the browser could not be run: %w; set YOKE_CHROME to one that works", err)
	}
	return b, nil
}

func browserFlags(given orders, root bool, extra string) []string {
	flags := []string{
		"--user-data-dir=" + given.ProfileDir,
		"--remote-debugging-pipe",
		// The pipe sets navigator.webdriver, which sign-in pages refuse even from a person.
		"--disable-blink-features=AutomationControlled",
		// Without this, a bar warns of that flag at every start and shortens the first page.
		"--test-type",
		// Keeps session cookies, and so logins, from one start to the next.
		"--restore-last-session",
		// Lets pages offer tools of their own.
		"--enable-features=WebMCP",
		"--hide-crash-restore-bubble",
		"--no-first-run",
		"--no-default-browser-check",
	}
	if given.Headless {
		flags = append(flags, "--headless=new", fmt.Sprintf("--window-size=%d,%d", keeper.PageWidth, keeper.PageHeight))
		// The address bar's popups are pages, whose loading is half of the work of starting.
		flags = append(flags, "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup")
	}
	if root { // Chromium's sandbox refuses to run as root.
		flags = append(flags, "--no-sandbox")
	}
	flags = append(flags, splitFlags(extra)...)
	if !given.RestoreTabs {
		flags = append(flags, "about:blank")
	}
	return flags
}

// splitFlags starts a new flag at each word that begins with two dashes, so
// that a value can hold spaces without quoting.
func splitFlags(text string) []string {
	var flags []string
	for word := range strings.FieldsSeq(text) {
		if strings.HasPrefix(word, "--") || len(flags) == 0 {
			flags = append(flags, word)
		} else {
			flags[len(flags)-1] += " " + word
		}
	}
	return flags
}

func (b *browser) Read() ([]byte, error) {
	msg, err := b.reader.ReadBytes(0)
	if err != nil {
		return nil, err
	}
	return msg[:len(msg)-1], nil
}

func (b *browser) Write(msg []byte) error {
	_, err := b.writer.Write(msg)
	return errors.Join(err, b.writer.WriteByte(0), b.writer.Flush())
}

// end waits for the browser to exit, as it does once its pipe has closed.
func (b *browser) end() {
	_ = b.commands.Close() // Nothing is buffered in it.
	overdue := time.AfterFunc(exitLimit, func() { _ = b.cmd.Process.Kill() })
	defer overdue.Stop()
	_ = b.cmd.Wait() // explainExit reads the status.
}

// explainExit says why a browser that has ended never became ready.
func (b *browser) explainExit(given orders) error {
	said := b.log.text.String()
	switch {
	case b.cmd.ProcessState.ExitCode() == exitProfileInUse || strings.Contains(said, "existing browser session"):
		return profileInUse(given.ProfileDir, "another browser")
	case strings.Contains(said, "Missing X server") || strings.Contains(said, "Failed to connect to Wayland"):
		return errors.New("the browser could not open a window on this display; check DISPLAY, or use --headless")
	case strings.Contains(said, "No usable sandbox"):
		return errors.New("this system does not let the browser use its sandbox; install Chrome or Chromium from " +
			"the system's own packages (on Debian, with chromium-sandbox), or allow unprivileged user namespaces")
	}
	if said = strings.TrimSpace(said); said != "" {
		said = fmt.Sprintf(", saying %.300q", said[strings.LastIndexByte(said, '\n')+1:])
	}
	return fmt.Errorf("%s ended as it started (%v)%s; set YOKE_CHROME to a working Chrome, Chromium, Edge or Brave",
		given.Browser, b.cmd.ProcessState, said)
}

// startLog keeps the start of what the browser prints, and copies it to the keeper's log.
type startLog struct{ text strings.Builder }

func (l *startLog) Write(p []byte) (int, error) {
	kept := p[:min(len(p), logLimit-l.text.Len())]
	_, _ = io.MultiWriter(&l.text, os.Stderr).Write(kept) // A full disk must not stop the browser.
	return len(p), nil
}
