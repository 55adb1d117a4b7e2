package join

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// nearer gives each of one worker's probe rows the nearer of the build row that it carries and its match in a table.
type nearer struct {
	pipeline.Passive
	*table
	*carrier
	keys     *row.Keys
	cursor   cursor
	isNearer func(sel []uint32, held, match *vector.Vector) []uint32

	none     []*vector.Vector // a build row of NULLs
	held     *vector.Vector
	flags    []bool
	sel      []uint32
	narrower vector.Narrower
}

func (t *table) newNearer(c *carrier) *nearer {
	last := len(t.Keys) - 1
	n := &nearer{table: t, carrier: c, keys: row.NewKeys(t.probe.types[:len(t.Keys)]), held: vector.New(t.build.types[last])}
	n.cursor, _ = t.newCursor(n.keys)
	// A row is the nearer one if it is to the held row as the probe row is to both.
	n.isNearer = kernel.Selector(n.held.Type, t.Keys[last].Comparison.Flip())
	for _, columnType := range t.build.types {
		n.none = append(n.none, vector.NewConstant(types.NullValue(columnType)))
	}
	return n
}

func (n *nearer) Push(b *vector.Batch) error {
	if len(b.Columns) == n.stored {
		for _, null := range n.none {
			null.Len = b.Len
		}
		b = &vector.Batch{Len: b.Len, Columns: slices.Concat(b.Columns, n.none)}
	}
	n.keys.Set(b)
	if n.cursor.Seek(); n.findUnkeyed(&n.flags, n.keys) {
		n.cursor.Drop(n.flags)
	}
	rows, refs := n.cursor.Next(b.Len)
	rows, refs = n.keepNearer(b, rows, refs)
	n.flags = vector.Resize(n.flags, b.Len)
	clear(n.flags)
	for len(refs) > 0 {
		fitting := n.rows.Fitting(refs)
		for _, row := range rows[:fitting] {
			n.flags[row] = true
		}
		n.rows.GatherBatch(n.found, 0, refs[:fitting])
		if err := n.later.Write(n.with(n.narrower.Narrow(b, rows[:fitting]), n.found.Columns), nil); err != nil {
			return err
		}
		rows, refs = rows[fitting:], refs[fitting:]
	}
	n.sel = kernel.SelectFlag(vector.Resize(n.sel, b.Len+kernel.Slack), n.flags, false)
	if len(n.sel) == 0 {
		return nil
	}
	return n.later.Write(n.narrower.Narrow(b, n.sel), nil)
}

// keepNearer keeps the pairs whose probe row carries no build row, or one that is no nearer.
func (n *nearer) keepNearer(b *vector.Batch, rows []uint32, refs []row.Ref) ([]uint32, []row.Ref) {
	if len(rows) == 0 {
		return nil, nil
	}
	last := len(n.Keys) - 1
	held, match := n.held.Flatten(n.narrower.Narrow(b, rows).Columns[n.stored+last]), n.found.Columns[last]
	n.rows.Gather(match, last, refs)
	nearer, kept := n.isNearer(vector.Resize(n.sel, len(rows)+kernel.Slack), held, match), 0
	for pair := range rows {
		if isNearer := len(nearer) > 0 && nearer[0] == uint32(pair); isNearer {
			nearer = nearer[1:]
		} else if !held.IsNull(pair) {
			continue
		}
		rows[kept], refs[kept] = rows[pair], refs[pair]
		kept++
	}
	return rows[:kept], refs[:kept]
}

// giveNearest gives probe rows that have met every chunk, with the build rows that they carry.
func (r *run) giveNearest(_ *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
	out, stored := r.newAssembler(r.output), len(r.probe.types)
	var sel []uint32
	var narrower vector.Narrower
	return pipeline.PushOnly(func(b *vector.Batch) error {
		if unmatched := b.Columns[stored+len(r.Keys)-1].Nulls; r.Kind == Inner && unmatched != nil {
			sel = kernel.SelectFlag(vector.Resize(sel, b.Len+kernel.Slack), unmatched, false)
			b = narrower.Narrow(b, sel)
		}
		out.setProbe(b, nil)
		out.shareBuild(b.Len, b.Columns[stored:])
		return next(&out.batch)
	}), nil
}
