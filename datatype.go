package tailrace

import (
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

// DataType is the type of a column. Any type can hold NULL. One that was described wrongly is an error when a
// plan that uses it runs. Compare types with [DataType.Equal].
type DataType struct {
	t   types.Type
	err error
}

// Type is a type as SQL spells it, such as "BIGINT", "DECIMAL(10,2)", "FLOAT[3]" or "MAP(VARCHAR, DATE)".
func Type(name string) DataType {
	t, err := sql.ParseType(name)
	return DataType{t, err}
}

// TypeOf is the type that values of T become.
func TypeOf[T any]() DataType {
	e, err := newEncoder(reflect.TypeFor[T]())
	return DataType{e.t, err}
}

// TypeOfArrow is the type that Arrow arrays of the given type become. That may be an extension type.
func TypeOfArrow(dt arrow.DataType) DataType {
	t, err := arrowconv.TypeFromArrow(arrow.Field{Type: dt})
	return DataType{t, err}
}

// String spells the type as SQL does.
func (t DataType) String() string {
	if t.err != nil {
		return "invalid type: " + t.err.Error()
	}
	return t.t.String()
}

// Equal reports whether two types are valid and the same.
func (t DataType) Equal(other DataType) bool {
	return t.err == nil && other.err == nil && t.t.Equal(other.t)
}

// Field is a column of a [Schema].
type Field struct {
	Name string
	Type DataType
}

// Schema lists the columns of a table.
type Schema []Field

// Arrow returns the schema that [DataFrame.Batches] gives these columns. An extension type that is not
// registered with Arrow is named in its field's metadata.
func (s Schema) Arrow() *arrow.Schema {
	columns := make(types.Schema, len(s))
	for i, field := range s {
		columns[i] = types.Field{Name: field.Name, Type: field.Type.t}
	}
	return arrowconv.SchemaToArrow(columns)
}
