package kernel

//go:generate go -C asmgen run . -pkg kernel -out ../spread_avx2_amd64.s -stubs ../spread_avx2_amd64.go spread

// Spread gives the values of src, in order, to the rows of dst whose bits in present are set, counting from the lowest
// bit of its first byte. The other rows get filler, and are flagged in nulls. There must be a value for each such bit.
func Spread[T uint32 | uint64](dst []T, nulls []bool, src []T, present []byte, filler T) {
	nulls, present = nulls[:len(dst)], present[:(len(dst)+7)/8]
	if len(src) == 0 {
		src = []T{filler}
	}
	done := spreadTwin(dst, nulls, src, present, filler)
	for row, next := done.rows, done.passed; row < len(dst); row++ {
		has := T(present[row/8] >> (row % 8) & 1)
		dst[row], nulls[row] = filler^(filler^src[min(next, len(src)-1)])&-has, has == 0
		next += int(has)
	}
}
