package arrowconv

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tailrace-engine/tailrace/internal/types"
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

// narrowed is the inverse of [widened], and of [unionFromArrow]. It is nil for any other type.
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
	return unionToArrow(t)
}
