package launcher

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/windows"
)

const errRefused = windows.WSAECONNREFUSED

// detached keeps the console's signals from the keeper.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// givePipes passes the pipes as inherited handles, which a flag names.
func givePipes(cmd *exec.Cmd, input, output *os.File) {
	in, out := syscall.Handle(input.Fd()), syscall.Handle(output.Fd())
	cmd.SysProcAttr = &syscall.SysProcAttr{AdditionalInheritedHandles: []syscall.Handle{in, out}}
	cmd.Args = slices.Insert(cmd.Args, 1, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", in, out))
}

// profileHolder names the live browser that has a profile open, if there is one.
// Chromium keeps its lock file open, and lets nobody else write to it.
func profileHolder(dir string) string {
	lock, err := os.OpenFile(filepath.Join(dir, "lockfile"), os.O_WRONLY, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return "another browser"
	}
	if err == nil {
		_ = lock.Close() // Nothing was written.
	}
	return ""
}

// clearForeignLock has nothing to do: on Windows the lock ends with its process.
func clearForeignLock(string) {}
