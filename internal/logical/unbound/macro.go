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
	exists, read := map[Name]bool{}, map[Name]bool{}
	for _, f := range columns {
		exists[exact(f.Name)], exists[folded(Name{Text: f.Name})] = true, true
	}
	eachColumn(reflect.ValueOf(nodes), func(c *Column) {
		name := folded(c.Path[0])
		if !exists[name] && len(c.Path) > 1 { // it is a table's
			name = folded(c.Path[1])
		}
		read[name] = true
	})
	return slices.DeleteFunc(slices.Clone(columns), func(f types.Field) bool { return read[exact(f.Name)] || read[folded(Name{Text: f.Name})] })
}

func folded(name Name) Name {
	if !name.Exact {
		name.Text = strings.ToLower(name.Text)
	}
	return name
}

// eachColumn calls visit for each [Column] within v, but for those of subqueries.
func eachColumn(v reflect.Value, visit func(*Column)) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		switch node := v.Interface().(type) {
		case Relation, *Literal:
		case *Column:
			visit(node)
		default:
			eachColumn(v.Elem(), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			eachColumn(v.Index(i), visit)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				eachColumn(value, visit)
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
