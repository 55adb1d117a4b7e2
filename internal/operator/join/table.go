package join

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// table is build rows in memory, and their index.
type table struct {
	*run
	rows    *row.Table
	dense   *row.IntSet // the values of the one key, if the table is the whole build side and they have such a set
	index   *row.Index  // or, for inequalities:
	ordered *row.OrderedIndex

	dictionary *row.Dictionary // of the rows, or nil
}

func (r *run) newTable() *table { return &table{run: r, rows: row.NewTable(r.layout, r.account)} }

func (t *table) release() {
	t.rows.Release()
	if t.index != nil {
		t.index.Release()
	}
	if t.ordered != nil {
		t.ordered.Release()
	}
	if t.dictionary != nil {
		t.dictionary.Release()
	}
}

// load moves blocks of parts into the table.
func (t *table) load(ctx context.Context, parts *row.Partitions, blocks []*row.Block) error {
	return t.each(ctx, len(blocks), len(blocks), func() func(int) error {
		return func(i int) error {
			block, err := parts.Take(blocks[i])
			if err == nil {
				t.mu.Lock()
				defer t.mu.Unlock()
				t.rows.Adopt(block)
			}
			return err
		}
	})
}

// join indexes the rows, runs a flow of stored probe rows through the stream that meet opens, and then gives the
// build rows that are owed. It frees the table, so that the next one has room.
func (t *table) join(ctx context.Context, probe pipeline.Flow, meet pipeline.Intermediate, to pipeline.Outlet) error {
	defer t.release()
	if err := t.makeIndex(ctx); err != nil {
		return err
	}
	t.dictionary = row.NewDictionary(t.rows)
	if err := probe.Through(meet)(ctx, to); err != nil || !t.GivesBuildRows() {
		return err
	}
	return to.Drain(ctx, t.buildRows(), t.query.Threads)
}

func (t *table) makeIndex(ctx context.Context) (err error) {
	switch {
	case t.isOrdered():
		if t.ordered, err = row.NewOrderedIndex(ctx, t.rows, t.comparisons()); err != nil {
			return err
		}
		return t.account.Require(0)
	case t.dense != nil:
		t.index = row.NewDenseIndex(t.rows, t.dense)
	default:
		t.index = row.NewHashIndex(t.rows)
	}
	if err := t.account.Require(0); err != nil {
		return err
	}
	return t.eachBatch(ctx, func() func(*vector.Batch, []row.Ref) {
		keys := row.NewKeys(t.build.types[:len(t.Keys)])
		cursor := t.index.NewCursor(keys)
		return func(b *vector.Batch, refs []row.Ref) {
			keys.Set(b)
			cursor.Insert(refs)
		}
	})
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

// eachBatch passes the rows' keys and addresses to the function that newVisitor makes for each of several goroutines.
func (t *table) eachBatch(ctx context.Context, newVisitor func() func(*vector.Batch, []row.Ref)) error {
	const rowsPerWorker = 16 << 10 // fewer do not pay for waking a goroutine
	return t.each(ctx, t.rows.Blocks(), 1+t.rows.Len()/rowsPerWorker, func() func(int) error {
		visit, keys := newVisitor(), vector.NewBatch(t.build.types[:len(t.Keys)])
		var refs []row.Ref
		return func(block int) error {
			refs = t.rows.Refs(refs[:0], block)
			for chunk := range slices.Chunk(refs, vector.BatchRows) {
				t.rows.GatherBatch(keys, 0, chunk)
				visit(keys, chunk)
			}
			return nil
		}
	})
}

// each passes every number below n to the function that newVisitor makes for each of at most so many goroutines.
func (r *run) each(ctx context.Context, n, workers int, newVisitor func() func(int) error) error {
	var claimed atomic.Int64
	return pipeline.Parallel(ctx, min(r.query.Threads, workers), func(ctx context.Context) error {
		visit := newVisitor()
		for i := int(claimed.Add(1) - 1); i < n && ctx.Err() == nil; i = int(claimed.Add(1) - 1) {
			if err := visit(i); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}
