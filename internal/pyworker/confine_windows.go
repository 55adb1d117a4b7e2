package pyworker

import (
	"os"
	"os/exec"
	"syscall"
)

// confine gives a worker a process group, which the console's Ctrl-C does not reach.
func confine(command *exec.Cmd, _ ...*os.File) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
