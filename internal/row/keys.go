package row

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Keys brings key columns into a form in which equal values have equal bytes, and hashes them. Floats
// become canonical, intervals and nested values become their sort keys, and the element under a NULL is zero.
type Keys struct {
	Batch vector.Batch // the current keys, all flat

	flat, normal []*vector.Vector
	hashes       []uint64
	words        []uint64
	buffer       []byte
}

// KeyTypes returns the types of the columns that [Keys] makes of the given ones.
func KeyTypes(columns []types.Type) []types.Type {
	keyTypes := make([]types.Type, len(columns))
	for i, t := range columns {
		if keyTypes[i] = t; isEncodedKey(t) {
			keyTypes[i] = types.Binary
		}
	}
	return keyTypes
}

// IsOwnKey reports whether [Keys] leaves values of t as they are.
func IsOwnKey(t types.Type) bool { return !isEncodedKey(t) && !t.IsFloat() }

func isEncodedKey(t types.Type) bool { return t.IsNested() || t.Kind == types.KindInterval }

// NewKeys returns a holder for keys of the given types.
func NewKeys(columns []types.Type) *Keys {
	return &Keys{
		Batch:  vector.Batch{Columns: make([]*vector.Vector, len(columns))},
		flat:   vector.NewBatch(columns).Columns,
		normal: vector.NewBatch(KeyTypes(columns)).Columns,
	}
}

// Set makes the first columns of b, which is borrowed, the current keys.
func (k *Keys) Set(b *vector.Batch) {
	k.Batch.Len = b.Len
	for i, normal := range k.normal {
		v := k.flat[i].Flatten(b.Columns[i])
		switch {
		case isEncodedKey(v.Type):
			k.buffer = encodeRows(normal, v, k.buffer, valueEncoder(v))
		case v.Type.Kind == types.KindFloat32:
			canonicalize[float32](normal, v)
		case v.Type.Kind == types.KindFloat64:
			canonicalize[float64](normal, v)
		case v.Nulls != nil:
			normal.Reset(v.Len)
			if normal.ShareBuffers(v.Buffers); bytes.IndexByte(vector.BytesOf(v.Nulls), 1) >= 0 {
				copy(normal.Data, v.Data)
				normal.Nulls = v.Nulls
			} else {
				normal.Data = v.Data
			}
		default:
			normal = v
		}
		zeroNulls(normal)
		k.Batch.Columns[i] = normal
	}
}

// nullRows yields the rows that are NULL. It passes the others eight at a time.
func nullRows(nulls []bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		flags, row := vector.BytesOf(nulls), 0
		for ; row+8 <= len(flags); row += 8 {
			for word := binary.LittleEndian.Uint64(flags[row:]); word != 0; word &= word - 1 {
				if !yield(row + bits.TrailingZeros64(word)/8) {
					return
				}
			}
		}
		for ; row < len(nulls); row++ {
			if nulls[row] && !yield(row) {
				return
			}
		}
	}
}

func zeroNulls(v *vector.Vector) {
	switch v.Type.Layout().Width() {
	case 1:
		setWhere(v.Data, v.Nulls, 0)
	case 2:
		setWhere(vector.Values[uint16](v), v.Nulls, 0)
	case 4:
		setWhere(vector.Values[uint32](v), v.Nulls, 0)
	case 8:
		setWhere(vector.Values[uint64](v), v.Nulls, 0)
	default:
		setWhere(vector.Values[wide](v), v.Nulls, wide{})
	}
}

func setWhere[T any](values []T, nulls []bool, value T) {
	for row := range nullRows(nulls) {
		values[row] = value
	}
}

func canonicalize[T types.Float](dst, src *vector.Vector) {
	dst.Reset(src.Len)
	dst.Nulls = src.Nulls
	values := vector.Values[T](dst)
	for i, f := range vector.Values[T](src) {
		values[i] = canonical(f)
	}
}

// Seeds for hashing. Were a table to hash as its partition did, all its keys would crowd together.
const (
	tableSeed     = 0x243f6a8885a308d3
	partitionSeed = 0x13198a2e03707344
)

// Hash returns a hash of each current key, which is valid until the next call.
func (k *Keys) Hash() []uint64 { return k.hash(tableSeed) }

// Partition writes each current key's partition, out of count, to dst. The result is the same in every
// process. Each level cuts independently of the others, so a partition can be cut up again.
func (k *Keys) Partition(dst []uint32, count, level int) []uint32 {
	dst = vector.Resize(dst, k.Batch.Len)
	for i, hash := range k.hash(kernel.Mix(partitionSeed, uint64(level))) {
		dst[i] = uint32(hash >> 32 * uint64(count) >> 32)
	}
	return dst
}

func (k *Keys) hash(seed uint64) []uint64 {
	k.hashes = vector.Resize(k.hashes, k.Batch.Len)
	if len(k.Batch.Columns) == 0 {
		clear(k.hashes)
	}
	for i, v := range k.Batch.Columns {
		if i == 0 {
			kernel.HashWords(k.hashes, k.wordsOf(v), seed)
		} else {
			kernel.MixWords(k.hashes, k.wordsOf(v))
		}
	}
	return k.hashes
}

// nullWord is what NULL hashes as.
const nullWord = 0xa4093822299f31d0

// wordsOf reduces each element to one word.
func (k *Keys) wordsOf(v *vector.Vector) []uint64 {
	layout := v.Type.Layout()
	if layout.Width() == 8 && v.Nulls == nil {
		return vector.Values[uint64](v)
	}
	k.words = vector.Resize(k.words, v.Len)
	words := k.words
	switch width := layout.Width(); {
	case layout == types.LayoutView:
		hashViews(words, v)
	case width == 1:
		widen(words, vector.Values[uint8](v))
	case width == 2:
		widen(words, vector.Values[uint16](v))
	case width == 4:
		widen(words, vector.Values[uint32](v))
	case width == 8:
		copy(words, vector.Values[uint64](v))
	default:
		for i, value := range vector.Values[wide](v) {
			words[i] = value.fold()
		}
	}
	setWhere(words, v.Nulls, nullWord)
	return words
}

func (w wide) fold() uint64 { return kernel.Mix(tableSeed, w.lo) ^ w.hi }

func widen[T types.Unsigned](words []uint64, values []T) {
	words = words[:len(values)]
	for i, value := range values {
		words[i] = uint64(value)
	}
}

func hashViews(words []uint64, v *vector.Vector) {
	views := vector.Values[vector.View](v)
	for i := range views {
		if view := &views[i]; view.Len <= vector.MaxInline {
			words[i] = (*wide)(unsafe.Pointer(view)).fold()
		} else {
			words[i] = xxh3.Hash(view.Bytes(v.Buffers))
		}
	}
}
