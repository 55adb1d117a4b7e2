package daft

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// This file has the shorthands in which meanings are written.

func terms(args []operand) []term {
	list := make([]term, len(args))
	for i, arg := range args {
		list[i] = arg
	}
	return list
}

// fn calls a function of the registry.
func fn(name string, args ...term) term { return &unbound.Call{Function: name, Args: args} }

// to is SQL's cast.
func to(e term, t types.Type) term { return &unbound.Cast{Arg: e, Type: t} }

func constant(v types.Value) term { return &unbound.Literal{Value: v} }
func null(t types.Type) term      { return constant(types.NullValue(t)) }
func truth(b bool) term           { return constant(types.BoolValue(b)) }
func bigint(n int64) term         { return constant(types.IntValue(types.Int64, n)) }
func double(f float64) term       { return constant(types.FloatValue(types.Float64, f)) }
func varchar(s string) term       { return constant(types.StringValue(s)) }

// emptyList returns a list without elements, which can also stand for their type in a call of a kernel.
func emptyList(elem types.Type) term { return constant(types.Value{Type: types.List(elem)}) }

func isNull(e term) term  { return &unbound.IsNull{Arg: e} }
func not(e term) term     { return &unbound.Not{Arg: e} }
func notNull(e term) term { return not(isNull(e)) }

func allOf(conditions ...term) term { return &unbound.Logic{Operands: conditions} }
func anyOf(conditions ...term) term { return &unbound.Logic{Or: true, Operands: conditions} }

func compare(x term, c types.Comparison, y term) term {
	return &unbound.Compare{Comparison: c, Left: x, Right: y}
}

// choose is CASE. With a nil otherwise, that is NULL.
func choose(condition, then, otherwise term) term {
	return &unbound.Case{Branches: []unbound.Branch{{When: condition, Then: then}}, Else: otherwise}
}

func fieldOf(record term, name string) term { return fn("struct_extract", record, varchar(name)) }

// elementName is the name of the column that Python's element() is.
const elementName = "element()"

// overElements calls one of the functions that take a lambda, such as list_transform. Positions count from 1.
func overElements(function string, list term, body func(element, position term) term) term {
	names := []unbound.Name{exact(elementName), exact("position()")}
	return fn(function, list, &unbound.Lambda{Parameters: names, Body: body(&unbound.Column{Path: names[:1]}, &unbound.Column{Path: names[1:]})})
}

func isList(t types.Type) bool { return t.Kind == types.KindList || t.Kind == types.KindFixedList }

func isUntyped(t types.Type) bool { return t.Kind == types.KindNull }
