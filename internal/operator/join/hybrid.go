package join

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// A build side is cut into at most mostPartitions at once. More would make each worker's blocks too small to
// write well, and fewer would make a side that is some tens of times its room go to disk twice.
const (
	leastPartitions = 4
	mostPartitions  = 128
	// Under a small limit there are fewer, or the descriptions of so many small blocks would fill it by themselves.
	limitPerPartition = 1 << 20
)

// hybrid is stored build rows: one table while they fit, and partitions once they do not.
type hybrid struct {
	*run
	level int // how many times these rows have been cut before
	whole *table
	rows  atomic.Int64 // that were added to tables, before any cut

	cutOnce sync.Once
	isCut   atomic.Bool
	parts   *row.Partitions // nil until cut
}

func (r *run) newHybrid(level int) *hybrid { return &hybrid{run: r, level: level, whole: r.newTable()} }

func (h *hybrid) release() {
	if h.whole.release(); h.parts != nil {
		h.parts.Release()
	}
}

// cut sends rows to so many partitions from now on.
func (h *hybrid) cut(count int) {
	h.cutOnce.Do(func() {
		switch {
		case h.equalities == 0:
			count = 1
		case h.query.ForceSpill:
			count = leastPartitions
		default:
			count = min(count, max(int(h.account.Limit()/limitPerPartition), 2*leastPartitions))
		}
		h.parts = h.newPartitions(h.layout, count, count)
		h.isCut.Store(true)
	})
}

// collect runs a flow of stored build rows to its end.
func (h *hybrid) collect(ctx context.Context, build pipeline.Flow) error {
	err := build.Into(ctx, func(*pipeline.Worker) (pipeline.Stream, error) { return h.newCollector(), nil })
	if err != nil || h.parts == nil {
		return err
	}
	if err := h.whole.rows.Drain(h.newCollector().write); err != nil {
		return err
	}
	if err := h.parts.Finish(); err != nil {
		return err
	}
	return h.shed()
}

// shed moves partitions to disk until the rest fit.
func (h *hybrid) shed() error {
	room := h.room()
	for {
		count, rows, size := h.parts.Resident()
		if count == 0 {
			h.widenBlocks(h.parts)
			return nil
		}
		// Under ForceSpill one of several stays, so that both ways are taken.
		if h.fits(rows, size, room-room/smallPart) || h.query.ForceSpill && count == 1 && h.equalities > 0 {
			return nil
		}
		if count--; count < len(h.parts.All())/smallPart { // so few save less than larger blocks do
			count = 0
		}
		if err := h.parts.Evict(count); err != nil {
			return err
		}
	}
}

// collector adds one worker's rows to a hybrid.
type collector struct {
	pipeline.Passive
	*hybrid
	own *row.Table
	partitioner
}

func (h *hybrid) newCollector() *collector {
	return &collector{hybrid: h, own: row.NewTable(h.layout, h.account), partitioner: h.newPartitioner(h.build.types)}
}

func (c *collector) Push(b *vector.Batch) error {
	if c.isCut.Load() {
		if err := c.moveEarlierRows(); err != nil {
			return err
		}
		return c.write(b)
	}
	if c.own.Append(b, nil); c.fits(int(c.rows.Add(int64(b.Len))), int(c.account.Used()), c.room()) {
		return nil
	}
	c.cut(mostPartitions)
	return c.moveEarlierRows()
}

// moveEarlierRows partitions the rows that this worker, and those that have finished, collected before the cut.
func (c *collector) moveEarlierRows() error {
	c.mu.Lock()
	c.own.Absorb(c.whole.rows)
	c.mu.Unlock()
	if c.own.Len() == 0 {
		return nil
	}
	return c.own.Drain(c.write)
}

func (c *collector) write(b *vector.Batch) error {
	if err := c.parts.Write(b, c.partition(b)); err != nil {
		return err
	}
	return c.shed()
}

func (c *collector) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.whole.rows.Absorb(c.own)
	return nil
}

func (c *collector) Close() { c.own.Release() }

// partitioner finds the partitions of one worker's stored rows, of either side.
type partitioner struct {
	of         *hybrid
	keys       *row.Keys
	partitions []uint32
}

func (h *hybrid) newPartitioner(stored []types.Type) partitioner {
	return partitioner{of: h, keys: row.NewKeys(stored[:h.equalities])}
}

// partition cuts by other levels of the hash than an exchange or an aggregate, whose partitions may be the input.
func (p *partitioner) partition(b *vector.Batch) []uint32 {
	const firstLevel = 100
	p.keys.Set(b)
	p.partitions = p.keys.Partition(p.partitions, len(p.of.parts.All()), firstLevel+p.of.level)
	return p.partitions
}

// eachKeys passes the keys of all rows to the function that newVisitor makes for each of several goroutines.
func (h *hybrid) eachKeys(ctx context.Context, newVisitor func() func(*vector.Batch)) error {
	if h.parts == nil {
		return h.whole.eachBatch(ctx, func() func(*vector.Batch, []row.Ref) {
			visit := newVisitor()
			return func(keys *vector.Batch, _ []row.Ref) { visit(keys) }
		})
	}
	blocks := blocksOf(h.parts.All())
	return h.each(ctx, len(blocks), len(blocks), func() func(int) error {
		visit, scan := newVisitor(), h.parts.Scanner(len(h.Keys), vector.BatchRows, false)
		return func(i int) error {
			return scan(blocks[i], func(keys *vector.Batch) error {
				visit(keys)
				return nil
			})
		}
	})
}

func blocksOf(parts []row.Partition) (blocks []*row.Block) {
	for _, part := range parts {
		blocks = append(blocks, part.Blocks...)
	}
	return blocks
}

// read returns the first columns of a partition's rows. With consume it can be run only once.
func (r *run) read(parts *row.Partitions, partition, columns int, consume bool) pipeline.Flow {
	const splitsPerThread, mostBlocks = 8, 8
	blocks := parts.All()[partition].Blocks
	splits := slices.Collect(slices.Chunk(blocks, min(1+len(blocks)/(splitsPerThread*r.query.Threads), mostBlocks)))
	return func(ctx context.Context, to pipeline.Outlet) error {
		return to.Drain(ctx, pipeline.NewSource(len(splits), func() pipeline.ReadFunc {
			scan := parts.Scanner(columns, r.query.BatchRows, consume)
			return func(split int, push pipeline.Push) error {
				for _, block := range splits[split] {
					if err := scan(block, push); err != nil {
						return err
					}
				}
				return nil
			}
		}), r.query.Threads)
	}
}
