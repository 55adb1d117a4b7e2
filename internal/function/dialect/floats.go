package dialect

import (
	"math"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/numeric"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// floats give NaN or an infinity, as IEEE 754 has it, where SQL's functions fail.
func floats() kernels {
	one := func(f func(float64) float64) function.Binder { return function.Forms(function.Pure1(f)) }
	two := func(f func(x, y float64) float64) function.Binder { return function.Forms(function.Pure2(f)) }
	return kernels{
		"divide": function.Forms(function.Strict(function.Flat(divide), types.Float64, types.Float64, types.Float64)),
		"mod":    two(mod), "power": two(math.Pow),
		"sqrt": one(math.Sqrt), "ln": one(math.Log), "log2": one(math.Log2), "log1p": one(math.Log1p),
		"sin": one(math.Sin), "cos": one(math.Cos), "tan": one(math.Tan),
		"arcsin": one(math.Asin), "arccos": one(numeric.Acos), "log10": one(numeric.Log10), "arccosh": one(math.Acosh), "arctanh": one(math.Atanh),
		"half": one(toHalf),
		"sign": one(func(f float64) float64 {
			if math.IsNaN(f) {
				return f
			}
			return math.Copysign(1, f)
		}),
	}
}

func divide(result *vector.Vector, args []*vector.Vector) error {
	out := vector.Values[float64](result)
	a, b := vector.Values[float64](args[0])[:len(out)], vector.Values[float64](args[1])[:len(out)]
	for i := range out {
		out[i] = a[i] / b[i]
	}
	return nil
}

// toHalf rounds to the nearest float of 16 bits.
func toHalf(f float64) float64 {
	const digits, leastExponent, greatest = 11, -13, 65504
	_, exponent := math.Frexp(f)
	step := math.Ldexp(1, max(exponent, leastExponent)-digits)
	if f = math.RoundToEven(f/step) * step; math.Abs(f) > greatest {
		return f * math.Inf(1)
	}
	return f
}

// mod is math.Mod, which is many times slower. While the quotient is small, and was not rounded
// up, a fused multiply-add gives the exact remainder.
func mod(x, y float64) float64 {
	a, b := math.Abs(x), math.Abs(y)
	quotient := math.Trunc(a / b)
	if rest := math.FMA(-quotient, b, a); quotient < 1<<52 && rest >= 0 {
		return math.Copysign(rest, x)
	}
	return math.Mod(x, y)
}
