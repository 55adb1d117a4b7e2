package eval

import (
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// undecided is the rows that a chain of operands has yet to settle, with their places in the result.
// Each step has its own, because a later operand may reuse a result that was computed for an earlier one.
type undecided struct{ numbers, places []uint32 }

func allOf(in rows) undecided { return undecided{in.numbers(), vector.Sequence(0, in.len())} }

// keep makes u the rows of from that are not settled.
func (u *undecided) keep(from undecided, settled []bool) undecided {
	numbers, places, kept := vector.Resize(u.numbers, len(settled)), vector.Resize(u.places, len(settled)), 0
	for i, flag := range vector.BytesOf(settled) {
		numbers[kept], places[kept] = from.numbers[i], from.places[i]
		kept += int(flag ^ 1)
	}
	*u = undecided{numbers[:kept], places[:kept]}
	return *u
}

// logic is AND or OR.
type logic struct {
	operands []node
	filters  []filter
	decisive bool // the value that settles a row: TRUE for OR

	steps        []undecided
	settled      []bool
	flat, result *vector.Vector
	truths       truths
}

func newLogic(operands []node, or bool) *logic {
	l := &logic{operands: operands, decisive: or, steps: make([]undecided, len(operands))}
	l.flat, l.result = vector.New(types.Bool), vector.New(types.Bool)
	for _, operand := range operands {
		l.filters = append(l.filters, filterOf(operand))
	}
	return l
}

func (l *logic) selectTrue(in rows) (sel []uint32, err error) {
	if l.decisive {
		return l.truths.of(l, in)
	}
	for _, f := range l.filters {
		if sel, err = f.selectTrue(in); err != nil || len(sel) == 0 {
			return nil, err
		}
		in = in.only(sel)
	}
	return sel, nil
}

func (l *logic) evaluate(in rows) (*vector.Vector, error) {
	l.result.Reset(in.len())
	results, open := vector.Values[bool](l.result), allOf(in)
	for step, operand := range l.operands {
		v, err := operand.evaluate(in.only(open.numbers))
		if err != nil {
			return nil, err
		}
		v = l.flat.Flatten(v)
		l.settled = vector.Resize(l.settled, v.Len)
		for i, value := range vector.Values[bool](v) {
			results[open.places[i]], l.settled[i] = value, value == l.decisive
		}
		if v.Nulls != nil || l.result.Nulls != nil {
			l.carryNulls(v, open.places)
		}
		if open = l.steps[step].keep(open, l.settled); len(open.places) == 0 {
			break
		}
	}
	return l.result, nil
}

// carryNulls makes a row NULL when an operand is, until another operand settles it.
func (l *logic) carryNulls(v *vector.Vector, places []uint32) {
	nulls := l.result.WritableNulls()
	for i, place := range places {
		if v.IsNull(i) {
			nulls[place], l.settled[i] = true, false
		} else if l.settled[i] {
			nulls[place] = false
		}
	}
}

// merger assembles a result from parts that were computed for different rows.
type merger struct {
	parts, result *vector.Vector
	index         []uint32
}

func newMerger(t types.Type) merger { return merger{parts: vector.New(t), result: vector.New(t)} }

func (m *merger) start(n int) {
	m.parts.Reset(0)
	m.index = vector.Resize(m.index, n)
}

// add takes the rows of v as the results at places.
func (m *merger) add(v *vector.Vector, places []uint32) {
	next, step := uint32(m.parts.Len), uint32(1)
	if v.Form == vector.Constant {
		step = 0
		m.parts.Append(v, 0, 1)
	} else {
		m.parts.Append(v, 0, v.Len)
	}
	for _, place := range places {
		m.index[place] = next
		next += step
	}
}

func (m *merger) finish() *vector.Vector {
	m.result.SetIndexed(m.parts, m.index)
	return m.result
}

type caseWhen struct {
	branches  []branch
	otherwise node
	merger
	taken          []bool
	places, chosen []uint32
}

type branch struct {
	condition filter
	result    node
	rest      undecided
}

func (c *caseWhen) evaluate(in rows) (*vector.Vector, error) {
	c.start(in.len())
	open := allOf(in)
	for i := range c.branches {
		b, candidates := &c.branches[i], in.only(open.numbers)
		sel, err := b.condition.selectTrue(candidates)
		if err != nil {
			return nil, err
		}
		if len(sel) == 0 {
			continue
		}
		v, err := b.result.evaluate(in.only(sel))
		if err != nil || len(sel) == in.len() {
			return v, err
		}
		c.taken, c.chosen = vector.Resize(c.taken, candidates.len()), vector.Resize(c.chosen, len(sel))
		clear(c.taken)
		for j, place := range candidates.placesOf(&c.places, sel) {
			c.taken[place], c.chosen[j] = true, open.places[place]
		}
		c.add(v, c.chosen)
		if open = b.rest.keep(open, c.taken); len(open.places) == 0 {
			return c.finish(), nil
		}
	}
	v, err := c.otherwise.evaluate(in.only(open.numbers))
	if err != nil || len(open.places) == in.len() {
		return v, err
	}
	c.add(v, open.places)
	return c.finish(), nil
}

type coalesce struct {
	operands []node
	merger
	steps   []undecided
	present []bool
}

func (c *coalesce) evaluate(in rows) (*vector.Vector, error) {
	c.start(in.len())
	if c.steps == nil {
		c.steps = make([]undecided, len(c.operands))
	}
	open := allOf(in)
	for step, operand := range c.operands {
		v, err := operand.evaluate(in.only(open.numbers))
		if err != nil || step == 0 && !v.MayHaveNulls() {
			return v, err
		}
		c.add(v, open.places) // the rows that are NULL are overwritten by the next operand
		c.present = vector.Resize(c.present, v.Len)
		for i := range c.present {
			c.present[i] = !v.IsNull(i)
		}
		if open = c.steps[step].keep(open, c.present); len(open.places) == 0 {
			break
		}
	}
	return c.finish(), nil
}
