package daft

import (
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// supertype returns the type in which Daft mixes values of two types. Unlike [cast.Common] it keeps a FLOAT
// beside small integers, takes booleans for numbers, and makes text of any plain value that meets text.
func supertype(a, b types.Type) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Equal(b) || isUntyped(a):
		return b, true
	case a.Kind == types.KindBool && b.IsNumeric():
		return b, true
	case a.IsInteger() && b.Kind == types.KindFloat32 && a.Layout().Width() <= 2:
		return b, true
	case a.IsSigned() && b.Kind == types.KindUint64:
		return types.Float64, true
	case a.IsInteger() && b.Kind == types.KindDecimal:
		a = asDecimal(a)
	case b.Kind == types.KindString && a.Kind < b.Kind, a.Kind == types.KindString && b.Kind > types.KindBinary && !b.IsNested():
		return types.String, true
	case a.Kind == types.KindList && b.Kind == types.KindList:
		elem, ok := supertype(a.Elem(), b.Elem())
		return types.List(elem), ok
	case isDuration(a) && isDuration(b):
		return types.DurationIn(max(unitOf(a), unitOf(b))), true
	}
	return cast.Common(a, b)
}

// asDecimal returns the decimal that Daft takes an integer type for, and any other type as it is.
func asDecimal(t types.Type) types.Type {
	if !t.IsInteger() {
		return t
	}
	return types.Decimal(map[int]int{1: 3, 2: 5, 4: 10, 8: 20}[t.Layout().Width()], 0)
}

// floatFor returns the type of what a root or a rounding makes of a number.
func floatFor(t types.Type) types.Type {
	if result, _ := supertype(t, types.Float32); result.IsFloat() && !isUntyped(t) {
		return result
	}
	return types.Float64
}

func isDuration(t types.Type) bool {
	_, ok := t.DurationUnit()
	return ok
}

// unitOf returns the unit of a duration, time or timestamp.
func unitOf(t types.Type) types.Unit {
	if unit, ok := t.DurationUnit(); ok {
		return unit
	}
	return t.Unit
}

// unified casts the arguments to their supertype, and returns that too.
func (c *site) unified(args ...operand) ([]term, types.Type) {
	common := types.Null
	for _, arg := range args {
		next, ok := supertype(common, arg.Type)
		if !ok {
			c.failf("it cannot mix %s and %s; add a cast", common, arg.Type)
			return terms(args), common
		}
		common = next
	}
	list := make([]term, len(args))
	for i, arg := range args {
		list[i] = conversion{}.of(arg, arg.Type, common)
	}
	return list, common
}
