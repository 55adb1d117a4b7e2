package eval

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

type compare struct {
	comparison  types.Comparison
	left, right operand
	selector    func(sel []uint32, a, b *vector.Vector) []uint32

	sel    []uint32
	result *vector.Vector
}

// operand brings one side of a comparison into a form that kernels take: nested values become sort keys.
type operand struct {
	node  node
	flat  *vector.Vector
	keys  *row.Keys
	value *vector.Vector
}

func newOperand(n node, t types.Type) operand {
	if t.IsNested() {
		return operand{node: n, keys: row.NewKeys([]types.Type{t})}
	}
	return operand{node: n, flat: vector.New(t)}
}

func (o *operand) evaluate(in rows, keepConstant bool) (err error) {
	switch o.value, err = o.node.evaluate(in); {
	case err != nil:
	case o.keys != nil:
		o.value = keyOf(o.keys, o.value)
	case !keepConstant || o.value.Form != vector.Constant:
		o.value = o.flat.Flatten(o.value)
	}
	return err
}

func keyOf(keys *row.Keys, v *vector.Vector) *vector.Vector {
	keys.Set(&vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}})
	return keys.Batch.Columns[0]
}

func newCompare(c types.Comparison, t types.Type, left, right node) *compare {
	n := &compare{comparison: c, left: newOperand(left, t), right: newOperand(right, t), result: vector.New(types.Bool)}
	if t.IsNested() {
		t = types.Binary
	}
	switch c {
	case types.NotDistinct:
		c = types.Eq
	case types.Distinct:
		c = types.Ne
	}
	n.selector = kernel.Selector(t, c)
	return n
}

// holds returns the places of the rows whose elements satisfy the comparison, be they NULL or not.
func (c *compare) holds(in rows) ([]uint32, error) {
	if err := c.left.evaluate(in, false); err != nil {
		return nil, err
	}
	if err := c.right.evaluate(in, true); err != nil {
		return nil, err
	}
	c.sel = selection(c.sel, in.len())
	return c.selector(c.sel, c.left.value, c.right.value), nil
}

func (c *compare) nullIsValue() bool {
	return c.comparison == types.NotDistinct || c.comparison == types.Distinct
}

func (c *compare) selectTrue(in rows) ([]uint32, error) {
	if c.nullIsValue() {
		if _, err := c.evaluate(in); err != nil {
			return nil, err
		}
		return in.toNumbers(kernel.SelectFlag(c.sel, vector.Values[bool](c.result), true)), nil
	}
	places, err := c.holds(in)
	if err != nil {
		return nil, err
	}
	return in.toNumbers(DropNulls(DropNulls(places, c.left.value), c.right.value)), nil
}

func (c *compare) evaluate(in rows) (*vector.Vector, error) {
	places, err := c.holds(in)
	if err != nil {
		return nil, err
	}
	values := falses(c.result, in.len())
	for _, place := range places {
		values[place] = true
	}
	switch left, right := c.left.value, c.right.value; {
	case !left.MayHaveNulls() && !right.MayHaveNulls():
	case c.nullIsValue():
		for i := range values {
			if leftNull, rightNull := left.IsNull(i), right.IsNull(i); leftNull || rightNull {
				values[i] = (leftNull == rightNull) == (c.comparison == types.NotDistinct)
			}
		}
	default:
		addNulls(c.result.WritableNulls(), left)
		addNulls(c.result.WritableNulls(), right)
	}
	return c.result, nil
}

// Up to shortList values, comparing with each is quicker than a lookup.
const shortList = 8

// inList returns the function that tests for one of values.
func inList(t types.Type, values []types.Value) function.Bound {
	present := slices.DeleteFunc(slices.Clone(values), func(v types.Value) bool { return v.Null })
	return function.Bound{
		Result:     types.Bool,
		Properties: function.Properties{Strict: true},
		NewKernel: func(context.Context) function.Kernel {
			keys := row.NewKeys([]types.Type{t})
			members := vector.New(row.KeyTypes([]types.Type{t})[0])
			members.Append(keyOf(keys, vector.FromValues(t, present...)), 0, len(present))
			find := findByLookup(members)
			if members.Len <= shortList {
				find = findByComparing(members)
			}
			return func(result *vector.Vector, args []*vector.Vector) error {
				found := falses(result, result.Len)
				find(found, keyOf(keys, args[0]))
				if len(present) < len(values) { // what is not found might equal the NULL
					for i, isFound := range found {
						result.WritableNulls()[i] = !isFound
					}
				}
				return nil
			}
		},
	}
}

func findByComparing(members *vector.Vector) func(found []bool, v *vector.Vector) {
	selector, member := kernel.Selector(members.Type, types.Eq), vector.New(members.Type)
	var sel []uint32
	return func(found []bool, v *vector.Vector) {
		for i := range members.Len {
			member.SetConstant(members, i, v.Len)
			sel = selector(selection(sel, v.Len), v, member)
			for _, place := range sel {
				found[place] = true
			}
		}
	}
}

func findByLookup(members *vector.Vector) func(found []bool, v *vector.Vector) {
	layout := members.Type.Layout()
	bytesOf := func(v *vector.Vector, i int) []byte {
		if layout == types.LayoutView {
			return v.Bytes(i)
		}
		return v.Data[i*layout.Width():][:layout.Width()]
	}
	set := make(map[string]bool, members.Len)
	for i := range members.Len {
		set[string(bytesOf(members, i))] = true
	}
	return func(found []bool, v *vector.Vector) {
		for i := range found {
			found[i] = set[string(bytesOf(v, i))]
		}
	}
}
