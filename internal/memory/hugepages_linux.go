package memory

import (
	"syscall"
	"unsafe"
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
