package kernel

import (
	"bytes"
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// viewWords is a view as two words: its length and prefix, then the rest of a short value or the place of a long one.
type viewWords struct{ head, tail uint64 }

func selectViews(sel []uint32, c types.Comparison, a, b *vector.Vector) []uint32 {
	sel = room(sel, a.Len)
	x := elements[vector.View](a)
	y, mask := operand[vector.View](b, a.Len)
	switch test := tests[c]; {
	case test.less:
		return selectOrderedViews(sel, outcomesOf(c), x, y, mask, a.Buffers, b.Buffers)
	case mask == 0 && y[0].Len <= vector.MaxInline:
		return selectShortView(sel, as[viewWords](x), as[viewWords](y)[0], test.invert)
	default:
		return selectEqualViews(sel, test.invert, x, y, mask, a.Buffers, b.Buffers)
	}
}

func selectShortView(sel []uint32, views []viewWords, constant viewWords, invert int) []uint32 {
	n := 0
	for row, view := range views {
		n = keep(sel, n, row, bit((view.head^constant.head)|(view.tail^constant.tail) == 0)^invert)
	}
	return sel[:n]
}

func selectEqualViews(sel []uint32, invert int, a, b []vector.View, mask int, aBuffers, bBuffers [][]byte) []uint32 {
	n, bWords := 0, as[viewWords](b)
	for row, x := range as[viewWords](a) {
		y := *at(bWords, row&mask)
		equal := bit((x.head^y.head)|(x.tail^y.tail) == 0)
		if bit(x.head == y.head)&bit(uint32(x.head) > vector.MaxInline) != 0 {
			equal = bit(bytes.Equal(a[row].Bytes(aBuffers), b[row&mask].Bytes(bBuffers)))
		}
		n = keep(sel, n, row, equal^invert)
	}
	return sel[:n]
}

func selectOrderedViews(sel []uint32, want outcomes, a, b []vector.View, mask int, aBuffers, bBuffers [][]byte) []uint32 {
	n := 0
	for row := range a {
		x, y := &a[row], at(b, row&mask)
		order := ComparePrefixes(x, y)
		if order == 0 {
			order = bytes.Compare(x.Bytes(aBuffers), y.Bytes(bBuffers))
		}
		n = keep(sel, n, row, want.has(order))
	}
	return sel[:n]
}

// ComparePrefixes orders two values by their first four bytes, without touching a buffer. If it returns
// 0, only the whole values can tell.
func ComparePrefixes(a, b *vector.View) int {
	x, y := bits.ReverseBytes32(a.Prefix), bits.ReverseBytes32(b.Prefix)
	return bit(x > y) - bit(x < y)
}
