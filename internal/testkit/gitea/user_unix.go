//go:build unix

package gitea

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

const nobody = 65534

// leaveRoot runs cmd as nobody and gives it files, because Gitea refuses to run as root.
func leaveRoot(t testing.TB, cmd *exec.Cmd, files ...string) {
	if os.Geteuid() != 0 {
		return
	}
	for _, file := range files {
		if err := os.Chown(file, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}
