package testkit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"yoke/internal/port"
	"yoke/launcher"
)

// mainHome marks a test binary whose TestMain is Main.
const mainHome = "YOKE_TEST_HOME"

// Main is the TestMain of a package that uses Browser, Connect or
// SharedBrowser. It gives the process a temporary YOKE_HOME, and lets the test
// binary act as the keeper, so that nothing else has to be built.
func Main(m *testing.M) {
	if launcher.IsKeeper() {
		os.Exit(launcher.KeeperMain())
	}
	if err := runInHome(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runInHome(m *testing.M) (err error) {
	dir, err := os.MkdirTemp("", "yoke")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, quit(launcher.Options{}), races(dir), removeAll(dir)) }()
	if err := os.Chmod(dir, 0o711); err != nil { // It is TMPDIR too, and Gitea runs as another user.
		return err
	}
	for _, setting := range append(browserEnv(dir), mainHome+"="+dir) {
		name, value, _ := strings.Cut(setting, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	m.Run()
	return nil
}

// Browser names a fresh headless profile, whose browser is closed when the
// test ends. It starts nothing. Tests that use it may run in parallel.
func Browser(t testing.TB) launcher.Options {
	t.Helper()
	options := SharedBrowser(t)
	options.Profile = "test-" + strings.ToLower(rand.Text()[:8])
	t.Cleanup(func() {
		if err := quit(options); err != nil {
			t.Error(err)
		}
	})
	return options
}

// SharedBrowser names the one headless profile that lasts until Main returns,
// for tests that need only a tab of their own.
func SharedBrowser(t testing.TB) launcher.Options {
	t.Helper()
	if os.Getenv(mainHome) == "" {
		t.Fatal("this package needs: func TestMain(m *testing.M) { testkit.Main(m) }")
	}
	Chromium(t)
	return launcher.Options{Headless: true}
}

// Connect starts or joins a browser, and disconnects when the test ends.
func Connect(t testing.TB, browser launcher.Options) *port.Conn {
	t.Helper()
	conn, _, err := launcher.Connect(Context(t), browser)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func quit(browser launcher.Options) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if err := launcher.Quit(ctx, browser); !errors.Is(err, launcher.ErrNotRunning) {
		return err
	}
	return nil
}
