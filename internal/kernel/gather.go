package kernel

// Gather sets dst[i] to src[index[i]] for each index. The caller must have checked the indexes, with [Max]
// if they come from a file, because Gather does not. It has no twin: AVX2's gathers are at best as fast as
// plain loads.
func Gather[T any](dst, src []T, index []uint32) {
	dst = dst[:len(index)]
	move := func(i int) { *at(dst, i) = *at(src, int(*at(index, i))) }
	i := 0
	for ; i < len(index)-3; i += 4 {
		move(i)
		move(i + 1)
		move(i + 2)
		move(i + 3)
	}
	for ; i < len(index); i++ {
		move(i)
	}
}

// Max returns the largest of values, or 0 if there are none.
func Max(values []uint32) uint32 { return MaxFlipped(values, 0) }

// MaxFlipped is [Max] of the values with the bits of flip inverted, which can also give the least, and order signed ones.
func MaxFlipped(values []uint32, flip uint32) uint32 {
	done, largest := maxTwin(values, flip)
	for _, value := range values[done:] {
		largest = max(largest, value^flip)
	}
	return largest
}
