package matrix

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

// Builder makes a matrix out of pieces of blocks. It is safe for concurrent use, and must end with Abort.
type Builder struct {
	size  int64
	store *store
	ended atomic.Bool

	mu     sync.Mutex
	pieces map[corner][]*tile
}

// NewBuilder returns a builder of a matrix whose blocks have the given side, or the default if that is 0.
func NewBuilder(account *memory.Account, blockSize int) (*Builder, error) {
	if blockSize < 0 || blockSize > MaxBlockSize {
		return nil, fmt.Errorf("the block size must be from 1 to %d, but is %d", MaxBlockSize, blockSize)
	}
	return &Builder{
		size: int64(cmp.Or(blockSize, DefaultBlockSize)), pieces: map[corner][]*tile{},
		store: &store{account: account, file: account.NewSpillFile(), holders: 1},
	}, nil
}

// KeepOnDisk makes the matrix take nothing from the pool, as suits one that only the garbage collector will close.
func (b *Builder) KeepOnDisk() { b.store.onDisk = true }

// Add takes over pieces of one block, which begin in its first column and come in the order of their first rows.
func (b *Builder) Add(pieces ...Block) error {
	around := Block{Top: pieces[0].Top, Left: pieces[0].Left}
	for _, p := range pieces {
		around.Rows, around.Columns = max(around.Rows, int(p.bottom()-around.Top)), max(around.Columns, p.Columns)
	}
	t, err := b.keep(around, pieces)
	if err != nil || t == nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	at := corner{t.Top - t.Top%b.size, t.Left}
	b.pieces[at] = append(b.pieces[at], t)
	return nil
}

// keep stores the block that holds the pieces, unless it is all zeros.
func (b *Builder) keep(whole Block, pieces []Block) (*tile, error) {
	whole, nonZeros, err := assemble(whole, pieces)
	if err != nil || nonZeros == 0 {
		return nil, err
	}
	return b.store.keep(whole, nonZeros)
}

// Finish returns the matrix, in which all pieces must lie.
func (b *Builder) Finish(ctx context.Context, rows, columns int64) (*Matrix, error) {
	if err := CheckShape(rows, columns); err != nil {
		return nil, err
	}
	tiles := make([]*tile, 0, len(b.pieces))
	for _, at := range slices.SortedFunc(maps.Keys(b.pieces), corner.compare) {
		whole := Block{Top: at.top, Left: at.left, Rows: int(min(b.size, rows-at.top)), Columns: int(min(b.size, columns-at.left))}
		t, err := b.join(whole, b.pieces[at])
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		tiles = append(tiles, t)
		delete(b.pieces, at)
	}
	b.ended.Store(true)
	return newMatrix(rows, columns, int(b.size), b.store, tiles), nil
}

// join returns the tile of one whole block.
func (b *Builder) join(whole Block, tiles []*tile) (_ *tile, err error) {
	if t := tiles[0]; len(tiles) == 1 && t.Top == whole.Top && (t.Sparse || t.Rows == whole.Rows && t.Columns == whole.Columns) {
		t.Rows, t.Columns = whole.Rows, whole.Columns // what is sparse is so in a larger shape too
		return t, nil
	}
	slices.SortStableFunc(tiles, func(x, y *tile) int { return cmp.Compare(x.Top, y.Top) })
	pieces := make([]Block, len(tiles))
	for i, t := range tiles {
		if pieces[i], err = b.store.load(t, t.Top, t.bottom(), new(Block)); err != nil {
			return nil, err
		}
		b.store.charge(-t.size())
	}
	return b.keep(whole, pieces)
}

// Abort frees the pieces. After Finish has succeeded it does nothing.
func (b *Builder) Abort() { b.store.releaseOnce(&b.ended) }

// budget returns how many bytes a writer may gather before it adds them.
func (b *Builder) budget() int { return int(min(max(b.store.account.Limit()/64, 1<<16), 16<<20)) }

// CellWriter adds cells to a builder, in any order. It is for one goroutine.
type CellWriter struct {
	builder *Builder
	pending map[corner]*Block
	last    *Block
	bytes   int
}

// blockOverhead is about what a pending block takes besides its cells.
const blockOverhead = 160

// NewCellWriter returns a writer, which must end with Flush.
func (b *Builder) NewCellWriter() *CellWriter {
	return &CellWriter{builder: b, pending: map[corner]*Block{}}
}

// Set gives a cell its value. The row and column count from 0.
func (w *CellWriter) Set(row, column int64, value float64) error {
	if value == 0 {
		return nil
	}
	b, size := w.last, w.builder.size
	if b == nil || uint64(row-b.Top) >= uint64(size) || uint64(column-b.Left) >= uint64(size) {
		if w.bytes >= w.builder.budget() {
			if err := w.Flush(); err != nil {
				return err
			}
		}
		at := corner{row - row%size, column - column%size}
		if b = w.pending[at]; b == nil {
			b = &Block{Top: at.top, Left: at.left, Sparse: true}
			w.pending[at], w.bytes = b, w.bytes+blockOverhead
		}
		w.last = b
	}
	i, j := int(row-b.Top), int(column-b.Left)
	b.Cells, b.Values = append(b.Cells, At(i, j)), append(b.Values, value)
	b.Rows, b.Columns, w.bytes = max(b.Rows, i+1), max(b.Columns, j+1), w.bytes+12
	if len(b.Cells) > b.Rows*b.Columns { // some cell repeats, and adding the block says which
		return w.Flush()
	}
	return nil
}

// Flush adds the cells that are pending.
func (w *CellWriter) Flush() error {
	for _, at := range slices.SortedFunc(maps.Keys(w.pending), corner.compare) {
		if err := w.builder.Add(*w.pending[at]); err != nil {
			return err
		}
	}
	clear(w.pending)
	w.last, w.bytes = nil, 0
	return nil
}
