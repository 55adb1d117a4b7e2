package join

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// joinInOrder is joinInChunks for keys with an inequality. The chunks are cut from sorted rows, and joined from the
// last to the first. A probe row waits for the last that may have a match, and is passed on only to others that may.
func (h *hybrid) joinInOrder(ctx context.Context, blocks []*row.Block, probe pipeline.Flow, to pipeline.Outlet) error {
	guide, sorted := row.NewGuide(h.build.types, h.comparisons()), h.newPartitions(h.layout, 1, 0)
	defer sorted.Release()
	if err := h.sort(ctx, blocks, guide.Orders(), sorted); err != nil {
		return err
	}
	chunks, err := h.cutSorted(ctx, sorted, guide)
	if err != nil {
		return err
	}
	columns := slices.Concat(h.probe.types, h.carriedTypes())
	waiting := h.newPartitions(row.NewLayout(columns), len(chunks), 0)
	defer waiting.Release()
	err = probe.Into(ctx, func(*pipeline.Worker) (pipeline.Stream, error) {
		return pipeline.PushOnly(h.newRouter(guide, waiting).start), nil
	})
	for chunk := len(chunks) - 1; chunk >= 0 && err == nil; chunk-- {
		if err = waiting.Finish(); err != nil || waiting.All()[chunk].Rows == 0 && !h.GivesBuildRows() {
			continue
		}
		err = h.carry(ctx, sorted, chunks[chunk], h.read(waiting, chunk, len(columns), true), to, func(p *prober) {
			if !h.Nearest {
				r := h.newRouter(guide, waiting)
				p.settle = func(b *vector.Batch, flags []uint16) error { return r.passOn(p, chunk, b, flags) }
			}
		})
		waiting.Forget(chunk)
	}
	return err
}

// sort writes the rows of some blocks to sorted, in order of their first columns.
func (h *hybrid) sort(ctx context.Context, blocks []*row.Block, orders []row.Order, sorted *row.Partitions) error {
	sorter := row.NewSorter(ctx, h.account, 1, h.build.types[:len(orders)], orders, h.build.types)
	defer sorter.Release()
	scan := h.parts.Scanner(len(h.build.types), vector.BatchRows, true)
	for _, block := range blocks {
		err := scan(block, func(b *vector.Batch) error {
			return sorter.Add(&vector.Batch{Len: b.Len, Columns: slices.Concat(b.Columns[:len(orders)], b.Columns)})
		})
		if err != nil {
			return err
		}
	}
	if err := sorter.Read(func(b *vector.Batch, _ []bool) error { return sorted.Write(b, nil) }); err != nil {
		return err
	}
	return sorted.Finish()
}

// cutSorted cuts sorted rows into chunks, and adds them to the guide.
func (h *hybrid) cutSorted(ctx context.Context, sorted *row.Partitions, guide *row.Guide) (chunks [][]*row.Block, err error) {
	// By the time that a chunk is loaded, whatever takes the join's result may have filled its own share.
	free, scan := h.free()/2, sorted.Scanner(len(h.Keys), vector.BatchRows, false)
	for blocks := sorted.All()[0].Blocks; len(blocks) > 0; {
		chunk := blocks[:h.chunkSize(blocks, free)]
		for _, block := range chunk {
			err := scan(block, func(keys *vector.Batch) error {
				guide.Add(len(chunks), keys)
				return ctx.Err()
			})
			if err != nil {
				return nil, err
			}
		}
		chunks, blocks = append(chunks, chunk), blocks[len(chunk):]
	}
	return chunks, nil
}

// router has one worker's probe rows wait for their next chunk.
type router struct {
	*carrier
	keys   *row.Keys
	cursor *row.GuideCursor

	chunks, rows, finished []uint32
	flags                  []uint16
	narrower               vector.Narrower
}

func (r *run) newRouter(guide *row.Guide, waiting *row.Partitions) *router {
	return &router{carrier: r.newCarrier(waiting), keys: row.NewKeys(r.probe.types[:len(r.Keys)]), cursor: guide.NewCursor()}
}

func (r *router) start(b *vector.Batch) error {
	r.keys.Set(b)
	r.cursor.Seek(r.keys)
	r.chunks = vector.Resize(r.chunks, b.Len)
	for row := range r.chunks {
		r.chunks[row] = uint32(r.cursor.Last(row))
	}
	return r.write(b, nil, r.chunks)
}

// passOn takes rows that have met a chunk. Those that have no other to meet are settled.
func (r *router) passOn(p *prober, chunk int, b *vector.Batch, flags []uint16) error {
	r.cursor.Seek(p.keys)
	r.chunks, r.rows, r.finished = r.chunks[:0], r.rows[:0], r.finished[:0]
	for row := range b.Len {
		if next := r.cursor.Before(row, chunk); next >= 0 && p.seeksMore(row) {
			r.chunks, r.rows = append(r.chunks, uint32(next)), append(r.rows, uint32(row))
		} else {
			r.finished = append(r.finished, uint32(row))
		}
	}
	if len(r.rows) > 0 {
		if err := r.write(r.narrower.Narrow(b, r.rows), r.flagsOf(r.rows, flags), r.chunks); err != nil {
			return err
		}
	}
	return p.giveAlone(r.narrower.Narrow(b, r.finished), r.flagsOf(r.finished, flags))
}

func (r *router) flagsOf(rows []uint32, flags []uint16) []uint16 {
	r.flags = r.flags[:0]
	for i := 0; i < len(rows) && flags != nil; i++ {
		r.flags = append(r.flags, flags[rows[i]])
	}
	return r.flags
}
