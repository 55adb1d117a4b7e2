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
// depends on all its matches, each pass writes it out again, with what it has found in further columns.
func (h *hybrid) joinInChunks(ctx context.Context, blocks []*row.Block, probe pipeline.Flow, to pipeline.Outlet) error {
	columns := slices.Concat(h.probe.types, h.carriedTypes())
	var earlier, later *row.Partitions
	defer func() { release(earlier, later) }()
	for len(blocks) > 0 {
		chunk := blocks[:h.chunkSize(blocks)]
		blocks = blocks[len(chunk):]
		if len(columns) == len(h.probe.types) || len(blocks) == 0 && !h.Nearest {
			if err := h.joinBlocks(ctx, chunk, probe, to); err != nil {
				return err
			}
			continue
		}
		release(earlier)
		earlier, later = later, h.newPartitions(row.NewLayout(columns), 1, 0)
		if err := h.carry(ctx, chunk, probe, later, to); err != nil {
			return err
		}
		probe = h.read(later, 0, len(columns), true)
	}
	if !h.Nearest {
		return nil
	}
	return probe.Through(h.giveNearest)(ctx, to)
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
	if r.Nearest {
		return r.build.types // the nearest row so far, or NULLs
	}
	if probe, _ := r.alone(); probe != noRows {
		return []types.Type{types.Uint16} // its flags
	}
	return nil
}

// chunkSize returns how many of the blocks fit, and at least one.
func (h *hybrid) chunkSize(blocks []*row.Block) int {
	if h.query.ForceSpill {
		return (2*len(blocks) + 1) / 3
	}
	rows, size, free := 0, 0, h.free()
	for i, block := range blocks {
		if rows, size = rows+h.parts.Rows(block), size+block.Size(); !h.fits(rows, size, free) {
			return max(i, 1)
		}
	}
	return len(blocks)
}

// carry joins the probe rows to a chunk, and writes them to later.
func (h *hybrid) carry(ctx context.Context, chunk []*row.Block, probe pipeline.Flow, later *row.Partitions, to pipeline.Outlet) error {
	t := h.newTable()
	defer t.release()
	if err := t.load(ctx, h.parts, chunk); err != nil {
		return err
	}
	meet := func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		c := &carrier{later: later, stored: len(h.probe.types), found: vector.NewBatch(h.carriedTypes())}
		if h.Nearest {
			return t.newNearer(c), nil
		}
		p, err := t.newProber(w, next)
		if err == nil {
			p.settle = c.writeFlags
		}
		return p, err
	}
	if err := t.join(ctx, probe, meet, to); err != nil {
		return err
	}
	return later.Finish()
}

// carrier writes one worker's probe rows out with what they have found.
type carrier struct {
	later  *row.Partitions
	stored int // how many columns are the probe rows' own
	found  *vector.Batch
	batch  vector.Batch
}

func (c *carrier) with(b *vector.Batch, found []*vector.Vector) *vector.Batch {
	c.batch = vector.Batch{Len: b.Len, Columns: append(append(c.batch.Columns[:0], b.Columns[:c.stored]...), found...)}
	return &c.batch
}

func (c *carrier) writeFlags(b *vector.Batch, flags []uint16) error {
	c.found.Reset(b.Len)
	copy(vector.Values[uint16](c.found.Columns[0]), flags)
	return c.later.Write(c.with(b, c.found.Columns), nil)
}
