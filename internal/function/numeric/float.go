package numeric

import (
	"math"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func bindFloat[T types.Float](op operator, t types.Type, right function.Arg) function.Bound {
	run := [...]func(out, a, b []T){addFloats[T], subtractFloats[T], multiplyFloats[T], quotientFloats[T], remainderFloats[T]}[op]
	return floatCall(run, t, op.divides() && mayBeZero(right))
}

func bindDivide(args []function.Arg) (function.Bound, error) {
	if !function.Match(args, types.Float64, types.Float64) {
		return function.Bound{}, function.Mismatch("number, number")
	}
	return floatCall(divideFloats, types.Float64, mayBeZero(args[1])), nil
}

func mayBeZero(arg function.Arg) bool {
	if c := arg.Constant; c != nil {
		return c.Compare(types.Value{Type: c.Type}) == 0
	}
	return !arg.IsNull()
}

func floatCall[T types.Float](run func(out, a, b []T), t types.Type, checkDivisor bool) function.Bound {
	return function.Strict(function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		a, b := vector.Values[T](args[0]), vector.Values[T](args[1])
		if checkDivisor {
			for i, divisor := range b {
				if divisor == 0 && !math.IsNaN(float64(a[i])) { // PostgreSQL lets NaN through
					return ErrDivisionByZero
				}
			}
		}
		run(vector.Values[T](result), a, b)
		return nil
	}), t, t, t).FailsIf(checkDivisor)
}

func addFloats[T types.Float](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] + b[i]
	}
}

func subtractFloats[T types.Float](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] - b[i]
	}
}

func multiplyFloats[T types.Float](out, a, b []T) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] * b[i]
	}
}

func divideFloats(out, a, b []float64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] / b[i]
	}
}

func quotientFloats[T types.Float](out, a, b []T) {
	for i := range out {
		out[i] = T(math.Trunc(float64(a[i] / b[i])))
	}
}

func remainderFloats[T types.Float](out, a, b []T) {
	for i := range out {
		out[i] = T(math.Mod(float64(a[i]), float64(b[i])))
	}
}
