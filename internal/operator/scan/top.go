package scan

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Top says that only the first rows of a scan in some order are needed. The scan finds them from the keys alone, and
// then reads the other columns only of the splits that have one.
type Top struct {
	Keys []expr.SortKey
	Rows int64
	Hint int // the slot of the scan's filter on the first key, or 0
}

// Narrowed returns the scan of only the columns that some expressions and the filters read.
func (s *Scan) Narrowed(read ...*expr.Expr) *Scan {
	narrow, needed := *s, expr.Columns(slices.Concat(read, s.Filters)...)
	narrow.Columns, narrow.Fields, narrow.Subfields, narrow.Top = nil, nil, nil, nil
	narrow.Hints = slices.DeleteFunc(slices.Clone(s.Hints), func(h Hint) bool { return expr.IndexOf(needed, h.Column.ID) < 0 })
	for i, column := range s.Columns {
		if expr.IndexOf(needed, column.ID) >= 0 {
			narrow.Columns, narrow.Fields = append(narrow.Columns, column), append(narrow.Fields, s.Fields[i])
			narrow.Subfields = append(narrow.Subfields, s.Subfields[i])
		}
	}
	return &narrow
}

// splitColumn has an id that no plan gives out.
var splitColumn = expr.Column{Name: "split", Type: types.Int64}

// ofTopSplits returns the scan of only those splits that have one of the top rows.
func (s *Scan) ofTopSplits(ctx context.Context, q *operator.Query) (*Scan, error) {
	exprs, _ := operator.SortKeys(s.Top.Keys)
	read := expr.Columns(exprs...)
	keys := operator.Input{Flow: s.Narrowed(exprs...).Flow(q, read, nil).Through(addSplit), Columns: append(read, splitColumn)}
	top := &sort.Sort{Keys: s.Top.Keys, Count: s.Top.Rows, Hint: s.Top.Hint}
	var numbers []int64
	err := top.Flow(q, []expr.Column{splitColumn}, []operator.Input{keys}).Into(ctx, func(*pipeline.Worker) (pipeline.Stream, error) {
		return pipeline.PushOnly(func(b *vector.Batch) error { // so few rows are one split
			numbers = append(numbers, vector.Values[int64](b.Columns[0])...)
			return nil
		}), nil
	})
	slices.Sort(numbers)
	few := *s
	few.Splits = slicefn.Map(slices.Compact(numbers), func(number int64) int { return s.Splits[number] })
	return &few, err
}

func addSplit(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
	var wider vector.Batch
	split := vector.NewConstant(types.IntValue(types.Int64, 0))
	return pipeline.PushOnly(func(b *vector.Batch) error {
		vector.Values[int64](split)[0], split.Len = int64(w.Split), b.Len
		wider = vector.Batch{Len: b.Len, Columns: append(append(wider.Columns[:0], b.Columns...), split)}
		return next(&wider)
	}), nil
}
