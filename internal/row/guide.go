package row

import (
	"bytes"
	"sort"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Guide is for rows that are too many for one [OrderedIndex]. Once they are in its order and cut into chunks, it
// tells which chunks may have a key's matches.
type Guide struct {
	ordering
	added  sought
	chunks []outline
}

// outline is sort keys that stand for a chunk.
type outline struct {
	first           []byte // of its first row
	best, bestSoFar []byte // for the second inequality: of its rows, and of those and all before
}

// NewGuide returns a guide to no chunks, for rows whose first columns are keys as [Keys] makes them.
func NewGuide(columns []types.Type, comparisons []types.Comparison) *Guide {
	g := &Guide{ordering: newOrdering(columns, comparisons)}
	g.added = g.newSought()
	return g
}

// Orders says how to sort the rows, by as many of their first columns.
func (g *Guide) Orders() []Order { return g.orders(0, g.equalities+1) }

// Add notes the next rows, which belong to the last chunk or start the one after.
func (g *Guide) Add(chunk int, rows *vector.Batch) {
	if g.added.encode(rows); chunk == len(g.chunks) {
		g.chunks = append(g.chunks, outline{first: bytes.Clone(g.added.first.Bytes(0))})
	}
	c := &g.chunks[chunk]
	for row := range rows.Len {
		if key := g.added.second.Bytes(row); bytes.Compare(key, c.best) > 0 {
			c.best = append(c.best[:0], key...)
		}
	}
	if c.bestSoFar = c.best; chunk > 0 && bytes.Compare(g.chunks[chunk-1].bestSoFar, c.best) > 0 {
		c.bestSoFar = g.chunks[chunk-1].bestSoFar
	}
}

// GuideCursor is one goroutine's access to a [Guide].
type GuideCursor struct {
	guide *Guide
	sought
}

// NewCursor returns a cursor, once all rows have been added.
func (g *Guide) NewCursor() *GuideCursor { return &GuideCursor{g, g.newSought()} }

// Seek turns to a batch of keys.
func (c *GuideCursor) Seek(keys *Keys) { c.encode(&keys.Batch) }

// Last returns the chunk after which a key has no matches. With one inequality, it has the nearest.
func (c *GuideCursor) Last(row int) int {
	g, key := c.guide, c.first.Bytes(row)
	beyond := count(allowsEqual(g.comparisons[g.equalities]))
	return sort.Search(len(g.chunks)-1, func(i int) bool { return bytes.Compare(g.chunks[i+1].first, key) >= beyond })
}

// Before returns the last chunk before the given one that may have matches of a key, or -1.
func (c *GuideCursor) Before(row, chunk int) int {
	g := c.guide
	for ; chunk > 0 && bytes.Compare(g.chunks[chunk].first, c.group.Bytes(row)) >= 0; chunk-- {
		switch earlier := &g.chunks[chunk-1]; {
		case !g.hasSecond() || g.meetsSecond(earlier.best, c.second.Bytes(row)):
			return chunk - 1
		case !g.meetsSecond(earlier.bestSoFar, c.second.Bytes(row)):
			return -1
		}
	}
	return -1
}
