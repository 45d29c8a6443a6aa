package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"yoke/internal/paths"
)

const (
	profileNameLimit = 64
	// handOverLimit lets the browser of a keeper that has just died finish closing.
	handOverLimit = 3 * time.Second
)

// Profile is one of yoke's browser profiles.
type Profile struct {
	Name    string `json:"name"`
	Dir     string `json:"dir,omitempty"`
	Running bool   `json:"running"`
}

// Profiles lists the profiles by name.
func Profiles() ([]Profile, error) {
	dir, err := installedProfilesDir()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	profiles := []Profile{}
	for _, entry := range entries {
		profile := Profile{Name: entry.Name(), Dir: filepath.Join(dir, entry.Name())}
		if at, err := (Options{Profile: profile.Name}).slot(); err == nil && profileExists(profile.Dir) {
			profile.Running = at.occupied()
			profiles = append(profiles, profile)
		}
	}
	return profiles, nil
}

// CheckProfile reports a profile that does not exist, and names those that do.
func CheckProfile(name string) error {
	profiles, err := Profiles()
	if err != nil || name == DefaultProfile {
		return err
	}
	names := []string{DefaultProfile}
	for _, profile := range profiles {
		if profile.Name == name {
			return nil
		} else if profile.Name != DefaultProfile {
			names = append(names, profile.Name)
		}
	}
	return fmt.Errorf("there is no profile %.80q; the profiles are %s, and `yoke profiles add NAME` makes another", name, strings.Join(names, ", "))
}

// AddProfile makes an empty profile, unless it exists.
func AddProfile(name string) error {
	dir, err := installedProfilesDir()
	if err = cmp.Or(checkProfileName(name), err); err != nil {
		return err
	}
	return paths.MakePrivate(filepath.Join(dir, Options{Profile: name}.profile(), "Default"))
}

// RemoveProfile deletes a closed profile, with its logins.
func RemoveProfile(name string) error {
	o := Options{Profile: name}
	at, err := o.slot()
	if err != nil {
		return err
	}
	if at.occupied() {
		return fmt.Errorf("the profile %s is open; close it first with `yoke quit`", o.profile())
	}
	dir, err := installedProfilesDir()
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(filepath.Join(dir, o.profile())), os.RemoveAll(at.logFile()), os.RemoveAll(at.lock().Path()))
}

func installedProfilesDir() (string, error) {
	browser, _ := Find() // With no browser, the usual folder is the right one.
	return profilesDir(browser)
}

func checkProfileName(name string) error {
	unfit := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("-_. ", r)
	}
	if len(name) > profileNameLimit || strings.ContainsFunc(name, unfit) || strings.Trim(name, ". ") != name {
		return fmt.Errorf("%.80q cannot name a profile: use up to %d letters, digits, dashes and underscores", name, profileNameLimit)
	}
	return nil
}

// profilesDir is where this browser can keep profiles. A snap can write only
// to its own folder and to the visible part of the home folder.
func profilesDir(browser string) (string, error) {
	dir := paths.Profiles()
	name, isSnap := strings.CutPrefix(browser, snapCommands)
	if !isSnap {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	if inside, err := filepath.Rel(home, dir); err == nil && !strings.HasPrefix(inside, ".") {
		return dir, nil
	}
	if os.Getenv("YOKE_HOME") != "" {
		return "", fmt.Errorf("%s is a snap and cannot use %s; set YOKE_HOME to a visible folder in %s, or YOKE_CHROME to another browser",
			browser, dir, home)
	}
	return filepath.Join(home, "snap", name, "common", "yoke-profiles"), nil
}

// profileExists reports whether a browser has ever run in dir.
func profileExists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "Default"))
	return err == nil
}

func prepareProfile(ctx context.Context, dir string, restoreTabs bool) error {
	if err := paths.MakePrivate(dir); err != nil {
		return fmt.Errorf("making the browser's profile: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, handOverLimit)
	defer cancel()
	for holder := profileHolder(dir); holder != ""; holder = profileHolder(dir) {
		if pause(ctx) != nil {
			return profileInUse(dir, holder)
		}
	}
	clearForeignLock(dir)
	if restoreTabs {
		return nil
	}
	return forgetTabs(dir)
}

// forgetTabs stops the flag that keeps session cookies from also loading the
// last run's pages again. The list of recently closed tabs stays.
func forgetTabs(dir string) error {
	sessions := filepath.Join(dir, "Default", "Sessions")
	entries, _ := os.ReadDir(sessions) // A new profile has none.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "Session_") {
			if err := os.Remove(filepath.Join(sessions, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

func profileInUse(dir, holder string) error {
	return fmt.Errorf("the profile %s is in use by %s; close that browser, or choose another profile with --profile", dir, holder)
}
