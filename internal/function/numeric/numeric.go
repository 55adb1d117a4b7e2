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
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// ErrDivisionByZero is the error of every operator that divides.
var ErrDivisionByZero = errors.New("division by zero; nullif(divisor, 0) gives NULL instead")

var doc = function.Describe

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	return slices.Concat(arithmetic(), roundings(), choices(), powers(), trigonometry(), wholeNumbers(), constants())
}

func arithmetic() []function.Scalar {
	return []function.Scalar{
		{Name: "+", Bind: function.Overload(add.bind, unary(identity, keep)),
			Doc: doc("x + y", "The sum.", "0.1 + 0.2", "0.3")},
		{Name: "-", Bind: function.Overload(subtract.bind, unary(negate, func(f float64) float64 { return -f })),
			Doc: doc("x - y\n-x", "The difference, or the negation.", "2 - 5", "-3")},
		{Name: "*", Bind: multiply.bind,
			Doc: doc("x * y", "The product.", "1.5 * 1.5", "2.25")},
		{Name: "/", Bind: bindDivide,
			Doc: doc("x / y", "The quotient, as a DOUBLE.", "7 / 2", "3.5")},
		{Name: "//", Aliases: []string{"div"}, Bind: quotient.bind,
			Doc: doc("x // y", "The quotient, rounded towards zero.", "-7 // 2", "-3")},
		{Name: "%", Aliases: []string{"mod"}, Bind: remainder.bind,
			Doc: doc("x % y", "The remainder, with the sign of x.", "-7 % 3", "-1")},
		{Name: "pmod", Bind: bindPositiveRemainder,
			Doc: doc("pmod(x, y)", "The remainder, which is never negative if y is positive.", "pmod(-7, 3)", "2")},
		{Name: "try_divide", Bind: function.Forms(function.ByRow(tryDivide, types.Float64, types.Float64, types.Float64)),
			Doc: doc("try_divide(x, y)", "x / y, or NULL if y is zero.", "try_divide(1, 0)", "NULL")},
		{Name: "abs", Bind: unary(abs, math.Abs),
			Doc: doc("abs(x)", "The absolute value.", "abs(-1.5)", "1.5")},
		{Name: "sign", Bind: bindSign,
			Doc: doc("sign(x)", "-1, 0 or 1.", "sign(-8)", "-1")},
		{Name: "signbit", Bind: function.Forms(function.Pure1(math.Signbit)),
			Doc: doc("signbit(x)", "Whether x is negative or is the negative zero.", "signbit('-0'::DOUBLE)", "true")},
		{Name: "isnan", Aliases: []string{"is_nan"}, Bind: function.Forms(function.Pure1(math.IsNaN)),
			Doc: doc("isnan(x)", "Whether x is NaN.", "isnan('-nan'::DOUBLE)", "true")},
		{Name: "isinf", Aliases: []string{"is_inf"}, Bind: function.Forms(function.Pure1(func(f float64) bool { return math.IsInf(f, 0) })),
			Doc: doc("isinf(x)", "Whether x is either infinity.", "isinf('-inf'::DOUBLE)", "true")},
		{Name: "isfinite", Bind: function.Forms(function.Pure1(func(f float64) bool { return math.Abs(f) <= math.MaxFloat64 })),
			Doc: doc("isfinite(x)", "Whether x is neither infinite nor NaN.", "isfinite('nan'::DOUBLE)", "false")},
		{Name: "nextafter", Bind: function.Forms(function.Pure2(math.Nextafter)),
			Doc: doc("nextafter(x, y)", "The DOUBLE that follows x in the direction of y.", "nextafter(1e0, 2e0) - 1", "2.220446049250313e-16")},
	}
}

func constants() []function.Scalar {
	constant := func(f float64) function.Binder {
		return function.Forms(function.Always(types.FloatValue(types.Float64, f), nil))
	}
	return []function.Scalar{
		{Name: "pi", Bind: constant(math.Pi),
			Doc: doc("pi()", "The number π.", "pi()", "3.141592653589793")},
		{Name: "e", Bind: constant(math.E),
			Doc: doc("e()", "Euler's number.", "e()", "2.718281828459045")},
		{Name: "random", Bind: function.Forms(function.ByRow(random, types.Float64).AsVolatile()),
			Doc: doc("random()", "A DOUBLE drawn evenly from 0 up to, but not including, 1.", "random() < 1", "true")},
		{Name: "random_int", Bind: function.Forms(function.Checked2(randomInteger).AsVolatile()),
			Doc: doc("random_int(low, high)", "A BIGINT drawn evenly from low to high, both included.", "random_int(1, 6) BETWEEN 1 AND 6", "true")},
	}
}

func random(r *function.Row) error { return function.Set(r, rand.Float64()) }

func randomInteger(low, high int64) (int64, error) {
	switch count := uint64(high-low) + 1; {
	case low > high:
		return 0, fmt.Errorf("the low bound %d is above the high bound %d", low, high)
	case count == 0: // every integer
		return int64(rand.Uint64()), nil
	default:
		return low + int64(rand.Uint64N(count)), nil
	}
}

func tryDivide(r *function.Row) error {
	if r.Float(1) == 0 {
		return r.SetNull()
	}
	return function.Set(r, r.Float(0)/r.Float(1))
}

func bindPositiveRemainder(args []function.Arg) (function.Bound, error) {
	if !function.Match(args, types.Float64, types.Float64) {
		return function.Bound{}, function.Mismatch("number, number")
	}
	t, _ := cast.CommonOf(function.Types(args))
	if t = numberType(function.Arg{Type: t}, types.Int32); t.IsFloat() {
		return function.Checked2(positiveFloatRemainder), nil
	}
	return function.Checked2(positiveRemainder).Typed(t, t, t), nil
}

func positiveRemainder(x, y types.Int128) (types.Int128, error) {
	if y.Sign() == 0 {
		return y, ErrDivisionByZero
	}
	_, rest := x.QuoRem(y)
	if rest.Sign() < 0 && y.Sign() > 0 {
		rest = rest.Add(y)
	}
	return rest, nil
}

func positiveFloatRemainder(x, y float64) (float64, error) {
	if y == 0 {
		return 0, ErrDivisionByZero
	}
	rest := math.Mod(x, y)
	if rest < 0 && y > 0 {
		rest = math.Mod(rest+y, y) // for the sum may round to y
	}
	return rest, nil
}
