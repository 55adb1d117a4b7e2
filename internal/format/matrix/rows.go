package matrix

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// RowWriter adds consecutive rows of a table to a builder. A number, boolean or text gives one column, and a vector
// one for each element. NULL gives NaN. It is for one goroutine.
type RowWriter struct {
	// Columns is the width of the matrix.
	Columns int64
	// Moved is the bytes of the rows that belong to a block that an earlier row begins.
	Moved int64

	builder  *Builder
	inputs   []input
	row, own int64 // the next row, and the first in a block of the writer's own

	cells   *CellWriter // if any input is sparse
	pending [][]Block   // otherwise, the dense pieces of each block of the strip
	bytes   int
}

// input is a column of the table, and its numbers in the current batch.
type input struct {
	types.Field
	left, width int64
	isSparse    bool
	caster      *cast.Caster

	column, flat, doubles *vector.Vector
	numbers               []float64 // a value for each row, or the elements of vectors
	filled                []float64 // a copy of them, if some are NULL
}

// NewRowWriter returns a writer that is at row 0.
func (b *Builder) NewRowWriter(schema types.Schema) (*RowWriter, error) {
	w := &RowWriter{builder: b}
	for _, field := range schema {
		in, err := newInput(field, w.Columns)
		if err != nil {
			return nil, fmt.Errorf("column %q is of type %s, which a matrix cannot hold: %w", field.Name, field.Type, err)
		}
		if w.inputs, w.Columns = append(w.inputs, in), w.Columns+in.width; in.isSparse {
			w.cells = b.NewCellWriter()
		}
	}
	return w, CheckShape(0, w.Columns)
}

// SparseSize returns the size of a sparse vector type, and whether t is one.
func SparseSize(t types.Type) (int, bool) {
	shape := t.Shape()
	if len(shape) != 1 || shape[0] < 0 || !t.Is(types.SparseVectorName) {
		return 0, false
	}
	return shape[0], t.Storage().Equal(types.SparseVector(0).Storage())
}

func newInput(field types.Field, left int64) (in input, err error) {
	in = input{Field: field, left: left, width: 1, flat: vector.New(field.Type)}
	element := field.Type
	if size, ok := SparseSize(element); ok {
		in.width, in.isSparse, element = int64(size), true, types.Float64
	} else if element.Kind == types.KindFixedList {
		in.width, element = int64(element.Size), element.Elem()
	}
	switch kind := element.Kind; {
	case kind == types.KindList:
		return in, errors.New("cast it to a list of a fixed size, such as DOUBLE[3]")
	case kind == types.KindString && field.Type.Kind == kind:
		in.doubles = vector.New(types.Float64)
	case !element.IsNumeric() && kind != types.KindBool && kind != types.KindNull:
		return in, errors.New("leave it out, or turn it into numbers with a transform")
	case kind != types.KindFloat64:
		in.caster, err = cast.NewCaster(element, types.Float64)
	}
	return in, err
}

// load takes the numbers of a batch. With an error it returns the row.
func (in *input) load(column *vector.Vector) (row int, err error) {
	column = in.flat.Flatten(column)
	values := column
	switch {
	case in.isSparse:
		values = column.Children[1].Children[0]
	case in.Type.IsNested():
		values = column.Children[0]
	}
	switch {
	case in.doubles != nil:
		values, row, err = parseNumbers(values, in.doubles)
	case in.caster != nil:
		values, row, err = in.caster.Cast(values)
	}
	if err != nil {
		return row, err
	}
	in.column, in.numbers = column, vector.Values[float64](values)
	if values.Nulls != nil {
		in.filled = append(in.filled[:0], in.numbers...)
		for i, null := range values.Nulls {
			if null {
				in.filled[i] = math.NaN()
			}
		}
		in.numbers = in.filled
	}
	return 0, nil
}

func parseNumbers(texts, numbers *vector.Vector) (_ *vector.Vector, row int, err error) {
	numbers.Reset(texts.Len)
	for row := range texts.Len {
		number, ok := math.NaN(), true
		if !texts.IsNull(row) {
			number, ok = Number(string(texts.Bytes(row)))
		}
		if !ok {
			return nil, row, fmt.Errorf("%w: recode the column with a transform, or leave it out", notANumber(string(texts.Bytes(row))))
		}
		vector.Values[float64](numbers)[row] = number
	}
	return numbers, 0, nil
}

// elements returns the numbers of a row that is not a sparse vector, or nil for a vector that is NULL.
func (in *input) elements(row int) []float64 {
	switch {
	case !in.Type.IsNested():
		return in.numbers[row : row+1]
	case in.column.IsNull(row):
		return nil
	}
	span := vector.Values[vector.Span](in.column)[row]
	return in.numbers[span.Start:][:span.Len]
}

// MoveTo moves to a row of the matrix. The rows before must have been flushed.
func (w *RowWriter) MoveTo(row int64) {
	size := w.builder.size
	w.row, w.own = row, (row+size-1)/size*size
}

// Row returns the number of the next row.
func (w *RowWriter) Row() int64 { return w.row }

// room returns how many more rows the current strip takes.
func (w *RowWriter) room() int { return int(w.builder.size - w.row%w.builder.size) }

// Window returns how many rows the next batch should have to end with a strip, which is then copied only once.
func (w *RowWriter) Window() int {
	if w.room() >= vector.BatchRows {
		return vector.BatchRows
	}
	return vector.BatchRows - (vector.BatchRows-w.room())%int(w.builder.size)
}

// Write adds the rows of a batch.
func (w *RowWriter) Write(b *vector.Batch) error {
	for i := range w.inputs {
		if row, err := w.inputs[i].load(b.Columns[i]); err != nil {
			return w.inputs[i].failAt(w.row+int64(row), err)
		}
	}
	for from := 0; from < b.Len; {
		to := min(b.Len, from+w.room())
		if w.row < w.own {
			w.Moved += int64(b.Size(from, to))
		}
		var err error
		if w.cells != nil {
			err = w.writeCells(from, to)
		} else {
			to = from + vector.RowsWithin(to-from, 2*int(w.Columns)) // a NULL vector is far larger here than in its batch
			w.writeDense(from, to)
		}
		if w.row, from = w.row+int64(to-from), to; err == nil && (w.row%w.builder.size == 0 || w.bytes >= w.builder.budget()) {
			err = w.Flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *input) failAt(row int64, err error) error {
	return fmt.Errorf("column %q, row %d: %w", in.Name, row, err)
}

func (w *RowWriter) writeDense(from, to int) {
	size := w.builder.size
	if w.pending == nil {
		w.pending = make([][]Block, (w.Columns+size-1)/size)
	}
	inputs := w.inputs
	for i := range w.pending {
		piece := Block{Top: w.row, Left: int64(i) * size, Rows: to - from}
		piece.Columns = int(min(size, w.Columns-piece.Left))
		piece.Values = make([]float64, piece.Rows*piece.Columns)
		for inputs[0].left+inputs[0].width <= piece.Left {
			inputs = inputs[1:]
		}
		for j := 0; j < len(inputs) && inputs[j].left < piece.Left+size; j++ {
			inputs[j].fill(&piece, from)
		}
		w.pending[i], w.bytes = append(w.pending[i], piece), w.bytes+piece.size()
	}
}

// fill writes the input's share of a dense piece, which begins at the batch's row from.
func (in *input) fill(piece *Block, from int) {
	left := max(in.left, piece.Left)
	width, cells := int(min(in.left+in.width, piece.Left+int64(piece.Columns))-left), piece.Values[left-piece.Left:]
	if !in.Type.IsNested() {
		for row, number := range in.numbers[from:][:piece.Rows] {
			cells[row*piece.Columns] = number
		}
		return
	}
	for row := range piece.Rows {
		share := cells[row*piece.Columns:][:width]
		if elements := in.elements(from + row); elements != nil {
			copy(share, elements[left-in.left:])
			continue
		}
		for i := range share {
			share[i] = math.NaN()
		}
	}
}

func (w *RowWriter) writeCells(from, to int) error {
	for row := from; row < to; row++ {
		for i := range w.inputs {
			if err := w.inputs[i].setCells(w.cells, row, w.row+int64(row-from)); err != nil {
				return err
			}
		}
	}
	return nil
}

// setCells writes a row of the batch as the matrix's row at.
func (in *input) setCells(cells *CellWriter, row int, at int64) (err error) {
	switch {
	case in.Type.IsNested() && in.column.IsNull(row):
		for i := int64(0); i < in.width && err == nil; i++ {
			err = cells.Set(at, in.left+i, math.NaN())
		}
	case in.isSparse:
		indices, values, ok := SparseRow(in.column, row, int(in.width))
		if !ok {
			return in.failAt(at, fmt.Errorf("a sparse vector needs a value for each index, and indices that ascend from 0 to at most %d", in.width-1))
		}
		for i, index := range indices {
			err = cmp.Or(err, cells.Set(at, in.left+int64(index), in.numbers[int(values.Start)+i]))
		}
	default:
		for i, number := range in.elements(row) {
			err = cmp.Or(err, cells.Set(at, in.left+int64(i), number))
		}
	}
	return err
}

// SparseRow returns the indices in a row of a flat vector of sparse vectors, the place of their values, and whether
// they are well formed.
func SparseRow(v *vector.Vector, row, size int) ([]int32, vector.Span, bool) {
	lists := v.Children[len(v.Children)-2:]
	span, values := vector.Values[vector.Span](lists[0])[row], vector.Values[vector.Span](lists[1])[row]
	all, last := lists[0].Children[0], int32(-1)
	indices := vector.Values[int32](all)[span.Start:][:span.Len]
	for _, index := range indices {
		if index <= last {
			return nil, values, false
		}
		last = index
	}
	hasNull := lists[0].IsNull(row) || lists[1].IsNull(row) || all.Nulls != nil && slices.Contains(all.Nulls[span.Start:][:span.Len], true)
	return indices, values, !hasNull && span.Len == values.Len && int(last) < size
}

// Flush adds the rows that are pending. It must follow the last.
func (w *RowWriter) Flush() error {
	if w.cells != nil {
		return w.cells.Flush()
	}
	for i, pieces := range w.pending {
		if w.pending[i] = nil; len(pieces) > 0 {
			if err := w.builder.Add(pieces...); err != nil {
				return err
			}
		}
	}
	w.bytes = 0
	return nil
}
