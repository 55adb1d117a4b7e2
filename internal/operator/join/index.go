package join

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// finish indexes the build rows, and publishes the run-time filters.
func (t *table) finish(ctx context.Context) error {
	for i := range t.Keys {
		t.filters = append(t.filters, t.newFilter(i))
	}
	if err := t.eachBatch(ctx, t.newFilterWriter); err != nil {
		return err
	}
	comparisons := make([]types.Comparison, len(t.Keys))
	for i, key := range t.Keys {
		if comparisons[i] = key.Comparison; key.Hint != 0 {
			operator.Shared[hint.Slot](t.query, key.Hint).Store(&t.filters[i])
		}
	}
	switch {
	case t.isOrdered():
		t.ordered = row.NewOrderedIndex(t.keyed, comparisons)
		return t.account.Require(0)
	case len(t.Keys) == 1 && t.filters[0].Ints != nil:
		t.index = row.NewDenseIndex(t.keyed, t.filters[0].Ints)
	default:
		t.index = row.NewHashIndex(t.keyed)
	}
	if err := t.account.Require(0); err != nil {
		return err
	}
	return t.eachBatch(ctx, t.newInserter)
}

// cursor finds the build rows that match a batch of keys. See [row.Cursor].
type cursor interface {
	Seek()
	Done() bool
	Next(limit int) ([]uint32, []row.Ref)
	Drop(done []bool)
}

// newCursor also reports whether each key has at most one match, so that matches come in the order of the keys.
func (t *table) newCursor(keys *row.Keys) (c cursor, unique bool) {
	if t.ordered == nil {
		return t.index.NewCursor(keys), t.index.Unique()
	}
	unique = t.Nearest || !t.GivesPairs() && !t.BuildLeft && t.keysDecide()
	return t.ordered.NewCursor(keys, unique), unique
}

// newFilter returns an empty summary of a key, if a scan or the index has a use for one.
func (t *table) newFilter(i int) (filter hint.Filter) {
	key, r := t.Keys[i], t.ranges[i]
	if key.Comparison != types.Eq || key.Hint == 0 && len(t.Keys) > 1 {
		return filter
	}
	if r.lowest <= r.highest {
		lowest, highest := types.IntValue(key.Build.Type, r.lowest), types.IntValue(key.Build.Type, r.highest)
		filter = hint.Filter{Min: &lowest, Max: &highest, Ints: row.NewIntSet(r.lowest, r.highest, t.keyed.Len(), t.account)}
	}
	if filter.Ints == nil && key.Hint != 0 {
		filter.Bloom = hint.NewBloom(t.keyed.Len(), t.account)
	}
	return filter
}

func (t *table) newFilterWriter() func([]row.Ref) {
	keyTypes := row.KeyTypes(t.keyTypes)
	values := vector.NewBatch(keyTypes).Columns
	return func(refs []row.Ref) {
		for i, filter := range t.filters {
			if filter.Ints == nil && filter.Bloom == nil {
				continue
			}
			if t.keyed.Gather(values[i], i, refs); filter.Ints != nil {
				filter.Ints.Add(values[i])
				continue
			}
			keys := row.NewKeys(keyTypes[i : i+1])
			keys.Set(&vector.Batch{Len: len(refs), Columns: values[i : i+1]})
			filter.Bloom.Add(keys.Hash())
		}
	}
}

func (t *table) newInserter() func([]row.Ref) {
	keyTypes := row.KeyTypes(t.keyTypes)
	keys, batch := row.NewKeys(keyTypes), vector.NewBatch(keyTypes)
	cursor := t.index.NewCursor(keys)
	return func(refs []row.Ref) {
		t.keyed.GatherBatch(batch, 0, refs)
		keys.Set(batch)
		cursor.Insert(refs)
	}
}

// eachBatch passes the keyed rows to the function that newVisitor makes for each of several goroutines.
func (t *table) eachBatch(ctx context.Context, newVisitor func() func([]row.Ref)) error {
	const rowsPerWorker = 16 << 10 // fewer do not pay for waking a goroutine
	var claimed atomic.Int64
	return pipeline.Parallel(ctx, min(t.query.Threads, 1+t.keyed.Len()/rowsPerWorker), func(ctx context.Context) error {
		visit := newVisitor()
		var refs []row.Ref
		for block := int(claimed.Add(1) - 1); block < t.keyed.Blocks() && ctx.Err() == nil; block = int(claimed.Add(1) - 1) {
			refs = t.keyed.Refs(refs[:0], block)
			for chunk := range slices.Chunk(refs, vector.BatchRows) {
				visit(chunk)
			}
		}
		return ctx.Err()
	})
}
