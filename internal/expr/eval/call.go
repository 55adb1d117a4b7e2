package eval

import (
	"context"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// call runs a function's kernel, and deals with NULLs for it if it is strict.
type call struct {
	function.Properties
	source *expr.Expr
	kernel function.Kernel
	args   []node

	values       vector.Batch
	flat         []*vector.Vector
	nulls        []bool
	present, all []uint32
	narrower     vector.Narrower
	result, wide *vector.Vector
}

func newCall(ctx context.Context, source *expr.Expr, bound function.Bound, args []node) *call {
	return &call{
		Properties: bound.Properties, source: source, kernel: bound.NewKernel(ctx), args: args,
		values: vector.Batch{Columns: make([]*vector.Vector, len(args))}, flat: make([]*vector.Vector, len(args)),
		result: vector.New(bound.Result), wide: vector.New(bound.Result),
	}
}

func (c *call) evaluate(in rows) (_ *vector.Vector, err error) {
	c.values.Len = in.len()
	for i, arg := range c.args {
		if c.values.Columns[i], err = arg.evaluate(in); err != nil {
			return nil, err
		}
	}
	if !c.Strict || !c.findNulls() {
		return c.result, c.run(&c.values)
	}
	if c.CanFail || c.Expensive || !slices.Contains(c.nulls, false) {
		return c.runWithoutNulls()
	}
	if err := c.run(&c.values); err != nil {
		return nil, err
	}
	for row, null := range c.result.Nulls {
		c.nulls[row] = c.nulls[row] || null
	}
	c.result.Nulls = c.nulls
	return c.result, nil
}

// findNulls notes the rows in which an argument is NULL, and reports whether there are any.
func (c *call) findNulls() bool {
	if !slices.ContainsFunc(c.values.Columns, (*vector.Vector).MayHaveNulls) {
		return false
	}
	c.nulls = vector.Resize(c.nulls, c.values.Len)
	clear(c.nulls)
	for _, v := range c.values.Columns {
		addNulls(c.nulls, v)
	}
	return slices.Contains(c.nulls, true)
}

// addNulls sets the flags of the rows of v that are NULL.
func addNulls(nulls []bool, v *vector.Vector) {
	switch {
	case !v.MayHaveNulls():
	case v.Form == vector.Flat:
		flags := vector.BytesOf(nulls)
		for row, null := range vector.BytesOf(v.Nulls) {
			flags[row] |= null
		}
	default:
		for row := range nulls {
			nulls[row] = nulls[row] || v.IsNull(row)
		}
	}
}

func (c *call) run(args *vector.Batch) error {
	for i, v := range args.Columns {
		if v.Form == vector.Indexed {
			if c.flat[i] == nil {
				c.flat[i] = vector.New(v.Type)
			}
			args.Columns[i] = c.flat[i].Flatten(v)
		}
	}
	c.result.Reset(args.Len)
	err := c.kernel(c.result, args.Columns)
	if err == nil || c.Waits { // a function that waits names itself, and its error may be the query's cancellation
		return err
	}
	return fmt.Errorf("in %.200s: %w", c.source, err)
}

// runWithoutNulls gives the kernel only the rows that have no NULL, and spreads its results out again.
func (c *call) runWithoutNulls() (*vector.Vector, error) {
	n := c.values.Len
	c.present = kernel.SelectFlag(selection(c.present, n), c.nulls, false)
	if len(c.present) == 0 {
		c.wide.Reset(1)
		c.wide.SetNull(0)
		c.wide.Form, c.wide.Len = vector.Constant, n
		return c.wide, nil
	}
	present := c.narrower.Narrow(&c.values, c.present)
	c.values.Len = present.Len
	copy(c.values.Columns, present.Columns)
	if err := c.run(&c.values); err != nil {
		return nil, err
	}
	c.all = vector.Resize(c.all, n)
	clear(c.all)
	for place, row := range c.present {
		c.all[row] = uint32(place)
	}
	c.wide.Gather(c.result, c.all)
	for row, null := range c.nulls {
		if null {
			c.wide.SetNull(row)
		}
	}
	return c.wide, nil
}

var not = function.Bound{
	Result:     types.Bool,
	Properties: function.Properties{Strict: true},
	NewKernel: func(context.Context) function.Kernel {
		flat := vector.New(types.Bool)
		return func(result *vector.Vector, args []*vector.Vector) error {
			for row, value := range flat.Flatten(args[0]).Data {
				result.Data[row] = value ^ 1
			}
			return nil
		}
	},
}

type isNull struct {
	arg    node
	result *vector.Vector
}

func (n *isNull) evaluate(in rows) (*vector.Vector, error) {
	v, err := n.arg.evaluate(in)
	if err != nil {
		return nil, err
	}
	addNulls(falses(n.result, in.len()), v)
	return n.result, nil
}

// falses makes v a vector of n FALSE rows, and returns its values.
func falses(v *vector.Vector, n int) []bool {
	v.Reset(n)
	clear(v.Data)
	return vector.Values[bool](v)
}
