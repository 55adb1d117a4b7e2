package daft

import (
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func numberFunctions() []family {
	reciprocal := func(of string) meaning {
		return inFloat(func(_ *site, args []operand) term { return fn("daft.divide", double(1), fn(of, terms(args)...)) })
	}
	return []family{
		each("e pi try_divide bin is_nan is_inf", same),
		each("abs ceil floor", func(name string) meaning { return keepingType(same(name)) }),
		each("hypot exp expm1 arctan arctan2 sinh cosh tanh arcsinh degrees radians", func(name string) meaning { return inFloat(same(name)) }),
		each("ln log2 log10 log1p sin cos tan arcsin arccos arccosh arctanh", func(name string) meaning { return inFloat(same("daft." + name)) }),
		{
			"negate": keepingType(same("-")),
			"sign": unary(func(_ *site, x operand) term {
				if x.Type.IsFloat() {
					return to(fn("daft.sign", x), x.Type)
				}
				return to(fn("sign", x), x.Type)
			}),
			"round": binary(func(_ *site, x, places operand) term {
				if x.Type.Kind == types.KindDecimal {
					return fn("round", x, places)
				}
				return fn("round", to(x, floatFor(x.Type)), places)
			}),
			"sqrt":  unary(func(_ *site, x operand) term { return to(fn("daft.sqrt", x), floatFor(x.Type)) }),
			"cbrt":  unary(func(_ *site, x operand) term { return to(fn("cbrt", x), floatFor(x.Type)) }),
			"power": binary(func(_ *site, x, y operand) term { return to(fn("daft.power", x, y), floatOf(x)) }),
			"log": binary(func(_ *site, x, base operand) term {
				return to(fn("daft.divide", fn("daft.ln", x), fn("daft.ln", base)), floatOf(x))
			}),
			"csc": reciprocal("daft.sin"), "sec": reciprocal("daft.cos"), "cot": reciprocal("daft.tan"),
			"not_nan":   unary(func(_ *site, x operand) term { return not(fn("isnan", x)) }),
			"fill_nan":  inSupertype("fill_nan"),
			"clip":      ternary(clip),
			"pmod":      binary(positiveRemainder),
			"factorial": unary(factorial),
			"conv":      ternary(func(_ *site, x, from, base operand) term { return fn("daft.conv", to(x, types.String), from, base) }),

			"great_circle_distance": taking(4, 4, greatCircle),
		},
		each("dot_product euclidean_distance cosine_distance", func(name string) meaning { return measure(name, nil) }),
		{
			"cosine_similarity":   measure("cosine_similarity", null(types.Float64)),
			"pearson_correlation": measure("pearson_correlation", null(types.Float64)),
			"jaccard_similarity":  measure("jaccard_similarity", double(1)),
			"hamming_distance":    same("hamming_distance").giving(types.Uint32),
		},
	}
}

func keepingType(m meaning) meaning {
	return unary(func(c *site, x operand) term {
		if !x.Type.IsInteger() && !x.Type.IsFloat() {
			return m(c, []operand{x})
		}
		return to(m(c, []operand{x}), x.Type)
	})
}

// floatOf is FLOAT if all the arguments are, and otherwise DOUBLE.
func floatOf(args ...operand) types.Type {
	if slices.ContainsFunc(args, func(x operand) bool { return x.Type.Kind != types.KindFloat32 }) {
		return types.Float64
	}
	return types.Float32
}

func inFloat(m meaning) meaning {
	return func(c *site, args []operand) term { return to(m(c, args), floatOf(args...)) }
}

// inSupertype is the meaning of a function of the registry whose arguments have one type.
func inSupertype(name string) meaning {
	return func(c *site, args []operand) term {
		values, _ := c.unified(args...)
		return fn(name, values...)
	}
}

// clip lets NaN through, and takes it for no bound.
func clip(c *site, x, low, high operand) term {
	values, t := c.unified(x, low, high)
	if !t.IsFloat() {
		return fn("clip", values...)
	}
	nan := to(double(math.NaN()), t)
	return choose(fn("isnan", x), nan, fn("clip", values[0], fn("nullif", values[1], nan), values[2]))
}

func positiveRemainder(c *site, x, y operand) term {
	sides, t := c.unified(x, y)
	return to(fn("pmod", sides[0], fn("nullif", sides[1], bigint(0))), sumType(t))
}

func factorial(_ *site, n operand) term {
	const most = 20 // whose factorial is a BIGINT
	return choose(within(n, 0, most), to(fn("factorial", n), types.Int64), nil)
}

func within(x term, low, high int64) term {
	return allOf(compare(x, types.Ge, bigint(low)), compare(x, types.Le, bigint(high)))
}

func greatCircle(_ *site, args []operand) term {
	onEarth := allOf(within(args[0], -90, 90), within(args[1], -180, 180), within(args[2], -90, 90), within(args[3], -180, 180))
	return choose(onEarth, fn("great_circle_distance", terms(args)...), nil)
}

// measure is the meaning of a function of two vectors, with what it gives in place of NaN if that is not nil.
func measure(name string, undefined term) meaning {
	return binary(func(_ *site, x, y operand) term {
		result := fn(name, fn("daft.zero_nulls", x), fn("daft.zero_nulls", y))
		if undefined != nil {
			return fn("fill_nan", result, undefined)
		}
		return result
	})
}
