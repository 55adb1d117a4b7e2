package daft

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func operatorFunctions() []family {
	return []family{
		each("+ - * / // %", func(op string) meaning {
			return binary(func(c *site, x, y operand) term { return arithmetic(c, op, x, y) })
		}),
		each("<< >>", func(op string) meaning {
			return binary(func(_ *site, x, y operand) term { return to(fn(op, x, y), x.Type) })
		}),
		{
			"==": comparison(types.Eq), "!=": comparison(types.Ne), "<": comparison(types.Lt), "<=": comparison(types.Le),
			">": comparison(types.Gt), ">=": comparison(types.Ge), "eq_null_safe": comparison(types.NotDistinct),
			"&": bitwise("&", allOf), "|": bitwise("|", anyOf),
			"^":   bitwise("xor", func(sides ...term) term { return compare(sides[0], types.Ne, sides[1]) }),
			"not": unary(func(_ *site, x operand) term { return not(x) }),
		},
	}
}

func arithmetic(c *site, op string, x, y operand) term {
	either := func(kinds ...types.Kind) bool {
		return slices.Contains(kinds, x.Type.Kind) || slices.Contains(kinds, y.Type.Kind)
	}
	switch {
	case op == "+" && either(types.KindString, types.KindBinary):
		sides, _ := c.unified(x, y)
		return fn("||", sides...)
	case either(types.KindDate, types.KindTime, types.KindTimestamp, types.KindInterval):
		return timeArithmetic(c, op, x, y)
	case x.Type.Kind == types.KindFixedList && y.Type.Kind == types.KindFixedList:
		return elementwise(c, op, x, y)
	case op == "/" && y.Constant != nil && y.Constant.Compare(types.Value{Type: y.Type}) != 0:
		return fn("/", x, y)
	case op == "/":
		return fn("daft.divide", x, y)
	}
	sides, t := c.unified(x, y)
	if op == "%" {
		t = remainderType(x.Type, y.Type, t)
		sides = []term{to(x, t), to(y, t)}
	}
	switch {
	case op == "*" && either(types.KindDecimal) && either(types.KindFloat32):
		return to(fn(op, sides...), types.Float32)
	case isUntyped(t):
		return x
	case t.Kind == types.KindDecimal:
		return fn(op, to(x, decimalBeside(x.Type, t)), to(y, decimalBeside(y.Type, t)))
	case t.IsFloat() && op == "//":
		return fn("floor", to(fn("daft.divide", sides...), t))
	case t.IsFloat() && op == "%":
		return to(fn("daft.mod", sides...), t)
	}
	return to(fn(op, sides...), t)
}

// decimalBeside returns the type of an operand in decimal arithmetic.
func decimalBeside(t, common types.Type) types.Type {
	if t.IsNumeric() {
		return asDecimal(t)
	}
	return common
}

// remainderType is unsigned if either integer is, so that the remainder of a hash is exact.
func remainderType(a, b, common types.Type) types.Type {
	switch {
	case a.IsInteger() && b.IsInteger() && a.IsSigned() != b.IsSigned():
		widest := max(a.Layout().Width(), b.Layout().Width())
		return map[int]types.Type{1: types.Uint8, 2: types.Uint16, 4: types.Uint32, 8: types.Uint64}[widest]
	case a.IsFloat() && b.IsInteger():
		return a
	case a.IsInteger() && b.IsFloat():
		return b
	}
	return common
}

// elementwise is arithmetic on two embeddings, or other lists of one fixed size.
func elementwise(c *site, op string, x, y operand) term {
	if x.Type.Size != y.Type.Size {
		return c.failf("the sizes of %s and %s differ", x.Type, y.Type)
	}
	results := overElements("list_transform", x, func(element, position term) term {
		return c.daft(op, element, fn("list_extract", y, position))
	})
	return c.then(choose(notNull(y), results, nil), func(_ *site, list operand) term {
		t := types.FixedList(list.Type.Elem(), int(x.Type.Size))
		t.Extension = x.Type.Extension
		return to(list, t)
	})
}

// timeArithmetic adds durations as counts, since they are exact lengths of time and an interval's days are not.
func timeArithmetic(c *site, op string, x, y operand) term {
	if op == "+" && x.Type.Kind == types.KindInterval && y.Type.Kind != types.KindInterval {
		x, y = y, x
	}
	a, b := x.Type, y.Type
	counted := func(t types.Type, x, y term) term { return fromCount(fn(op, x, y), t) }
	switch isPoint := a.Kind == types.KindDate || a.Kind == types.KindTimestamp; {
	case isUntyped(b):
		return null(a)
	case op != "+" && op != "-":
	case isDuration(a) && isDuration(b):
		sides, t := c.unified(x, y)
		return counted(t, countOf(sides[0]), countOf(sides[1]))
	case a.Kind == types.KindDate && isDuration(b):
		return counted(a, countOf(x), fn("//", countOf(y), bigint(types.SecondsPerDay*unitOf(b).PerSecond())))
	case a.Kind == types.KindTimestamp && isDuration(b):
		return counted(a, countOf(x), rescaled(countOf(y), unitOf(b), a.Unit))
	case isPoint && b.Kind == types.KindInterval:
		return to(fn(op, x, y), a)
	case op == "-" && a.Kind == types.KindDate && b.Kind == types.KindDate:
		return fromCount(fn("*", fn("-", x, y), bigint(types.SecondsPerDay)), types.DurationIn(types.Second))
	case op == "-" && a.Kind == types.KindTimestamp && b.Kind == types.KindTimestamp:
		unit := max(a.Unit, b.Unit)
		return counted(types.DurationIn(unit), rescaled(countOf(x), a.Unit, unit), rescaled(countOf(y), b.Unit, unit))
	}
	return fn(op, x, y)
}

// comparison stays a plain one wherever it can, so that it reaches the scan. Daft orders NaN as SQL does.
func comparison(how types.Comparison) meaning {
	return binary(func(c *site, x, y operand) term {
		if holdsValues := func(t types.Type) bool { return isList(t) || t.Kind == types.KindStruct }; how != types.NotDistinct &&
			holdsValues(x.Type) && holdsValues(y.Type) {
			return compareNested(c, how, x, y)
		}
		sides := comparands(c, x, y)
		return compare(sides[0], how, sides[1])
	})
}

// compareNested is NULL where that hangs on a NULL in a list or a struct. In SQL, such a NULL is a value.
func compareNested(c *site, how types.Comparison, x, y operand) term {
	sides, _ := c.unified(x, y)
	if how == types.Eq || how == types.Ne {
		return compare(fn("daft.differ", sides...), how, bigint(0))
	}
	return compare(fn("daft.order", sides...), how, bigint(0))
}

// comparands casts what SQL would not compare as Daft does: a boolean beside a number, and a timestamp beside a date.
func comparands(c *site, args ...operand) []term {
	has := func(test func(types.Type) bool) bool {
		return slices.ContainsFunc(args, func(x operand) bool { return test(x.Type) })
	}
	hasNumber, hasDate := has(types.Type.IsNumeric), has(types.Date.Equal)
	sides := terms(args)
	for i, x := range args {
		switch {
		case x.Type.Kind == types.KindBool && hasNumber:
			sides[i] = to(x, types.Int8)
		case x.Type.Kind == types.KindTimestamp && hasDate:
			sides[i] = to(x, types.Date)
		case x.Type.Is(types.PythonName):
			c.failf("Python objects cannot be compared here; cast them, or compare them in a function")
		case !x.Type.HasMeaning():
			sides[i] = to(x, x.Type.Storage())
		}
	}
	return sides
}

func bitwise(function string, logic func(...term) term) meaning {
	return binary(func(c *site, x, y operand) term {
		sides, t := c.unified(x, y)
		if t.Kind == types.KindBool || isUntyped(t) {
			return logic(sides...)
		} else if x.Type.IsInteger() && y.Type.IsInteger() && t.IsFloat() {
			t = types.Uint64 // Daft refuses a hash with a plain integer for a mask
			sides = []term{to(x, t), to(y, t)}
		}
		return to(fn(function, sides...), t)
	})
}
