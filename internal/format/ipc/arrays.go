package ipc

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// elementBytes is the most that an element of a vector takes, with its NULL flag.
const elementBytes = 17

// convertedSize returns a bound on the memory that converting the rows [from, to) of a valid array takes.
// That can be far more than the array has: NULLs need no buffers, and views may overlap.
func convertedSize(values arrow.Array, from, to int) int {
	size := (to - from) * elementBytes
	switch values := values.(type) {
	case array.ExtensionArray:
		return convertedSize(values.Storage(), from, to)
	case *array.Dictionary:
		size += convertedSize(values.Dictionary(), 0, values.Dictionary().Len())
	case *array.Struct:
		for i := range values.NumField() {
			size += convertedSize(values.Field(i), from, to)
		}
	case array.Union:
		for i := range values.NumFields() {
			size += (to-from)*elementBytes + convertedSize(values.Field(i), 0, values.Field(i).Len())
		}
	case array.ListLike:
		first, last := int64(values.ListValues().Len()), int64(0)
		for row := from; row < to; row++ {
			if start, end := values.ValueOffsets(row); start < end && values.IsValid(row) {
				first, last = min(first, start), max(last, end)
			}
		}
		size += convertedSize(values.ListValues(), int(min(first, last)), int(last))
	case *array.FixedSizeBinary:
		size += (to - from) * values.DataType().(*arrow.FixedSizeBinaryType).ByteWidth
	case interface{ ValueLen(int) int }:
		for row := from; row < to; row++ {
			size += max(values.ValueLen(row), 0) // what is under a NULL view is arbitrary
		}
	}
	return size
}

// validate checks an array's lengths, offsets, dictionary codes and UTF-8.
func validate(values arrow.Array) error {
	completeNulls(values.Data().(*array.Data))
	return array.ValidateFull(values)
}

// completeNulls gives arrays of the NULL type the one empty buffer that arrow-go's reader leaves out and
// its validation demands.
func completeNulls(data *array.Data) {
	if len(data.Buffers()) == 0 {
		data.Reset(data.DataType(), data.Len(), []*arrowmemory.Buffer{nil}, nil, data.Len(), 0)
	}
	for _, child := range data.Children() {
		completeNulls(child.(*array.Data))
	}
	if entries, _ := data.Dictionary().(*array.Data); entries != nil {
		completeNulls(entries)
	}
}

func hasDictionary(data arrow.ArrayData) bool {
	t := data.DataType()
	if extension, ok := t.(arrow.ExtensionType); ok {
		t = extension.StorageType()
	}
	return t.ID() == arrow.DICTIONARY || slices.ContainsFunc(data.Children(), hasDictionary)
}

// checkRanges checks what the engine relies on and arrow-go does not look at: that decimals have no more
// digits than their type says, and that times are within a day.
func checkRanges(v *vector.Vector) error {
	var least, greatest types.Int128
	switch v.Type.Kind {
	case types.KindDecimal:
		least, greatest = v.Type.Range()
	case types.KindTime:
		greatest = types.Int128From(types.SecondsPerDay * v.Type.Unit.PerSecond())
	default:
		for _, child := range v.Children {
			if err := checkRanges(child); err != nil {
				return err
			}
		}
		return nil
	}
	outside := func(n types.Int128) bool { return !n.Between(least, greatest) }
	if v.Type.Layout() == types.LayoutInt128 && slices.ContainsFunc(vector.Values[types.Int128](v), outside) ||
		v.Type.Layout() == types.LayoutInt64 && slices.ContainsFunc(vector.Values[int64](v), func(n int64) bool {
			return n < int64(least.Lo) || n > int64(greatest.Lo)
		}) {
		return damaged("a value is out of range for %s", v.Type)
	}
	return nil
}
