package row

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Index finds the rows of a headed table by their first columns, which are their key.
//
// Each slot starts a chain that runs through the rows' headers. Usually a key's hash picks its slot, and
// the slot's spare 16 bits are a small Bloom filter of its chain, so that a missing key seldom touches
// a row. A single integer key from a dense range needs neither hashing nor comparing: its slot is its
// rank in an [IntSet].
//
// The spare 16 bits of a header are flags for the index's user.
type Index struct {
	table   *Table
	slots   memory.Array[uint64]
	shift   int
	dense   *IntSet // nil when hashed
	chained atomic.Bool
}

// NewHashIndex returns an empty index with room for the rows of t.
func NewHashIndex(t *Table) *Index {
	x := &Index{table: t, shift: 64 - slotBits(t.rows)}
	x.slots.Resize(t.account, 1<<slotBits(t.rows))
	return x
}

func slotBits(rows int) int { return bits.Len(uint(rows + rows/2)) }

// HashIndexSize returns how many bytes a hashed index of so many rows takes.
func HashIndexSize(rows int) int { return 8 << slotBits(rows) }

// OrderedIndexSize returns about the most that an [OrderedIndex] takes of so many rows in so many bytes, which bound their keys.
func OrderedIndexSize(rows, size int) int {
	const ownRow = 2*headerWidth + 2*viewWidth
	return size + rows*(ownRow+EntrySize+16)
}

// NewDenseIndex returns an empty index for a table whose one key column has the given values.
func NewDenseIndex(t *Table, keys *IntSet) *Index {
	x := &Index{table: t, dense: keys}
	x.slots.Resize(t.account, keys.countRanks())
	return x
}

// Unique is true when no key can have two matches.
func (x *Index) Unique() bool { return !x.chained.Load() }

// Release frees the slots.
func (x *Index) Release() { x.slots.Release(x.table.account) }

// Flag sets flags on a row, and returns those that it had. Many goroutines may do so at once.
func (t *Table) Flag(ref Ref, flags uint16) uint16 {
	if had := t.Flags(ref); had&flags == flags {
		return had
	}
	return uint16(atomic.OrUint64(t.Header(ref), uint64(flags)<<refBits) >> refBits)
}

// Flags returns a row's flags.
func (t *Table) Flags(ref Ref) uint16 { return uint16(atomic.LoadUint64(t.Header(ref)) >> refBits) }

// Cursor is one goroutine's access to an index.
type Cursor struct {
	index *Index
	keys  *Keys
	ranks []uint32

	// The keys whose chains have not ended, and the row that each has reached.
	rows []uint32
	refs []Ref

	pairRows []uint32
	pairRefs []Ref
	differ   []bool
}

// NewCursor returns a cursor that inserts and finds the current contents of keys.
func (x *Index) NewCursor(keys *Keys) *Cursor { return &Cursor{index: x, keys: keys} }

func hashTag(hash uint64) uint64 { return (1<<(hash>>12&15) | 1<<(hash>>16&15)) << refBits }

// Insert adds the rows at refs, whose keys are the current ones. Many cursors may do so at once.
func (c *Cursor) Insert(refs []Ref) {
	x, chained := c.index, false
	if x.dense != nil {
		c.ranks = x.dense.ranks(c.ranks, c.keys.Batch.Columns[0], vector.Sequence(0, len(refs)))
		for _, rank := range c.ranks {
			touch(&x.slots.Items[rank])
		}
		for i, rank := range c.ranks {
			chained = x.link(&x.slots.Items[rank], refs[i], 0) || chained
		}
	} else {
		hashes := c.keys.Hash()
		for _, hash := range hashes {
			touch(&x.slots.Items[hash>>x.shift])
		}
		for i, hash := range hashes {
			chained = x.link(&x.slots.Items[hash>>x.shift], refs[i], hashTag(hash)) || chained
		}
	}
	if chained {
		x.chained.Store(true)
	}
}

// link puts a row at the head of a chain, and reports whether the chain had rows before.
func (x *Index) link(slot *uint64, ref Ref, tag uint64) bool {
	for {
		old := atomic.LoadUint64(slot)
		*x.table.Header(ref) = old & refMask
		if atomic.CompareAndSwapUint64(slot, old, old&^refMask|tag|uint64(ref)) {
			return old != 0
		}
	}
}

// Seek starts to find the matches of the current keys.
func (c *Cursor) Seek() {
	x, n := c.index, c.keys.Batch.Len
	rows, refs, slots := vector.Resize(c.rows, n+kernel.Slack), vector.Resize(c.refs, n), x.slots.Items
	if x.dense != nil {
		rows = x.dense.Select(rows, c.keys.Batch.Columns[0])
		c.ranks = x.dense.ranks(c.ranks, c.keys.Batch.Columns[0], rows)
		for i, rank := range c.ranks {
			refs[i] = Ref(slots[rank])
		}
		c.rows, c.refs = rows, refs[:len(rows)]
		return
	}
	hashes, found := c.keys.Hash(), 0
	for row, hash := range hashes { // a pass of its own, in which nothing waits for a load
		refs[row] = Ref(slots[hash>>x.shift])
	}
	for row, hash := range hashes {
		slot, tag := uint64(refs[row]), hashTag(hash)
		rows[found], refs[found] = uint32(row), Ref(slot&refMask)
		found += count(slot&tag == tag)
	}
	c.rows, c.refs = rows[:found], refs[:found]
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Done reports whether every match has been returned.
func (c *Cursor) Done() bool { return len(c.rows) == 0 }

// Next returns up to limit more pairs of a current key and a row that has it, and perhaps none. The
// caller may change them, and they are valid until the next call.
func (c *Cursor) Next(limit int) (rows []uint32, refs []Ref) {
	rows, refs = c.pairRows[:0], c.pairRefs[:0]
	for !c.Done() && len(rows) < limit {
		n := min(len(c.rows), limit-len(rows))
		rows, refs = append(rows, c.rows[:n]...), append(refs, c.refs[:n]...)
		c.advance(n)
	}
	c.pairRows, c.pairRefs = rows, refs
	if c.index.dense != nil {
		return rows, refs
	}
	c.differ = vector.Resize(c.differ, len(rows))
	c.index.table.match(c.differ, c.keys, rows, refs)
	kept := 0
	for i, differs := range c.differ {
		rows[kept], refs[kept] = rows[i], refs[i]
		kept += count(!differs)
	}
	return rows[:kept], refs[:kept]
}

// advance moves the first n keys along their chains.
func (c *Cursor) advance(n int) {
	rows, refs, kept := c.rows, c.refs, 0
	if s := c.index.table.starts; !c.index.Unique() {
		for i, ref := range refs[:n] {
			refs[i] = Ref(atomic.LoadUint64((*uint64)(s.field(ref, 0))) & refMask)
		}
		for i, ref := range refs[:n] {
			rows[kept], refs[kept] = rows[i], ref
			kept += count(ref != 0)
		}
	}
	c.rows, c.refs = slices.Delete(rows, kept, n), slices.Delete(refs, kept, n)
}

// Drop gives up on the keys for which done is true.
func (c *Cursor) Drop(done []bool) {
	kept := 0
	for i, row := range c.rows {
		c.rows[kept], c.refs[kept] = row, c.refs[i]
		kept += count(!done[row])
	}
	c.rows, c.refs = c.rows[:kept], c.refs[:kept]
}
