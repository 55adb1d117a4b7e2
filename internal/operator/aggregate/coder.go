package aggregate

import (
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// coder gives codes to the values of one key.
type coder struct {
	domain
	tooWide bool // the integers have been seen to range too far
	flat    *vector.Vector

	rows      int                  // that have been seen of the dictionary
	condensed memory.Array[uint32] // unless empty, a code for each entry, which equal ones share
}

// domain is what codes stand for.
type domain struct {
	dictionary uint64 // or 0, for the integers from lowest on
	lowest     int64
	size       int
	leader     int // one more than the earlier key with the same index, whose codes then stand for both
}

func hasDictionary(v *vector.Vector) bool { return v.Form == vector.Indexed && v.Base.Dictionary != 0 }

// sharesIndex reports whether two vectors take the same places of their bases, as the columns of one side of a join do.
func sharesIndex(a, b *vector.Vector) bool {
	return a.Form == vector.Indexed && b.Form == vector.Indexed && &a.Index[0] == &b.Index[0]
}

// follow brings the domain of a key up to date with its dictionary, and reports whether that changed it.
func (c *coder) follow(v *vector.Vector, earlier []*vector.Vector) bool {
	var next domain
	if hasDictionary(v) {
		next = domain{dictionary: v.Base.Dictionary, size: v.Base.Len}
		next.leader = 1 + slices.IndexFunc(earlier, func(e *vector.Vector) bool {
			return hasDictionary(e) && sharesIndex(e, v) && e.Base.Len == v.Base.Len
		})
	}
	if next.dictionary == c.dictionary && next.leader == c.leader {
		return false
	}
	c.domain = next
	return true
}

// condense gives one code to all the entries that are equal in these dictionaries.
func (c *coder) condense(bases []*vector.Vector, account *memory.Account) {
	var columns []types.Type
	for _, base := range bases {
		columns = append(columns, base.Type)
	}
	entries, distinct := &vector.Batch{Len: bases[0].Len, Columns: bases}, row.NewGroups(columns, account)
	defer distinct.Release()
	c.condensed.Resize(account, entries.Len)
	var narrower vector.Narrower
	for from := 0; from < entries.Len; from += vector.BatchRows {
		copy(c.condensed.Items[from:], distinct.Find(narrower.Narrow(entries, vector.Sequence(from, min(from+vector.BatchRows, entries.Len)))))
	}
	c.size = distinct.Len()
}

// addCodes adds each row's code, times stride, to codes. It reports false if v has no codes below limit.
func (c *coder) addCodes(codes []uint32, v *vector.Vector, stride, limit int) bool {
	switch layout := v.Type.Layout(); {
	case c.dictionary != 0 && c.size > limit:
		return false
	case len(c.condensed.Items) > 0:
		for row, entry := range v.Index[:len(codes)] {
			codes[row] += c.condensed.Items[entry] * uint32(stride)
		}
		return true
	case c.dictionary != 0:
		for row, code := range v.Index[:len(codes)] {
			codes[row] += code * uint32(stride)
		}
		return true
	case c.tooWide || v.MayHaveNulls():
		return false
	case layout == types.LayoutBool, layout == types.LayoutInt8, layout == types.LayoutUint8:
		return addOffsets[int8](c, codes, v, stride, limit)
	case layout == types.LayoutInt16, layout == types.LayoutUint16:
		return addOffsets[int16](c, codes, v, stride, limit)
	case layout == types.LayoutInt32, layout == types.LayoutUint32:
		return addOffsets[int32](c, codes, v, stride, limit)
	case layout == types.LayoutInt64, layout == types.LayoutUint64:
		return addOffsets[int64](c, codes, v, stride, limit)
	}
	return false
}

// addOffsets is addCodes for integers. A batch with one outside the range only widens the range for the next.
func addOffsets[T types.Signed](c *coder, codes []uint32, v *vector.Vector, stride, limit int) bool {
	values := vector.Values[T](c.flat.Flatten(v))
	if c.size == 0 {
		c.domain = domain{lowest: int64(values[0]), size: 1}
	}
	var seen uint64
	lowest := c.lowest
	for row, value := range values[:len(codes)] {
		offset := uint64(int64(value) - lowest)
		codes[row] += uint32(offset) * uint32(stride)
		seen |= offset
	}
	if seen < uint64(c.size) { // the size is a power of two
		return c.size <= limit
	}
	// The old range's values may not fill it, but to keep all of it makes each change at least a doubling.
	highest := max(int64(slices.Max(values)), lowest+int64(c.size-1))
	lowest = min(int64(slices.Min(values)), lowest)
	span := uint64(highest - lowest)
	if c.tooWide = span >= uint64(limit); !c.tooWide {
		size := 1 << bits.Len64(span)
		c.domain = domain{lowest: lowest - int64(uint64(size-1)-span)/2, size: size}
	}
	return false
}
