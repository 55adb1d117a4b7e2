package parquet

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// minLeafBudget keeps the windows of a very wide table from shrinking to a few rows.
const minLeafBudget = 64 << 10

type reader struct {
	workspace
	ctx    context.Context
	table  *table
	wanted []int

	split   split
	columns []column      // laid out for the split's file
	leaves  []*leafReader // of all the columns
	budget  int           // bytes of a window for each leaf

	row  int64 // the window's first
	rows int
}

// column is a leaf, or a tree of them with an assembler.
type column struct {
	leaves    []*leafReader
	assembler *assembler
	selected  vector.Vector
	sel       []uint32
}

func (t *table) NewReader(request format.Request) format.Reader {
	return &reader{workspace: workspace{account: request.Account}, ctx: request.Context, table: t, wanted: request.Columns}
}

func (r *reader) Seek(number int) error {
	s := r.table.splits[number]
	if s.file != r.split.file {
		if err := r.open(s.file); err != nil {
			return fmt.Errorf("%s: %w", s.file.Path, err)
		}
	}
	r.split, r.row, r.rows = s, 0, 0
	if s.rowGroup().Rows == 0 {
		return nil
	}
	for _, l := range r.leaves {
		if err := l.start(s.chunk(l.leaf)); err != nil {
			return r.failed(l.leaf, err)
		}
	}
	return nil
}

// open moves to another file, where the same columns may be stored in other ways.
func (r *reader) open(f *file) (err error) {
	r.Close()
	if r.file, err = r.table.storage.Open(r.ctx, f.File); err != nil {
		return err
	}
	r.size, r.columns = f.Size, make([]column, len(r.wanted))
	unbounded := 0
	for i, wanted := range r.wanted {
		root, c := f.columns[wanted], &r.columns[i]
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
	return nil
}

func (r *reader) Next(maxRows int) (int, error) {
	r.row += int64(r.rows)
	r.rows = int(min(int64(maxRows), r.split.rowGroup().Rows-r.row))
	if r.rows == 0 {
		if err := r.file.Verify(); err != nil {
			return 0, fmt.Errorf("%s: %w", r.split.file.Path, err)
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
	return fmt.Errorf("%s: row group %d, column %s: %w", r.split.file.Path, r.split.group, at.path(), cmp.Or(r.file.Verify(), err))
}

func (r *reader) Close() {
	for _, l := range r.leaves {
		l.release()
	}
	r.compressed.release(r.account)
	r.lengths.release(r.account)
	if r.file != nil {
		_ = r.file.Close() // nothing was written, so nothing can be lost
	}
	r.file, r.split, r.columns, r.leaves = nil, split{}, nil, nil
}
