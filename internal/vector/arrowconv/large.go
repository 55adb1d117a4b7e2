package arrowconv

import "github.com/apache/arrow-go/v18/arrow"

// Large returns a schema from [SchemaToArrow] with 64-bit offsets for its text, binaries and lists. The storage of
// an extension stays as it is.
func Large(schema *arrow.Schema) *arrow.Schema {
	return arrow.NewSchema(largeFields(schema.Fields()), nil)
}

func largeFields(fields []arrow.Field) []arrow.Field {
	large := make([]arrow.Field, len(fields))
	for i, field := range fields {
		if large[i] = field; !field.HasMetadata() {
			large[i].Type = largeType(field.Type)
		}
	}
	return large
}

func largeType(dt arrow.DataType) arrow.DataType {
	switch dt := dt.(type) {
	case *arrow.StringType:
		return &arrow.LargeStringType{}
	case *arrow.BinaryType:
		return &arrow.LargeBinaryType{}
	case *arrow.ListType:
		return arrow.LargeListOfField(largeFields(dt.Fields())[0])
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(dt.Len(), largeFields(dt.Fields())[0])
	case *arrow.MapType:
		entry := largeFields([]arrow.Field{dt.KeyField(), dt.ItemField()})
		return arrow.MapOfFields(entry[0], entry[1])
	case *arrow.StructType:
		return arrow.StructOf(largeFields(dt.Fields())...)
	case arrow.UnionType:
		return arrow.UnionOf(dt.Mode(), largeFields(dt.Fields()), dt.TypeCodes())
	}
	return dt
}
