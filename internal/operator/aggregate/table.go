package aggregate

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// table is one worker's groups and their states.
type table struct {
	query      *operator.Query
	account    *memory.Account
	keyTypes   []types.Type
	grouper    *grouper // nil when there are no keys, and so exactly one group
	calls      []call
	collectors []function.Collector // those of the calls that keep all their rows

	stateTypes      []types.Type
	states, results *vector.Batch
	flat            []*vector.Vector // for states that are being merged
	apart           *vector.Batch    // if set, the keys of the last batch, each row of which is a group whatever its key
	stateSize       int              // a bound on the bytes of one group's states
}

type call struct {
	function.Accumulator
	from, to int // its columns in a state row
}

func newTable(ctx context.Context, q *operator.Query, a *Aggregate, account *memory.Account) (*table, error) {
	keyTypes := expr.TypesOf(expr.Exprs(a.Keys))
	t := &table{query: q, account: account, keyTypes: keyTypes}
	t.stateTypes = append(t.stateTypes, keyTypes...)
	resultTypes := append([]types.Type{}, keyTypes...)
	for _, c := range a.Calls {
		bound, err := Bind(q.Functions, c)
		if err != nil {
			return nil, err
		}
		t.calls = append(t.calls, call{bound.Start(ctx, account), len(t.stateTypes), len(t.stateTypes) + len(bound.State)})
		if bound.Collects {
			t.collectors = append(t.collectors, t.calls[len(t.calls)-1].Accumulator.(function.Collector))
		}
		t.stateTypes, resultTypes = append(t.stateTypes, bound.State...), append(resultTypes, bound.Result)
	}
	t.states, t.results, t.flat = vector.NewBatch(t.stateTypes), vector.NewBatch(resultTypes), vector.NewBatch(t.stateTypes).Columns
	if len(keyTypes) > 0 {
		t.grouper = newGrouper(keyTypes, account)
	}
	return t, nil
}

func (t *table) groups() int {
	if t.grouper == nil {
		return 1
	}
	return t.grouper.Len()
}

// find returns the group of each row of b, whose first columns are the keys, and makes room for their states.
func (t *table) find(b *vector.Batch) (groups []uint32) {
	if t.apart != nil {
		t.apart.Len, t.apart.Columns = b.Len, append(t.apart.Columns[:0], b.Columns[:len(t.keyTypes)]...)
		t.resize(b.Len)
		return vector.Sequence(0, b.Len)
	}
	if t.grouper != nil {
		groups = t.grouper.find(&vector.Batch{Len: b.Len, Columns: b.Columns[:len(t.keyTypes)]})
	}
	t.resize(t.groups())
	return groups
}

func (t *table) resize(groups int) {
	for _, c := range t.calls {
		c.Resize(groups)
	}
}

// noteSize keeps track of how large a state can be, given that it may keep any of these values.
func (t *table) noteSize(values []*vector.Vector) {
	t.stateSize = max(t.stateSize, (&vector.Batch{Columns: values}).MaxRowSize())
}

// merge adds state rows.
func (t *table) merge(b *vector.Batch) error {
	groups := t.find(b)
	t.noteSize(b.Columns[len(t.keyTypes):])
	var state []*vector.Vector
	for _, c := range t.calls {
		state = state[:0]
		for i := c.from; i < c.to; i++ {
			state = append(state, t.flat[i].Flatten(b.Columns[i]))
		}
		if err := c.Merge(groups, state); err != nil {
			return err
		}
	}
	return nil
}

// mustSpill reports whether the table has to be emptied before it grows any more.
func (t *table) mustSpill() bool {
	// Accumulators share an account, so states that grow with their rows show only in the workers' average.
	held := int(t.account.Used()) / t.query.Threads
	if t.grouper != nil {
		held = max(held, t.grouper.Size()+t.groups()*t.stateSize)
	}
	// Its arrays grow by doubling, so the next step may take as much again. Collected rows are copied on their way out.
	return t.query.MustSpill(t.account, held, held+collectedCopies*t.query.Threads*t.collected())
}

const collectedCopies = 3

// collected returns the size of the rows that calls keep.
func (t *table) collected() (size int) {
	for _, c := range t.collectors {
		size += c.Held()
	}
	return size
}

// export pushes every group's state row, and empties the table.
func (t *table) export(push pipeline.Push) error {
	return t.drain(t.states, push, func(_ int, c call, first int) error {
		return c.Export(first, t.states.Columns[c.from:c.to])
	})
}

// exportApart is export for a table that keeps rows apart.
func (t *table) exportApart(push pipeline.Push) error {
	defer t.resize(0)
	t.states.Reset(t.apart.Len)
	for _, c := range t.calls {
		if err := c.Export(0, t.states.Columns[c.from:c.to]); err != nil {
			return err
		}
	}
	t.apart.Columns = append(t.apart.Columns, t.states.Columns[len(t.keyTypes):]...)
	return push(t.apart)
}

// finalize pushes every group's results, and empties the table.
func (t *table) finalize(push pipeline.Push) error {
	return t.drain(t.results, push, func(i int, c call, first int) error {
		return c.Finalize(first, t.results.Columns[len(t.keyTypes)+i])
	})
}

func (t *table) drain(out *vector.Batch, push pipeline.Push, write func(i int, c call, first int) error) error {
	defer t.clear()
	groups, rowSize := t.groups(), t.stateSize
	if t.resize(groups); t.grouper != nil {
		rowSize += t.grouper.MaxRowSize()
	}
	for first := 0; first < groups; first += out.Len {
		if out.Reset(vector.RowsWithin(min(t.query.BatchRows, groups-first), rowSize)); t.grouper != nil {
			t.grouper.Gather(out.Columns, first, out.Len)
		}
		for i, c := range t.calls {
			if err := write(i, c, first); err != nil {
				return err
			}
		}
		if err := push(out); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) clear() {
	t.stateSize = 0
	if t.resize(0); t.grouper != nil {
		t.grouper.clear()
	}
}

// release empties the table and frees its memory. It can still be used.
func (t *table) release() {
	for _, c := range t.calls {
		c.Release()
	}
	if t.grouper != nil {
		t.grouper.release()
	}
}
