package aggregate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func lists() []function.Aggregate {
	const xs = " FROM (VALUES (3), (1), (NULL), (3)) t(x)"
	return []function.Aggregate{
		{Name: "list", Aliases: []string{"array_agg", "list_agg"}, Bind: unary(bindList),
			Doc: function.Describe("list(x)", "The values, NULLs included, in the order of the rows.", "list(x)"+xs, "[3, 1, NULL, 3]")},
		{Name: "set_agg", Aliases: []string{"list_agg_distinct"}, Bind: unary(bindSet),
			Doc: function.Describe("set_agg(x)", "The different values that are not NULL, sorted.", "set_agg(x)"+xs, "[1, 3]")},
		{Name: "histogram", Bind: unary(bindHistogram),
			Doc: function.Describe("histogram(x)", "A map from each value that is not NULL to its count, sorted by value.", "histogram(x)"+xs, "{1=1, 3=2}")},
		{Name: "mode", Bind: unary(bindMode),
			Doc: function.Describe("mode(x)", "The commonest value, and the smallest of those that tie.", "mode(x)"+xs, "3")},
		{Name: "string_agg", Aliases: []string{"group_concat", "listagg"}, Bind: bindStringAgg,
			Doc: function.Describe("string_agg(x[, separator])", "The values as text, in the order of the rows. The separator is a comma by default.", "string_agg(x, '-')"+xs, "3-1-3")},
		{Name: "ordered", Bind: bindOrdered,
			Doc: function.Describe("ordered(name, directions, arguments..., keys...)",
				"What `name(arguments ORDER BY keys)` stands for. The directions have two letters for each key: a or d, then f or l for where NULL goes.",
				"ordered('list', 'dl', x, x)"+xs, "[3, 3, 1, NULL]")},
	}
}

// ofOne returns the collection of one argument.
func ofOne(t types.Type, finishSpilled func(*vector.Vector, *collector) error, finish func(*vector.Vector, *collector, [][]uint32) error) collection {
	return collection{args: []types.Type{t}, to: 1, finish: finish, orders: []row.Order{{}}, finishSpilled: finishSpilled}
}

func bindList(t types.Type) (function.BoundAggregate, error) {
	c := ofOne(t, spilledList, func(result *vector.Vector, c *collector, groups [][]uint32) error {
		writeLists(result, c.rows.Columns[0], groups)
		nullWhereEmpty(result, groups)
		return nil
	})
	c.keepsNulls, c.orders = true, nil
	bound := c.bind(types.List(t))
	bound.OrderMatters = true
	return bound, nil
}

// tally returns a row for each different value of each group, in order, and how often each occurs.
func (c *collector) tally(groups [][]uint32) (distinct [][]uint32, counts []int64) {
	distinct, differs := c.sorted(groups, row.Order{})
	for group, rows := range distinct {
		distinct[group] = rows[:0]
		for i, row := range rows {
			if differs[group][i] {
				distinct[group], counts = append(distinct[group], row), append(counts, 0)
			}
			counts[len(counts)-1]++
		}
	}
	return distinct, counts
}

func bindSet(t types.Type) (function.BoundAggregate, error) {
	return ofOne(t, spilledSet, func(result *vector.Vector, c *collector, groups [][]uint32) error {
		distinct, _ := c.tally(groups)
		writeLists(result, c.rows.Columns[0], distinct)
		nullWhereEmpty(result, groups)
		return nil
	}).bind(types.List(t)), nil
}

func bindHistogram(t types.Type) (function.BoundAggregate, error) {
	return ofOne(t, spilledHistogram, func(result *vector.Vector, c *collector, groups [][]uint32) error {
		distinct, counts := c.tally(groups)
		entries := result.Children[0]
		entries.Reset(len(counts))
		copy(elements[int64](entries.Children[1]), counts)
		writeLists(&vector.Vector{Len: result.Len, Data: result.Data, Children: entries.Children}, c.rows.Columns[0], distinct)
		nullWhereEmpty(result, groups)
		return nil
	}).bind(types.Map(t, types.Int64)), nil
}

func bindMode(t types.Type) (function.BoundAggregate, error) {
	return ofOne(t, spilledMode, func(result *vector.Vector, c *collector, groups [][]uint32) error {
		distinct, counts := c.tally(groups)
		for group, rows := range distinct {
			if own := counts[:len(rows)]; len(rows) > 0 {
				distinct[group], counts = rows[slices.Index(own, slices.Max(own)):], counts[len(rows):]
			}
		}
		writeFirsts(result, c.rows.Columns[0], distinct)
		return nil
	}).bind(t), nil
}

// writeFirsts makes each row of result the first of the given rows of values, or NULL if there is none.
func writeFirsts(result, values *vector.Vector, groups [][]uint32) {
	if values.Len > 0 {
		index := make([]uint32, len(groups))
		for group, rows := range groups {
			if len(rows) > 0 {
				index[group] = rows[0]
			}
		}
		result.Gather(values, index)
	}
	nullWhereEmpty(result, groups)
}

func bindStringAgg(args []function.Arg) (function.BoundAggregate, error) {
	if len(args) == 0 || len(args) > 1 && !function.Match(args[1:], types.String) {
		return function.BoundAggregate{}, function.Mismatch("(any)", "(any, VARCHAR)")
	}
	c := collection{args: []types.Type{types.String, types.String}[:len(args)], to: len(args)}
	separator := []byte(",")
	if len(args) > 1 && args[1].Constant != nil {
		separator, c.to = args[1].Constant.Bytes, 1
	}
	join := func(text []byte, rows *vector.Batch, row int, first bool) ([]byte, error) {
		if !first && c.to == 1 {
			text = append(text, separator...)
		} else if !first && !rows.Columns[1].IsNull(row) {
			text = append(text, rows.Columns[1].Bytes(row)...)
		}
		if text = append(text, rows.Columns[0].Bytes(row)...); len(text) > function.MaxValueBytes {
			return nil, function.ErrValueSize
		}
		return text, nil
	}
	c.finish = func(result *vector.Vector, c *collector, groups [][]uint32) (err error) {
		var text []byte
		for group, rows := range groups {
			text = text[:0]
			for i, row := range rows {
				if text, err = join(text, c.rows, int(row), i == 0); err != nil {
					return err
				}
			}
			result.SetBytes(group, text)
		}
		nullWhereEmpty(result, groups)
		return nil
	}
	c.finishSpilled = func(result *vector.Vector, c *collector) error {
		var text []byte
		err := c.spilled.Read(func(rows *vector.Batch, differs []bool) (err error) {
			for row := 0; row < rows.Len && err == nil; row++ {
				text, err = join(text, rows, row, differs[row])
			}
			return cmp.Or(err, c.checkResult(len(text)))
		})
		result.SetBytes(0, text)
		return err
	}
	bound := c.bind(types.String)
	bound.OrderMatters = true
	return bound, nil
}

// bindOrdered binds the aggregate that keeps another's rows, and gives them to it in order.
func bindOrdered(args []function.Arg) (function.BoundAggregate, error) {
	f, orders, err := parseOrdered(args)
	if err != nil {
		return function.BoundAggregate{}, err
	}
	keys := len(args) - len(orders)
	inner, err := f.Bind(args[2:keys])
	if err != nil {
		return inner, err
	}
	c := collection{args: slices.Concat(function.Types(args[:2]), inner.Args, function.Types(args[keys:])), from: 2, to: len(args), keepsNulls: true, orders: orders}
	c.finishSpilled = func(result *vector.Vector, c *collector) error { return spilledOrdered(result, c, inner) }
	c.finish = func(result *vector.Vector, c *collector, groups [][]uint32) error {
		sorted, _ := c.sorted(groups, orders...)
		var groupOf []uint32
		for group, rows := range sorted {
			groupOf = append(groupOf, slices.Repeat([]uint32{uint32(group)}, len(rows))...)
		}
		accumulator, values, finished := inner.New(c.account), vector.NewBatch(inner.Args), vector.New(inner.Result)
		defer accumulator.Release()
		accumulator.Resize(len(groups))
		for rows := range slices.Chunk(slices.Concat(sorted...), vector.BatchRows) {
			for i, v := range values.Columns {
				v.Gather(c.rows.Columns[i], rows)
			}
			if err := accumulator.Update(groupOf[:len(rows)], len(rows), values.Columns); err != nil {
				return err
			}
			groupOf = groupOf[len(rows):]
		}
		finished.Reset(len(groups))
		if err := accumulator.Finalize(0, finished); err != nil {
			return err
		}
		result.Reset(0)
		result.Append(finished, 0, finished.Len)
		return nil
	}
	return c.bind(inner.Result), nil
}

func parseOrdered(args []function.Arg) (f function.Aggregate, orders []row.Order, err error) {
	var name, directions string
	if len(args) > 2 {
		name, _ = args[0].Text()
		directions, _ = args[1].Text()
	}
	for pair := range slices.Chunk([]byte(directions), 2) {
		orders = append(orders, row.Order{Descending: pair[0] == 'd', NullsFirst: pair[len(pair)-1] == 'f'})
	}
	if len(orders) == 0 || len(orders) > len(args)-2 {
		return f, nil, errors.New("takes a name and directions as literals, then arguments and keys")
	}
	all := Functions()
	at := slices.IndexFunc(all, func(f function.Aggregate) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 {
		return f, nil, fmt.Errorf("only a built-in aggregate can be ordered, and %q is none", name)
	}
	return all[at], orders, nil
}
