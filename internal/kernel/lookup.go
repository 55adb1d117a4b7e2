package kernel

// SelectLookup selects the rows whose code has a true entry in table. A code outside the table panics.
func SelectLookup(sel, codes []uint32, table []bool) []uint32 {
	sel = room(sel, len(codes))
	done := lookupTwin(sel, codes, table)
	n := done.passed
	for i, code := range codes[done.rows:] {
		n = keep(sel, n, done.rows+i, bit(table[code]))
	}
	return sel[:n]
}

// SelectBitmap selects the values for which bit number value-base of bitmap is set, counting from the
// lowest bit of its first word. Values outside the bitmap fail.
func SelectBitmap[T int32 | int64](sel []uint32, values []T, base T, bitmap []uint64) []uint32 {
	if len(bitmap) == 0 {
		return sel[:0]
	}
	sel = room(sel, len(values))
	// The last bit that a value can reach. Stopping there keeps a value below base from wrapping into the bitmap.
	greatest := int64(1)<<(8*sizeOf[T]()-1) - 1
	last := min(uint64(len(bitmap))*64-1, uint64(greatest-int64(base)))
	done := bitmapTwin(sel, values, base, bitmap, last)
	n := done.passed
	for i, value := range values[done.rows:] {
		offset := uint64(int64(value) - int64(base))
		inside := bit(offset <= last)
		word := *at(bitmap, int(offset/64)&-inside)
		n = keep(sel, n, done.rows+i, int(word>>(offset%64))&inside)
	}
	return sel[:n]
}
