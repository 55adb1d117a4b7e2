package sort

import (
	"bytes"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// cursor is the unread part of a run.
type cursor struct {
	entries []row.Entry
	// refill, if set, replaces the entries and the rows they point to with the run's next ones, or with none.
	refill func() ([]row.Entry, error)
}

// merge passes the rows of runs in table to take, in order, in batches of at most maxRows.
func merge(table *row.Table, cursors []cursor, maxRows int, take func([]row.Ref) error) (err error) {
	heap := slices.DeleteFunc(cursors, func(c cursor) bool { return len(c.entries) == 0 })
	slices.SortFunc(heap, func(a, b cursor) int { return table.Compare(a.entries[0], b.entries[0]) })
	var refs []row.Ref
	for ; len(heap) > 0; siftDown(table, heap) {
		first, n := &heap[0], 1
		if len(heap) == 1 {
			n = min(len(first.entries), maxRows-len(refs))
		}
		refs, first.entries = appendRefs(refs, first.entries[:n]), first.entries[n:]
		if len(refs) < maxRows && len(first.entries) > 0 {
			continue
		}
		if err := takeFitting(table, refs, take); err != nil {
			return err
		}
		if refs = refs[:0]; len(first.entries) == 0 && first.refill != nil {
			if first.entries, err = first.refill(); err != nil {
				return err
			}
		}
		if len(first.entries) == 0 {
			heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
		}
	}
	return nil
}

// takeFitting passes rows to take in as many batches as their size calls for.
func takeFitting(table *row.Table, refs []row.Ref, take func([]row.Ref) error) (err error) {
	for n := 0; len(refs) > 0 && err == nil; refs = refs[n:] {
		n = table.Fitting(refs)
		err = take(refs[:n])
	}
	return err
}

// siftDown restores the heap after its first cursor has moved.
func siftDown(table *row.Table, heap []cursor) {
	less := func(i, j int) bool {
		a, b := heap[i].entries[0], heap[j].entries[0]
		return a.Prefix < b.Prefix || a.Prefix == b.Prefix && table.Compare(a, b) < 0
	}
	for parent, child := 0, 1; child < len(heap); parent, child = child, 2*child+1 {
		if child+1 < len(heap) && less(child+1, child) {
			child++
		}
		if less(parent, child) {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
	}
}

// emit merges runs whose first row has the given rank, and pushes the rows between the offset and the limit.
func (s *state) emit(cursors []cursor, rank int, push pipeline.Push) error {
	batch := vector.NewBatch(expr.Types(s.output))
	return merge(s.table, cursors, s.query.BatchRows, func(refs []row.Ref) error {
		from, to := min(max(int(s.Offset)-rank, 0), len(refs)), min(s.wanted()-rank, len(refs))
		rank += len(refs)
		s.table.GatherBatch(batch, 1, refs[from:to])
		if err := push(batch); err != nil || rank < s.wanted() {
			return err
		}
		return pipeline.ErrSplitDone
	})
}

// splitRows is how many rows each run gives at most to one split of the result.
const splitRows = 32 << 10

// residentSource cuts the runs at the same keys, so that the pieces can be merged in parallel.
func (s *state) residentSource() pipeline.Source {
	var cuts []row.Entry
	for _, run := range s.resident {
		for i := splitRows; i < len(run.Items); i += splitRows {
			cuts = append(cuts, run.Items[i])
		}
	}
	slices.SortFunc(cuts, s.table.Compare)
	bound := func(run []row.Entry, cut int) int {
		if cut < 0 {
			return 0
		} else if cut == len(cuts) {
			return len(run)
		}
		compare := s.table.Compare
		if s.Together > 0 { // the cut moves back to the start of its partition
			compare = func(e, cut row.Entry) int {
				return bytes.Compare(s.table.Bytes(e.Ref, 0), s.partitionOf(s.table, cut.Ref))
			}
		}
		at, _ := slices.BinarySearchFunc(run, cuts[cut], compare)
		return at
	}
	read := func(split int, push pipeline.Push) error {
		var cursors []cursor
		var first, end int
		for _, run := range s.resident {
			from, to := bound(run.Items, split-1), bound(run.Items, split)
			cursors, first, end = append(cursors, cursor{entries: run.Items[from:to]}), first+from, end+to
		}
		if end <= int(s.Offset) || first >= s.wanted() {
			return nil
		}
		return s.emit(cursors, first, push)
	}
	return pipeline.NewSource(len(cuts)+1, func() pipeline.ReadFunc { return read })
}
