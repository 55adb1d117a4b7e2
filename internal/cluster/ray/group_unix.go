//go:build unix

package ray

import "syscall"

// ownGroup keeps the terminal's Ctrl-C from the bridge.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
