//go:build !purego

package kernel

// unsnappyTwin decodes elements until it nears the end of a slice, or meets one that is long or invalid.
// It leaves at least one byte of src. A call takes a bounded part of src, since it cannot be preempted.
func unsnappyTwin(dst, src []byte, written, read int, steps *snappySteps) (nowWritten, nowRead int) {
	const (
		mostPerCall = 256 << 10
		srcReach    = 1024 + 128 // a block, and a pair of elements that starts at its end
		dstReach    = 128        // a pair of elements, with what their moves overwrite
	)
	lastBlock, lastPair := min(len(src)-srcReach, read+mostPerCall), len(dst)-dstReach
	if read > lastBlock || written > lastPair {
		return written, read
	}
	return unsnappyAVX2(dst[:lastPair], src[:lastBlock], written, read, &loadSnappyTables().length[0], &steps[0][0])
}
