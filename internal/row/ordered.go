package row

import (
	"bytes"
	"context"
	"math/bits"
	"slices"
	"sort"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// OrderedIndex finds the rows of a table whose first columns meet some equalities and then one or two
// inequalities, in time that grows with the matches and the logarithm of the rows.
//
// Rows are sorted by the equalities and the first inequality, which is turned so that a key's matches are
// always the front of its group. Over that order lies a tree with the row that best meets the second
// inequality at each node, so a search skips every stretch that has no match.
type OrderedIndex struct {
	ordering

	table   *Table // for each row: its address in the header, its sort key, and its key for the second inequality
	entries memory.Array[Entry]
	best    memory.Array[Ref] // a heap-shaped tree; node 1 is the root
}

// NewOrderedIndex indexes t, whose first columns are keys as [Keys] makes them, and clears its rows' flags.
// The index must be released even if that fails.
func NewOrderedIndex(ctx context.Context, t *Table, comparisons []types.Comparison) (_ *OrderedIndex, err error) {
	x := &OrderedIndex{ordering: newOrdering(t.layout.types, comparisons)}
	x.table = NewTable(NewHeadedLayout([]types.Type{types.Binary, types.Binary}), t.account)
	keys, first, second := vector.NewBatch(x.keyTypes), x.encoder(0, x.equalities+1), x.encoder(x.equalities+1, len(comparisons))
	var all []Ref
	for block := range t.blocks {
		if err := ctx.Err(); err != nil {
			return x, err
		}
		all = t.Refs(all[:0], block)
		for refs := range slices.Chunk(all, vector.BatchRows) {
			t.GatherBatch(keys, 0, refs)
			for i, added := range x.table.Append(&vector.Batch{Len: len(refs), Columns: []*vector.Vector{first(keys), second(keys)}}, nil) {
				*x.table.Header(added), *t.Header(refs[i]) = uint64(refs[i]), 0
			}
		}
	}
	if x.entries, err = x.table.Sort(ctx); err == nil && x.hasSecond() {
		x.buildTree()
	}
	return x, err
}

func (x *OrderedIndex) buildTree() {
	leaves := 1 << bits.Len(uint(len(x.entries.Items)))
	x.best.Resize(x.table.account, 2*leaves)
	best := x.best.Items
	for i, entry := range x.entries.Items {
		best[leaves+i] = entry.Ref
	}
	for node := leaves - 1; node > 0; node-- {
		left, right := best[2*node], best[2*node+1]
		if best[node] = left; right != 0 && bytes.Compare(x.table.Bytes(right, 1), x.table.Bytes(left, 1)) > 0 {
			best[node] = right
		}
	}
}

// Release frees the index.
func (x *OrderedIndex) Release() {
	x.entries.Release(x.table.account)
	x.best.Release(x.table.account)
	x.table.Release()
}

// below returns how many rows sort below key, or below or equal to it.
func (x *OrderedIndex) below(key []byte, orEqual bool) int {
	return sort.Search(len(x.entries.Items), func(i int) bool {
		return bytes.Compare(x.table.bytesAt(x.entries.Items[i].Ref, headerWidth), key) >= count(orEqual)
	})
}

// nextMeeting returns the first place from at on whose row meets the second inequality, or end if none before it does.
func (x *OrderedIndex) nextMeeting(key []byte, at, end int) int {
	best, leaves := x.best.Items, len(x.best.Items)/2
	meets := func(node int) bool {
		return best[node] != 0 && x.meetsSecond(x.table.Bytes(best[node], 1), key)
	}
	for node, width := leaves+at, 1; at < end; {
		switch {
		case !meets(node): // on to the largest stretch that starts right after this one
			for at, node = at+width, node+1; node%2 == 0; {
				node, width = node/2, 2*width
			}
		case width == 1:
			return at
		default:
			node, width = 2*node, width/2
		}
	}
	return end
}

// OrderedCursor is one goroutine's access to an [OrderedIndex]. Its methods are as those of [Cursor].
type OrderedCursor struct {
	index   *OrderedIndex
	keys    *Keys
	onlyOne bool
	sought

	rows    []uint32 // the keys that are left; the first is being worked on if at < end
	at, end int
	started bool

	pairRows []uint32
	pairRefs []Ref
}

// NewCursor returns a cursor that finds the current contents of keys. With onlyOne it finds at most one
// row for each: with one inequality, the nearest.
func (x *OrderedIndex) NewCursor(keys *Keys, onlyOne bool) *OrderedCursor {
	return &OrderedCursor{index: x, keys: keys, onlyOne: onlyOne, sought: x.newSought()}
}

// Seek starts to find the matches of the current keys.
func (c *OrderedCursor) Seek() {
	c.encode(&c.keys.Batch)
	c.rows, c.started = append(c.rows[:0], vector.Sequence(0, c.keys.Batch.Len)...), false
}

// Done reports whether every match has been returned.
func (c *OrderedCursor) Done() bool { return len(c.rows) == 0 }

// Next returns up to limit more pairs of a current key and a row that it matches.
func (c *OrderedCursor) Next(limit int) ([]uint32, []Ref) {
	x, finished := c.index, 0
	c.pairRows, c.pairRefs = c.pairRows[:0], c.pairRefs[:0]
	for finished < len(c.rows) && len(c.pairRows) < limit {
		row := c.rows[finished]
		if !c.started {
			c.start(int(row))
		}
		if x.hasSecond() {
			c.at = x.nextMeeting(c.second.Bytes(int(row)), c.at, c.end)
		}
		if c.at < c.end {
			c.pairRows, c.pairRefs = append(c.pairRows, row), append(c.pairRefs, Ref(*x.table.Header(x.entries.Items[c.at].Ref)))
		}
		if c.at++; c.at >= c.end || c.onlyOne {
			finished, c.started = finished+1, false
		}
	}
	c.rows = append(c.rows[:0], c.rows[finished:]...)
	return c.pairRows, c.pairRefs
}

func (c *OrderedCursor) start(row int) {
	x := c.index
	c.at, c.end, c.started = 0, x.below(c.first.Bytes(row), allowsEqual(x.comparisons[x.equalities])), true
	if x.equalities > 0 {
		c.at = x.below(c.group.Bytes(row), false)
	}
	if c.onlyOne && !x.hasSecond() {
		c.at = max(c.at, c.end-1)
	}
}

// Drop gives up on the keys for which done is true.
func (c *OrderedCursor) Drop(done []bool) {
	c.started = c.started && !done[c.rows[0]]
	c.rows = slices.DeleteFunc(c.rows, func(row uint32) bool { return done[row] })
}
