// Package paths says where yoke keeps its files, and writes them privately.
// YOKE_HOME puts everything under one folder; otherwise the platform's usual
// places are used. No function here creates a folder unless it says so.
package paths

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/adrg/xdg"
)

// Config is the folder for settings.
func Config() string { return under(xdg.ConfigHome) }

// Data is the folder for history and other lasting state.
func Data() string { return under(xdg.DataHome) }

// Profiles is the folder that holds one folder for each browser profile.
func Profiles() string { return filepath.Join(Data(), "profiles") }

// Run is the folder for the addresses, locks and logs of running keepers.
func Run() string { return filepath.Join(Data(), "run") }

func under(usual string) string {
	home := os.Getenv("YOKE_HOME")
	if home == "" {
		return filepath.Join(usual, "yoke")
	}
	if absolute, err := filepath.Abs(home); err == nil {
		return absolute
	}
	return home
}

// MakePrivate creates a folder, and its parents, that only this user can enter.
func MakePrivate(dir string) error { return Explain(os.MkdirAll(dir, 0o700)) }

// Explain adds the next step to a failure to write in one of yoke's folders. Other errors pass unchanged.
func Explain(err error) error {
	_, explained := errors.AsType[diskError](err)
	switch {
	case explained:
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return diskError{fmt.Errorf("%w; make that folder writable, or set YOKE_HOME to one that is", err)}
	case errors.Is(err, syscall.ENOSPC):
		return diskError{fmt.Errorf("%w; free some space on that disk", err)}
	}
	return err
}

type diskError struct{ error }

func (e diskError) Unwrap() error { return e.error }

// WritePrivate replaces a file with one that only this user can read, creating
// its folder. A reader sees the old content or the new, never a part.
func WritePrivate(name string, content []byte) error {
	if err := MakePrivate(filepath.Dir(name)); err != nil {
		return err
	}
	return Explain(Replace(name, content))
}

// Replace is WritePrivate for a file that the person named, in a folder that exists.
// A failure leaves the old content. A link is followed, and a device or pipe is written to.
func Replace(name string, content []byte) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(name, content, 0o600)
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	draft, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+".*")
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), name)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // The first error is the one worth reporting.
	}
	return err
}
