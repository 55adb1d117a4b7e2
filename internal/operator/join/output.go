package join

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// The flags that a row of either side collects.
const (
	matched uint16 = 1 << iota
	unknown        // a mark's test was NULL for some pair
)

func (a alone) includes(flags uint16) bool {
	return a == allRows || a == matchedRows && flags&matched != 0 || a == unmatchedRows && flags&matched == 0
}

// assembler makes batches of given columns from probe rows, build rows and marks.
type assembler struct {
	batch        vector.Batch
	probePlaces  []int // in the stored probe rows
	probe, build []outputColumn
	mark         *vector.Vector

	picked   vector.Batch
	narrower vector.Narrower
	index    []uint32 // of the build rows in their dictionary
}

type outputColumn struct {
	place        int // in the batch
	stored       int // in the build rows
	values, null *vector.Vector
}

func (r *run) newAssembler(columns []expr.Column) *assembler {
	a := &assembler{batch: vector.Batch{Columns: make([]*vector.Vector, len(columns))}}
	for place, column := range columns {
		out := outputColumn{place: place, null: vector.NewConstant(types.NullValue(column.Type))}
		if stored, ok := r.build.columnOf[column.ID]; ok {
			out.stored, out.values = stored, vector.New(column.Type)
			a.build = append(a.build, out)
		} else if at, ok := r.probe.columnOf[column.ID]; ok {
			a.probe, a.probePlaces = append(a.probe, out), append(a.probePlaces, at)
		} else {
			a.mark = vector.New(types.Bool)
			a.batch.Columns[place] = a.mark
		}
	}
	return a
}

// setProbe takes the probe columns from some rows of b, or from all of them as they are if rows is nil.
func (a *assembler) setProbe(b *vector.Batch, rows []uint32) {
	if b = a.picked.Pick(b, a.probePlaces); rows != nil {
		b = a.narrower.Narrow(b, rows)
	}
	a.batch.Len = b.Len
	for i, c := range a.probe {
		a.batch.Columns[c.place] = b.Columns[i]
	}
}

func (a *assembler) setBuild(t *table, refs []row.Ref) {
	indexed := len(a.build) > 0 && t.dictionary != nil && t.dictionary.Ask(len(refs))
	if a.batch.Len = len(refs); indexed {
		a.index = t.dictionary.Index(a.index, refs)
	}
	for _, c := range a.build {
		if indexed {
			c.values.SetIndexed(t.dictionary.Column(c.stored), a.index)
		} else {
			t.rows.Gather(c.values, c.stored, refs)
		}
		a.batch.Columns[c.place] = c.values
	}
}

// shareBuild takes the build columns from n stored rows that are in vectors already.
func (a *assembler) shareBuild(n int, stored []*vector.Vector) {
	a.batch.Len = n
	for _, c := range a.build {
		a.batch.Columns[c.place] = stored[c.stored]
	}
}

// pad makes the columns of the side that has no row NULL, and sets the marks from the other side's flags.
func (a *assembler) pad(missing []outputColumn, flags []uint16) *vector.Batch {
	for _, c := range missing {
		c.null.Len, a.batch.Columns[c.place] = a.batch.Len, c.null
	}
	if a.mark != nil {
		a.mark.Reset(len(flags))
		marks := vector.Values[bool](a.mark)
		for i, f := range flags {
			if marks[i] = f&matched != 0; f == unknown {
				a.mark.WritableNulls()[i] = true
			}
		}
	}
	return &a.batch
}

// buildRows returns the table's rows that the join gives by themselves, with a split for each block.
func (t *table) buildRows() pipeline.Source {
	_, wanted := t.alone()
	return pipeline.NewSource(t.rows.Blocks(), func() pipeline.ReadFunc {
		out := t.newAssembler(t.output)
		var all, refs []row.Ref
		var flags []uint16
		return func(block int, push pipeline.Push) error {
			all = t.rows.Refs(all[:0], block)
			for chunk := range slices.Chunk(all, t.query.BatchRows) {
				refs, flags = refs[:0], flags[:0]
				for _, ref := range chunk {
					if f := t.rows.Flags(ref); wanted.includes(f) {
						refs, flags = append(refs, ref), append(flags, f)
					}
				}
				out.setBuild(t, refs)
				if err := push(out.pad(out.probe, flags)); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// giveUnkeyed gives the build rows that a NULL key kept from matching.
func (r *run) giveUnkeyed(ctx context.Context, to pipeline.Outlet) error {
	if err := r.unkeyed.Finish(); err != nil || r.unkeyed.All()[0].Rows == 0 {
		return err
	}
	return r.read(r.unkeyed, 0, len(r.build.types), true).Through(func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		out, noFlags := r.newAssembler(r.output), make([]uint16, r.query.BatchRows)
		return pipeline.PushOnly(func(b *vector.Batch) error {
			out.shareBuild(b.Len, b.Columns)
			return next(out.pad(out.probe, noFlags[:b.Len]))
		}), nil
	})(ctx, to)
}
