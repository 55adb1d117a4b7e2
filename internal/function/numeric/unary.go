package numeric

import (
	"cmp"
	"fmt"
	"math"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// unary binds a function of one number, which keeps a float's type, and leaves others to bindExact.
func unary(bindExact func(t types.Type) function.Bound, float func(float64) float64) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		if !function.Match(args, types.Float64) {
			return function.Bound{}, function.Mismatch("number")
		}
		switch t := numberType(args[0], types.Int32); t.Kind {
		case types.KindFloat64:
			return function.Pure1(float), nil
		case types.KindFloat32:
			return function.Pure1(func(f float32) float32 { return float32(float(float64(f))) }).Typed(t, t), nil
		default:
			return bindExact(t), nil
		}
	}
}

func keep[T any](value T) T { return value }

func identity(t types.Type) function.Bound { return function.Pure1(keep[types.Int128]).Typed(t, t) }

func negate(t types.Type) function.Bound { return sameType(t, "-", types.Int128.Neg) }

func abs(t types.Type) function.Bound { return sameType(t, "abs", types.Int128.Abs) }

// sameType binds f, which can leave the range of t only if it does so at one of the ends.
func sameType(t types.Type, name string, f func(types.Int128) types.Int128) function.Bound {
	least, greatest := t.Range()
	if f(least).Between(least, greatest) && f(greatest).Between(least, greatest) {
		return function.Pure1(f).Typed(t, t)
	}
	return function.Checked1(func(n types.Int128) (types.Int128, error) {
		if result := f(n); result.Between(least, greatest) {
			return result, nil
		}
		return n, overflow(fmt.Sprintf("%s(%s)", name, types.Value{Type: t, Bits: n}), t)
	}).Typed(t, t)
}

func bindSign(args []function.Arg) (function.Bound, error) {
	if !function.Match(args, types.Float64) {
		return function.Bound{}, function.Mismatch("number")
	}
	return function.Pure1(func(f float64) int8 {
		if math.IsNaN(f) {
			return 0
		}
		return int8(cmp.Compare(f, 0))
	}).Typed(types.Int8, types.Float64), nil
}
