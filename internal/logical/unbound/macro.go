package unbound

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Macro is a relation that stands for a query over its input, which can be written only once the input's
// columns are known. The binder binds Operand for those, and then binds what Expand returns in the macro's place.
type Macro interface {
	Relation
	// Operand returns the input.
	Operand() Relation
	// Expand returns the query, given the columns that a star over the input gives. Its errors have their places.
	Expand(columns types.Schema, evaluate Evaluator) (Relation, error)
}

// Evaluator runs a small query now, with the CTEs that a macro can see, and returns its rows.
type Evaluator func(query Relation) ([][]types.Value, error)

// The functions below are shorthands for writing expansions.

func exact(name string) Name { return Name{Text: name, Exact: true} }

func column(name string) *Column { return &Column{Path: []Name{exact(name)}} }

func call(pos Pos, function string, args ...Expr) *Call {
	return &Call{Pos: pos, Function: function, Args: args}
}

func text(s string) *Literal { return &Literal{Value: types.StringValue(s)} }

func integer(n int) *Literal { return &Literal{Value: types.IntValue(types.Int64, int64(n))} }

func everyColumn() []Item { return []Item{{Expr: &Star{}}} }

// numbered returns a name for a column that only an expansion sees.
func numbered(role string, i int) string { return role + " #" + strconv.Itoa(i+1) }

// unread returns the columns that nothing within nodes names.
func unread(columns types.Schema, nodes ...any) types.Schema {
	read := map[Name]bool{}
	noteNames(reflect.ValueOf(nodes), read)
	return slices.DeleteFunc(slices.Clone(columns), func(f types.Field) bool {
		return read[exact(f.Name)] || read[Name{Text: strings.ToLower(f.Name)}]
	})
}

// noteNames adds the name of each [Column] within v, in lower case unless it is exact. It skips subqueries.
func noteNames(v reflect.Value, names map[Name]bool) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		switch node := v.Interface().(type) {
		case Relation, *Literal:
		case *Column:
			name := node.Path[0]
			if !name.Exact {
				name.Text = strings.ToLower(name.Text)
			}
			names[name] = true
		default:
			noteNames(v.Elem(), names)
		}
	case reflect.Slice:
		for i := range v.Len() {
			noteNames(v.Index(i), names)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				noteNames(value, names)
			}
		}
	}
}

func passAll(columns types.Schema) []Item {
	items := make([]Item, len(columns))
	for i, f := range columns {
		items[i] = Item{Expr: column(f.Name)}
	}
	return items
}
