package row

import (
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Ref is the address of a row in a [Table]: one more than its block's number, then its offset there. It
// fits in 48 bits, and zero is no row.
type Ref uint64

const (
	offsetBits = 20
	refBits    = 48
	refMask    = 1<<refBits - 1
)

func newRef(block, offset int) Ref { return Ref(block+1)<<offsetBits | Ref(offset) }
func (r Ref) block() int           { return int(r>>offsetBits) - 1 }
func (r Ref) offset() int          { return int(r & (1<<offsetBits - 1)) }

// Table is a list of blocks in memory, in which rows can be addressed. Many goroutines may read it at
// once, while none adds to it.
type Table struct {
	layout  *Layout
	account *memory.Account

	blocks  []*Block
	buffers [][]byte // each block's data, for views to point into
	starts  starts

	rows, size, maxRowSize int
	nulls                  columnSet

	writer  writer
	batch   []Ref // of InBatches, which only one goroutine may call
	touched byte  // keeps loads that only warm the cache from being optimised away
}

// starts holds the address of each block, after one unused entry.
type starts []unsafe.Pointer

// field returns the address of the byte at offset in a row. Every Ref comes from the table itself, so
// bounds are not checked; the race detector's pointer checks still see each access.
func (s starts) field(ref Ref, offset int) unsafe.Pointer {
	start := *(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(ref>>offsetBits)*unsafe.Sizeof(s[0])))
	return unsafe.Add(start, ref.offset()+offset)
}

// NewTable returns an empty table.
func NewTable(layout *Layout, account *memory.Account) *Table {
	return &Table{layout: layout, account: account, starts: starts{nil}}
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Size returns the number of bytes held.
func (t *Table) Size() int { return t.size }

// MaxRowSize returns the size of the largest row.
func (t *Table) MaxRowSize() int { return max(t.maxRowSize, t.layout.width) }

// Blocks returns the number of blocks.
func (t *Table) Blocks() int { return len(t.blocks) }

// Refs appends the addresses of a block's rows to refs.
func (t *Table) Refs(refs []Ref, block int) []Ref {
	step, end := Ref(t.layout.width), newRef(block, 0)+Ref(t.blocks[block].front)
	for ref := newRef(block, 0); ref < end; ref += step {
		refs = append(refs, ref)
	}
	return refs
}

// Fitting returns how many of the rows, from the first, make a batch of bounded size. It is at least one, if there are any.
func (t *Table) Fitting(refs []Ref) int {
	if t.MaxRowSize()*len(refs) <= vector.BatchBytes {
		return len(refs)
	}
	size := 0
	for i, ref := range refs {
		size += t.layout.width
		for _, offset := range t.layout.views {
			size += int((*vector.View)(t.starts.field(ref, offset)).Len)
		}
		if size > vector.BatchBytes && i > 0 {
			return i
		}
	}
	return len(refs)
}

// Header returns a row's header word.
func (t *Table) Header(ref Ref) *uint64 { return (*uint64)(t.starts.field(ref, 0)) }

// Bytes returns a row's value in a text or binary column.
func (t *Table) Bytes(ref Ref, column int) []byte {
	return t.bytesAt(ref, t.layout.columns[column].offset)
}

// Uint32 returns a row's value in a column of that type.
func (t *Table) Uint32(ref Ref, column int) uint32 {
	return *(*uint32)(t.starts.field(ref, t.layout.columns[column].offset))
}

func (t *Table) bytesAt(ref Ref, offset int) []byte {
	view := (*vector.View)(t.starts.field(ref, offset))
	if view.Len <= vector.MaxInline {
		return view.Bytes(nil)
	}
	return t.buffers[ref.block()][view.Offset:][:view.Len]
}

// Adopt adds a block that is in memory, and returns its number.
func (t *Table) Adopt(block *Block) int {
	t.blocks, t.buffers, t.starts = append(t.blocks, nil), append(t.buffers, nil), append(t.starts, nil)
	t.place(len(t.blocks)-1, block)
	return len(t.blocks) - 1
}

// vacate takes a block out of the table, and leaves its number for place to give to another.
func (t *Table) vacate(number int) {
	t.rows, t.size = t.rows-t.blocks[number].front/t.layout.width, t.size-t.blocks[number].size
	t.blocks[number], t.buffers[number], t.starts[number+1] = nil, nil, nil
}

func (t *Table) place(number int, block *Block) {
	t.blocks[number], t.buffers[number], t.starts[number+1] = block, block.data, unsafe.Pointer(&block.data[0])
	t.rows, t.size = t.rows+block.front/t.layout.width, t.size+block.size
	t.nulls |= block.nulls
	t.maxRowSize = max(t.maxRowSize, block.maxRowSize)
}

// Absorb moves the blocks of other to the end of t, and returns what to add to the Refs of their rows.
func (t *Table) Absorb(other *Table) Ref {
	shift := Ref(len(t.blocks)) << offsetBits
	for _, block := range other.Detach() {
		t.Adopt(block)
	}
	return shift
}

// Detach empties the table, and hands its blocks to the caller.
func (t *Table) Detach() []*Block {
	blocks := t.blocks
	for _, block := range blocks {
		block.nulls, block.maxRowSize = t.nulls, t.maxRowSize
	}
	t.forget()
	return blocks
}

// forget empties the table and leaves its blocks as they are.
func (t *Table) forget() {
	clear(t.buffers)
	clear(t.starts)
	clear(t.writer.open)
	t.blocks, t.buffers, t.starts = nil, t.buffers[:0], t.starts[:1]
	t.rows, t.size, t.maxRowSize, t.nulls = 0, 0, 0, 0
}

// Release empties the table and frees its blocks.
func (t *Table) Release() {
	for _, block := range t.blocks {
		block.Free(t.account)
	}
	t.forget()
}
