//go:build !windows

package wire

import (
	"net"
	"os"
	"path/filepath"
)

// maxTempDir leaves room for our two names within a socket's path, which has 104 bytes on macOS and 108 on Linux.
const maxTempDir = 72

// Listen returns a listener that only this user can reach, and a function that removes all trace of it.
func Listen() (net.Listener, func(), error) {
	parent := os.TempDir()
	if len(parent) > maxTempDir || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "tailrace-") // with mode 0700
	if err != nil {
		return nil, nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		_ = os.Remove(dir)
		return nil, nil, err
	}
	return listener, func() { _, _ = listener.Close(), os.RemoveAll(dir) }, nil
}
