// Package numeric declares arithmetic and the mathematical functions.
//
// Integers and decimals are exact, and a result that does not fit its type is an error. Their
// operators have two paths. The fast one is a loop with no branches, which only notes whether any row
// left the range that it can vouch for. The slow one then redoes the batch a row at a time, in as many
// bits as it takes, and gives the true results or names the row that has none.
//
// Floats follow IEEE 754, except that dividing by zero and leaving a function's domain are errors.
package numeric

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// ErrDivisionByZero is the error of every operator that divides.
var ErrDivisionByZero = errors.New("division by zero; nullif(divisor, 0) gives NULL instead")

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	return []function.Scalar{
		{Name: "+", Bind: function.Overload(add.bind, unary(identity, keep))},
		{Name: "-", Bind: function.Overload(subtract.bind, unary(negate, func(f float64) float64 { return -f }))},
		{Name: "*", Bind: multiply.bind},
		{Name: "/", Bind: bindDivide},
		{Name: "//", Aliases: []string{"div"}, Bind: quotient.bind},
		{Name: "%", Aliases: []string{"mod"}, Bind: remainder.bind},
		{Name: "abs", Bind: unary(abs, math.Abs)},
		{Name: "sign", Bind: bindSign},
		{Name: "round", Bind: function.Overload(nearest.bind, nearest.bindPlaces)},
		{Name: "trunc", Bind: function.Overload(towardZero.bind, towardZero.bindPlaces)},
		{Name: "floor", Bind: down.bind},
		{Name: "ceil", Aliases: []string{"ceiling"}, Bind: up.bind},
		{Name: "sqrt", Bind: function.Forms(function.Checked1(sqrt))},
		{Name: "power", Aliases: []string{"pow"}, Bind: function.Forms(function.Checked2(power))},
		{Name: "exp", Bind: function.Forms(function.Pure1(math.Exp))},
		{Name: "ln", Bind: logarithm(math.Log)},
		{Name: "log10", Aliases: []string{"log"}, Bind: logarithm(log10)},
		{Name: "log2", Bind: logarithm(math.Log2)},
		{Name: "isnan", Bind: function.Forms(function.Pure1(math.IsNaN))},
		{Name: "isinf", Bind: function.Forms(function.Pure1(func(f float64) bool { return math.IsInf(f, 0) }))},
		{Name: "pi", Bind: function.Forms(function.Always(types.FloatValue(types.Float64, math.Pi), nil))},
		{Name: "random", Bind: function.Forms(function.Bound{
			Result: types.Float64, Properties: function.Properties{Volatile: true}, NewKernel: function.Stateless(random),
		})},
		{Name: "greatest", Bind: extreme(1)},
		{Name: "least", Bind: extreme(-1)},
	}
}

func random(result *vector.Vector, _ []*vector.Vector) error {
	return function.Fill(result, func(int) (float64, error) { return rand.Float64(), nil })
}

func sqrt(f float64) (float64, error) {
	if f < 0 {
		return 0, errors.New("cannot take the square root of " + floatText(f))
	}
	return math.Sqrt(f), nil
}

func power(base, exponent float64) (float64, error) {
	result := math.Pow(base, exponent)
	if base == 0 && exponent < 0 || math.IsNaN(result) && !math.IsNaN(base) && !math.IsNaN(exponent) {
		return 0, errors.New("cannot raise " + floatText(base) + " to the power " + floatText(exponent))
	}
	return result, nil
}

func logarithm(log func(float64) float64) function.Binder {
	return function.Forms(function.Checked1(func(f float64) (float64, error) {
		if f <= 0 {
			return 0, errors.New("cannot take the logarithm of " + floatText(f))
		}
		return log(f), nil
	}))
}

// log10 is exact for powers of ten, where Go's can be a last digit short.
func log10(f float64) float64 {
	log := math.Log10(f)
	if whole := math.Round(log); math.Pow10(int(whole)) == f {
		return whole
	}
	return log
}

func floatText(f float64) string { return types.FloatValue(types.Float64, f).String() }
