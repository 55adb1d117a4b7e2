//go:build unix && !linux

package pyworker

import (
	"os"
	"syscall"
)

func tune(*syscall.SysProcAttr, []*os.File) {}
