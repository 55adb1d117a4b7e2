package tailrace

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

func (df DataFrame) setOp(op unbound.SetOp, other DataFrame) DataFrame {
	op.Left, op.Right = df.input(), df.combine(other)
	return df.then(&op)
}

// UnionAll gives the rows of df and then those of other. Columns are matched by position.
func (df DataFrame) UnionAll(other DataFrame) DataFrame {
	return df.setOp(unbound.SetOp{Kind: unbound.Union, All: true}, other)
}

// Union is [DataFrame.UnionAll] without repeated rows, as in SQL.
func (df DataFrame) Union(other DataFrame) DataFrame { return df.UnionAll(other).Distinct() }

// UnionAllByName is [DataFrame.UnionAll] with columns matched by name. A column that one side lacks is NULL in its rows.
func (df DataFrame) UnionAllByName(other DataFrame) DataFrame {
	return df.setOp(unbound.SetOp{Kind: unbound.Union, All: true, ByName: true}, other)
}

// UnionByName is [DataFrame.UnionAllByName] without repeated rows.
func (df DataFrame) UnionByName(other DataFrame) DataFrame {
	return df.UnionAllByName(other).Distinct()
}

// Intersect gives one of each row that is on both sides. Columns are matched by position, and NULLs count as equal.
func (df DataFrame) Intersect(other DataFrame) DataFrame {
	return df.setOp(unbound.SetOp{Kind: unbound.Intersect}, other)
}

// IntersectAll is [DataFrame.Intersect] that gives a row as often as the side with fewer has it.
func (df DataFrame) IntersectAll(other DataFrame) DataFrame {
	return df.setOp(unbound.SetOp{Kind: unbound.Intersect, All: true}, other)
}

// Except gives one of each row that other lacks. Columns are matched by position, and NULLs count as equal.
func (df DataFrame) Except(other DataFrame) DataFrame {
	return df.setOp(unbound.SetOp{Kind: unbound.Except}, other)
}

// ExceptAll is [DataFrame.Except] in which each row of other takes away only one row of df.
func (df DataFrame) ExceptAll(other DataFrame) DataFrame {
	return df.setOp(unbound.SetOp{Kind: unbound.Except, All: true}, other)
}

// RecurseAll is SQL's WITH RECURSIVE. It gives the rows of df, then those that step makes of them, then those that
// step makes of those, until there are none. Step is called once, to build a plan, and must keep the columns' order
// and types. Its argument cannot run outside that plan.
func (df DataFrame) RecurseAll(step func(previous DataFrame) DataFrame) DataFrame {
	return df.recurse(true, step)
}

// Recurse is [DataFrame.RecurseAll] that drops each row that it has given before, and so ends on a graph with cycles.
func (df DataFrame) Recurse(step func(previous DataFrame) DataFrame) DataFrame {
	return df.recurse(false, step)
}

// recursions keeps apart the names of recursions within one another.
var recursions atomic.Uint64

func (df DataFrame) recurse(all bool, step func(DataFrame) DataFrame) DataFrame {
	if step == nil {
		return failed(errors.New("the step of a recursion is nil"))
	}
	self := &unbound.Table{Name: exact(fmt.Sprintf("recursion#%d", recursions.Add(1)))}
	df = df.setOp(unbound.SetOp{Kind: unbound.Union, All: all}, step(DataFrame{relation: self}))
	return df.then(&unbound.With{Recursive: true, Tables: []*unbound.Alias{{Name: self.Name, Input: df.input()}}, Body: self})
}
