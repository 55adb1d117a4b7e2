package numeric

import (
	"context"
	"fmt"
	"math/big"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// operator is an arithmetic operator whose result is exact when its operands are.
type operator uint8

const (
	add operator = iota
	subtract
	multiply
	quotient
	remainder
)

func (op operator) String() string { return [...]string{"+", "-", "*", "//", "%"}[op] }

func (op operator) divides() bool { return op >= quotient }

// numberType returns the type of an argument that must be a number. A bare NULL takes the fallback.
func numberType(arg function.Arg, fallback types.Type) types.Type {
	if arg.Type.Kind == types.KindNull {
		return fallback
	}
	return arg.Type.Storage()
}

func (op operator) bind(args []function.Arg) (function.Bound, error) {
	if !function.Match(args, types.Float64, types.Float64) {
		return function.Bound{}, function.Mismatch("number, number")
	}
	left := numberType(args[0], numberType(args[1], types.Int32))
	right := numberType(args[1], left)
	common, _ := cast.Common(left, right)
	switch {
	case common.Kind == types.KindFloat32:
		return bindFloat[float32](op, common, args[1]), nil
	case common.Kind == types.KindFloat64:
		return bindFloat[float64](op, common, args[1]), nil
	case common.IsInteger():
		return newExact(op, common, common, common).bind(args, integerLoop(op, common)), nil
	}
	e := newExact(op, decimalOperand(left), decimalOperand(right), op.decimalResult(left, right))
	return e.bind(args, e.decimalLoop()), nil
}

// exact is an operator on integers or decimals of particular types.
type exact struct {
	op                    operator
	left, right, result   types.Type
	leftShift, rightShift int // the powers of ten that bring the operands to one scale
	resultShift           int // the power of ten, never positive, that brings a product to the result's scale
	least, greatest       types.Int128
}

func newExact(op operator, left, right, result types.Type) *exact {
	e := &exact{op: op, left: left, right: right, result: result}
	e.least, e.greatest = result.Range()
	if scale := max(left.Scale, right.Scale); op == multiply {
		e.resultShift = int(result.Scale) - int(left.Scale+right.Scale)
	} else {
		e.leftShift, e.rightShift = int(scale-left.Scale), int(scale-right.Scale)
	}
	return e
}

// loop is the fast path of an operator, and reports whether its results can be trusted. At most one
// operand is constant, and neither if the operator divides.
type loop func(result, left, right *vector.Vector) bool

func (e *exact) bind(args []function.Arg, newLoop func() loop) function.Bound {
	canFail := e.canFail(args[0], args[1])
	return function.Strict(func(context.Context) function.Kernel {
		var spreadLeft, spreadRight function.Spreader
		fast := newLoop()
		return func(result *vector.Vector, args []*vector.Vector) error {
			left, right := args[0], args[1]
			if e.op.divides() {
				right = spreadRight.Spread(right, result.Len)
			}
			if e.op.divides() || right.Form == vector.Constant {
				left = spreadLeft.Spread(left, result.Len)
			}
			if fast != nil && fast(result, left, right) {
				return nil
			}
			return e.slow(result, left, right, canFail)
		}
	}, e.result, e.left, e.right).FailsIf(canFail)
}

// canFail tries the extremes of the operands, which are where results are largest.
func (e *exact) canFail(left, right function.Arg) bool {
	if left.IsNull() || right.IsNull() {
		return false
	}
	if e.op.divides() && right.Constant == nil {
		return true
	}
	for _, a := range extremes(left, e.left) {
		for _, b := range extremes(right, e.right) {
			if _, ok := e.apply(a, b); !ok {
				return true
			}
		}
	}
	return false
}

func extremes(arg function.Arg, t types.Type) []types.Int128 {
	if arg.Constant != nil {
		return []types.Int128{arg.Constant.Bits}
	}
	least, greatest := t.Range()
	return []types.Int128{least, greatest}
}

func (e *exact) slow(result, left, right *vector.Vector, canFail bool) error {
	readLeft, readRight := function.Reader[types.Int128](left), function.Reader[types.Int128](right)
	return function.Fill(result, func(row int) (types.Int128, error) {
		a, b := readLeft(row), readRight(row)
		n, ok := e.apply(a, b)
		switch {
		case ok || !canFail: // if it cannot fail, the row is NULL
			return n, nil
		case e.op.divides() && b == types.Int128{}:
			return n, ErrDivisionByZero
		}
		return n, overflow(fmt.Sprintf("%s %s %s", types.Value{Type: e.left, Bits: a}, e.op, types.Value{Type: e.right, Bits: b}), e.result)
	})
}

func overflow(expression string, t types.Type) error {
	return fmt.Errorf("overflow: %s is out of range for %s", expression, t)
}

// apply computes one result, and reports whether there is one.
func (e *exact) apply(a, b types.Int128) (types.Int128, bool) {
	if e.op.divides() && b == (types.Int128{}) {
		return b, false
	}
	x, okX := a.Rescale(e.leftShift)
	y, okY := b.Rescale(e.rightShift)
	n, ok := x, okX && okY
	switch {
	case !ok:
	case e.op == add:
		n, ok = x.CheckedAdd(y)
	case e.op == subtract:
		n, ok = x.CheckedAdd(y.Neg())
	case e.op == multiply:
		n, ok = x.CheckedMul(y)
		n, _ = n.Rescale(e.resultShift)
	case e.op == quotient:
		n, _ = x.QuoRem(y)
	default:
		_, n = x.QuoRem(y)
	}
	if !ok {
		n, ok = e.applyBig(a, b)
	}
	return n, ok && n.Between(e.least, e.greatest)
}

// applyBig is for results that may fit although a step on the way to them passes 128 bits.
func (e *exact) applyBig(a, b types.Int128) (types.Int128, bool) {
	x, y := a.Big(), b.Big()
	x.Mul(x, types.Pow10(e.leftShift).Big())
	y.Mul(y, types.Pow10(e.rightShift).Big())
	[...]func(x, y *big.Int) *big.Int{x.Add, x.Sub, x.Mul, x.Quo, x.Rem}[e.op](x, y)
	divisor := types.Pow10(-e.resultShift).Big()
	half := new(big.Int).Quo(divisor, big.NewInt(2))
	x.Add(x, half.Mul(half, big.NewInt(int64(x.Sign()))))
	return types.Int128FromBig(x.Quo(x, divisor))
}
