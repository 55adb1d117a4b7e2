package aggregate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// This file finishes a [collection] whose one group has more rows than fit in memory. It has at least one.

func (c *collector) Held() int { return c.held }

func (c *collector) Spill(ctx context.Context, workers int) error {
	if c.spilled == nil && c.rows.Len > 0 {
		c.ctx, c.workers = ctx, workers
		c.spilled = row.NewSorter(ctx, c.account, workers, c.args[c.to-len(c.orders):c.to], c.orders, c.args[c.from:c.to])
	}
	return c.moveToSorter()
}

func (c *collector) moveToSorter() error {
	defer c.forget()
	keyed := &vector.Batch{Len: c.rows.Len, Columns: slices.Concat(c.rows.Columns[len(c.rows.Columns)-len(c.orders):], c.rows.Columns)}
	var narrower vector.Narrower
	for from, step := 0, vector.RowsWithin(vector.BatchRows, keyed.MaxRowSize()); from < keyed.Len; from += step {
		if err := c.spilled.Add(narrower.Narrow(keyed, vector.Sequence(from, min(from+step, keyed.Len)))); err != nil {
			return err
		}
	}
	return nil
}

// checkResult refuses a value that is too large to hand on, since it grows by doubling and is then copied.
func (c *collector) checkResult(size int) error {
	const copies = 3
	if err := c.account.Require(copies * size); err != nil {
		return fmt.Errorf("the result of one group is too large: %w", err)
	}
	return nil
}

// eachValue calls take for each different value in order, with how many rows have it.
func (c *collector) eachValue(take func(values *vector.Vector, row int, count int64) error) error {
	held, count := vector.New(c.args[0]), int64(0) // the value that the last batch ended with
	err := c.spilled.Read(func(rows *vector.Batch, differs []bool) error {
		values, at := held, 0
		for row := range rows.Len {
			if differs[row] {
				if count > 0 {
					if err := take(values, at, count); err != nil {
						return err
					}
				}
				values, at, count = rows.Columns[0], row, 0
			}
			count++
		}
		if values != held {
			held.Reset(0)
			held.Append(values, at, at+1)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return take(held, 0, count)
}

func spilledList(result *vector.Vector, c *collector) error {
	size := 0
	err := c.spilled.Read(func(rows *vector.Batch, _ []bool) error {
		result.Children[0].Append(rows.Columns[0], 0, rows.Len)
		size += rows.Size(0, rows.Len)
		return c.checkResult(size)
	})
	elements[vector.Span](result)[0] = vector.Span{Len: uint32(result.Children[0].Len)}
	return err
}

// appendDistinct appends each different value to a vector, and returns their counts.
func (c *collector) appendDistinct(to *vector.Vector) (counts []int64, err error) {
	size := 0
	err = c.eachValue(func(values *vector.Vector, row int, count int64) error {
		to.Append(values, row, row+1)
		counts, size = append(counts, count), size+values.RowSize(row)+8
		return c.checkResult(size)
	})
	return counts, err
}

func spilledSet(result *vector.Vector, c *collector) error {
	counts, err := c.appendDistinct(result.Children[0])
	elements[vector.Span](result)[0] = vector.Span{Len: uint32(len(counts))}
	return err
}

func spilledHistogram(result *vector.Vector, c *collector) error {
	keys := vector.New(c.args[0])
	counts, err := c.appendDistinct(keys)
	entries := result.Children[0]
	entries.Reset(len(counts))
	entries.Children[0].Gather(keys, vector.Sequence(0, keys.Len))
	copy(elements[int64](entries.Children[1]), counts)
	elements[vector.Span](result)[0] = vector.Span{Len: uint32(len(counts))}
	return err
}

func spilledMode(result *vector.Vector, c *collector) error {
	var most int64
	return c.eachValue(func(values *vector.Vector, row int, count int64) error {
		if count > most {
			most = count
			result.Reset(0)
			result.Append(values, row, row+1)
		}
		return nil
	})
}

// valuesAt fills result with the values at the given places in the order.
func (c *collector) valuesAt(result *vector.Vector, places []int) error {
	found, index, first := vector.New(result.Type), make([]uint32, len(places)), 0
	err := c.spilled.Read(func(rows *vector.Batch, _ []bool) error {
		for i, place := range places {
			if place -= first; 0 <= place && place < rows.Len {
				index[i] = uint32(found.Len)
				found.Append(rows.Columns[0], place, place+1)
			}
		}
		first += rows.Len
		return nil
	})
	if err == nil {
		result.Gather(found, index)
	}
	return err
}

func spilledRanked(result *vector.Vector, c *collector) error {
	found, n := vector.New(c.args[0]), c.spilled.Len()
	err := c.valuesAt(found, c.ranked.Places(nil, n))
	if err == nil {
		c.ranked.Finish(result, found, []int{n})
	}
	return err
}

func spilledOrdered(result *vector.Vector, c *collector, inner function.BoundAggregate) error {
	accumulator, finished := inner.New(c.account), vector.New(inner.Result)
	defer accumulator.Release()
	accumulator.Resize(1)
	err := c.spilled.Read(func(rows *vector.Batch, _ []bool) error {
		err := accumulator.Update(nil, rows.Len, rows.Columns[:len(inner.Args)])
		if collector, ok := accumulator.(function.Collector); ok && err == nil {
			return collector.Spill(c.ctx, c.workers)
		}
		return cmp.Or(err, c.account.Require(0))
	})
	if err != nil {
		return err
	}
	finished.Reset(1)
	if err := accumulator.Finalize(0, finished); err != nil {
		return err
	}
	result.Reset(0)
	result.Append(finished, 0, 1)
	return nil
}
