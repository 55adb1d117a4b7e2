// Package matrix is a matrix of doubles that may be larger than memory. Its subpackage systemds has the files.
//
// A [Matrix] is cut into square blocks, and a strip is the blocks that share their rows. Each block is dense or
// sparse by its own density, and one with only zeros is left out. Blocks stay in memory within a share of the pool,
// and the rest are in a spill file, in chunks of rows that can be read apart.
//
// A [Builder] takes pieces of blocks in any order, from any goroutine, and joins those of one block at the end. So
// rows that come in partitions move only if they share a block with another partition. A [RowWriter] makes the pieces
// out of batches, and a [CellWriter] out of single cells. [Matrix.AsColumns] and [Matrix.AsVectors] are the way back: tables
// whose splits are whole strips.
package matrix

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
)

// Limits on a matrix. A block's side fits half of a [Cell], and a column's number is the index of a sparse vector.
const (
	DefaultBlockSize = 1000
	MaxBlockSize     = 1 << 13
	MaxRows          = 1 << 36
	MaxColumns       = math.MaxInt32
)

// CheckShape refuses a matrix that is beyond the limits.
func CheckShape(rows, columns int64) error {
	if rows < 0 || rows > MaxRows || columns < 0 || columns > MaxColumns {
		return fmt.Errorf("a matrix cannot be %d by %d: the limits are %d rows and %d columns", rows, columns, int64(MaxRows), MaxColumns)
	}
	return nil
}

var errClosed = errors.New("the matrix is closed")

// Matrix is immutable, and safe for concurrent use. Its blocks are freed when it and all its tables' holders let go.
type Matrix struct {
	Rows, Columns, NonZeros int64
	BlockSize               int

	store  *store
	tiles  []*tile // by strip, then by column
	closed *atomic.Bool
}

func newMatrix(rows, columns int64, blockSize int, s *store, tiles []*tile) *Matrix {
	m := &Matrix{Rows: rows, Columns: columns, BlockSize: blockSize, store: s, tiles: tiles, closed: new(atomic.Bool)}
	for _, t := range tiles {
		m.NonZeros += int64(t.nonZeros)
	}
	runtime.AddCleanup(m, func(closed *atomic.Bool) { s.releaseOnce(closed) }, m.closed)
	return m
}

// Close lets go of the blocks. The garbage collector does the same for a matrix that is dropped.
func (m *Matrix) Close() { m.store.releaseOnce(m.closed) }

// use keeps the blocks until the store's Release.
func (m *Matrix) use() error {
	if m.closed.Load() || !m.store.Hold() {
		return errClosed
	}
	return nil
}

// Census returns how many blocks are dense and how many are sparse. The others have only zeros.
func (m *Matrix) Census() (dense, sparse int) {
	for _, t := range m.tiles {
		if t.Sparse {
			sparse++
		}
	}
	return len(m.tiles) - sparse, sparse
}

// IsSparse reports whether the whole is as empty as a sparse block.
func (m *Matrix) IsSparse() bool { return isSparse(m.NonZeros, m.Rows, m.Columns) }

// find returns the place of the first tile that is not before the block with a cell, and whether it is that block.
func (m *Matrix) find(row, column int64) (int, bool) {
	size := int64(m.BlockSize)
	return slices.BinarySearchFunc(m.tiles, corner{row - row%size, column - column%size}, func(t *tile, c corner) int {
		return corner{t.Top, t.Left}.compare(c)
	})
}

// strip returns the tiles that a row passes through.
func (m *Matrix) strip(row int64) []*tile {
	from, _ := m.find(row, 0)
	to, _ := m.find(row+int64(m.BlockSize), 0)
	return m.tiles[from:to]
}

// corner is the first cell of a block.
type corner struct{ top, left int64 }

func (c corner) compare(o corner) int {
	return cmp.Or(cmp.Compare(c.top, o.top), cmp.Compare(c.left, o.left))
}

// Blocks gives the blocks that are not all zeros, by strip and then by column. Each is valid until the next.
func (m *Matrix) Blocks() iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		if err := m.use(); err != nil {
			yield(Block{}, err)
			return
		}
		defer m.store.Release()
		var scratch Block
		for _, t := range m.tiles {
			if b, err := m.store.load(t, t.Top, t.bottom(), &scratch); !yield(b, err) || err != nil {
				return
			}
		}
	}
}

// Compressed is some rows in the form known as CSR.
type Compressed struct {
	Top     int64 // the first row's number
	Starts  []int // where each row begins in the next two, and where the last ends
	Columns []int32
	Values  []float64

	loaded []Block
	views  []Block
}

// Row returns the cells of one of the rows that are not zero.
func (c *Compressed) Row(i int) ([]int32, []float64) {
	return c.Columns[c.Starts[i]:c.Starts[i+1]], c.Values[c.Starts[i]:c.Starts[i+1]]
}

// Len returns the number of rows.
func (c *Compressed) Len() int { return len(c.Starts) - 1 }

// Compress gives all rows in order, some at a time. Each run is valid until the next.
func (m *Matrix) Compress() iter.Seq2[*Compressed, error] {
	return func(yield func(*Compressed, error) bool) {
		if err := m.use(); err != nil {
			yield(nil, err)
			return
		}
		defer m.store.Release()
		var c Compressed
		for row := int64(0); row < m.Rows; row += int64(c.Len()) {
			err := m.compress(row, m.window(row, m.BlockSize, m.sparseRowBytes(row)), &c)
			if !yield(&c, err) || err != nil {
				return
			}
		}
	}
}

// compress fills c with some rows of one strip.
func (m *Matrix) compress(top int64, rows int, c *Compressed) error {
	strip := m.strip(top)
	c.Top, c.Starts, c.views = top, append(c.Starts[:0], make([]int, rows+2)...), c.views[:0]
	c.loaded = append(c.loaded, make([]Block, max(0, len(strip)-len(c.loaded)))...)
	for i, t := range strip {
		view, err := m.store.load(t, top, top+int64(rows), &c.loaded[i])
		if err != nil {
			return err
		}
		for cell := range view.NonZeros() {
			c.Starts[view.Top+int64(cell.Row())-top+2]++
		}
		c.views = append(c.views, view)
	}
	for i := 2; i < len(c.Starts); i++ {
		c.Starts[i] += c.Starts[i-1]
	}
	total := c.Starts[rows+1]
	c.Columns, c.Values = slices.Grow(c.Columns[:0], total)[:total], slices.Grow(c.Values[:0], total)[:total]
	for _, view := range c.views {
		for cell, value := range view.NonZeros() {
			next := &c.Starts[view.Top+int64(cell.Row())-top+1] // ends up where the row ends
			c.Columns[*next], c.Values[*next] = int32(view.Left)+int32(cell.Column()), value
			*next++
		}
	}
	c.Starts = c.Starts[:rows+1]
	return nil
}

// Dense returns all cells, row after row. It refuses a result that is over the memory limit.
func (m *Matrix) Dense() ([]float64, error) {
	if err := m.CheckSize(8 * float64(m.Rows) * float64(m.Columns)); err != nil {
		return nil, err
	}
	cells := make([]float64, m.Rows*m.Columns)
	for b, err := range m.Blocks() {
		if err != nil {
			return nil, err
		}
		b.scatter(cells, corner{}, int(m.Columns))
	}
	return cells, nil
}

// CheckSize refuses a copy of the matrix that would take more bytes than the memory limit.
func (m *Matrix) CheckSize(bytes float64) error {
	if m.store.account.Require(int(min(bytes, math.MaxInt/2))) != nil {
		return fmt.Errorf("a copy of the %d by %d matrix would be over the memory limit: take it sparse, or a slice of its frame at a time", m.Rows, m.Columns)
	}
	return nil
}
