package vector

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

// View is the element of a text or binary vector, laid out as Arrow's string views are. A value of up to
// [MaxInline] bytes follows Len in the view itself, padded with zeros, so two short values are equal
// exactly when their views are. A longer one keeps its first four bytes there, and lives in a buffer.
type View struct {
	Len    uint32
	Prefix uint32
	Buffer uint32
	Offset uint32
}

// Limits on the length of a text or binary value.
const (
	MaxInline   = 12
	MaxValueLen = math.MaxInt32
)

// Arenas double up to maxArena, which keeps small vectors small and offsets far from overflow.
const (
	minArena   = 1 << 10
	maxArena   = 1 << 20
	keptArenas = 10
)

// NewView returns the view of value. If that is too long to inline, it must be at offset in the given buffer.
func NewView(value []byte, buffer, offset int) View {
	view := View{Len: uint32(len(value))}
	if len(value) <= MaxInline {
		copy(view.inline(), value)
		return view
	}
	view.Prefix, view.Buffer, view.Offset = binary.LittleEndian.Uint32(value), uint32(buffer), uint32(offset)
	return view
}

func (w *View) inline() []byte { return (*[16]byte)(unsafe.Pointer(w))[4:] }

// Bytes returns the value, which may point into the view itself. The caller must not change it.
func (w *View) Bytes(buffers [][]byte) []byte {
	if w.Len <= MaxInline {
		return w.inline()[:w.Len]
	}
	return buffers[w.Buffer][w.Offset : w.Offset+w.Len]
}

// Bytes returns an element of a flat or constant text or binary vector.
func (v *Vector) Bytes(element int) []byte { return Values[View](v)[element].Bytes(v.Buffers) }

// SetBytes sets a row of a flat text or binary vector to a copy of value.
func (v *Vector) SetBytes(row int, value []byte) {
	if len(value) <= MaxInline {
		Values[View](v)[row] = NewView(value, 0, 0)
		return
	}
	buffer, offset := v.store(value)
	Values[View](v)[row] = NewView(value, buffer, offset)
}

// store copies bytes to one of the vector's own buffers.
func (v *Vector) store(value []byte) (buffer, offset int) {
	own := &v.own
	if cap(own.arena)-len(own.arena) < len(value) {
		v.nextArena(len(value))
	}
	if own.arenaAt == 0 {
		own.arenaAt = v.AddBuffer(own.arena[:cap(own.arena)]) + 1
	}
	own.arena = append(own.arena, value...)
	return own.arenaAt - 1, len(own.arena) - len(value)
}

// nextArena takes one that an earlier batch filled, if it can. Batches of large values would otherwise be all garbage.
func (v *Vector) nextArena(size int) {
	own := &v.own
	if cap(own.arena) == maxArena && len(own.full) < keptArenas {
		own.full = slices.Insert(own.full, 0, own.arena)
		own.filled++
	}
	if last := len(own.full) - 1; last >= own.filled && size <= maxArena {
		own.arena, own.full = own.full[last][:0], slices.Delete(own.full, last, last+1)
	} else {
		own.arena = make([]byte, 0, max(size, minArena, min(2*cap(own.arena), maxArena)))
	}
	own.arenaAt = 0
}

// AddBuffer lets views point into a borrowed buffer, and returns its number.
func (v *Vector) AddBuffer(buffer []byte) int {
	v.own.buffers = append(v.Buffers, buffer) //nolint:gocritic // a shared list is full, so appending copies it
	v.Buffers = v.own.buffers
	return len(v.Buffers) - 1
}

// ShareBuffers lets a vector that was just Reset hold views into borrowed buffers, under their numbers there.
func (v *Vector) ShareBuffers(buffers [][]byte) { v.Buffers = buffers[:len(buffers):len(buffers)] }

func (v *Vector) resetBuffers() {
	own := &v.own
	clear(own.buffers)
	own.given = nil
	own.full = slices.Delete(own.full, own.filled, len(own.full)) // the last batch did without these
	if cap(own.arena) > max(maxArena, 2*len(own.arena)) {         // and without room for a giant value
		own.arena = nil
	}
	own.buffers, own.arena, own.arenaAt, own.filled = own.buffers[:0], own.arena[:0], 0, 0
	v.Buffers = own.buffers
}
