package aggregate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// collection is an aggregate that needs all of a group's rows at once. Its state is a list for each kept argument.
type collection struct {
	args       []types.Type
	from, to   int  // the arguments that are kept; the rest are constants
	keepsNulls bool // otherwise a row is dropped if its first kept argument is NULL
	// finish writes the result of each group, given its rows in the order in which they came.
	finish func(result *vector.Vector, c *collector, groups [][]uint32) error

	// One group that has spilled is sorted by its last kept arguments, in these orders, and has finishSpilled write its result.
	orders        []row.Order
	finishSpilled func(result *vector.Vector, c *collector) error
	ranked        *function.Ranked
}

func (c collection) bind(result types.Type) function.BoundAggregate {
	bound := function.BoundAggregate{Args: c.args, Result: result, Collects: true, New: func(account *memory.Account) function.Accumulator {
		return &collector{collection: c, account: account, rows: vector.NewBatch(c.args[c.from:c.to])}
	}}
	for _, t := range c.args[c.from:c.to] {
		bound.State = append(bound.State, types.List(t))
	}
	return bound
}

// collector keeps the rows of all groups together, and sorts them out when it is read.
type collector struct {
	collection
	account *memory.Account
	held    int

	rows    *vector.Batch
	groupOf []uint32 // for each row
	groups  int
	byGroup [][]uint32 // nil when out of date

	spilled *row.Sorter // nil unless the one group has spilled
	ctx     context.Context
	workers int

	sel      []uint32
	narrower vector.Narrower
}

// maxCollected is of the rows in memory. It keeps row numbers, and the size of an exported list, within their types.
const maxCollected = 1<<31 - 1

func (c *collector) Ranked() *function.Ranked { return c.ranked }

func (c *collector) Resize(groups int) {
	if groups == 0 {
		c.Release()
	} else if groups != c.groups {
		c.groups, c.byGroup = groups, nil
	}
}

func (c *collector) Release() {
	if c.forget(); c.spilled != nil {
		c.spilled.Release()
	}
	c.groups, c.spilled = 0, nil
}

// forget drops the rows that are in memory.
func (c *collector) forget() {
	c.account.Charge(-c.held)
	if c.rows.Len > 0 {
		c.rows = vector.NewBatch(c.args[c.from:c.to])
	}
	c.held, c.groupOf, c.byGroup = 0, nil, nil
}

func (c *collector) Update(groups []uint32, rows int, args []*vector.Vector) error {
	c.sel = c.sel[:0]
	for row := range rows {
		if c.keepsNulls || !args[c.from].IsNull(row) {
			c.sel, c.groupOf = append(c.sel, uint32(row)), append(c.groupOf, groupOf(groups, row))
		}
	}
	first := c.rows.Len
	c.rows.Append(c.narrower.Narrow(&vector.Batch{Len: rows, Columns: args[c.from:c.to]}, c.sel), 0, len(c.sel))
	return c.added(first)
}

func (c *collector) Merge(groups []uint32, state []*vector.Vector) error {
	first := c.rows.Len
	for row, span := range elements[vector.Span](state[0]) {
		for range span.Len {
			c.groupOf = append(c.groupOf, groupOf(groups, row))
		}
		for i, lists := range state {
			start := int(vector.Values[vector.Span](lists)[row].Start)
			c.rows.Columns[i].Append(lists.Children[0], start, start+int(span.Len))
		}
	}
	c.rows.Len = len(c.groupOf)
	return c.added(first)
}

func (c *collector) added(first int) error {
	const numbersPerRow = 8 // its group, and its place in byGroup
	size := c.rows.Size(first, c.rows.Len) + numbersPerRow*(c.rows.Len-first)
	c.account.Charge(size)
	if c.held, c.byGroup = c.held+size, nil; c.held > maxCollected {
		return fmt.Errorf("an aggregate that keeps all its values has more than %d bytes of them: use an approximate one, or more groups", maxCollected)
	}
	return nil
}

// window returns the rows of each group that an output vector has a row for.
func (c *collector) window(first int, out *vector.Vector) [][]uint32 {
	if c.byGroup == nil {
		counts, all := make([]int, c.groups), make([]uint32, len(c.groupOf))
		for _, group := range c.groupOf {
			counts[group]++
		}
		c.byGroup = make([][]uint32, c.groups)
		for group, n := range counts {
			c.byGroup[group], all = all[:0:n], all[n:]
		}
		for row, group := range c.groupOf {
			c.byGroup[group] = append(c.byGroup[group], uint32(row))
		}
	}
	return c.byGroup[first:][:out.Len]
}

func (c *collector) Export(first int, state []*vector.Vector) error {
	if c.spilled != nil {
		return errors.New("internal error: a group that has spilled was exported")
	}
	for i, lists := range state {
		writeLists(lists, c.rows.Columns[i], c.window(first, lists))
	}
	return nil
}

func (c *collector) Finalize(first int, result *vector.Vector) error {
	if c.spilled == nil {
		return c.finish(result, c, c.window(first, result))
	}
	if err := c.moveToSorter(); err != nil {
		return err
	}
	return c.finishSpilled(result, c)
}

// writeLists makes each row of lists the given rows of values.
func writeLists(lists, values *vector.Vector, groups [][]uint32) {
	start := uint32(0)
	for row, rows := range groups {
		elements[vector.Span](lists)[row] = vector.Span{Start: start, Len: uint32(len(rows))}
		start += uint32(len(rows))
	}
	lists.Children[0].Gather(values, slices.Concat(groups...))
}

// nullWhereEmpty makes the result NULL for each group that has no rows.
func nullWhereEmpty(result *vector.Vector, groups [][]uint32) {
	for row, rows := range groups {
		if len(rows) == 0 {
			result.SetNull(row)
		}
	}
}

// sorted returns each group's rows in a stable order by the last kept arguments, and whether each differs in
// those from the one before.
func (c *collector) sorted(groups [][]uint32, orders ...row.Order) (sorted [][]uint32, differs [][]bool) {
	keyTypes := c.args[c.to-len(orders) : c.to]
	encoder, keyColumns := row.NewSortKeys(keyTypes, orders), &vector.Batch{Len: c.rows.Len, Columns: c.rows.Columns[len(c.rows.Columns)-len(orders):]}
	all := slices.Concat(groups...)
	keys := encoder.Encode(new(vector.Narrower).Narrow(keyColumns, all))
	places, changes := slices.Clone(vector.Sequence(0, len(all))), make([]bool, len(all))
	for _, rows := range groups {
		group, changed := places[:len(rows)], changes[:len(rows)]
		places, changes = places[len(rows):], changes[len(rows):]
		slices.SortFunc(group, func(a, b uint32) int {
			return cmp.Or(bytes.Compare(keys.Bytes(int(a)), keys.Bytes(int(b))), cmp.Compare(a, b))
		})
		for i := len(group) - 1; i >= 0; i-- {
			changed[i] = i == 0 || !bytes.Equal(keys.Bytes(int(group[i])), keys.Bytes(int(group[i-1])))
			group[i] = all[group[i]]
		}
		sorted, differs = append(sorted, group), append(differs, changed)
	}
	return sorted, differs
}
