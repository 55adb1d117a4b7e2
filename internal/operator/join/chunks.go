package join

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// joinInChunks runs the probe rows past as many build blocks at a time as fit. If what becomes of a probe row
// depends on all its matches, each pass writes it out again, with what it has found in a further column.
func (h *hybrid) joinInChunks(ctx context.Context, blocks []*row.Block, probe pipeline.Flow, to pipeline.Outlet) error {
	columns := slices.Concat(h.probe.types, h.carriedTypes())
	var earlier, later *row.Partitions
	defer func() { release(earlier, later) }()
	for len(blocks) > 0 {
		chunk := blocks[:h.chunkSize(blocks, h.free())]
		blocks = blocks[len(chunk):]
		if len(columns) == len(h.probe.types) || len(blocks) == 0 {
			if err := h.joinBlocks(ctx, chunk, probe, to); err != nil {
				return err
			}
			continue
		}
		release(earlier)
		earlier, later = later, h.newPartitions(row.NewLayout(columns), 1, 0)
		err := h.carry(ctx, h.parts, chunk, probe, to, func(p *prober) {
			c := h.newCarrier(later)
			p.settle = func(b *vector.Batch, flags []uint16) error { return c.write(b, flags, nil) }
		})
		if err == nil {
			err = later.Finish()
		}
		if err != nil {
			return err
		}
		probe = h.read(later, 0, len(columns), true)
	}
	return nil
}

func release(all ...*row.Partitions) {
	for _, parts := range all {
		if parts != nil {
			parts.Release()
		}
	}
}

// carriedTypes returns the columns that a probe row takes from one chunk to the next.
func (r *run) carriedTypes() []types.Type {
	if probe, _ := r.alone(); probe != noRows {
		return []types.Type{types.Uint16} // its flags
	}
	return nil
}

// chunkSize returns how many of the blocks fit, and at least one.
func (h *hybrid) chunkSize(blocks []*row.Block, free int) int {
	if h.query.ForceSpill {
		return (2*len(blocks) + 1) / 3
	}
	rows, size := 0, 0
	for i, block := range blocks {
		if rows, size = rows+h.parts.Rows(block), size+block.Size(); !h.fits(rows, size, free) {
			return max(i, 1)
		}
	}
	return len(blocks)
}

// carry joins the probe rows to a chunk, with probers that divert has told what to do with those rows afterwards.
func (r *run) carry(ctx context.Context, parts *row.Partitions, chunk []*row.Block, probe pipeline.Flow, to pipeline.Outlet, divert func(*prober)) error {
	t := r.newTable()
	defer t.release()
	if err := t.load(ctx, parts, chunk); err != nil {
		return err
	}
	return t.join(ctx, probe, func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		p, err := t.newProber(w, next)
		if err == nil {
			divert(p)
		}
		return p, err
	}, to)
}

// carrier writes one worker's probe rows out with what they have found.
type carrier struct {
	later  *row.Partitions
	stored int // how many columns are the probe rows' own
	found  *vector.Batch
	batch  vector.Batch
}

func (r *run) newCarrier(later *row.Partitions) *carrier {
	return &carrier{later: later, stored: len(r.probe.types), found: vector.NewBatch(r.carriedTypes())}
}

// write takes nil for the flags of rows that have found nothing.
func (c *carrier) write(b *vector.Batch, flags []uint16, partitions []uint32) error {
	c.found.Reset(b.Len)
	for _, v := range c.found.Columns {
		carried := vector.Values[uint16](v)
		clear(carried[copy(carried, flags):])
	}
	c.batch = vector.Batch{Len: b.Len, Columns: append(append(c.batch.Columns[:0], b.Columns[:c.stored]...), c.found.Columns...)}
	return c.later.Write(&c.batch, partitions)
}
