package row

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// A sort key is bytes that compare as its values do, and are equal exactly when those are. No key is a
// prefix of another, so keys can be joined end to end. Each value starts with a tag:
//
//	00        the end of a list, or NULL when that is smallest
//	01        a value that is not an integer
//	77 to 88  an integer: its sign and its length, so that small numbers make short keys
//	FF        NULL
//
// A descending column has all its bytes inverted.
const (
	tagSmallest = 0x00
	tagValue    = 0x01
	tagZero     = 0x80
	tagLargest  = 0xFF
)

// Order is the direction in which one column sorts.
type Order struct{ Descending, NullsFirst bool }

// SortKeys encodes sort keys for batches with one sequence of column types.
type SortKeys struct {
	// After Encode, LeadingLens says how many bytes of each key stand for the first Leading columns.
	Leading     int
	LeadingLens []uint32

	orders   []Order
	flat     []*vector.Vector
	encoders []encoder
	keys     *vector.Vector
	buffer   []byte
}

// encoder appends the key of one row.
type encoder func(dst []byte, row int) []byte

// NewSortKeys returns an encoder for columns of the given types and orders.
func NewSortKeys(columns []types.Type, orders []Order) *SortKeys {
	return &SortKeys{orders: orders, flat: vector.NewBatch(columns).Columns, keys: vector.New(types.Binary)}
}

// Encode returns a binary vector with the key of each row.
func (s *SortKeys) Encode(b *vector.Batch) *vector.Vector {
	s.encoders = s.encoders[:0]
	for i, order := range s.orders {
		s.encoders = append(s.encoders, orderedEncoder(s.flat[i].Flatten(b.Columns[i]), order))
	}
	s.keys.Reset(b.Len)
	s.LeadingLens = vector.Resize(s.LeadingLens, b.Len)
	leading, rest := s.encoders[:s.Leading], s.encoders[s.Leading:]
	views, buffer := vector.Values[vector.View](s.keys), s.buffer[:0]
	for row := range b.Len {
		start := len(buffer)
		for _, encode := range leading {
			buffer = encode(buffer, row)
		}
		s.LeadingLens[row] = uint32(len(buffer) - start)
		for _, encode := range rest {
			buffer = encode(buffer, row)
		}
		switch views[row] = vector.NewView(buffer[start:], len(s.keys.Buffers), start); {
		case len(buffer)-start <= vector.MaxInline:
			buffer = buffer[:start]
		case len(buffer) > vector.MaxValueLen/2: // offsets must not overflow
			s.keys.AddBuffer(buffer)
			buffer = nil
		}
	}
	s.keys.AddBuffer(buffer)
	s.buffer = buffer
	return s.keys
}

func orderedEncoder(v *vector.Vector, order Order) encoder {
	nullTag := byte(tagLargest)
	if order.NullsFirst != order.Descending {
		nullTag = tagSmallest
	}
	encode := nullableEncoder(v, nullTag)
	if !order.Descending {
		return encode
	}
	return func(dst []byte, row int) []byte {
		start := len(dst)
		dst = encode(dst, row)
		for ; start+8 <= len(dst); start += 8 {
			binary.LittleEndian.PutUint64(dst[start:], ^binary.LittleEndian.Uint64(dst[start:]))
		}
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
		return dst
	}
}

func nullableEncoder(v *vector.Vector, nullTag byte) encoder {
	encode := valueEncoder(v)
	if v.Nulls == nil {
		return encode
	}
	return func(dst []byte, row int) []byte {
		if v.Nulls[row] {
			return append(dst, nullTag)
		}
		return encode(dst, row)
	}
}

func valueEncoder(v *vector.Vector) encoder {
	switch v.Type.Layout() {
	case types.LayoutInt8:
		return signedEncoder(vector.Values[int8](v))
	case types.LayoutInt16:
		return signedEncoder(vector.Values[int16](v))
	case types.LayoutInt32:
		return signedEncoder(vector.Values[int32](v))
	case types.LayoutInt64:
		return signedEncoder(vector.Values[int64](v))
	case types.LayoutBool, types.LayoutUint8:
		return unsignedEncoder(vector.Values[uint8](v))
	case types.LayoutUint16:
		return unsignedEncoder(vector.Values[uint16](v))
	case types.LayoutUint32:
		return unsignedEncoder(vector.Values[uint32](v))
	case types.LayoutUint64:
		return unsignedEncoder(vector.Values[uint64](v))
	case types.LayoutFloat32:
		return floatEncoder(vector.Values[float32](v))
	case types.LayoutFloat64:
		return floatEncoder(vector.Values[float64](v))
	case types.LayoutInt128:
		values := vector.Values[types.Int128](v)
		return func(dst []byte, row int) []byte {
			return appendUnsigned(appendSigned(dst, values[row].Hi), values[row].Lo)
		}
	case types.LayoutInterval:
		values := vector.Values[types.Duration](v)
		return func(dst []byte, row int) []byte {
			days, nanos := values[row].Length()
			return appendSigned(appendSigned(dst, days), nanos)
		}
	case types.LayoutView:
		views := vector.Values[vector.View](v)
		return func(dst []byte, row int) []byte { return appendEscaped(dst, views[row].Bytes(v.Buffers)) }
	case types.LayoutSpan:
		return listEncoder(v)
	}
	return structEncoder(v)
}

func signedEncoder[T types.Signed](values []T) encoder {
	return func(dst []byte, row int) []byte { return appendSigned(dst, int64(values[row])) }
}

func unsignedEncoder[T types.Unsigned](values []T) encoder {
	return func(dst []byte, row int) []byte { return appendUnsigned(dst, uint64(values[row])) }
}

func appendSigned(dst []byte, n int64) []byte {
	if n >= 0 {
		return appendUnsigned(dst, uint64(n))
	}
	size := (bits.Len64(uint64(^n)) + 7) / 8
	return appendLowBytes(append(dst, byte(tagZero-1-size)), uint64(n), size)
}

func appendUnsigned(dst []byte, n uint64) []byte {
	size := (bits.Len64(n) + 7) / 8
	return appendLowBytes(append(dst, byte(tagZero+size)), n, size)
}

func appendLowBytes(dst []byte, n uint64, size int) []byte {
	return binary.BigEndian.AppendUint64(dst, n<<(64-8*size))[:len(dst)+size]
}

func floatEncoder[T types.Float](values []T) encoder {
	return func(dst []byte, row int) []byte {
		word := math.Float64bits(float64(canonical(values[row])))
		// A negative number has all its bits inverted, and any other only its sign.
		word ^= uint64(int64(word)>>63) | 1<<63
		return binary.BigEndian.AppendUint64(append(dst, tagValue), word)
	}
}

// canonical returns the one representative of the floats that equal f: zero is positive, and so is NaN.
func canonical[T types.Float](f T) T {
	if math.IsNaN(float64(f)) {
		return T(math.NaN())
	}
	return f + 0
}

// appendEscaped ends a value with 00, and so writes the bytes 00 and 01 within it as 01 01 and 01 02.
func appendEscaped(dst, value []byte) []byte {
	dst = append(slices.Grow(dst, len(value)+2), tagValue)
	if bytes.IndexByte(value, 0) < 0 && bytes.IndexByte(value, 1) < 0 {
		return append(append(dst, value...), 0)
	}
	for _, b := range value {
		if b <= 1 {
			dst = append(dst, 1, b+1)
		} else {
			dst = append(dst, b)
		}
	}
	return append(dst, 0)
}

func listEncoder(v *vector.Vector) encoder {
	spans, encode := vector.Values[vector.Span](v), nullableEncoder(v.Children[0], tagLargest)
	return func(dst []byte, row int) []byte {
		dst = append(dst, tagValue)
		for i := range spans[row].Len {
			dst = encode(dst, int(spans[row].Start+i))
		}
		return append(dst, tagSmallest)
	}
}

func structEncoder(v *vector.Vector) encoder {
	fields := make([]encoder, len(v.Children))
	for i, field := range v.Children {
		fields[i] = nullableEncoder(field, tagLargest)
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, tagValue)
		for _, encode := range fields {
			dst = encode(dst, row)
		}
		return dst
	}
}
