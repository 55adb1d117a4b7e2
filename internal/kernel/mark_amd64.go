//go:build !purego

package kernel

func markBytesTwin(masks []uint64, text []byte, wanted [4]byte) int {
	if text = blocks(text, 64); len(text) > 0 {
		markBytesAVX2(masks, text, uint64(wanted[0]), uint64(wanted[1]), uint64(wanted[2]), uint64(wanted[3]))
	}
	return len(text)
}
