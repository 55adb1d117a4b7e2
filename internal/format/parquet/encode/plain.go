package encode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	// lengthSize is the size of the length before each PLAIN byte array.
	lengthSize = 4
	// slack is how far past their end PLAIN values may be written, so that short ones take one wide store.
	slack = 16
)

// errNoRoom says that the standard form of an interval cannot hold a value.
var errNoRoom = errors.New("an interval is negative, or finer than a millisecond, or has over 49 days in its time")

// conversion fills dst, which has the right size and capacity for the slack, with the PLAIN form of
// some elements of a flat or constant vector.
type conversion func(dst []byte, v *vector.Vector, rows []uint32) error

func elements[T any](data []byte) []T { return vector.Values[T](&vector.Vector{Data: data}) }

// plainSize returns the size of the PLAIN form of some elements.
func (s storage) plainSize(v *vector.Vector, rows []uint32) int {
	if s.width > 0 {
		return len(rows) * s.width
	}
	size, views := lengthSize*len(rows), vector.Values[vector.View](v)
	for _, row := range rows {
		size += int(views[row].Len)
	}
	return size
}

// cut returns the first of some PLAIN values of a width, or of any if that is 0, and where the next starts.
func cut(plain []byte, width int) (value []byte, next int) {
	if width > 0 {
		return plain[:width], width
	}
	next = lengthSize + int(binary.LittleEndian.Uint32(plain))
	return plain[lengthSize:next], next
}

func verbatim[T any](dst []byte, v *vector.Vector, rows []uint32) error {
	kernel.Gather(elements[T](dst), vector.Values[T](v), rows)
	return nil
}

func resize[From, To types.Integer](dst []byte, v *vector.Vector, rows []uint32) error {
	from, to := vector.Values[From](v), elements[To](dst)
	for i, row := range rows {
		to[i] = To(from[row])
	}
	return nil
}

func scaled[To int32 | int64](factor int64) conversion {
	limit := math.MaxInt64 / factor
	return func(dst []byte, v *vector.Vector, rows []uint32) error {
		from, to := vector.Values[int64](v), elements[To](dst)
		for i, row := range rows {
			value := from[row]
			if to[i] = To(value * factor); value > limit || value < -limit || int64(to[i]) != value*factor {
				return fmt.Errorf("a value is beyond the range that Parquet has for %s", v.Type)
			}
		}
		return nil
	}
}

func toBigEndian(dst []byte, v *vector.Vector, rows []uint32) error {
	from := vector.Values[types.Int128](v)
	for i, row := range rows {
		binary.BigEndian.PutUint64(dst[16*i:], uint64(from[row].Hi))
		binary.BigEndian.PutUint64(dst[16*i+8:], from[row].Lo)
	}
	return nil
}

func toInterval(dst []byte, v *vector.Vector, rows []uint32) error {
	from, to := vector.Values[types.Duration](v), elements[[3]uint32](dst)
	for i, row := range rows {
		d := from[row]
		if to[i] = [3]uint32{uint32(d.Months), uint32(d.Days), uint32(d.Nanos / 1e6)}; d.Months < 0 || d.Days < 0 || int64(to[i][2])*1e6 != d.Nanos {
			return errNoRoom
		}
	}
	return nil
}

func toCounts(unit types.Unit) conversion {
	return func(dst []byte, v *vector.Vector, rows []uint32) (err error) {
		from, to := vector.Values[types.Duration](v), elements[int64](dst)
		for i := 0; i < len(rows) && err == nil; i++ {
			to[i], err = from[rows[i]].Count(unit)
		}
		return err
	}
}

func toUUID(dst []byte, v *vector.Vector, rows []uint32) error {
	for i, row := range rows {
		value := v.Bytes(int(row))
		if len(value) != types.UUIDBytes {
			return fmt.Errorf("a UUID has %d bytes, not %d", len(value), types.UUIDBytes)
		}
		copy(dst[types.UUIDBytes*i:], value)
	}
	return nil
}

func toByteArrays(dst []byte, v *vector.Vector, rows []uint32) error {
	views, whole := vector.Values[vector.View](v), vector.Values[[16]byte](v)
	dst = dst[:len(dst)+slack]
	for _, row := range rows {
		view := &views[row]
		*(*[16]byte)(dst) = whole[row] // a short value's view is its PLAIN form
		if view.Len > vector.MaxInline {
			copy(dst[lengthSize:], v.Buffers[view.Buffer][view.Offset:][:view.Len])
		}
		dst = dst[lengthSize+int(view.Len):]
	}
	return nil
}
