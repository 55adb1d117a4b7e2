package expr

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Any reports whether test holds for e or for any expression within it.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) })
}

// CanFail reports whether evaluating e may be an error.
func (e *Expr) CanFail() bool { return e.Any(func(e *Expr) bool { return e.Properties.CanFail }) }

// Volatile reports whether e may give different results for the same row.
func (e *Expr) Volatile() bool { return e.Any(func(e *Expr) bool { return e.Properties.Volatile }) }

// Expensive reports whether e holds a call that should see as few rows as possible.
func (e *Expr) Expensive() bool { return e.Any(func(e *Expr) bool { return e.Properties.Expensive }) }

// Repeatable reports whether e may be evaluated more than once for a row.
func (e *Expr) Repeatable() bool { return !e.Volatile() && !e.Expensive() }

// Columns returns the columns that the expressions read, each once, in the order met.
func Columns(exprs ...*Expr) []Column {
	var columns []Column
	seen := map[ColumnID]bool{}
	for _, e := range exprs {
		e.Any(func(e *Expr) bool {
			if e.Op == OpColumn && !seen[e.Column] {
				seen[e.Column] = true
				columns = append(columns, Column{e.Column, e.Name, e.Type})
			}
			return false
		})
	}
	return columns
}

// IndexOf returns the place of a column among columns, or -1.
func IndexOf(columns []Column, id ColumnID) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.ID == id })
}

// Places returns the place of each wanted column among columns.
func Places(columns, wanted []Column) []int {
	places := make([]int, len(wanted))
	for i, c := range wanted {
		places[i] = IndexOf(columns, c.ID)
	}
	return places
}

// TypesOf returns the type of each expression.
func TypesOf(exprs []*Expr) []types.Type {
	result := make([]types.Type, len(exprs))
	for i, e := range exprs {
		result[i] = e.Type
	}
	return result
}

// Exprs returns the expression of each item.
func Exprs(items []Named) []*Expr {
	result := make([]*Expr, len(items))
	for i, item := range items {
		result[i] = item.Expr
	}
	return result
}

// ColumnsOf returns the column of each item.
func ColumnsOf(items []Named) []Column {
	return slicefn.Map(items, func(item Named) Column { return item.Column })
}

// MapNamed returns the items with each expression replaced by f's result.
func MapNamed(items []Named, f func(*Expr) *Expr) []Named {
	return slicefn.Map(items, func(item Named) Named { return Named{Column: item.Column, Expr: f(item.Expr)} })
}

// Types returns the type of each column.
func Types(columns []Column) []types.Type {
	result := make([]types.Type, len(columns))
	for i, c := range columns {
		result[i] = c.Type
	}
	return result
}

// MapArgs returns e with each argument replaced by f's result. It returns e itself if none changed.
func (e *Expr) MapArgs(f func(*Expr) *Expr) *Expr {
	result := e
	for i, arg := range e.Args {
		if mapped := f(arg); mapped != arg {
			if result == e {
				changed := *e
				changed.Args, result = slices.Clone(e.Args), &changed
			}
			result.Args[i] = mapped
		}
	}
	return result
}

// Rewrite applies f to every node, from the leaves up. It returns e itself if nothing changed.
func (e *Expr) Rewrite(f func(*Expr) *Expr) *Expr {
	return f(e.MapArgs(func(arg *Expr) *Expr { return arg.Rewrite(f) }))
}

// Substitute replaces references to the given columns.
func (e *Expr) Substitute(replacements map[ColumnID]*Expr) *Expr {
	return e.Rewrite(func(e *Expr) *Expr {
		if replacement, ok := replacements[e.Column]; ok && e.Op == OpColumn {
			return replacement
		}
		return e
	})
}

// Equal reports whether two trees are the same. Equal volatile expressions may still differ in value.
func (e *Expr) Equal(o *Expr) bool {
	switch {
	case e == o:
		return true
	case e.Op != o.Op:
		return false
	case e.Op == OpColumn:
		return e.Column == o.Column
	case e.Op == OpLiteral:
		return e.Value.Identical(*o.Value)
	}
	return e.Name == o.Name && e.Comparison == o.Comparison && e.Type.Equal(o.Type) && e.Lambda.equal(o.Lambda) &&
		slices.EqualFunc(e.Values, o.Values, types.Value.Identical) && slices.EqualFunc(e.Args, o.Args, (*Expr).Equal)
}
