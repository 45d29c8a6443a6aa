//go:build unix

package launcher

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const errRefused = syscall.ECONNREFUSED

// detached keeps the terminal's signals from the keeper.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// givePipes makes the pipes the browser's descriptors 3 and 4.
func givePipes(cmd *exec.Cmd, input, output *os.File) { cmd.ExtraFiles = []*os.File{input, output} }

// profileHolder names the live browser that has a profile open, if there is one.
// Chromium's lock is a link to "HOST-PID", beside a link to its socket.
func profileHolder(dir string) string {
	pid, local := lockOwner(dir)
	if !local || syscall.Kill(pid, 0) != nil {
		return ""
	}
	// After a crash, the number may have gone to another program.
	path, _ := os.Readlink(filepath.Join(dir, "SingletonSocket"))
	socket, err := net.DialTimeout("unix", path, time.Second)
	if errors.Is(err, errRefused) || errors.Is(err, os.ErrNotExist) || path == "" {
		return ""
	} else if err == nil {
		socket.Close()
	}
	return "another browser (process " + strconv.Itoa(pid) + ")"
}

func lockOwner(dir string) (pid int, local bool) {
	owner, _ := os.Readlink(filepath.Join(dir, "SingletonLock"))
	host, _ := os.Hostname()
	pid, err := strconv.Atoi(strings.TrimPrefix(owner, host+"-"))
	return pid, err == nil && pid > 0
}

// clearForeignLock removes a lock left under another host name, as after a rename or in a new
// container, which Chromium never does itself. A live keeper elsewhere would hold the slot's lock.
func clearForeignLock(dir string) {
	if _, local := lockOwner(dir); !local {
		_ = os.Remove(filepath.Join(dir, "SingletonLock")) // Usually there is none.
	}
}
