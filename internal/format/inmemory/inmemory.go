// Package inmemory is a table over batches that are already in memory.
//
// The batches may have any sizes. Large ones are cut and small ones are grouped, so that each split is a fair
// unit of parallel work.
package inmemory

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// splitRows is about the size of a Parquet row group.
const splitRows = 1 << 17

type table struct {
	schema types.Schema
	splits []split
}

type split struct {
	pieces []piece
	rows   int
	stats  []format.Stats // by column
}

// piece is the rows [from, to) of a batch.
type piece struct {
	batch    *vector.Batch
	from, to int
	widest   []int // by column, the size of its largest row
}

// New returns the table of the batches' rows. Their vectors must be flat, and must never change.
func New(schema types.Schema, batches []*vector.Batch) format.Table {
	t := &table{schema: schema}
	for _, batch := range batches {
		for from := 0; from < batch.Len; {
			if len(t.splits) == 0 || t.splits[len(t.splits)-1].rows == splitRows {
				t.splits = append(t.splits, split{stats: make([]format.Stats, len(schema))})
			}
			last := &t.splits[len(t.splits)-1]
			to := min(batch.Len, from+splitRows-last.rows)
			last.add(batch, from, to)
			from = to
		}
	}
	return t
}

func (s *split) add(batch *vector.Batch, from, to int) {
	widest := make([]int, len(batch.Columns))
	for i, column := range batch.Columns {
		for row := from; row < to; row++ {
			size := column.RowSize(row)
			widest[i] = max(widest[i], size)
			s.stats[i].Bytes += int64(size)
			if column.IsNull(row) {
				s.stats[i].Nulls++
			}
		}
	}
	s.pieces, s.rows = append(s.pieces, piece{batch, from, to, widest}), s.rows+to-from
}

func (t *table) Schema() types.Schema                 { return t.schema }
func (t *table) Splits() int                          { return len(t.splits) }
func (t *table) Exact() bool                          { return true }
func (t *table) Rows(split int) int64                 { return int64(t.splits[split].rows) }
func (t *table) Stats(split, column int) format.Stats { return t.splits[split].stats[column] }

func (t *table) NewReader(request format.Request) format.Reader {
	r := &reader{table: t, columns: request.Columns}
	for _, column := range request.Columns {
		r.vectors = append(r.vectors, vector.New(t.schema[column].Type))
	}
	return r
}

type reader struct {
	table   *table
	columns []int
	vectors []*vector.Vector
	index   []uint32

	pieces   []piece // the rest of the split, from the piece that holds the window
	from, to int     // the window, as rows of that piece's batch
}

func (r *reader) Seek(split int) error {
	r.pieces = r.table.splits[split].pieces
	r.to = r.pieces[0].from
	return nil
}

func (r *reader) Next(maxRows int) (int, error) {
	if r.to == r.pieces[0].to {
		if len(r.pieces) == 1 {
			return 0, nil
		}
		r.pieces = r.pieces[1:]
		r.to = r.pieces[0].from
	}
	r.from = r.to
	r.to += r.fitting(min(maxRows, r.pieces[0].to-r.from))
	return r.to - r.from, nil
}

// fitting returns how many of the next rows to take before they fill a batch's bytes.
func (r *reader) fitting(rows int) int {
	p, widest := r.pieces[0], 0
	for _, column := range r.columns {
		widest += p.widest[column]
	}
	if widest <= vector.BatchBytes/rows {
		return rows
	}
	taken := 0
	for size := 0; taken < rows && size < vector.BatchBytes; taken++ {
		for _, column := range r.columns {
			size += p.batch.Columns[column].RowSize(r.from + taken)
		}
	}
	return taken
}

func (r *reader) Column(i int, sel []uint32) (*vector.Vector, error) {
	if sel == nil {
		sel = vector.Sequence(0, r.to-r.from)
	}
	r.index = append(r.index[:0], sel...)
	for at := range r.index {
		r.index[at] += uint32(r.from)
	}
	r.vectors[i].Gather(r.pieces[0].batch.Columns[r.columns[i]], r.index)
	return r.vectors[i], nil
}

func (r *reader) Close() {}
