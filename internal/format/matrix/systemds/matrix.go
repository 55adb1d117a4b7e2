package systemds

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// ReadMatrix reads a matrix into blocks of the given side, or the default if that is 0. The format is needed only
// for a file that has no sidecar and an extension that does not tell.
func ReadMatrix(ctx context.Context, env *format.Env, path, formatName string, account *memory.Account, blockSize int) (*matrix.Matrix, error) {
	s, err := newSource(ctx, env, path, formatName, kindMatrix)
	if err != nil {
		return nil, err
	}
	if s.Kind != kindMatrix {
		return nil, s.named(errors.New("it is a frame: read it as one, and convert that"))
	}
	return s.readMatrix(account, blockSize, false)
}

func (s *source) readMatrix(account *memory.Account, blockSize int, onDisk bool) (*matrix.Matrix, error) {
	builder, err := matrix.NewBuilder(account, blockSize)
	if err != nil {
		return nil, err
	}
	defer builder.Abort()
	if onDisk {
		builder.KeepOnDisk()
	}
	r := &matrixReader{source: s, builder: builder, cells: builder.NewCellWriter(), blockSize: int64(cmp.Or(blockSize, matrix.DefaultBlockSize))}
	read := map[string]func() error{Binary: r.readBinary, CSV: r.readCSV, Text: r.readTriples, MatrixMarket: r.readMarket, LIBSVM: r.readLIBSVM}[s.Format]
	var m *matrix.Matrix
	if err = read(); err == nil {
		if err = r.cells.Flush(); err == nil {
			m, err = builder.Finish(s.ctx, s.Rows, s.Columns)
		}
	}
	if repeat, ok := errors.AsType[*matrix.RepeatError](err); ok { // the line at which it came to light says nothing
		return nil, s.named(&matrix.RepeatError{Row: repeat.Row + 1, Column: repeat.Column + 1})
	}
	if err == nil && s.NonZeros != nil && (s.Format == Binary || s.Format == Text) { // nothing else would show a lost part
		if err = s.named(agree("cells that are not zero", *s.NonZeros, m.NonZeros)); err != nil {
			m.Close()
			return nil, err
		}
	}
	return m, err
}

// matrixReader reads one matrix. Each format leaves the shape in the source's sidecar.
type matrixReader struct {
	*source
	builder   *matrix.Builder
	cells     *matrix.CellWriter
	blockSize int64
}

// WriteMatrix writes a matrix as one file, and its sidecar.
func WriteMatrix(ctx context.Context, client *storage.Client, to Target, m *matrix.Matrix) error {
	return to.write(ctx, client, matrixFormats, func(w *bufio.Writer, c *sidecar) error {
		c.Kind, c.ValueType, c.Rows, c.Columns, c.NonZeros = kindMatrix, "double", m.Rows, m.Columns, &m.NonZeros
		if c.Format == Binary {
			c.BlockRows, c.BlockColumns = int64(m.BlockSize), int64(m.BlockSize)
			return writeBlocks(ctx, w, m)
		}
		return writeLines(ctx, w, c, m)
	})
}

// The ways in which a block's cells follow its shape.
const (
	emptyBlock       = iota
	ultraSparseBlock // their count; then for each its row, its column unless there is only one, and its value
	sparseBlock      // their count; then for each row its own count, and a column and a value for each
	denseBlock       // every value, row after row
)

const matrixKeyBytes = 16 // a block's row and column among the blocks, from 1

func (r *matrixReader) readBinary() error {
	size := r.BlockRows
	if size == unknown && r.BlockColumns == unknown {
		size, r.BlockColumns = matrix.DefaultBlockSize, matrix.DefaultBlockSize
	}
	if r.Rows == unknown || r.Columns == unknown || size != r.BlockColumns || size < 1 || size > matrix.MaxBlockSize {
		return r.named(fmt.Errorf("the sidecar of a binary matrix must give rows and cols, and square blocks of at most %d rows", matrix.MaxBlockSize))
	}
	seen := map[[2]int64]bool{}
	return r.eachRecord(matrixClass, matrixKeyBytes, func(q *sequence, key *decoder, at record) error {
		i, j := key.int64(), key.int64()
		if i < 1 || j < 1 || i > max(1, (r.Rows+size-1)/size) || j > max(1, (r.Columns+size-1)/size) || seen[[2]int64{i, j}] {
			return damaged("block (%d, %d) is repeated, or is not one of a %d by %d matrix", i, j, r.Rows, r.Columns)
		}
		seen[[2]int64{i, j}] = true
		b := matrix.Block{Top: (i - 1) * size, Left: (j - 1) * size}
		b.Rows, b.Columns = int(min(size, r.Rows-b.Top)), int(min(size, r.Columns-b.Left))
		if at.size > 64+16*int64(b.Rows)*int64(b.Columns+1) {
			return damaged("block (%d, %d) is larger than its cells can make it", i, j)
		}
		data, err := q.read(at.offset, at.size)
		if err = cmp.Or(err, decodeBlock(&decoder{data: data}, &b)); err != nil || len(b.Values) == 0 {
			return err
		}
		return r.add(b, size)
	})
}

// add takes over a block of a file whose blocks have the given side.
func (r *matrixReader) add(b matrix.Block, size int64) error {
	if size == r.blockSize {
		return r.builder.Add(b)
	}
	for cell, value := range b.NonZeros() {
		if err := r.cells.Set(b.Top+int64(cell.Row()), b.Left+int64(cell.Column()), value); err != nil {
			return err
		}
	}
	return nil
}

// decodeBlock reads the cells of a block whose shape is known.
func decodeBlock(d *decoder, b *matrix.Block) error {
	rows, columns, kind := d.int32(), d.int32(), d.int8()
	if kind != emptyBlock && (rows != b.Rows || columns != b.Columns) {
		return damaged("a block is %d by %d, where the sidecar makes it %d by %d", rows, columns, b.Rows, b.Columns)
	}
	add := func(row, column int) {
		if value := d.float64(); row < 0 || row >= rows || column < 0 || column >= columns {
			d.fail(damaged("a cell is outside its block"))
		} else if value != 0 {
			b.Cells, b.Values = append(b.Cells, matrix.At(row, column)), append(b.Values, value)
		}
	}
	switch b.Sparse = kind != denseBlock; kind {
	case emptyBlock:
	case ultraSparseBlock:
		for n := d.int32(); n > 0 && d.err == nil; n-- {
			row, column := d.int32(), 0
			if columns > 1 {
				column = d.int32()
			}
			add(row, column)
		}
	case sparseBlock:
		d.int32()
		for row := range rows {
			for n := d.int32(); n > 0 && d.err == nil; n-- {
				add(row, d.int32())
			}
		}
	case denseBlock:
		data := d.take(rows*columns, 8)
		b.Values = make([]float64, len(data)/8)
		for i := range b.Values {
			b.Values[i] = math.Float64frombits(bigEndian.Uint64(data[8*i:]))
		}
	default:
		return fmt.Errorf("a block is of kind %d, which is not supported: write the matrix again in another format", kind)
	}
	return d.end()
}

// writeBlocks writes every block, since SystemDS on Spark expects even the empty ones.
func writeBlocks(ctx context.Context, w *bufio.Writer, m *matrix.Matrix) error {
	q, size := newSequenceWriter(w, matrixKeyClass, matrixClass), int64(m.BlockSize)
	across := max(1, (m.Columns+size-1)/size)
	var next int64 // counts blocks by strip, then by column
	var record []byte
	put := func(b matrix.Block) error {
		record = appendBlock(appendInt64(appendInt64(record[:0], next/across+1), next%across+1), b)
		next++
		return cmp.Or(q.add(record, matrixKeyBytes), ctx.Err())
	}
	padTo := func(end int64) (err error) {
		for next < end && err == nil {
			err = put(matrix.Block{Rows: int(min(size, m.Rows-next/across*size)), Columns: int(min(size, m.Columns-next%across*size))})
		}
		return err
	}
	for b, err := range m.Blocks() {
		if err == nil {
			err = cmp.Or(padTo(b.Top/size*across+b.Left/size), put(b))
		}
		if err != nil {
			return err
		}
	}
	return padTo(max(1, (m.Rows+size-1)/size) * across)
}

func appendBlock(dst []byte, b matrix.Block) []byte {
	dst = appendInt32(appendInt32(dst, b.Rows), b.Columns)
	switch {
	case len(b.Values) == 0:
		return append(dst, emptyBlock)
	case !b.Sparse:
		dst = append(dst, denseBlock)
		for _, value := range b.Values {
			dst = appendFloat64(dst, value)
		}
	case len(b.Values) < b.Rows:
		dst = appendInt32(append(dst, ultraSparseBlock), len(b.Values))
		for i, cell := range b.Cells {
			if dst = appendInt32(dst, cell.Row()); b.Columns > 1 {
				dst = appendInt32(dst, cell.Column())
			}
			dst = appendFloat64(dst, b.Values[i])
		}
	default:
		dst = appendInt32(append(dst, sparseBlock), len(b.Values))
		for row, i := 0, 0; row < b.Rows; row++ {
			end, _ := slices.BinarySearch(b.Cells, matrix.At(row+1, 0))
			for dst = appendInt32(dst, end-i); i < end; i++ {
				dst = appendFloat64(appendInt32(dst, b.Cells[i].Column()), b.Values[i])
			}
		}
	}
	return dst
}
