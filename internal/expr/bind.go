package expr

import (
	"fmt"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Cast converts e to a type. It returns e itself if that is its type already.
func Cast(e *Expr, to types.Type) (*Expr, error) { return convert(OpCast, e, to) }

// TryCast is [Cast] with NULL for a value that cannot be converted.
func TryCast(e *Expr, to types.Type) (*Expr, error) { return convert(OpTryCast, e, to) }

func convert(op Op, e *Expr, to types.Type) (*Expr, error) {
	if e.Type.Equal(to) {
		return e, nil
	}
	bound, err := cast.Bind(e.Type, to, op == OpTryCast)
	if err != nil {
		return nil, err
	}
	// Converting a literal now keeps it a literal, which the function that takes it may depend on.
	if e.Op == OpLiteral {
		if value, err := cast.Value(*e.Value, to); err == nil {
			return Literal(value), nil
		}
	}
	return &Expr{Op: op, Type: to, Args: []*Expr{e}, Properties: bound.Properties}, nil
}

// Call applies a scalar function to arguments, casting them as it asks.
func Call(f *function.Scalar, args ...*Expr) (*Expr, error) {
	bound, args, err := BindScalar(f, args)
	if err != nil {
		return nil, err
	}
	return &Expr{Op: OpCall, Type: bound.Result, Name: f.Name, Args: args, Properties: bound.Properties}, nil
}

// BindScalar prepares a scalar function, and returns the arguments cast as it asks.
func BindScalar(f *function.Scalar, args []*Expr) (function.Bound, []*Expr, error) {
	bound, err := f.Bind(describe(args))
	if err != nil {
		return bound, nil, callError(f.Name, args, err)
	}
	args, err = castAll(f.Name, args, bound.Args)
	return bound, args, err
}

// BindAggregate prepares an aggregate function, and returns the arguments cast as it asks.
func BindAggregate(f *function.Aggregate, args []*Expr) (function.BoundAggregate, []*Expr, error) {
	bound, err := f.Bind(describe(args))
	if err != nil {
		return bound, nil, callError(f.Name, args, err)
	}
	args, err = castAll(f.Name, args, bound.Args)
	return bound, args, err
}

func describe(args []*Expr) []function.Arg {
	described := make([]function.Arg, len(args))
	for i, arg := range args {
		described[i] = function.Arg{Type: arg.Type, Constant: arg.Value}
	}
	return described
}

func castAll(name string, args []*Expr, to []types.Type) ([]*Expr, error) {
	converted := make([]*Expr, len(args))
	for i, arg := range args {
		var err error
		if converted[i], err = Cast(arg, to[i]); err != nil {
			return nil, callError(name, args, err)
		}
	}
	return converted, nil
}

func callError(name string, args []*Expr, err error) error {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.String()
	}
	if isOperator(name) && len(args) == 2 {
		return fmt.Errorf("%s %s %s: %w", names[0], name, names[1], err)
	}
	return fmt.Errorf("%s(%s): %w", name, strings.Join(names, ", "), err)
}
