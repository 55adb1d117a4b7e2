package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// leafType says how a leaf's values are stored, and how they become the elements of a vector.
type leafType struct {
	physical  spec.Type
	width     int                      // of a PLAIN value, with a boolean as one byte; 0 for a byte array
	convert   conversion               // nil if the stored bytes are the element, or what its view points to
	accepts   func(stored []byte) bool // nil, or whether the conversion is exact for all of some values
	anyUnit   bool                     // it is an INT96 that takes the unit of the file's Arrow schema
	unordered bool                     // its statistics are in an order that we do not know
	unusable  error                    // why the column cannot be read, though the rest of its file can
}

var physicalTypes = [...]struct {
	typ   types.Type
	width int
}{
	spec.Boolean: {types.Bool, 1}, spec.Int32: {types.Int32, 4}, spec.Int64: {types.Int64, 8}, spec.Int96: {types.Timestamp, 12},
	spec.Float: {types.Float32, 4}, spec.Double: {types.Float64, 8},
	spec.ByteArray: {types.Binary, 0}, spec.FixedLenByteArray: {types.Binary, 0},
}

func typeOfLeaf(element *spec.SchemaElement) (types.Type, leafType, error) {
	leaf := leafType{physical: element.Type.V}
	if leaf.physical < 0 || int(leaf.physical) >= len(physicalTypes) {
		return types.Type{}, leaf, corrupt("unknown physical type %d", int(leaf.physical))
	}
	leaf.width = physicalTypes[leaf.physical].width
	switch leaf.physical {
	case spec.Int96:
		leaf.convert, _ = fromInt96(types.Micro) // dates such as 9999-12-31 are common here, and overflow nanoseconds
	case spec.FixedLenByteArray:
		if leaf.width = int(element.TypeLength.V); leaf.width <= 0 {
			return types.Type{}, leaf, corrupt("a fixed length of %d", leaf.width)
		}
	}
	if element.ConvertedType.Valid && element.ConvertedType.V == deprecated.Interval && leaf.isFixed(12) {
		leaf.convert = fromInterval
		return types.Interval, leaf, nil
	}
	logical := logicalType(element)
	typ, ok := leaf.annotate(logical)
	if !ok {
		leaf.unusable = fmt.Errorf("%s stored as %s is not supported: leave the column out", logical, leaf.physical)
		typ = physicalTypes[leaf.physical].typ
	}
	return typ, leaf, nil
}

func (l *leafType) isFixed(width int) bool {
	return l.physical == spec.FixedLenByteArray && l.width == width
}

// annotate returns the type that an annotation gives to the leaf, and sets its conversion.
func (l *leafType) annotate(logical spec.LogicalTypeValue) (typ types.Type, ok bool) {
	switch logical := logical.(type) {
	case *spec.StringType, *spec.EnumType:
		return types.String, l.physical == spec.ByteArray
	case *spec.JsonType:
		return types.JSON, l.physical == spec.ByteArray
	case *spec.UUIDType:
		return types.UUID, l.isFixed(types.UUIDBytes)
	case *spec.Float16Type:
		l.convert = fromFloat16
		return types.Float32, l.isFixed(2)
	case *spec.NullType:
		return types.Null, true
	case *spec.DateType:
		return types.Date, l.physical == spec.Int32
	case *spec.IntType:
		return l.integer(logical)
	case *spec.DecimalType:
		return l.decimal(logical)
	case *spec.TimeType:
		return l.clock(types.Time, logical.Unit)
	case *spec.TimestampType:
		if logical.IsAdjustedToUTC {
			return l.clock(types.TimestampTZ, logical.Unit)
		}
		return l.clock(types.Timestamp, logical.Unit)
	}
	return physicalTypes[l.physical].typ, true
}

func (l *leafType) integer(logical *spec.IntType) (types.Type, bool) {
	signed, unsigned, physical := types.Int32, types.Uint32, spec.Int32
	switch logical.BitWidth {
	case 8:
		signed, unsigned, l.convert = types.Int8, types.Uint8, resize[int32, int8]
	case 16:
		signed, unsigned, l.convert = types.Int16, types.Uint16, resize[int32, int16]
	case 64:
		signed, unsigned, physical = types.Int64, types.Uint64, spec.Int64
	}
	if logical.IsSigned {
		return signed, l.physical == physical
	}
	return unsigned, l.physical == physical
}

func (l *leafType) decimal(logical *spec.DecimalType) (types.Type, bool) {
	typ := types.Decimal(int(logical.Precision), int(logical.Scale))
	ok := logical.Precision > 0 && logical.Precision <= types.MaxPrecision && logical.Scale >= 0 && logical.Scale <= logical.Precision
	switch l.physical {
	case spec.Int32:
		l.convert = resize[int32, int64]
		fallthrough
	case spec.Int64:
		return typ, ok && logical.Precision <= types.MaxInt64Precision
	case spec.ByteArray, spec.FixedLenByteArray:
		if l.width > 0 && l.width <= 8 && typ.Layout() == types.LayoutInt64 {
			l.convert = fromShortBigEndian(l.width)
		}
		return typ, ok
	}
	return typ, false
}

func (l *leafType) clock(typ types.Type, unit spec.TimeUnit) (types.Type, bool) {
	switch unit.Value.(type) {
	case *spec.MilliSeconds:
		typ.Unit = types.Milli
	case *spec.NanoSeconds:
		typ.Unit = types.Nano
	case nil:
		return typ, false
	}
	if l.physical == spec.Int32 {
		l.convert = resize[int32, int64]
	}
	return typ, l.physical == spec.Int32 || l.physical == spec.Int64
}

// logicalType returns an element's annotation, translating it if it is of the older kind.
func logicalType(element *spec.SchemaElement) spec.LogicalTypeValue {
	if element.LogicalType.Value != nil || !element.ConvertedType.Valid {
		return element.LogicalType.Value
	}
	millis, micros := spec.TimeUnit{Value: &spec.MilliSeconds{}}, spec.TimeUnit{Value: &spec.MicroSeconds{}}
	switch converted := element.ConvertedType.V; converted {
	case deprecated.UTF8, deprecated.Enum:
		return &spec.StringType{}
	case deprecated.Json:
		return &spec.JsonType{}
	case deprecated.Decimal:
		return &spec.DecimalType{Precision: element.Precision.V, Scale: element.Scale.V}
	case deprecated.Date:
		return &spec.DateType{}
	case deprecated.TimeMillis:
		return &spec.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &spec.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &spec.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &spec.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &spec.IntType{BitWidth: 8 << (converted - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &spec.IntType{BitWidth: 8 << (converted - deprecated.Int8), IsSigned: true}
	}
	return nil
}
