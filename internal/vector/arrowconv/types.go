// Package arrowconv converts between vectors and Arrow arrays, at the edges of the engine.
//
// Both directions copy, into memory that the garbage collector owns, so no result borrows from its source or
// needs Release. Arrow has several layouts for one meaning (large, view and dictionary arrays, narrow
// decimals), and each comes in as the one type with that meaning. Going out, every type takes the layout that
// is most widely understood.
package arrowconv

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// The keys by which a field's metadata names an extension type.
const (
	extensionNameKey     = "ARROW:extension:name"
	extensionMetadataKey = "ARROW:extension:metadata"
)

// plainFromArrow maps the Arrow types that have no parameter which we keep.
var plainFromArrow = map[arrow.Type]types.Kind{
	arrow.NULL: types.KindNull, arrow.BOOL: types.KindBool,
	arrow.INT8: types.KindInt8, arrow.INT16: types.KindInt16, arrow.INT32: types.KindInt32, arrow.INT64: types.KindInt64,
	arrow.UINT8: types.KindUint8, arrow.UINT16: types.KindUint16, arrow.UINT32: types.KindUint32, arrow.UINT64: types.KindUint64,
	arrow.FLOAT32: types.KindFloat32, arrow.FLOAT64: types.KindFloat64,
	arrow.STRING: types.KindString, arrow.LARGE_STRING: types.KindString, arrow.STRING_VIEW: types.KindString,
	arrow.BINARY: types.KindBinary, arrow.LARGE_BINARY: types.KindBinary, arrow.BINARY_VIEW: types.KindBinary,
	arrow.DATE32: types.KindDate, arrow.DATE64: types.KindDate,
	arrow.INTERVAL_MONTHS:   types.KindInterval,
	arrow.INTERVAL_DAY_TIME: types.KindInterval, arrow.INTERVAL_MONTH_DAY_NANO: types.KindInterval,
}

var plainToArrow = [...]arrow.DataType{
	types.KindNull: arrow.Null, types.KindBool: &arrow.BooleanType{},
	types.KindInt8: &arrow.Int8Type{}, types.KindInt16: &arrow.Int16Type{},
	types.KindInt32: &arrow.Int32Type{}, types.KindInt64: &arrow.Int64Type{},
	types.KindUint8: &arrow.Uint8Type{}, types.KindUint16: &arrow.Uint16Type{},
	types.KindUint32: &arrow.Uint32Type{}, types.KindUint64: &arrow.Uint64Type{},
	types.KindFloat32: &arrow.Float32Type{}, types.KindFloat64: &arrow.Float64Type{},
	types.KindString: &arrow.StringType{}, types.KindBinary: &arrow.BinaryType{},
	types.KindDate: &arrow.Date32Type{}, types.KindInterval: &arrow.MonthDayNanoIntervalType{},
}

// SchemaFromArrow returns the columns of an Arrow schema.
func SchemaFromArrow(schema *arrow.Schema) (types.Schema, error) {
	return fieldsFromArrow("column", schema.Fields()...)
}

func fieldsFromArrow(role string, fields ...arrow.Field) ([]types.Field, error) {
	converted := make([]types.Field, len(fields))
	for i, field := range fields {
		t, err := TypeFromArrow(field)
		if err != nil {
			return nil, fmt.Errorf("%s %q: %w", role, field.Name, err)
		}
		converted[i] = types.Field{Name: field.Name, Type: t}
	}
	return converted, nil
}

// TypeFromArrow returns the type of a field. An extension may be the field's type, or only be named in its metadata.
func TypeFromArrow(field arrow.Field) (types.Type, error) {
	t, err := typeFromArrow(field.Type)
	if name, ok := field.Metadata.GetValue(extensionNameKey); ok && !t.HasMeaning() {
		metadata, _ := field.Metadata.GetValue(extensionMetadataKey)
		t.Extension = &types.Extension{Name: name, Metadata: []byte(metadata)}
	}
	return t, err
}

func typeFromArrow(dt arrow.DataType) (types.Type, error) {
	if kind, ok := plainFromArrow[dt.ID()]; ok {
		return types.Type{Kind: kind}, nil
	}
	if t, ok := widened(dt); ok {
		return t, nil
	}
	switch dt := dt.(type) { // Arrow numbers its time units as we do
	case arrow.ExtensionType:
		t, err := typeFromArrow(dt.StorageType())
		t.Extension = &types.Extension{Name: dt.ExtensionName(), Metadata: []byte(dt.Serialize())}
		return t, err
	case *arrow.DictionaryType:
		return typeFromArrow(dt.ValueType)
	case *arrow.Time32Type:
		return types.Type{Kind: types.KindTime, Unit: types.Unit(dt.Unit)}, nil
	case *arrow.Time64Type:
		return types.Type{Kind: types.KindTime, Unit: types.Unit(dt.Unit)}, nil
	case *arrow.TimestampType:
		return types.Type{Kind: types.KindTimestamp, Unit: types.Unit(dt.Unit), Zone: dt.TimeZone}, nil
	case arrow.DecimalType:
		precision, scale := int(dt.GetPrecision()), int(dt.GetScale())
		if dt.ID() != arrow.DECIMAL256 && 0 <= scale && max(scale, 1) <= precision && precision <= types.MaxPrecision {
			return types.Decimal(precision, scale), nil
		}
	case arrow.UnionType:
		return unionFromArrow(dt)
	case *arrow.StructType:
		fields, err := fieldsFromArrow("field", dt.Fields()...)
		return types.Struct(fields...), err
	case *arrow.MapType:
		entry, err := fieldsFromArrow("field", dt.KeyField(), dt.ItemField())
		if err != nil {
			return types.Type{}, err
		}
		return types.Map(entry[0].Type, entry[1].Type), nil
	case *arrow.FixedSizeListType:
		elem, err := TypeFromArrow(dt.ElemField())
		return types.FixedList(elem, int(dt.Len())), err
	case arrow.ListLikeType:
		elem, err := TypeFromArrow(dt.ElemField())
		return types.List(elem), err
	}
	return types.Type{}, fmt.Errorf("the Arrow type %s is not supported: cast it to another first", dt)
}

// SchemaToArrow returns the Arrow schema of the given columns.
func SchemaToArrow(schema types.Schema) *arrow.Schema {
	return arrow.NewSchema(fieldsToArrow(schema), nil)
}

func fieldsToArrow(fields []types.Field) []arrow.Field {
	converted := make([]arrow.Field, len(fields))
	for i, field := range fields {
		converted[i] = FieldToArrow(field)
	}
	return converted
}

// FieldToArrow returns a nullable Arrow field. An extension that is registered with Arrow becomes the field's
// type, and any other is named in its metadata.
func FieldToArrow(field types.Field) arrow.Field {
	converted := arrow.Field{Name: field.Name, Type: storageToArrow(field.Type), Nullable: true}
	extension := field.Type.Extension
	if extension == nil {
		return converted
	}
	if dt := narrowed(field.Type); dt != nil {
		converted.Type = dt
		return converted
	}
	if registered := arrow.GetExtensionType(extension.Name); registered != nil {
		// The registered type remembers a layout that ours forgets, such as the width of a UUID.
		storage := converted.Type
		if _, fixed := registered.StorageType().(*arrow.FixedSizeBinaryType); fixed && field.Type.Kind == types.KindBinary {
			storage = registered.StorageType()
		}
		if dt, err := registered.Deserialize(storage, string(extension.Metadata)); err == nil {
			converted.Type = dt
			return converted
		}
	}
	converted.Metadata = arrow.NewMetadata(
		[]string{extensionNameKey, extensionMetadataKey}, []string{extension.Name, string(extension.Metadata)})
	return converted
}

func storageToArrow(t types.Type) arrow.DataType {
	fields := fieldsToArrow(t.Fields)
	switch t.Kind {
	case types.KindDecimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.KindTime:
		if t.Unit <= types.Milli {
			return &arrow.Time32Type{Unit: arrow.TimeUnit(t.Unit)}
		}
		return &arrow.Time64Type{Unit: arrow.TimeUnit(t.Unit)}
	case types.KindTimestamp:
		return &arrow.TimestampType{Unit: arrow.TimeUnit(t.Unit), TimeZone: t.Zone}
	case types.KindList:
		return arrow.ListOfField(fields[0])
	case types.KindFixedList:
		return arrow.FixedSizeListOfField(t.Size, fields[0])
	case types.KindMap:
		entry := fields[0].Type.(*arrow.StructType)
		key := entry.Field(0)
		key.Nullable = false
		return arrow.MapOfFields(key, entry.Field(1))
	case types.KindStruct:
		return arrow.StructOf(fields...)
	}
	return plainToArrow[t.Kind]
}
