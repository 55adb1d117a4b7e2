package arrowschema

import (
	"encoding/binary"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/tailrace-engine/tailrace/internal/types"
)

type offset = flatbuffers.UOffsetT

// builder makes a FlatBuffer, in which whatever a table refers to must be finished before it is started.
type builder struct{ *flatbuffers.Builder }

// Encode returns the message for a schema, with its marker and length before it and its padding after.
func Encode(schema types.Schema) []byte {
	b := builder{flatbuffers.NewBuilder(1 << 10)}
	fields := b.fields(schema, false)
	b.StartObject(schemaSlots)
	b.PrependUOffsetTSlot(schemaFields, fields, 0)
	header := b.EndObject()
	b.StartObject(messageSlots)
	b.PrependInt16Slot(messageVersion, version5, 0)
	b.PrependByteSlot(messageHeaderKind, schemaHeader, 0)
	b.PrependUOffsetTSlot(messageHeader, header, 0)
	b.Finish(b.EndObject())

	body := b.FinishedBytes()
	padding := make([]byte, -len(body)&7)
	prefix := binary.LittleEndian.AppendUint64(nil, uint64(len(body)+len(padding))<<32|continuation)
	return slices.Concat(prefix, body, padding)
}

// fields builds a vector of fields. The first is required if it is a map's entries, or their key.
func (b builder) fields(fields []types.Field, firstRequired bool) offset {
	tables := make([]offset, len(fields))
	for i, field := range fields {
		tables[i] = b.field(field, firstRequired && i == 0, firstRequired && len(fields) == 1)
	}
	return b.CreateVectorOfTables(tables)
}

func (b builder) field(field types.Field, required, isEntries bool) offset {
	t := field.Type
	name, children := b.CreateString(field.Name), b.fields(t.Fields, t.Kind == types.KindMap || isEntries)
	var metadata offset
	if _, isDuration := t.DurationUnit(); t.Extension != nil && !isDuration {
		metadata = b.CreateVectorOfTables([]offset{b.pair(extensionName, t.Extension.Name), b.pair(extensionData, string(t.Extension.Metadata))})
	}
	kind, parameters := b.typeOf(t)
	b.StartObject(fieldSlots)
	b.PrependUOffsetTSlot(fieldName, name, 0)
	b.PrependBoolSlot(fieldNullable, !required, false)
	b.PrependByteSlot(fieldKind, byte(kind), 0)
	b.PrependUOffsetTSlot(fieldType, parameters, 0)
	b.PrependUOffsetTSlot(fieldChildren, children, 0)
	b.PrependUOffsetTSlot(fieldMetadata, metadata, 0)
	return b.EndObject()
}

func (b builder) pair(key, value string) offset {
	return b.table(b.CreateString(key), b.CreateString(value))
}

// table builds a table that has a value in each of its first slots.
func (b builder) table(values ...any) offset {
	b.StartObject(len(values))
	for slot, value := range values {
		switch value := value.(type) {
		case bool:
			b.PrependBool(value)
		case int16:
			b.PrependInt16(value)
		case int32:
			b.PrependInt32(value)
		case offset:
			b.PrependUOffsetT(value)
		}
		b.Slot(slot)
	}
	return b.EndObject()
}

var plainKinds = [...]Kind{
	types.KindNull: Null, types.KindBool: Bool, types.KindString: Utf8, types.KindBinary: Binary,
	types.KindList: List, types.KindMap: Map, types.KindStruct: Struct,
}

func (b builder) typeOf(t types.Type) (Kind, offset) {
	const single, double, day, monthDayNano int16 = 1, 2, 0, 2
	if unit, ok := t.DurationUnit(); ok {
		return Duration, b.table(int16(unit))
	}
	switch unit := int16(t.Unit); { // Arrow numbers its units as we do
	case t.IsInteger():
		return Int, b.table(int32(8*t.Layout().Width()), t.IsSigned())
	case t.Kind == types.KindFloat32:
		return FloatingPoint, b.table(single)
	case t.Kind == types.KindFloat64:
		return FloatingPoint, b.table(double)
	case t.Kind == types.KindDecimal:
		return Decimal, b.table(int32(t.Precision), int32(t.Scale), int32(128))
	case t.Kind == types.KindDate:
		return Date, b.table(day)
	case t.Kind == types.KindTime && t.Unit <= types.Milli:
		return Time, b.table(unit, int32(32))
	case t.Kind == types.KindTime:
		return Time, b.table(unit, int32(64))
	case t.Kind == types.KindTimestamp && t.Zone == "":
		return Timestamp, b.table(unit)
	case t.Kind == types.KindTimestamp:
		return Timestamp, b.table(unit, b.CreateString(t.Zone))
	case t.Kind == types.KindInterval:
		return Interval, b.table(monthDayNano)
	case t.Kind == types.KindFixedList:
		return FixedSizeList, b.table(t.Size)
	case t.IsUUID():
		return FixedSizeBinary, b.table(int32(types.UUIDBytes))
	}
	return plainKinds[t.Kind], b.table()
}
