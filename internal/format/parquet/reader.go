package parquet

import (
	"cmp"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// minLeafBudget keeps the windows of a very wide table from shrinking to a few rows.
const minLeafBudget = 64 << 10

type reader struct {
	workspace
	table   *table
	request format.Request

	columns []column
	leaves  []*leafReader // of all the columns
	budget  int           // bytes of a window for each leaf

	split   int
	pending []rowRange // the wanted rows that are not yet begun
	row     int64      // the window's first
	rows    int
	end     int64 // of the range that the window is in
}

// column is a leaf, or a tree of them with an assembler.
type column struct {
	leaves    []*leafReader
	assembler *assembler
	selected  vector.Vector
	sel       []uint32
}

func (t *table) NewReader(request format.Request) format.Reader {
	r := &reader{table: t, request: request, columns: make([]column, len(request.Columns))}
	r.workspace = workspace{account: request.Account, file: lazyFile{ctx: request.Context, table: t}}
	unbounded := 0
	for i, root := range t.requested(request) {
		c := &r.columns[i]
		for _, leaf := range root.leaves {
			c.leaves = append(c.leaves, newLeafReader(&r.workspace, leaf))
			if leaf.isUnbounded() {
				unbounded++
			}
		}
		if !root.isLeaf() {
			c.assembler = newAssembler(root, c.leaves)
		}
		r.leaves = append(r.leaves, c.leaves...)
	}
	// Leaves seldom all spend their budgets at once, so together they may have twice a batch's.
	r.budget = max(2*vector.BatchBytes/max(unbounded, 2), minLeafBudget)
	return r
}

func (r *reader) Seek(split int) error {
	p := pruner{table: r.table, request: r.request, split: split, file: &r.file}
	r.split, r.pending, r.row, r.rows, r.end = split, p.wantedRows(), 0, 0, 0
	if len(r.pending) == 0 {
		return nil
	}
	for _, l := range r.leaves {
		if err := l.start(r.table.chunk(split, l.leaf), p.locationsFor(l.leaf, r.pending)); err != nil {
			return r.failed(l.leaf, err)
		}
	}
	return nil
}

// nextRange moves to the next of the wanted ranges.
func (r *reader) nextRange() error {
	rows := r.pending[0]
	r.row, r.end, r.pending = rows.from, rows.to, r.pending[1:]
	for _, l := range r.leaves {
		if err := l.confine(rows); err != nil {
			return r.failed(l.leaf, err)
		}
	}
	return nil
}

func (r *reader) Next(maxRows int) (int, error) {
	if r.row += int64(r.rows); r.row == r.end && len(r.pending) > 0 {
		if err := r.nextRange(); err != nil {
			return 0, err
		}
	}
	if r.rows = int(min(int64(maxRows), r.end-r.row)); r.rows == 0 {
		if err := r.file.verify(); err != nil {
			return 0, fmt.Errorf("%s: %w", r.table.Path, err)
		}
		return 0, nil
	}
	for _, l := range r.leaves {
		var err error
		if r.rows, err = l.fit(r.row, r.rows, r.budget); err != nil {
			return 0, r.failed(l.leaf, err)
		}
	}
	return r.rows, nil
}

func (r *reader) Column(i int, sel []uint32) (*vector.Vector, error) {
	c := &r.columns[i]
	if c.assembler == nil {
		out, err := c.leaves[0].read(r.row, r.rows, sel)
		if err != nil {
			return nil, r.failed(c.leaves[0].leaf, err)
		}
		return out, nil
	}
	for _, l := range c.leaves {
		if err := l.readShred(r.row, r.rows); err != nil {
			return nil, r.failed(l.leaf, err)
		}
	}
	if err := c.assembler.assemble(r.rows); err != nil {
		return nil, r.failed(c.assembler.node, err)
	}
	if sel == nil {
		return c.assembler.out, nil
	}
	c.sel = append(c.sel[:0], sel...)
	c.selected.Type = c.assembler.out.Type
	c.selected.SetIndexed(c.assembler.out, c.sel)
	return &c.selected, nil
}

// failed names the place of an error. A file that was rewritten under the reader only looks corrupt.
func (r *reader) failed(at *node, err error) error {
	return fmt.Errorf("%s: row group %d, column %s: %w", r.table.Path, r.split, at.path(), cmp.Or(r.file.verify(), err))
}

func (r *reader) Close() {
	for _, l := range r.leaves {
		l.release()
	}
	r.compressed.release(r.account)
	r.lengths.release(r.account)
	r.file.close()
}
