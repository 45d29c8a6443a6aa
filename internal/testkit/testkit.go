// Package testkit gives tests the real things that yoke works with: the built
// binary, Chromium kept on loopback, sites, a display and a scripted model.
// Everything it starts ends with the test that asked for it.
package testkit

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Patience limits every wait. It is long because a loaded machine is not a failure.
const Patience = 90 * time.Second

// Context ends with the test, or after Patience.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Program returns the path of the first of names on the PATH, or fails the test.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed: run `make test`, which installs what the tests need", names[0])
	return ""
}

// Eventually waits for a state that gives no signal of its own, such as
// another process's screen. what names that state in the failure.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Binary returns the path of yoke, built from the working tree unless
// YOKE_TEST_BINARY names an installed one.
func Binary(t testing.TB) string {
	t.Helper()
	if installed := os.Getenv("YOKE_TEST_BINARY"); installed != "" {
		return Program(t, installed)
	}
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Every package's tests share one output file, which go build leaves alone
// while it is current, so a whole run links the binary once.
var build = sync.OnceValues(func() (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	gomod, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(gomod)))
	lock := flock.New(filepath.Join(root, ".build.lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(root, "bin", "test", "yoke")
	if Racing {
		path = filepath.Join(root, "bin", "race", "yoke")
	}
	cmd := exec.CommandContext(ctx, "go", "build", fmt.Sprint("-race=", Racing), "-buildvcs=false", "-ldflags=-s -w", "-o", path, ".")
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building yoke: %w\n%s", err, output)
	}
	return path, nil
})

// TempDir is like t.TempDir, but short enough to hold Chromium's Unix sockets.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "yoke") //nolint:usetesting // t.TempDir's path holds the test's name.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := removeAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

// removeAll outlasts Chromium's helper processes, which may write for a moment after it has exited.
func removeAll(dir string) error {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if err := os.RemoveAll(dir); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
