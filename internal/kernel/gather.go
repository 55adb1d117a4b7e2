package kernel

// Gather sets dst[i] to src[index[i]] for each index. The caller must have checked the indexes, with [Max]
// if they come from a file, because Gather does not.
func Gather[T any](dst, src []T, index []uint32) {
	dst = dst[:len(index)]
	for len(index) >= 4 && len(dst) >= 4 {
		dst[0], dst[1] = *at(src, int(index[0])), *at(src, int(index[1]))
		dst[2], dst[3] = *at(src, int(index[2])), *at(src, int(index[3]))
		dst, index = dst[4:], index[4:]
	}
	for i, from := range index {
		dst[i] = *at(src, int(from))
	}
}

// Max returns the largest of values, or 0 if there are none.
func Max(values []uint32) uint32 {
	done, largest := maxTwin(values)
	for _, value := range values[done:] {
		largest = max(largest, value)
	}
	return largest
}
