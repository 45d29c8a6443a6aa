// Package paths says where yoke keeps its files, and writes them privately.
// YOKE_HOME puts everything under one folder; otherwise the platform's usual
// places are used. No function here creates a folder unless it says so.
package paths

import (
	"errors"
	"os"
	"path/filepath"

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
func MakePrivate(dir string) error { return os.MkdirAll(dir, 0o700) }

// WritePrivate replaces a file with one that only this user can read, creating
// its folder. A reader sees the old content or the new, never a part.
func WritePrivate(name string, content []byte) error {
	dir := filepath.Dir(name)
	if err := MakePrivate(dir); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "."+filepath.Base(name)+".*")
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
