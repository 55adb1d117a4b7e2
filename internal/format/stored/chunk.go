package stored

import (
	"encoding/binary"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// A chunk is a batch laid out as its vectors are, so that reading it copies nothing:
//
//	chunk  = rows, then a section for each column
//	column = rows, a section of NULL flags or an empty one, a section of elements, then
//	         a section of long values for text, or else a column for each child
//
// A section is its length and its bytes. Numbers take a word, and sections are padded to whole words.
const word = 8

func appendWord(dst []byte, n int) []byte { return binary.NativeEndian.AppendUint64(dst, uint64(n)) }

func cutWord(src []byte) (int, []byte) { return int(binary.NativeEndian.Uint64(src)), src[word:] }

func padded(n int) int { return (n + word - 1) &^ (word - 1) }

// endSection finishes the section that was begun with a word at start.
func endSection(dst []byte, start int) []byte {
	binary.NativeEndian.PutUint64(dst[start:], uint64(len(dst)-start-word))
	return append(dst, make([]byte, padded(len(dst))-len(dst))...)
}

func appendSection(dst, data []byte) []byte {
	return endSection(append(appendWord(dst, 0), data...), len(dst))
}

func cutSection(src []byte) (section, rest []byte) {
	n, src := cutWord(src)
	return src[:n:n], src[padded(n):]
}

// appendColumn adds the rows [from, to) of a flat vector. Its lists must cover all of their elements.
func appendColumn(dst []byte, v *vector.Vector, from, to int) []byte {
	var nulls []bool
	if v.Nulls != nil && slices.Contains(v.Nulls[from:to], true) {
		nulls = v.Nulls[from:to]
	}
	layout := v.Type.Layout()
	dst = appendSection(appendWord(dst, to-from), vector.BytesOf(nulls))
	dst = appendSection(dst, v.Data[from*layout.Width():to*layout.Width()])
	switch layout {
	case types.LayoutView:
		return appendLongValues(dst, to-from, nulls, v.Buffers)
	case types.LayoutSpan:
		from, to = 0, v.Children[0].Len
	}
	for _, child := range v.Children {
		dst = appendColumn(dst, child, from, to)
	}
	return dst
}

// appendLongValues adds what the last n views in dst point to, and points them at that.
func appendLongValues(dst []byte, n int, nulls []bool, buffers [][]byte) []byte {
	start := len(dst)
	lastViews := func() []vector.View {
		return vector.Values[vector.View](&vector.Vector{Data: dst[start-n*types.LayoutView.Width() : start]})
	}
	dst = appendWord(dst, 0)
	if stretch, from, ok := vector.Stretch(lastViews(), nulls, buffers); ok {
		vector.Move(lastViews(), 0, -from)
		return endSection(append(dst, stretch...), start)
	}
	for row := range n {
		if view := &lastViews()[row]; view.Len > vector.MaxInline {
			value := view.Bytes(buffers)
			view.Buffer, view.Offset = 0, uint32(len(dst)-start-word)
			dst = append(dst, value...)
		}
	}
	return endSection(dst, start)
}

// borrowColumn makes v the column at the start of src, and returns what follows that.
func borrowColumn(v *vector.Vector, src []byte) []byte {
	v.Len, src = cutWord(src)
	nulls, src := cutSection(src)
	if v.Nulls = nil; len(nulls) > 0 {
		v.Nulls = vector.Values[bool](&vector.Vector{Data: nulls})
	}
	if v.Data, src = cutSection(src); v.Type.Layout() == types.LayoutView {
		var long []byte
		long, src = cutSection(src)
		v.Buffers = append(v.Buffers[:0], long)
	}
	for _, child := range v.Children {
		src = borrowColumn(child, src)
	}
	return src
}
