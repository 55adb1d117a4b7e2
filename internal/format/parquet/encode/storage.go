package encode

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// storage says how the values of a type that is not nested are stored.
type storage struct {
	element spec.SchemaElement // without its name and repetition
	width   int                // of a PLAIN value, with a boolean as one byte; 0 for a byte array
	convert conversion
	order   order // nil if the format defines none
}

func (s storage) physical() spec.Type { return s.element.Type.V }

func (s storage) annotated(logical spec.LogicalTypeValue, converted deprecated.ConvertedType) storage {
	s.element = annotate(s.element, logical, converted)
	return s
}

func primitive(physical spec.Type, width int, convert conversion, o order) storage {
	s := storage{spec.SchemaElement{Type: thrift.New(physical)}, width, convert, o}
	if physical == spec.FixedLenByteArray {
		s.element.TypeLength = thrift.New(int32(width))
	}
	return s
}

func asInt32(convert conversion) storage { return primitive(spec.Int32, 4, convert, numbers[int32]{}) }
func asInt64(convert conversion) storage { return primitive(spec.Int64, 8, convert, numbers[int64]{}) }

// storagesOf returns the ways to store a type, of which the last holds any value. An interval has two:
// the standard one, and Arrow's layout for values that the standard has no room for.
func storagesOf(t types.Type) []storage {
	if unit, ok := t.DurationUnit(); ok {
		return []storage{asInt64(toCounts(unit))}
	}
	if t.Kind != types.KindInterval {
		return []storage{storageOf(t)}
	}
	return []storage{
		primitive(spec.FixedLenByteArray, 12, toInterval, nil).annotated(nil, deprecated.Interval),
		primitive(spec.FixedLenByteArray, 16, verbatim[types.Duration], nil),
	}
}

func storageOf(t types.Type) storage {
	switch t.Kind {
	case types.KindNull:
		return primitive(spec.Int32, 4, verbatim[int32], nil).annotated(&spec.NullType{}, noConverted)
	case types.KindBool:
		return primitive(spec.Boolean, 1, verbatim[uint8], numbers[uint8]{})
	case types.KindFloat32:
		return primitive(spec.Float, 4, verbatim[uint32], floats[float32]{})
	case types.KindFloat64:
		return primitive(spec.Double, 8, verbatim[uint64], floats[float64]{})
	case types.KindDecimal:
		return decimalStorage(t)
	case types.KindString, types.KindBinary:
		return bytesStorage(t)
	case types.KindDate:
		return asInt32(verbatim[int32]).annotated(&spec.DateType{}, deprecated.Date)
	case types.KindTime:
		return timeStorage(t)
	case types.KindTimestamp:
		return timestampStorage(t)
	}
	return integerStorage(t)
}

func integerStorage(t types.Type) storage {
	logical := &spec.IntType{BitWidth: int8(8 * t.Layout().Width()), IsSigned: t.IsSigned()}
	switch t.Kind {
	case types.KindInt8:
		return asInt32(resize[int8, int32]).annotated(logical, deprecated.Int8)
	case types.KindInt16:
		return asInt32(resize[int16, int32]).annotated(logical, deprecated.Int16)
	case types.KindInt32:
		return asInt32(verbatim[int32])
	case types.KindUint8:
		return asInt32(resize[uint8, int32]).annotated(logical, deprecated.Uint8)
	case types.KindUint16:
		return asInt32(resize[uint16, int32]).annotated(logical, deprecated.Uint16)
	case types.KindUint32:
		return primitive(spec.Int32, 4, verbatim[uint32], numbers[uint32]{}).annotated(logical, deprecated.Uint32)
	case types.KindUint64:
		return primitive(spec.Int64, 8, verbatim[uint64], numbers[uint64]{}).annotated(logical, deprecated.Uint64)
	}
	return asInt64(verbatim[int64])
}

func decimalStorage(t types.Type) storage {
	const maxInt32Precision = 9
	s := primitive(spec.FixedLenByteArray, 16, toBigEndian, bigEndian{})
	if t.Precision <= maxInt32Precision {
		s = asInt32(scaled[int32](1))
	} else if t.Precision <= types.MaxInt64Precision {
		s = asInt64(verbatim[int64])
	}
	s.element.Precision, s.element.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
	return s.annotated(&spec.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}, deprecated.Decimal)
}

func bytesStorage(t types.Type) storage {
	isText := t.Kind == types.KindString
	s := primitive(spec.ByteArray, 0, toByteArrays, byteArrays{isText: isText})
	switch {
	case t.IsJSON():
		return s.annotated(&spec.JsonType{}, deprecated.Json)
	case isText:
		return s.annotated(&spec.StringType{}, deprecated.UTF8)
	case t.IsUUID():
		return primitive(spec.FixedLenByteArray, types.UUIDBytes, toUUID, byteArrays{width: types.UUIDBytes}).annotated(&spec.UUIDType{}, noConverted)
	}
	return s
}

// storedUnit returns the nearest unit that the format has, and how many of them make one of u.
func storedUnit(u types.Unit) (spec.TimeUnit, int64) {
	switch u {
	case types.Micro:
		return spec.TimeUnit{Value: &spec.MicroSeconds{}}, 1
	case types.Nano:
		return spec.TimeUnit{Value: &spec.NanoSeconds{}}, 1
	}
	return spec.TimeUnit{Value: &spec.MilliSeconds{}}, types.Milli.PerSecond() / u.PerSecond()
}

func timeStorage(t types.Type) storage {
	unit, factor := storedUnit(t.Unit)
	s := asInt64(verbatim[int64])
	if t.Unit <= types.Milli {
		s = asInt32(scaled[int32](factor))
	}
	return s.annotated(&spec.TimeType{Unit: unit}, noConverted)
}

func timestampStorage(t types.Type) storage {
	unit, factor := storedUnit(t.Unit)
	s := asInt64(verbatim[int64])
	if factor > 1 {
		s = asInt64(scaled[int64](factor))
	}
	// The specification asks for the older annotation on wall-clock times too.
	converted := [...]deprecated.ConvertedType{deprecated.TimestampMillis, deprecated.TimestampMillis, deprecated.TimestampMicros, noConverted}
	return s.annotated(&spec.TimestampType{IsAdjustedToUTC: t.Zone != "", Unit: unit}, converted[t.Unit])
}
