package daft

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// valueFunctions take values of any type, or none.
func valueFunctions() []family {
	return []family{
		each("uuidv4 uuidv7", same),
		{
			"is_null":   unary(func(_ *site, x operand) term { return isNull(x) }),
			"not_null":  unary(func(_ *site, x operand) term { return notNull(x) }),
			"fill_null": inSupertype("coalesce"),
			"coalesce":  inSupertype("coalesce"),
			"when":      firstThatHolds,
			"is_in":     isIn,
			"between": ternary(func(c *site, x, low, high operand) term {
				values := comparands(c, x, low, high)
				return &unbound.Between{Arg: values[0], Low: values[1], High: values[2]}
			}),
			"length": unary(func(_ *site, x operand) term {
				if isUntyped(x.Type) {
					return x
				}
				return to(fn("length", x), types.Uint64)
			}),
			"hash":       hash,
			"row_id":     same("row_id").giving(types.Uint64),
			"random_int": binary(randomInteger),
		},
	}
}

// firstThatHolds takes pairs of a condition and a value, and then the value otherwise. Unlike CASE, it ends with
// NULL at a condition that is NULL.
func firstThatHolds(c *site, args []operand) term {
	if len(args) < 3 || len(args)%2 == 0 {
		return c.failf("it cannot take %d arguments", len(args))
	}
	var results []operand
	for pair := range slices.Chunk(args, 2) {
		results = append(results, pair[len(pair)-1])
	}
	values, t := c.unified(results...)
	choice := &unbound.Case{Else: values[len(values)-1]}
	for i, value := range values[:len(values)-1] {
		choice.Branches = append(choice.Branches, unbound.Branch{When: args[2*i], Then: value}, unbound.Branch{When: isNull(args[2*i]), Then: null(t)})
	}
	return choice
}

// isIn takes a value, and then either a constant list or separate items.
func isIn(c *site, args []operand) term {
	if len(args) < 2 {
		return c.failf("it cannot take %d arguments", len(args))
	}
	x, list := args[0], args[1]
	if option[bool](c, "separate") || list.Constant == nil || !isList(list.Type) {
		values := comparands(c, args...)
		return &unbound.In{Arg: values[0], List: values[1:]}
	}
	in := &unbound.In{Arg: comparands(c, x)[0]}
	for _, item := range list.Constant.Items {
		in.List = append(in.List, constant(item))
	}
	return in
}

// hash takes the values and then the seed, which is a bare NULL if there is none.
func hash(c *site, args []operand) term {
	if len(args) < 2 {
		return c.failf("it needs a value")
	}
	values, seed := args[:len(args)-1], args[len(args)-1]
	result := to(seed, types.Uint64)
	for _, x := range values {
		if x.Type.Is(types.PythonName) {
			return c.failf("Python objects cannot be hashed here; cast them first")
		}
		result = fn("daft.hash", x, result, varchar(option[string](c, "function")))
	}
	return result
}

// randomInteger with a seed depends on that and the row's number alone, so that any run gives the same.
func randomInteger(c *site, low, high operand) term {
	seed := option[*uint64](c, "seed")
	if seed == nil {
		return fn("random_int", low, high)
	}
	return fn("daft.drawn", fn("row_id"), bigint(int64(*seed)), low, high)
}
