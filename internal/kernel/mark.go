package kernel

import "encoding/binary"

//go:generate go -C asmgen run . -pkg kernel -out ../mark_avx2_amd64.s -stubs ../mark_avx2_amd64.go mark

// MarkBytes sets bit i%64 of masks[i/64] where text[i] is one of the wanted bytes, and clears the other
// bits. It returns the masks that it used, which must fit in the capacity of masks.
func MarkBytes(masks []uint64, text []byte, wanted [4]byte) []uint64 {
	masks = masks[:(len(text)+63)/64]
	at := markBytesTwin(masks, text, wanted)
	clear(masks[at/64:])
	const ones = 0x0101010101010101
	a, b, c, d := ones*uint64(wanted[0]), ones*uint64(wanted[1]), ones*uint64(wanted[2]), ones*uint64(wanted[3])
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		found := ^(nonZeroBytes(word^a) & nonZeroBytes(word^b) & nonZeroBytes(word^c) & nonZeroBytes(word^d))
		masks[at/64] |= (found >> 7 & ones * 0x0102040810204080) >> 56 << (at % 64) // gathers the eight flags
	}
	for ; at < len(text); at++ {
		b := text[at]
		masks[at/64] |= uint64(bit(b == wanted[0] || b == wanted[1] || b == wanted[2] || b == wanted[3])) << (at % 64)
	}
	return masks
}

// nonZeroBytes sets the top bit of each byte that is not zero. The other bits are arbitrary.
func nonZeroBytes(word uint64) uint64 {
	const low = 0x7f7f7f7f7f7f7f7f
	return (word&low + low) | word
}
