package arrowconv

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// widened returns the type that stores dt in a wider layout, if that is what we do with it.
func widened(dt arrow.DataType) (types.Type, bool) {
	switch dt := dt.(type) {
	case *arrow.DurationType:
		return types.DurationIn(types.Unit(dt.Unit)), true
	case *arrow.FixedSizeBinaryType:
		return types.FixedBinary(dt.ByteWidth), true
	case *arrow.Float16Type:
		return types.Half, true
	}
	return types.Type{}, false
}

// narrowed is the inverse of [widened], and nil for any other type.
func narrowed(t types.Type) arrow.DataType {
	if unit, ok := t.DurationUnit(); ok {
		return &arrow.DurationType{Unit: arrow.TimeUnit(unit)}
	}
	if size, ok := t.FixedBytes(); ok {
		return &arrow.FixedSizeBinaryType{ByteWidth: size}
	}
	if t.Equal(types.Half) {
		return &arrow.Float16Type{}
	}
	return nil
}

func exportDurations(v *vector.Vector, unit arrow.TimeUnit) (_ [][]byte, err error) {
	counts := make([]int64, v.Len)
	for row, d := range vector.Values[types.Duration](v)[:v.Len] {
		if !v.IsNull(row) {
			if counts[row], err = d.Count(types.Unit(unit)); err != nil {
				return nil, err
			}
		}
	}
	return [][]byte{vector.BytesOf(counts)}, nil
}

func exportHalves(v *vector.Vector) [][]byte {
	halves := make([]uint16, v.Len)
	for row, f := range vector.Values[float32](v)[:v.Len] {
		halves[row] = types.ToHalf(f)
	}
	return [][]byte{vector.BytesOf(halves)}
}
