package eval

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

type literal struct{ constant *vector.Vector }

func (l literal) evaluate(in rows) (*vector.Vector, error) {
	l.constant.Len = in.len()
	return l.constant, nil
}

type column struct {
	at       int
	narrower vector.Narrower
}

func (c *column) evaluate(in rows) (*vector.Vector, error) {
	if in.sel == nil {
		return in.batch.Columns[c.at], nil
	}
	return c.narrower.NarrowOne(in.batch.Columns[c.at], in.sel), nil
}

// computed remembers the last result of a node, in case a later expression reuses it.
type computed struct {
	expr   *expr.Expr
	node   node
	reused bool

	in     rows
	result *vector.Vector
	truths truths
}

func (c *computed) evaluate(in rows) (_ *vector.Vector, err error) {
	c.in = in
	c.result, err = c.node.evaluate(in)
	return c.result, err
}

func (c *computed) selectTrue(in rows) ([]uint32, error) {
	if f, ok := c.node.(filter); ok && !c.reused {
		return f.selectTrue(in)
	}
	return c.truths.of(c, in)
}

// reuse takes its rows from an earlier result for the same rows or more.
type reuse struct {
	of       *computed
	places   []uint32
	narrower vector.Narrower
}

func (r *reuse) evaluate(in rows) (*vector.Vector, error) {
	if in.len() == r.of.in.len() {
		return r.of.result, nil
	}
	return r.narrower.NarrowOne(r.of.result, r.of.in.placesOf(&r.places, in.sel)), nil
}

// filterOf returns the filter that selects where a boolean node is TRUE.
func filterOf(n node) filter {
	if f, ok := n.(filter); ok {
		return f
	}
	return &computed{node: n}
}

// truths selects the TRUE rows of boolean vectors.
type truths struct{ sel []uint32 }

func (t *truths) of(n node, in rows) ([]uint32, error) {
	v, err := n.evaluate(in)
	if err != nil {
		return nil, err
	}
	return in.toNumbers(t.places(v)), nil
}

func (t *truths) places(v *vector.Vector) []uint32 {
	t.sel = selection(t.sel, v.Len)
	switch v.Form {
	case vector.Constant:
		if v.IsNull(0) || !vector.Values[bool](v)[0] {
			return nil
		}
		return append(t.sel[:0], vector.Sequence(0, v.Len)...)
	case vector.Indexed:
		return DropNulls(kernel.SelectLookup(t.sel, v.Index, vector.Values[bool](v.Base)), v)
	}
	return DropNulls(kernel.SelectFlag(t.sel, vector.Values[bool](v), true), v)
}

// selection returns room for a kernel to select among n rows.
func selection(scratch []uint32, n int) []uint32 { return vector.Resize(scratch, n+kernel.Slack) }

// DropNulls removes from sel, in place, the rows of v that are NULL.
func DropNulls(sel []uint32, v *vector.Vector) []uint32 {
	if !v.MayHaveNulls() {
		return sel
	}
	if v.Form != vector.Flat {
		return slices.DeleteFunc(sel, func(row uint32) bool { return v.IsNull(int(row)) })
	}
	kept, nulls := 0, vector.BytesOf(v.Nulls)
	for _, row := range sel {
		sel[kept] = row
		kept += int(nulls[row] ^ 1)
	}
	return sel[:kept]
}
