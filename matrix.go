package tailrace

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/matrix"
)

// Matrix is a matrix of float64 in square blocks, each dense or sparse by its own density. Blocks that do not fit in
// memory are spilled. It is immutable, and safe for concurrent use.
type Matrix struct {
	matrix  *matrix.Matrix
	session *Session // nil for the default
}

// MatrixOptions say how to make a matrix. The zero value is ready to use.
type MatrixOptions struct {
	// BlockSize is the side of a block: 1,000 by default, and at most 8,192.
	BlockSize int
	// Format is only for [Session.ReadMatrix], of a file with no sidecar and no telling extension. It is one of those
	// in [SystemDSOptions].
	Format string
}

func (s *Session) matrix(m *matrix.Matrix, err error) (*Matrix, error) {
	if err != nil {
		return nil, err
	}
	return &Matrix{m, s}, nil
}

// ToMatrix runs the plan and returns its numbers. A number, a boolean or a number's text gives one column, and a vector
// (a list of a fixed size, an embedding or a sparse vector) one for each element. NULL gives NaN.
func (df DataFrame) ToMatrix(ctx context.Context, options MatrixOptions) (*Matrix, error) {
	runner, err := df.runner()
	if err != nil {
		return nil, err
	}
	return df.session.matrix(runner.Matrix(ctx, options.BlockSize, df.relation, df.attachments...))
}

// ToMatrix is [DataFrame.ToMatrix] for a frame. Its blocks are converted in parallel, and the only rows that move from
// one to another are those that straddle a border of the matrix's blocks.
func (f *Frame) ToMatrix(ctx context.Context, options MatrixOptions) (*Matrix, error) {
	return f.DataFrame().ToMatrix(ctx, options)
}

// ReadMatrix reads a matrix in one of Apache SystemDS's formats: binary blocks, CSV, text triples, Matrix Market, or
// LIBSVM, whose labels become the last column.
func (s *Session) ReadMatrix(ctx context.Context, path string, options MatrixOptions) (*Matrix, error) {
	return s.matrix(s.engine.ReadMatrix(ctx, path, options.Format, options.BlockSize))
}

// Cells is what [Session.NewMatrix] copies. Every mat.Matrix of gonum is one. If it also has the method DoNonZero, as
// sparse and banded ones do, only that is asked for the cells.
type Cells interface {
	Dims() (rows, columns int)
	At(row, column int) float64
}

// NewMatrix returns a copy of cells.
func (s *Session) NewMatrix(ctx context.Context, cells Cells, options MatrixOptions) (*Matrix, error) {
	rows, columns := cells.Dims()
	builder, err := s.engine.NewMatrixBuilder(options.BlockSize)
	if err = cmp.Or(err, matrix.CheckShape(int64(rows), int64(columns))); err != nil {
		return nil, err
	}
	defer builder.Abort()
	w := builder.NewCellWriter()
	set := func(row, column int, value float64) {
		if row < 0 || row >= rows || column < 0 || column >= columns {
			err = cmp.Or(err, fmt.Errorf("row %d, column %d is outside a %d by %d matrix", row, column, rows, columns))
		} else if err == nil {
			err = w.Set(int64(row), int64(column), value)
		}
	}
	if sparse, ok := cells.(interface{ DoNonZero(func(int, int, float64)) }); ok {
		sparse.DoNonZero(set)
	} else {
		for row := 0; row < rows && err == nil; row++ {
			for column := range columns {
				set(row, column, cells.At(row, column))
			}
			err = cmp.Or(err, ctx.Err())
		}
	}
	if err = cmp.Or(err, w.Flush()); err != nil {
		return nil, err
	}
	return s.matrix(builder.Finish(ctx, int64(rows), int64(columns)))
}

// Close frees the blocks, once no frame refers to them. The garbage collector does the same, in its own time, for a
// matrix that is dropped.
func (m *Matrix) Close() {
	if m != nil {
		m.matrix.Close()
	}
}

// Shape returns the numbers of rows and columns.
func (m *Matrix) Shape() (rows int64, columns int) { return m.matrix.Rows, int(m.matrix.Columns) }

// NonZeros returns how many cells are not zero. NaN counts.
func (m *Matrix) NonZeros() int64 { return m.matrix.NonZeros }

// Dense returns a copy of every cell, row after row, and the shape, as gonum's mat.NewDense takes them. It refuses a
// copy that is over the memory limit.
func (m *Matrix) Dense() (rows, columns int, cells []float64, err error) {
	cells, err = m.matrix.Dense()
	return int(m.matrix.Rows), int(m.matrix.Columns), cells, err
}

// CSR returns a copy in compressed sparse rows: row i has values[starts[i]:starts[i+1]], in the columns that are at the
// same places. It refuses a copy that is over the memory limit.
func (m *Matrix) CSR() (starts, columns []int, values []float64, err error) {
	if err := m.matrix.CheckSize(float64(8*m.matrix.Rows + 16*m.matrix.NonZeros)); err != nil {
		return nil, nil, nil, err
	}
	starts, columns, values = make([]int, 1, m.matrix.Rows+1), make([]int, 0, m.NonZeros()), make([]float64, 0, m.NonZeros())
	for rows, err := range m.matrix.Compress() {
		if err != nil {
			return nil, nil, nil, err
		}
		for _, end := range rows.Starts[1:] {
			starts = append(starts, len(values)+end)
		}
		for _, column := range rows.Columns {
			columns = append(columns, int(column))
		}
		values = append(values, rows.Values...)
	}
	return starts, columns, values, nil
}

// ToFrame returns the frame of the DOUBLE columns C1, C2 and so on, which reads the blocks where they are.
func (m *Matrix) ToFrame() (*Frame, error) {
	return m.session.frame(engine.MatrixFrame(m.matrix, "", false))
}

// ToVectors returns a frame with one column of the given name, whose rows are vectors. They are sparse if under 40% of
// the cells are not zero.
func (m *Matrix) ToVectors(name string) (*Frame, error) {
	if name == "" {
		return nil, errors.New("the column of vectors needs a name")
	}
	return m.session.frame(engine.MatrixFrame(m.matrix, name, m.matrix.IsSparse()))
}

// WriteSystemDS writes the matrix as one file, and its .mtd sidecar.
func (m *Matrix) WriteSystemDS(ctx context.Context, path string, options SystemDSOptions) error {
	return m.session.runner().WriteMatrix(ctx, m.matrix, options.target(path))
}
