package function

import (
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// The adapters in this file turn a Go function of one row into a strict call. They cost a few indirect
// calls a row, so the hottest functions have loops of their own. Go's types are those of [Reader], and
// stand for the SQL types that typeOf gives them; [Bound.Typed] sets others.

func typeOf[T any]() types.Type {
	switch any((*T)(nil)).(type) {
	case *bool:
		return types.Bool
	case *int64:
		return types.Int64
	case *float64:
		return types.Float64
	case *string:
		return types.String
	case *types.Duration:
		return types.Interval
	}
	return types.Null
}

// isElement reports whether a vector holds its values as T, so that they need no reader or writer.
func isElement[T any]() bool {
	switch any((*T)(nil)).(type) {
	case *string, *types.Int128:
		return false
	}
	return true
}

// Fill sets every row of result to what f gives for it.
func Fill[R any](result *vector.Vector, f func(row int) (R, error)) error {
	write := Writer[R](result)
	for row := range result.Len {
		value, err := f(row)
		if err != nil {
			return err
		}
		write(row, value)
	}
	return nil
}

// Checked1 adapts a function of one argument that can fail.
func Checked1[A, R any](f func(A) (R, error)) Bound {
	return Strict(Stateless(func(result *vector.Vector, args []*vector.Vector) error {
		a := Reader[A](args[0])
		return Fill(result, func(row int) (R, error) { return f(a(row)) })
	}), typeOf[R](), typeOf[A]()).FailsIf(true)
}

// Checked2 adapts a function of two arguments that can fail.
func Checked2[A, B, R any](f func(A, B) (R, error)) Bound {
	return Strict(Stateless(func(result *vector.Vector, args []*vector.Vector) error {
		a, b := Reader[A](args[0]), Reader[B](args[1])
		return Fill(result, func(row int) (R, error) { return f(a(row), b(row)) })
	}), typeOf[R](), typeOf[A](), typeOf[B]()).FailsIf(true)
}

// Checked3 adapts a function of three arguments that can fail.
func Checked3[A, B, C, R any](f func(A, B, C) (R, error)) Bound {
	return Strict(Stateless(func(result *vector.Vector, args []*vector.Vector) error {
		a, b, c := Reader[A](args[0]), Reader[B](args[1]), Reader[C](args[2])
		return Fill(result, func(row int) (R, error) { return f(a(row), b(row), c(row)) })
	}), typeOf[R](), typeOf[A](), typeOf[B](), typeOf[C]()).FailsIf(true)
}

// Pure1 adapts a function of one argument that has a result for every input.
func Pure1[A, R any](f func(A) R) Bound {
	if isElement[A]() && isElement[R]() {
		return Strict(Flat(func(result *vector.Vector, args []*vector.Vector) error {
			out := vector.Values[R](result)
			for i, a := range vector.Values[A](args[0])[:len(out)] {
				out[i] = f(a)
			}
			return nil
		}), typeOf[R](), typeOf[A]())
	}
	return Checked1(func(a A) (R, error) { return f(a), nil }).FailsIf(false)
}

// Pure2 adapts a function of two arguments that has a result for every input.
func Pure2[A, B, R any](f func(A, B) R) Bound {
	if isElement[A]() && isElement[B]() && isElement[R]() {
		return Strict(Flat(func(result *vector.Vector, args []*vector.Vector) error {
			out := vector.Values[R](result)
			a, b := vector.Values[A](args[0])[:len(out)], vector.Values[B](args[1])[:len(out)]
			for i := range out {
				out[i] = f(a[i], b[i])
			}
			return nil
		}), typeOf[R](), typeOf[A](), typeOf[B]())
	}
	return Checked2(func(a A, b B) (R, error) { return f(a, b), nil }).FailsIf(false)
}
