package launcher

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const snapCommands = "/snap/bin/"

const wslAdvice = "yoke cannot start a Windows browser from WSL. Install Chrome or Chromium inside WSL; or " + wslAttachAdvice

const wslAttachAdvice = "turn on WSL's mirrored networking (networkingMode=mirrored in .wslconfig), start the Windows browser with " +
	"--remote-debugging-port=9222 and its own --user-data-dir, and use --attach 127.0.0.1:9222"

func inWSL() bool { return runtime.GOOS == "linux" && os.Getenv("WSL_DISTRO_NAME") != "" }

// Find returns the browser's executable: the one that YOKE_CHROME names, or
// the first installed of Chrome, Chromium, Edge and Brave.
func Find() (string, error) {
	if named := os.Getenv("YOKE_CHROME"); named != "" {
		if inWSL() && strings.EqualFold(filepath.Ext(named), ".exe") {
			return "", errors.New(wslAdvice)
		}
		found, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("YOKE_CHROME is %q, which cannot be run (%w); set it to a browser's executable, or unset it",
				named, errors.Unwrap(err))
		}
		return filepath.Abs(found)
	}
	for _, candidate := range candidates(runtime.GOOS) {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	if inWSL() {
		return "", errors.New("no browser was found, and " + wslAdvice)
	}
	return "", errors.New("no browser was found; install Chrome, Chromium, Edge or Brave, or set YOKE_CHROME to its executable")
}

// candidates lists commands and paths, the most wanted first.
func candidates(system string) []string {
	switch system {
	case "darwin":
		var programs []string
		for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"} {
			programs = append(programs, "Applications/"+app+".app/Contents/MacOS/"+app)
		}
		return within([]string{"/", os.Getenv("HOME")}, programs)
	case "windows":
		return within(
			[]string{os.Getenv("ProgramFiles"), os.Getenv("ProgramFiles(x86)"), os.Getenv("LocalAppData")},
			[]string{
				`Google\Chrome\Application\chrome.exe`,
				`Chromium\Application\chrome.exe`,
				`Microsoft\Edge\Application\msedge.exe`,
				`BraveSoftware\Brave-Browser\Application\brave.exe`,
			})
	default:
		// Ubuntu's chromium-browser only runs the snap, so the snap comes first and is known for one.
		return []string{
			"google-chrome-stable", "google-chrome", "/opt/google/chrome/chrome",
			"chromium", snapCommands + "chromium", "chromium-browser",
			"microsoft-edge-stable", "microsoft-edge",
			"brave-browser", "brave",
		}
	}
}

func within(folders, programs []string) []string {
	var all []string
	for _, program := range programs {
		for _, folder := range folders {
			if folder != "" {
				all = append(all, filepath.Join(folder, program))
			}
		}
	}
	return all
}

// HasDisplay reports whether a browser started now could show the person a window.
func HasDisplay() bool {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return os.Getenv("SSH_CONNECTION") == ""
	}
	return os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}
