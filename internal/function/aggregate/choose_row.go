package aggregate

import (
	"bytes"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func rowChoices() []function.Aggregate {
	const pairs = " FROM (VALUES (NULL, 0), ('a', 1), ('b', 3), ('c', 2)) t(x, key)"
	return []function.Aggregate{
		{Name: "arg_min", Aliases: []string{"min_by", "argmin"}, Bind: bindByKey(false),
			Doc: function.Describe("arg_min(x, key)", "x from the row with the smallest key, of those where neither is NULL.", "arg_min(x, key)"+pairs, "a")},
		{Name: "arg_max", Aliases: []string{"max_by", "argmax"}, Bind: bindByKey(true),
			Doc: function.Describe("arg_max(x, key)", "Likewise, with the largest key.", "arg_max(x, key)"+pairs, "b")},
		{Name: "first", Aliases: []string{"arbitrary"}, Bind: bindByPlace(false),
			Doc: function.Describe("first(x)", "x from the first row, even if it is NULL.", "first(x)"+pairs, "NULL")},
		{Name: "last", Bind: bindByPlace(true),
			Doc: function.Describe("last(x)", "x from the last row, even if it is NULL.", "last(x)"+pairs, "c")},
	}
}

func bindByKey(descending bool) func([]function.Arg) (function.BoundAggregate, error) {
	return func(args []function.Arg) (function.BoundAggregate, error) {
		if len(args) != 2 {
			return function.BoundAggregate{}, function.Mismatch("(any, key)")
		}
		return bindRowChooser(function.Types(args), func(c *rowChooser) {
			c.encoder = row.NewSortKeys([]types.Type{args[1].Type}, []row.Order{{Descending: descending}})
		}), nil
	}
}

func bindByPlace(last bool) func([]function.Arg) (function.BoundAggregate, error) {
	return unary(func(t types.Type) (function.BoundAggregate, error) {
		bound := bindRowChooser([]types.Type{t}, func(c *rowChooser) { c.lastWins = last })
		bound.OrderMatters = true
		return bound, nil
	})
}

func bindRowChooser(args []types.Type, configure func(*rowChooser)) function.BoundAggregate {
	state := []types.Type{args[0], types.Binary}
	return function.BoundAggregate{Args: args, Result: args[0], State: state, New: func(account *memory.Account) function.Accumulator {
		c := &rowChooser{states: states[uint32]{account: account}, columns: state, rows: vector.NewBatch(state)}
		configure(c)
		return c
	}}
}

// rowChooser keeps, for each group, the value that has the smallest sort key. Its state is those two, with
// a NULL key for a group that has none. Winners are appended to one batch, which compact rids of those
// that have been beaten since.
type rowChooser struct {
	states[uint32]               // one more than the group's place in rows
	encoder        *row.SortKeys // nil if all keys are equal
	lastWins       bool          // among equal keys

	columns []types.Type
	rows    *vector.Batch
	held    int

	winners  []uint32
	narrower vector.Narrower
}

func (c *rowChooser) Update(groups []uint32, rows int, args []*vector.Vector) error {
	keys := vector.NewConstant(types.Value{Type: types.Binary})
	if keys.Len = rows; c.encoder == nil {
		return c.Merge(groups, []*vector.Vector{args[0], vector.New(types.Binary).Flatten(keys)})
	}
	keys = c.encoder.Encode(&vector.Batch{Len: rows, Columns: args[1:]})
	for row := range rows {
		if anyNull(args, row) {
			keys.SetNull(row)
		}
	}
	return c.Merge(groups, []*vector.Vector{args[0], keys})
}

func (c *rowChooser) Merge(groups []uint32, state []*vector.Vector) error {
	kept, keys, first := c.array.Items, state[1], c.rows.Len
	c.winners = c.winners[:0]
	for row := range keys.Len {
		if keys.IsNull(row) {
			continue
		}
		group := groupOf(groups, row)
		switch place := int(kept[group]) - 1; {
		case place >= first: // it won earlier in this batch, and has not been copied yet
			if c.beats(keys.Bytes(row), keys.Bytes(int(c.winners[place-first]))) {
				c.winners[place-first] = uint32(row)
			}
		case place < 0 || c.beats(keys.Bytes(row), c.rows.Columns[1].Bytes(place)):
			c.winners = append(c.winners, uint32(row))
			kept[group] = uint32(first + len(c.winners))
		}
	}
	if c.add(&vector.Batch{Len: keys.Len, Columns: state}); c.rows.Len > 2*len(kept)+16 {
		c.compact()
	}
	return nil
}

func (c *rowChooser) beats(key, kept []byte) bool {
	order := bytes.Compare(key, kept)
	return order < 0 || order == 0 && c.lastWins
}

// add appends the winners among b.
func (c *rowChooser) add(b *vector.Batch) {
	first := c.rows.Len
	c.rows.Append(c.narrower.Narrow(b, c.winners), 0, len(c.winners))
	size := c.rows.Size(first, c.rows.Len)
	c.held += size
	c.account.Charge(size)
}

func (c *rowChooser) compact() {
	old := c.rows
	c.account.Charge(-c.held)
	c.rows, c.held, c.winners = vector.NewBatch(c.columns), 0, c.winners[:0]
	for group, place := range c.array.Items {
		if place > 0 {
			c.winners = append(c.winners, place-1)
			c.array.Items[group] = uint32(len(c.winners))
		}
	}
	c.add(old)
}

func (c *rowChooser) Resize(groups int) {
	if c.states.Resize(groups); groups == 0 {
		c.compact()
	}
}

func (c *rowChooser) Release() { c.Resize(0) }

func (c *rowChooser) Export(first int, state []*vector.Vector) error {
	places := slices.Clone(c.window(first, state[0]))
	groups := make([][]uint32, len(places))
	for group := range places {
		if places[group] > 0 {
			places[group]--
			groups[group] = places[group:]
		}
	}
	for i, v := range state {
		writeFirsts(v, c.rows.Columns[i], groups)
	}
	return nil
}

func (c *rowChooser) Finalize(first int, result *vector.Vector) error {
	return c.Export(first, []*vector.Vector{result})
}
