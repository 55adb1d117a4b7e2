package matrix

import (
	"fmt"
	"strconv"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// MaxTableColumns is the most columns that a matrix can give a table, where each costs a name and a buffer.
const MaxTableColumns = 1 << 17

// A split is as many strips as stay within these.
const (
	splitRows  = 1 << 17
	splitBytes = 16 << 20
)

// table is a view of a matrix. Whoever reads it after the matrix is closed must hold it.
type table struct {
	*store
	m         *Matrix
	schema    types.Schema
	splitRows int64
}

// ColumnName returns what SystemDS calls a column that has no name. The place counts from 0.
func ColumnName(place int) string { return "C" + strconv.Itoa(place+1) }

// AsColumns returns the table with a DOUBLE column for each of the matrix's.
func (m *Matrix) AsColumns() (format.Table, error) {
	if m.Columns == 0 || m.Columns > MaxTableColumns {
		return nil, fmt.Errorf("the matrix has %d columns, but a table takes from 1 to %d: take its rows as vectors", m.Columns, MaxTableColumns)
	}
	schema := make(types.Schema, m.Columns)
	for i := range schema {
		schema[i] = types.Field{Name: ColumnName(i), Type: types.Float64}
	}
	return m.newTable(schema)
}

// AsVectors returns the table with one column, in which each row is a vector.
func (m *Matrix) AsVectors(name string, sparse bool) (format.Table, error) {
	if sparse {
		return m.newTable(types.Schema{{Name: name, Type: types.SparseVector(int(m.Columns))}})
	}
	if err := m.CheckSize(8 * float64(m.Columns)); err != nil {
		return nil, err
	}
	return m.newTable(types.Schema{{Name: name, Type: types.FixedList(types.Float64, int(m.Columns))}})
}

func (m *Matrix) newTable(schema types.Schema) (format.Table, error) {
	if m.closed.Load() {
		return nil, errClosed
	}
	rows, size := min(splitRows, splitBytes/(1+8*m.NonZeros/max(m.Rows, 1))), int64(m.BlockSize)
	return &table{m.store, m, schema, max(1, rows/size) * size}, nil
}

func (t *table) Schema() types.Schema { return t.schema }
func (t *table) Splits() int          { return int((t.m.Rows + t.splitRows - 1) / t.splitRows) }
func (t *table) Exact() bool          { return true }
func (t *table) Rows(split int) int64 { return min(t.splitRows, t.m.Rows-int64(split)*t.splitRows) }

func (t *table) Stats(split, _ int) format.Stats {
	if t.schema[0].Type.Kind == types.KindStruct {
		return format.Stats{Bytes: t.Rows(split) * (16 + 12*t.m.NonZeros/t.m.Rows)}
	}
	return format.Stats{Bytes: t.Rows(split) * 8 * t.m.Columns / int64(len(t.schema))}
}

// window returns how many rows of one strip to take from a row on.
func (m *Matrix) window(row int64, maxRows, rowBytes int) int {
	size := int64(m.BlockSize)
	return int(min(int64(vector.RowsWithin(maxRows, rowBytes)), size-row%size, m.Rows-row))
}

// sparseRowBytes returns the usual size of a compressed row in the strip that has a row.
func (m *Matrix) sparseRowBytes(row int64) (bytes int) {
	for _, t := range m.strip(row) {
		bytes += 12 * t.nonZeros / t.Rows
	}
	return bytes
}

func (t *table) NewReader(request format.Request) format.Reader {
	r := &reader{table: t, columns: request.Columns, views: map[int]*view{}}
	for _, column := range request.Columns {
		r.vectors, r.selected = append(r.vectors, vector.New(t.schema[column].Type)), append(r.selected, vector.New(t.schema[column].Type))
		if at := column / t.m.BlockSize; r.views[at] == nil {
			r.views[at] = &view{top: -1}
		}
	}
	return r
}

type reader struct {
	*table
	columns  []int
	vectors  []*vector.Vector
	selected []*vector.Vector

	row, end int64 // the window's first row, and the split's end
	rows     int

	views      map[int]*view // by the place of their blocks in a strip
	scratch    Block
	compressed Compressed
}

// view is the window's rows of one block, dense.
type view struct {
	top    int64
	values []float64
	own    Block
}

func (r *reader) Seek(split int) error {
	r.row, r.rows = int64(split)*r.splitRows, 0
	r.end = r.row + r.Rows(split)
	for _, v := range r.views {
		v.top = -1
	}
	return nil
}

func (r *reader) Next(maxRows int) (int, error) {
	if r.row, r.rows = r.row+int64(r.rows), 0; r.row == r.end {
		return 0, nil
	}
	rowBytes := 8 * int(min(r.m.Columns, int64(len(r.views)*r.m.BlockSize))) / 2 // a whole block is worth two batches
	switch r.schema[0].Type.Kind {
	case types.KindStruct:
		rowBytes = r.m.sparseRowBytes(r.row)
	case types.KindFixedList:
		rowBytes = 8 * int(r.m.Columns)
	}
	r.rows = r.m.window(r.row, maxRows, rowBytes)
	return r.rows, nil
}

func (r *reader) Column(i int, sel []uint32) (_ *vector.Vector, err error) {
	v := r.vectors[i]
	switch v.Reset(r.rows); v.Type.Kind {
	case types.KindStruct:
		err = r.readSparse(v)
	case types.KindFixedList:
		err = r.readDense(v)
	default:
		err = r.readColumn(r.columns[i], vector.Values[float64](v))
	}
	if err != nil || sel == nil {
		return v, err
	}
	r.selected[i].Gather(v, sel)
	return r.selected[i], nil
}

func (r *reader) readColumn(column int, dst []float64) error {
	size := r.m.BlockSize
	v, left := r.views[column/size], int64(column-column%size)
	width := int(min(int64(size), r.m.Columns-left))
	if v.top != r.row {
		if err := r.loadView(v, left, width); err != nil {
			return err
		}
	}
	if v.values == nil {
		clear(dst)
		return nil
	}
	cells := v.values[column%size:]
	for row := range dst {
		dst[row] = cells[row*width]
	}
	return nil
}

func (r *reader) loadView(v *view, left int64, width int) error {
	v.top, v.values = r.row, nil
	at, found := r.m.find(r.row, left)
	if !found {
		return nil
	}
	t, scratch := r.m.tiles[at], &v.own
	if t.Sparse {
		scratch = &r.scratch
	}
	b, err := r.load(t, r.row, r.row+int64(r.rows), scratch)
	if v.values = b.Values; err == nil && t.Sparse {
		v.own.Values = append(v.own.Values[:0], make([]float64, r.rows*width)...)
		v.values = v.own.Values
		b.scatter(v.values, corner{r.row, left}, width)
	}
	return err
}

func (r *reader) readDense(v *vector.Vector) error {
	width := int(r.m.Columns)
	v.Children[0].Grow(r.rows * width)
	cells := vector.Values[float64](v.Children[0])
	clear(cells)
	for row := range r.rows {
		vector.Values[vector.Span](v)[row] = vector.Span{Start: uint32(row * width), Len: uint32(width)}
	}
	for _, t := range r.m.strip(r.row) {
		b, err := r.load(t, r.row, r.row+int64(r.rows), &r.scratch)
		if err != nil {
			return err
		}
		b.scatter(cells, corner{r.row, 0}, width)
	}
	return nil
}

func (r *reader) readSparse(v *vector.Vector) error {
	c := &r.compressed
	if err := r.m.compress(r.row, r.rows, c); err != nil {
		return err
	}
	for i, elements := range [][]byte{vector.BytesOf(c.Columns), vector.BytesOf(c.Values)} {
		list := v.Children[i]
		list.Children[0].Grow(len(c.Values))
		copy(list.Children[0].Data, elements)
		for row := range r.rows {
			vector.Values[vector.Span](list)[row] = vector.Span{Start: uint32(c.Starts[row]), Len: uint32(c.Starts[row+1] - c.Starts[row])}
		}
	}
	return nil
}

func (r *reader) Close() {}
