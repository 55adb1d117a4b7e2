// Package series is the table of evenly spaced integers that generate_series and range give. Its rows are
// computed when read, and its statistics are exact.
package series

import (
	"context"
	"errors"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	minSplitRows = 1 << 17
	// Plans list their splits, so a long series gets longer splits and not more of them.
	maxSplits = 1 << 12
	// maxRows keeps row counts and byte estimates within an int64.
	maxRows = 1 << 59
)

type table struct {
	start, step     int64
	rows, splitRows int64
}

// Open is a [format.Opener]. The source's Args are the start, the inclusive stop and the step, as BIGINT.
func Open(_ context.Context, source format.Source) (format.Table, error) {
	if len(source.Args) != 3 {
		return nil, fmt.Errorf("a series needs a start, a stop and a step, but has %d arguments", len(source.Args))
	}
	start, stop, step := source.Args[0].Int(), source.Args[1].Int(), source.Args[2].Int()
	rows, err := count(start, stop, step)
	if err != nil {
		return nil, err
	}
	return &table{start, step, rows, max(minSplitRows, (rows+maxSplits-1)/maxSplits)}, nil
}

func count(start, stop, step int64) (int64, error) {
	var steps uint64 // the distance may not fit a signed integer
	switch {
	case step == 0:
		return 0, errors.New("the step of a series cannot be zero")
	case step > 0 && start <= stop:
		steps = uint64(stop-start) / uint64(step)
	case step < 0 && start >= stop:
		steps = uint64(start-stop) / uint64(-step)
	default:
		return 0, nil
	}
	if steps >= maxRows {
		return 0, fmt.Errorf("the series from %d to %d is over the limit of %d rows", start, stop, int64(maxRows))
	}
	return int64(steps) + 1, nil
}

// at returns the value of a row. The product may wrap around, but then the sum wraps back.
func (t *table) at(row int64) int64 { return t.start + row*t.step }

func (t *table) Schema() types.Schema {
	return types.Schema{{Name: "generate_series", Type: types.Int64}}
}

func (t *table) Splits() int { return int((t.rows + t.splitRows - 1) / t.splitRows) }

func (t *table) Exact() bool { return true }

func (t *table) Rows(split int) int64 { return min(t.splitRows, t.rows-int64(split)*t.splitRows) }

func (t *table) Stats(split, _ int) format.Stats {
	row, rows := int64(split)*t.splitRows, t.Rows(split)
	first, last := t.at(row), t.at(row+rows-1)
	low, high := types.IntValue(types.Int64, min(first, last)), types.IntValue(types.Int64, max(first, last))
	return format.Stats{Min: &low, Max: &high, Distinct: rows, Bytes: 8 * rows}
}

func (t *table) NewReader(request format.Request) format.Reader {
	r := &reader{table: t}
	for range request.Columns {
		r.columns = append(r.columns, vector.New(types.Int64))
	}
	return r
}

type reader struct {
	*table
	columns  []*vector.Vector
	from, to int64 // the window
	end      int64 // of the split
}

func (r *reader) Seek(split int) error {
	r.to = int64(split) * r.splitRows
	r.end = r.to + r.Rows(split)
	return nil
}

func (r *reader) Next(maxRows int) (int, error) {
	r.from, r.to = r.to, min(r.to+int64(maxRows), r.end)
	return int(r.to - r.from), nil
}

func (r *reader) Column(i int, sel []uint32) (*vector.Vector, error) {
	if sel == nil {
		sel = vector.Sequence(0, int(r.to-r.from))
	}
	column := r.columns[i]
	column.Reset(len(sel))
	values, first, step := vector.Values[int64](column), r.at(r.from), r.step
	for out, row := range sel {
		values[out] = first + int64(row)*step
	}
	return column, nil
}

func (r *reader) Close() {}
