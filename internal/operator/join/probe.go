package join

import (
	"errors"

	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

var errManyRows = errors.New("a subquery used as a value gave more than one row")

// manyMatches is how many pairs for each probe row make it worth telling the profile which keys have them.
const manyMatches = 8

// prober joins one worker's stored probe rows to a table.
type prober struct {
	pipeline.Passive
	*table
	worker                 *pipeline.Worker
	next                   pipeline.Push
	probeAlone, buildAlone alone
	settle                 func(b *vector.Batch, flags []uint16) error // takes probe rows that have met the table

	keys       *row.Keys
	cursor     cursor
	unique     bool
	residual   *eval.Predicate
	test       *eval.Program
	pairs, out *assembler

	flags    []uint16 // of each probe row
	done     []bool   // the probe rows for which further matches would change nothing
	nulls    []bool   // the probe rows with a NULL key, if:
	someNull bool
	sel      []uint32
}

func (t *table) meet(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
	return t.newProber(w, next)
}

func (t *table) newProber(w *pipeline.Worker, next pipeline.Push) (p *prober, err error) {
	p = &prober{table: t, worker: w, next: next, keys: row.NewKeys(t.probe.types[:len(t.Keys)])}
	p.settle = p.giveAlone
	p.probeAlone, p.buildAlone = t.alone()
	p.cursor, p.unique = t.newCursor(p.keys)
	p.pairs, p.out = t.newAssembler(t.pairColumns()), t.newAssembler(t.output)
	compiler := t.query.Compiler(w, t.pairColumns())
	if len(t.Residual) > 0 {
		if p.residual, err = compiler.Predicate(t.Residual...); err != nil {
			return nil, err
		}
	}
	if t.Test != nil {
		p.test, err = compiler.Program(t.Test)
	}
	return p, err
}

func (p *prober) Push(b *vector.Batch) error {
	p.seek(b)
	limit := p.query.BatchRows
	if !p.unique { // a probe row may be repeated
		limit = vector.RowsWithin(limit, b.MaxRowSize())
	}
	var pairs int
	var hashes []uint64
	for !p.cursor.Done() {
		for rows, refs := p.cursor.Next(limit); len(refs) > 0; {
			n := p.rows.Fitting(refs)
			if pairs += n; pairs > manyMatches*b.Len && p.ordered == nil && len(p.Keys) > 0 {
				if hashes == nil {
					hashes = p.keys.Hash()
				}
				p.query.Meter.NoteKey(hashes[rows[n/2]], n)
			}
			if err := p.step(b, rows[:n], refs[:n]); err != nil {
				return err
			}
			rows, refs = rows[n:], refs[n:]
		}
		if err := p.worker.Context.Err(); err != nil {
			return err
		}
	}
	return p.settle(b, p.flags)
}

// seeksMore reports whether further build rows could matter to a row of the last batch.
func (p *prober) seeksMore(row int) bool {
	return (!p.someNull || !p.nulls[row]) && (p.GivesPairs() || p.probeAlone == noRows || !p.done[row])
}

// giveAlone gives the probe rows that the join owes by themselves.
func (p *prober) giveAlone(b *vector.Batch, flags []uint16) error {
	if p.probeAlone == noRows {
		return nil
	}
	p.sel = p.sel[:0]
	for row, f := range flags {
		if p.probeAlone.includes(f) {
			p.sel = append(p.sel, uint32(row))
		}
	}
	if len(p.sel) == 0 {
		return nil
	}
	p.out.setProbe(b, unlessAll(p.sel, b))
	return p.next(p.out.pad(p.out.build, flags))
}

// unlessAll returns nil for ascending rows that are all of b.
func unlessAll(rows []uint32, b *vector.Batch) []uint32 {
	if len(rows) == b.Len {
		return nil
	}
	return rows
}

func (p *prober) seek(b *vector.Batch) {
	p.keys.Set(b)
	p.cursor.Seek()
	if p.someNull = p.findUnkeyed(&p.nulls, p.keys); p.someNull {
		p.cursor.Drop(p.nulls)
	}
	if p.Kind == Inner {
		return
	}
	p.flags, p.done = vector.Resize(p.flags, b.Len), vector.Resize(p.done, b.Len)
	clear(p.flags)
	clear(p.done)
	if carried := b.Columns[len(p.probe.types):]; len(carried) > 0 {
		p.resume(vector.Values[uint16](carried[0]))
	}
	for row := 0; p.NullAware && row < b.Len; row++ {
		if !p.done[row] && (p.anyUnkeyed || p.someNull && p.nulls[row] && p.keyedRows > 0) {
			p.flags[row] = unknown
		}
	}
}

// resume starts from the flags that the probe rows got from earlier chunks of the build side.
func (p *prober) resume(flags []uint16) {
	for row, f := range flags {
		p.flags[row], p.done[row] = f, f&matched != 0
	}
	if !p.GivesPairs() {
		p.cursor.Drop(p.done)
	}
}

// step deals with some pairs whose keys match.
func (p *prober) step(b *vector.Batch, rows []uint32, refs []row.Ref) (err error) {
	if p.residual != nil {
		if rows, refs, err = p.applyResidual(b, rows, refs); err != nil {
			return err
		}
	}
	if p.test != nil && len(rows) > 0 {
		if rows, refs, err = p.applyTest(b, rows, refs); err != nil {
			return err
		}
	}
	if len(rows) == 0 {
		return nil
	}
	if err := p.noteMatches(rows, refs); err != nil {
		return err
	}
	if !p.GivesPairs() {
		p.cursor.Drop(p.done)
		return nil
	}
	if p.unique {
		rows = unlessAll(rows, b)
	}
	p.out.setProbe(b, rows)
	p.out.setBuild(p.table, refs)
	return p.next(&p.out.batch)
}

func (p *prober) pairBatch(b *vector.Batch, rows []uint32, refs []row.Ref) *vector.Batch {
	p.pairs.setProbe(b, rows)
	p.pairs.setBuild(p.table, refs)
	return &p.pairs.batch
}

func (p *prober) applyResidual(b *vector.Batch, rows []uint32, refs []row.Ref) ([]uint32, []row.Ref, error) {
	sel, err := p.residual.Select(p.pairBatch(b, rows, refs))
	for i, pair := range sel {
		rows[i], refs[i] = rows[pair], refs[pair]
	}
	return rows[:len(sel)], refs[:len(sel)], err
}

// applyTest keeps the pairs for which the mark's test is TRUE, and notes those for which it is NULL.
func (p *prober) applyTest(b *vector.Batch, rows []uint32, refs []row.Ref) ([]uint32, []row.Ref, error) {
	results, err := p.test.Run(p.pairBatch(b, rows, refs))
	if err != nil {
		return nil, nil, err
	}
	p.sel = p.sel[:0]
	for pair := range rows {
		switch v, at := results.Columns[0].Locate(pair); {
		case !results.Columns[0].IsNull(pair):
			if vector.Values[bool](v)[at] {
				p.sel = append(p.sel, uint32(pair))
			}
		case p.BuildLeft:
			p.rows.Flag(refs[pair], unknown)
		default:
			p.flags[rows[pair]] |= unknown
		}
	}
	for i, pair := range p.sel { // only now, because the results may be indexed by rows
		rows[i], refs[i] = rows[pair], refs[pair]
	}
	return rows[:len(p.sel)], refs[:len(p.sel)], nil
}

// noteMatches flags the rows of each side that the join also gives by themselves.
func (p *prober) noteMatches(rows []uint32, refs []row.Ref) error {
	if p.probeAlone != noRows {
		for _, row := range rows {
			if p.Kind == Single && p.done[row] {
				return errManyRows
			}
			p.flags[row], p.done[row] = matched, true
		}
	}
	if p.buildAlone == noRows {
		return nil
	}
	// Where keys alone decide, the probe row that first flags a key's first row goes on to flag the rest.
	// Any other with that key can stop there, which keeps many duplicates on both sides from being quadratic.
	firstDoesAll := !p.GivesPairs() && p.keysDecide() && !p.isOrdered()
	for _, ref := range refs { // a pass in which nothing waits for a load, to bring the rows into cache
		p.rows.Flags(ref)
	}
	for i, ref := range refs {
		if firstDoesAll && p.done[rows[i]] || p.rows.Flag(ref, matched)&matched == 0 {
			continue
		}
		if p.Kind == Single {
			return errManyRows
		}
		if firstDoesAll {
			p.done[rows[i]] = true
		}
	}
	return nil
}
