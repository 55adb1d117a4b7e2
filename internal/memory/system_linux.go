package memory

import (
	"os"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// heapStep is how much Go's heap grows by at a time, which is two huge pages.
const heapStep = 4 << 20

// advised is the end of the last memory that was advised, which spares most small blocks a call to the system.
var advised atomic.Uintptr

// preferHugePages asks for large pages under and around a block that has not been touched yet. They spare a hash
// table most of its page faults and TLB misses. It is only advice, so a refusal is no error.
func preferHugePages(block []byte) {
	const largeBlock = 64 << 10 // from which a call costs little beside touching the block
	start := uintptr(unsafe.Pointer(unsafe.SliceData(block)))
	end := (start + uintptr(cap(block)) + heapStep - 1) &^ (heapStep - 1)
	if start &^= heapStep - 1; end > advised.Load() || cap(block) >= largeBlock {
		advised.Store(max(end, advised.Load()))
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_HUGEPAGE)
	}
}

// punchHole frees the disk space under part of a file, and reports whether its file system could.
func punchHole(file *os.File, offset, size int64) bool {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size) == nil
}
