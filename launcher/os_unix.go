//go:build unix

package launcher

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const errRefused = syscall.ECONNREFUSED

// detached keeps the terminal's signals from the keeper.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// givePipes makes the pipes the browser's descriptors 3 and 4.
func givePipes(cmd *exec.Cmd, input, output *os.File) { cmd.ExtraFiles = []*os.File{input, output} }

// profileHolder names the live browser that has a profile open, if there is one.
// Chromium's lock is a link to "HOST-PID", beside a link to its socket.
func profileHolder(dir string) string {
	owner, _ := os.Readlink(filepath.Join(dir, "SingletonLock"))
	host, _ := os.Hostname()
	pid, err := strconv.Atoi(strings.TrimPrefix(owner, host+"-"))
	if err != nil || pid <= 0 || syscall.Kill(pid, 0) != nil {
		return ""
	}
	if _, err := os.Stat(filepath.Join(dir, "SingletonSocket")); err != nil {
		return ""
	}
	return "another browser (process " + strconv.Itoa(pid) + ")"
}
