package matrix

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	poolShare   = 4       // the account takes at most one part in this many of the pool
	chunkValues = 8 << 10 // enough to pay for a system call, and few enough to read only some rows of a wide strip
)

// store keeps the blocks of one matrix, and counts who needs them.
type store struct {
	account *memory.Account // shared with whatever else outlives a query
	onDisk  bool            // no block is kept in memory
	file    *memory.SpillFile
	charged atomic.Int64

	mu      sync.Mutex
	holders int
}

// tile is a block in a store. If it is in the spill file it has chunks, and no cells of its own.
type tile struct {
	Block
	nonZeros int
	chunks   []chunk
}

// chunk is whole rows of a tile, up to the matrix's row end.
type chunk struct {
	end           int64
	count         int
	cells, values memory.Extent
}

// Hold adds a holder, and reports whether the blocks are still there.
func (s *store) Hold() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holders > 0 {
		s.holders++
	}
	return s.holders > 0
}

// Release takes a holder away.
func (s *store) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holders--; s.holders == 0 {
		s.charge(-int(s.charged.Load()))
		s.file.Close()
	}
}

func (s *store) releaseOnce(done *atomic.Bool) {
	if !done.Swap(true) {
		s.Release()
	}
}

func (s *store) charge(bytes int) {
	s.charged.Add(int64(bytes))
	s.account.Charge(bytes)
}

// keep takes over a finished block.
func (s *store) keep(b Block, nonZeros int) (_ *tile, err error) {
	t := &tile{Block: b, nonZeros: nonZeros}
	if !s.onDisk && s.account.Used()+int64(b.size()) <= s.account.Limit()/poolShare && s.account.Fits(b.size()) {
		s.charge(b.size())
		return t, nil
	}
	step := int64(max(1, b.Rows/(1+len(b.Values)/chunkValues)))
	for top := b.Top; top < b.bottom() && err == nil; top += step {
		rows := b.cut(top, top+step)
		c := chunk{end: min(top+step, b.bottom()), count: len(rows.Values)}
		if c.values, err = s.file.Write(vector.BytesOf(rows.Values)); err == nil && b.Sparse {
			c.cells, err = s.file.Write(vector.BytesOf(rows.Cells))
		}
		t.chunks = append(t.chunks, c)
	}
	t.Values, t.Cells = nil, nil
	return t, err
}

// load returns the rows [from, to) of the matrix that are in a tile. It may use the memory of scratch.
func (s *store) load(t *tile, from, to int64, scratch *Block) (Block, error) {
	if t.chunks == nil {
		return t.cut(from, to), nil
	}
	first, _ := slices.BinarySearchFunc(t.chunks, from+1, func(c chunk, row int64) int { return cmp.Compare(c.end, row) })
	b, end := t.Block, t.Top
	if first > 0 {
		end = t.chunks[first-1].end
	}
	top := end
	b.Values, b.Cells = scratch.Values[:0], scratch.Cells[:0]
	for _, c := range t.chunks[first:] {
		if end >= to {
			break
		}
		err := readBack(s.file, &b.Values, c.count, c.values)
		if end = c.end; err == nil && b.Sparse {
			err = readBack(s.file, &b.Cells, c.count, c.cells)
		}
		if err != nil {
			return Block{}, err
		}
	}
	if *scratch = b; !b.Sparse {
		b.Top, b.Rows = top, int(end-top)
	}
	return b.cut(from, to), nil
}

// readBack appends n items of the spill file.
func readBack[T any](file *memory.SpillFile, items *[]T, n int, extent memory.Extent) error {
	*items = slices.Grow(*items, n)[:len(*items)+n]
	return file.Read(vector.BytesOf((*items)[len(*items)-n:]), extent)
}
