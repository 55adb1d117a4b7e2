package numeric

import (
	"fmt"
	"math"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// rounding is a way to drop digits.
type rounding uint8

const (
	nearest rounding = iota // halves go away from zero
	towardZero
	down
	up
	nearestEven // halves go to the even neighbour
)

func roundings() []function.Scalar {
	return []function.Scalar{
		{Name: "round", Bind: function.Overload(nearest.bind, nearest.bindPlaces),
			Doc: doc("round(x[, places])", "x to the nearest, with halves away from zero. Negative places are before the point.", "round(2.345, 2)", "2.35")},
		{Name: "round_even", Aliases: []string{"roundbankers"}, Bind: function.Overload(nearestEven.bind, nearestEven.bindPlaces),
			Doc: doc("round_even(x[, places])", "x to the nearest, with halves to the even neighbour.", "round_even(2.345, 2)", "2.34")},
		{Name: "trunc", Bind: function.Overload(towardZero.bind, towardZero.bindPlaces),
			Doc: doc("trunc(x[, places])", "x rounded towards zero.", "trunc(-2.7)", "-2")},
		{Name: "floor", Bind: down.bind,
			Doc: doc("floor(x)", "x rounded down.", "floor(-2.1)", "-3")},
		{Name: "ceil", Aliases: []string{"ceiling"}, Bind: up.bind,
			Doc: doc("ceil(x)", "x rounded up.", "ceil(2.1)", "3")},
		{Name: "even", Bind: function.Forms(function.Pure1(func(f float64) float64 { return math.Copysign(2*math.Ceil(math.Ceil(math.Abs(f))/2), f) })),
			Doc: doc("even(x)", "x rounded away from zero to an even number.", "even(2.1)", "4.0")},
	}
}

func (r rounding) float() func(float64) float64 {
	return [...]func(float64) float64{math.Round, math.Trunc, math.Floor, math.Ceil, math.RoundToEven}[r]
}

// drop removes the last digits of n.
func (r rounding) drop(n types.Int128, digits int) types.Int128 {
	if r == nearest {
		n, _ = n.Rescale(-digits)
		return n
	}
	unit := types.Pow10(min(digits, types.MaxPrecision))
	quo, rem := n.QuoRem(unit)
	sign := rem.Sign()
	away := r == down && sign < 0 || r == up && sign > 0
	if r == nearestEven && digits <= types.MaxPrecision {
		pastHalf := rem.Abs().Compare(unit.Sub(rem.Abs()))
		away = pastHalf > 0 || pastHalf == 0 && quo.Lo&1 == 1
	}
	if away {
		return quo.Add(types.Int128From(int64(sign)))
	}
	return quo
}

// bind rounds to a whole number. A decimal keeps its precision, which leaves room for a carry.
func (r rounding) bind(args []function.Arg) (function.Bound, error) {
	return unary(func(t types.Type) function.Bound {
		result := t
		result.Scale = 0
		return function.Pure1(func(n types.Int128) types.Int128 { return r.drop(n, int(t.Scale)) }).Typed(result, t)
	}, r.float())(args)
}

// maxPlaces is beyond the digits of any number, on either side of the point.
const maxPlaces = 400

// bindPlaces rounds to a number of places after the point, or before it if that is negative.
func (r rounding) bindPlaces(args []function.Arg) (function.Bound, error) {
	if !function.Match(args, types.Float64, types.Int64) {
		return function.Bound{}, function.Mismatch("number, integer")
	}
	t := numberType(args[0], types.Int32)
	switch t.Kind {
	case types.KindFloat64:
		return function.Pure2(r.floatPlaces), nil
	case types.KindFloat32:
		return function.Pure2(func(f float32, places int64) float32 {
			return float32(r.floatPlaces(float64(f), places))
		}).Typed(t, t, types.Int64), nil
	}
	result, places := t, args[1].Constant
	keepsWhole := places != nil && places.Bits.Sign() >= 0
	if places != nil {
		result.Scale = uint8(min(max(places.Int(), 0), int64(t.Scale)))
	}
	if t.Kind == types.KindDecimal && result.Scale == t.Scale && !keepsWhole {
		result.Precision = min(t.Precision+1, types.MaxPrecision)
	}
	hasRoom := r == towardZero || keepsWhole || result.Precision-result.Scale > t.Precision-t.Scale
	return r.exactPlaces(t, result, !hasRoom), nil
}

func (r rounding) exactPlaces(t, result types.Type, canFail bool) function.Bound {
	least, greatest := result.Range()
	return function.Checked2(func(n types.Int128, places int64) (types.Int128, error) {
		kept := int(min(max(places, -maxPlaces), int64(result.Scale)))
		rounded, ok := r.drop(n, int(t.Scale)-kept).Rescale(int(result.Scale) - kept)
		if canFail && (!ok || !rounded.Between(least, greatest)) {
			return n, overflow(fmt.Sprintf("round(%s, %d)", types.Value{Type: t, Bits: n}, places), result)
		}
		return rounded, nil
	}).Typed(result, t, types.Int64).FailsIf(canFail)
}

func (r rounding) floatPlaces(f float64, places int64) float64 {
	places = min(max(places, -maxPlaces), maxPlaces)
	scale := math.Pow10(int(max(places, -places)))
	rounded := r.float()(f*scale) / scale
	if places < 0 {
		rounded = r.float()(f/scale) * min(scale, math.MaxFloat64)
	}
	if math.IsNaN(rounded) || math.IsInf(rounded, 0) { // f has no digits that far out
		return f
	}
	return rounded
}
