package pyworker

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// pipeBytes is the most that Linux gives any user. Its default would wake the reader for every 64 KiB.
const pipeBytes = 1 << 20

// tune has the kernel kill a worker when the engine dies, as one that holds Python's lock cannot see its input end.
func tune(attributes *syscall.SysProcAttr, pipes []*os.File) {
	attributes.Pdeathsig = syscall.SIGKILL
	for _, pipe := range pipes {
		if raw, err := pipe.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeBytes) })
		}
	}
}
