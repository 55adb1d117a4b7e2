package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// call is what tells one of the functions from another.
type call struct {
	name        string
	args        []types.Type // the first ones, which are not options
	result      types.Type
	concurrency int // by default
	batching    function.Batching
	// rows answers the rows in which no argument is NULL.
	rows func(b *batch, rows []int) error
}

// batch is a kernel at work.
type batch struct {
	ctx     context.Context
	args    []*vector.Vector
	result  *vector.Vector
	name    string
	bad     function.BadValues // nil if a failure is to end the query
	rejects string
	literal func() ([][]float32, error) // the embedding of a text that is the same in every row
}

// eachRow returns the call that makes a request for each row. Answers differ widely in time, so rows go apart.
func eachRow(name string, args []types.Type, result types.Type, answer func(ctx context.Context, args []types.Value) (types.Value, error)) call {
	return call{
		name: name, args: args, result: result, concurrency: 32, batching: function.Batching{Least: 1, Most: 1, Apart: true},
		rows: func(b *batch, rows []int) error {
			for _, row := range rows {
				values := make([]types.Value, len(b.args))
				for i, arg := range b.args {
					values[i] = arg.Value(row)
				}
				if value, err := answer(b.ctx, values); err == nil {
					b.result.SetValue(row, value)
				} else if err := b.fail(err, row); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func (c call) bind(args []function.Arg, o *function.Options) (function.Bound, error) {
	rejects, hasRejects := o.Text("rejects")
	policies := []string{"raise", "null"}
	if hasRejects {
		policies = policies[1:]
	}
	nulls := o.Choice("on_error", policies...) == "null"
	if hasRejects && rejects == "" {
		o.Failf("option rejects takes the path of a file")
	}
	concurrency := o.Int("concurrency", c.concurrency, 1, maxConcurrency)
	return function.Bound{
		Args: slices.Concat(c.args, function.Types(args[len(c.args):])), Result: c.result,
		Properties:  function.Properties{CanFail: true, Expensive: true, Waits: true},
		Concurrency: concurrency, Batching: c.batching,
		NewKernel: func(ctx context.Context) function.Kernel {
			b := &batch{ctx: ctx, name: c.name, rejects: rejects}
			if bad := function.BadValuesOf(ctx); nulls && bad != nil {
				b.bad = bad
				bad.Expect(rejects)
			}
			return func(result *vector.Vector, args []*vector.Vector) error {
				b.result, b.args = result, args[:len(c.args)]
				return c.rows(b, b.present())
			}
		},
	}, o.Err
}

// present returns the rows in which no argument is NULL, and makes the others' results NULL.
func (b *batch) present() (rows []int) {
	for row := range b.result.Len {
		if slices.ContainsFunc(b.args, func(arg *vector.Vector) bool { return arg.IsNull(row) }) {
			b.result.SetNull(row)
		} else {
			rows = append(rows, row)
		}
	}
	return rows
}

// fail applies the policy for bad rows to some that failed together.
func (b *batch) fail(err error, rows ...int) error {
	switch _, isFatal := errors.AsType[fatal](err); {
	case b.ctx.Err() != nil:
		return b.ctx.Err()
	case isFatal:
		return fmt.Errorf("%s: %w", b.name, err)
	case b.bad == nil:
		return fmt.Errorf("%s: %s: %w (on_error 'null' gives NULL for such rows)", b.name, describe(b.args[0].Value(rows[0])), err)
	}
	for _, row := range rows {
		b.result.SetNull(row)
		given := describe(b.args[0].Value(row))
		if err := b.bad.Null(function.BadValue{Function: b.name, Arguments: given, Reason: given + ": " + err.Error()}, b.rejects); err != nil {
			return err
		}
	}
	return nil
}
