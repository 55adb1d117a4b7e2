package vector

import (
	"encoding/binary"
	"math"
)

// These work on many views with no branch on their lengths, which in a column of mixed text cannot be predicted.

// ifLong is all ones for a view that is not inline, and else zero.
func (w *View) ifLong() uint32 { return uint32(int32(MaxInline-w.Len) >> 31) }

// Stretch returns bytes that hold all the long values of views and little else, and where they start in their buffer,
// if there are such. They can then be copied as one. It first empties the views of NULLs.
func Stretch(views []View, nulls []bool, buffers [][]byte) (stretch []byte, start uint32, ok bool) {
	for row, null := range nulls {
		if null {
			views[row] = View{}
		}
	}
	const slack = 4 // for each value, as Parquet has between them
	var end, someBuffer uint32
	start, everyBuffer, size := math.MaxUint32, uint32(math.MaxUint32), 0
	for i := range views {
		view := &views[i]
		long := view.ifLong()
		start, end, size = min(start, view.Offset|^long), max(end, (view.Offset+view.Len)&long), size+int(view.Len)+slack
		someBuffer, everyBuffer = someBuffer|view.Buffer&long, everyBuffer&(view.Buffer|^long)
	}
	if end == 0 {
		return nil, 0, true
	}
	if someBuffer != everyBuffer || int(end-start) > size {
		return nil, 0, false
	}
	return buffers[someBuffer][start:end], start, true
}

// Move points the long values of views at another buffer, and adds shift to their offsets.
func Move(views []View, buffer, shift uint32) {
	for i := range views {
		view := &views[i]
		long := view.ifLong()
		view.Buffer, view.Offset = view.Buffer&^long|buffer&long, view.Offset+shift&long
	}
}

// viewMasks says, for each length up to the first that is not inline, which bits of a view's prefix and
// second word come from the value, and which from its offset.
var viewMasks = [16]struct{ prefix, rest, offset uint64 }{
	{}, {0xff, 0, 0}, {0xffff, 0, 0}, {0xffffff, 0, 0}, {0xffffffff, 0, 0},
	{0xffffffff, 1<<8 - 1, 0}, {0xffffffff, 1<<16 - 1, 0}, {0xffffffff, 1<<24 - 1, 0}, {0xffffffff, 1<<32 - 1, 0},
	{0xffffffff, 1<<40 - 1, 0}, {0xffffffff, 1<<48 - 1, 0}, {0xffffffff, 1<<56 - 1, 0}, {0xffffffff, 1<<64 - 1, 0},
	{0xffffffff, 0, 1<<64 - 1},
}

// ViewWords returns the two words of the view of a value in buffer 0, which has MaxInline bytes from its start on.
func ViewWords(buffer []byte, start, length uint64) (uint64, uint64) {
	value, mask := (*[MaxInline]byte)(buffer[start:start+MaxInline]), &viewMasks[min(length, MaxInline+1)]
	return length | binary.LittleEndian.Uint64(value[:])&mask.prefix<<32,
		binary.LittleEndian.Uint64(value[4:])&mask.rest | start<<32&mask.offset
}
