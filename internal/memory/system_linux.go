package memory

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// preferHugePages asks for large pages under a block that has not been touched yet. They spare a hash
// table most of its page faults and TLB misses. It is only advice, so a refusal is no error.
func preferHugePages(block []byte) {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(block)))
	end := (start + uintptr(cap(block)) + hugePage - 1) &^ (hugePage - 1)
	start &^= hugePage - 1
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_HUGEPAGE)
}

// punchHole frees the disk space under part of a file, and reports whether its file system could.
func punchHole(file *os.File, offset, size int64) bool {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size) == nil
}
