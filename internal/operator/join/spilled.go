package join

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// join joins a flow of stored probe rows to all the rows that have been collected.
func (h *hybrid) join(ctx context.Context, probe pipeline.Flow, to pipeline.Outlet) error {
	if t := h.whole; h.parts == nil {
		if len(h.Keys) == 1 {
			t.dense = h.filters[0].Ints
		}
		return t.join(ctx, probe, t.meet, to)
	}
	parts := h.parts.All()
	resident, _, _ := h.parts.Resident()
	deferred := h.newPartitions(row.NewLayout(h.probe.types), len(parts), 0)
	defer deferred.Release()
	if resident == 0 {
		h.widenBlocks(deferred)
	}
	if err := h.joinBlocks(ctx, blocksOf(parts[:resident]), probe.Through(h.deferTo(deferred, resident)), to); err != nil {
		return err
	}
	if err := deferred.Finish(); err != nil {
		return err
	}
	for partition := resident; partition < len(parts); partition++ {
		if parts[partition].Rows == 0 || deferred.All()[partition].Rows == 0 && !h.GivesBuildRows() {
			continue
		}
		if err := h.joinPartition(ctx, partition, deferred, to); err != nil {
			return err
		}
		h.parts.Forget(partition)
		deferred.Forget(partition)
	}
	return nil
}

func (h *hybrid) joinBlocks(ctx context.Context, blocks []*row.Block, probe pipeline.Flow, to pipeline.Outlet) error {
	t := h.newTable()
	defer t.release()
	if err := t.load(ctx, h.parts, blocks); err != nil {
		return err
	}
	return t.join(ctx, probe, t.meet, to)
}

// deferTo returns the step that takes out the probe rows whose build rows are on disk.
func (h *hybrid) deferTo(deferred *row.Partitions, resident int) pipeline.Intermediate {
	waits := make([]bool, len(h.parts.All()))
	for i, part := range h.parts.All() {
		waits[i] = i >= resident && part.Rows > 0
	}
	return func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		partitioner := h.newPartitioner(h.probe.types)
		var now, later []uint32
		var narrower vector.Narrower
		return pipeline.PushOnly(func(b *vector.Batch) error {
			partitions := partitioner.partition(b)
			now, later = now[:0], later[:0]
			for row, partition := range partitions {
				if waits[partition] {
					partitions[len(later)], later = partition, append(later, uint32(row))
				} else {
					now = append(now, uint32(row))
				}
			}
			switch {
			case len(now) == 0:
				return deferred.Write(b, partitions)
			case len(later) == 0:
				return next(b)
			}
			if err := deferred.Write(narrower.Narrow(b, later), partitions); err != nil {
				return err
			}
			return next(narrower.Narrow(b, now))
		}), nil
	}
}

// joinPartition joins a partition that is on disk: at once if it fits, or else cut again or in chunks.
func (h *hybrid) joinPartition(ctx context.Context, partition int, deferred *row.Partitions, to pipeline.Outlet) error {
	part, total := h.parts.All()[partition], 0
	for _, other := range h.parts.All() {
		total += other.Size
	}
	need, free := part.Size+h.indexSize(part.Rows, part.Size), h.free()
	// A partition with more than half of the bytes owes them to few keys, which no hash will part.
	fits, divides := need <= free, 2*part.Size <= total && part.Rows > 1
	if h.query.ForceSpill { // each way has a partition
		fits, divides = partition == 1, partition == 2 && h.level == 0
	}
	probe := h.read(deferred, partition, len(h.probe.types), fits || divides)
	switch {
	case fits:
		return h.joinBlocks(ctx, part.Blocks, probe, to)
	case !divides && h.isOrdered():
		return h.joinInOrder(ctx, part.Blocks, probe, to)
	case !divides:
		return h.joinInChunks(ctx, part.Blocks, probe, to)
	}
	below := h.newHybrid(h.level + 1)
	defer below.release()
	below.cut(min(leastPartitions*(1+need/free), mostPartitions))
	if err := below.collect(ctx, h.read(h.parts, partition, len(h.build.types), true)); err != nil {
		return err
	}
	return below.join(ctx, probe, to)
}
