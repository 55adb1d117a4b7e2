package stored

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// NewReader implements [format.Table]. Someone must hold the table while the reader is in use.
func (t *Table) NewReader(request format.Request) format.Reader {
	r := &reader{table: t, request: request, columns: make([][]byte, len(t.schema))}
	for _, column := range request.Columns {
		r.whole = append(r.whole, vector.New(t.schema[column].Type))
		r.selected = append(r.selected, vector.New(t.schema[column].Type))
	}
	return r
}

type reader struct {
	table           *Table
	request         format.Request
	whole, selected []*vector.Vector // a chunk's columns, borrowed; then some of their rows
	index           []uint32

	blocks  []block  // the rest of the split
	loaded  []byte   // the current block, if it is a copy from the spill file
	chunks  []byte   // the rest of the current block
	columns [][]byte // of the current chunk

	from, to, rows int // the window, among the chunk's rows
}

func (r *reader) Seek(split int) error {
	r.blocks, r.chunks, r.to, r.rows = r.table.splits[split].blocks, nil, 0, 0
	return nil
}

func (r *reader) Next(maxRows int) (int, error) {
	if r.to == r.rows {
		if len(r.chunks) == 0 {
			if err := r.nextBlock(); err != nil || len(r.chunks) == 0 {
				return 0, err
			}
		}
		r.to = 0
		r.rows, r.chunks = cutWord(r.chunks)
		for i := range r.columns {
			r.columns[i], r.chunks = cutSection(r.chunks)
		}
	}
	r.from, r.to = r.to, min(r.to+maxRows, r.rows)
	return r.to - r.from, nil
}

func (r *reader) nextBlock() error {
	if r.Close(); len(r.blocks) == 0 {
		return nil
	}
	next := r.blocks[0]
	if r.blocks, r.chunks = r.blocks[1:], next.data; next.data != nil {
		return nil
	}
	r.loaded = r.request.Account.Alloc(next.size)
	r.chunks = r.loaded
	return r.table.file.Read(r.loaded, next.extent)
}

func (r *reader) Column(i int, sel []uint32) (*vector.Vector, error) {
	borrowColumn(r.whole[i], r.columns[r.request.Columns[i]])
	if sel == nil {
		if r.to-r.from == r.rows {
			return r.whole[i], nil
		}
		sel = vector.Sequence(0, r.to-r.from)
	}
	r.index = append(r.index[:0], sel...)
	for at := range r.index {
		r.index[at] += uint32(r.from)
	}
	r.selected[i].Gather(r.whole[i], r.index)
	return r.selected[i], nil
}

func (r *reader) Close() {
	if r.loaded != nil {
		r.request.Account.Free(r.loaded)
		r.loaded = nil
	}
}
