package stored

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// NewReader implements [format.Table]. Someone must hold the table while the reader is in use.
func (t *Table) NewReader(request format.Request) format.Reader {
	r := &reader{table: t, request: request}
	for _, column := range request.Columns {
		r.vectors = append(r.vectors, vector.New(t.schema[column].Type))
	}
	return r
}

type reader struct {
	table   *Table
	request format.Request
	vectors []*vector.Vector

	blocks  []block    // the rest of the split
	current *row.Table // of the one block that holds the window
	loaded  *row.Block // that block, if it is a copy from the spill file

	refs, window, rest, selected []row.Ref // the block's rows; then parts of those
}

func (r *reader) Seek(split int) error {
	r.blocks, r.rest = r.table.splits[split].blocks, nil
	return nil
}

func (r *reader) Next(maxRows int) (int, error) {
	for len(r.rest) == 0 && len(r.blocks) > 0 {
		if err := r.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := min(maxRows, len(r.rest))
	r.window, r.rest = r.rest[:n], r.rest[n:]
	return n, nil
}

func (r *reader) nextBlock() (err error) {
	r.Close()
	next := r.blocks[0]
	if r.blocks = r.blocks[1:]; next.spilled {
		if r.loaded, err = next.Load(r.table.file, r.request.Account); err != nil {
			return err
		}
		next.Block = r.loaded
	}
	r.current = row.NewTable(r.table.layout, r.request.Account)
	r.refs = r.current.Refs(r.refs[:0], r.current.Adopt(next.Block))
	r.rest = r.refs
	return nil
}

func (r *reader) Column(i int, sel []uint32) (*vector.Vector, error) {
	refs := r.window
	if sel != nil {
		refs = r.selected[:0]
		for _, at := range sel {
			refs = append(refs, r.window[at])
		}
		r.selected = refs
	}
	r.current.Gather(r.vectors[i], r.request.Columns[i], refs)
	return r.vectors[i], nil
}

func (r *reader) Close() {
	if r.loaded != nil {
		r.loaded.Free(r.request.Account)
		r.loaded = nil
	}
}
