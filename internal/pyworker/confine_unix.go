//go:build unix

package pyworker

import (
	"os"
	"os/exec"
	"syscall"
)

// confine gives a worker a process group, which the terminal's Ctrl-C does not reach and which is killed as a whole.
func confine(command *exec.Cmd, pipes ...*os.File) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	tune(command.SysProcAttr, pipes)
}
