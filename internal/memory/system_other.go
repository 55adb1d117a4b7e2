//go:build !linux

package memory

import "os"

func preferHugePages([]byte) {}

func punchHole(*os.File, int64, int64) bool { return false }
