package aggregate

import (
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// grouper finds the groups of keys. Often every key has a small code: its place in a dictionary, or its
// distance from the start of a range of integers. Then the grouper remembers the group of each
// combination of codes, and hashes only the first rows that have it.
type grouper struct {
	*row.Groups
	account *memory.Account

	coders []coder
	known  memory.Array[uint32] // by combination of codes, one more than the group; empty when out of date
	credit int                  // how many more entries of known the rows seen so far pay for clearing

	codes, groups, missing []uint32
	narrower               vector.Narrower
}

const (
	maxCombinations = 1 << 21
	creditPerRow    = 8
)

func newGrouper(keys []types.Type, account *memory.Account) *grouper {
	g := &grouper{Groups: row.NewGroups(keys, account), account: account}
	for _, t := range keys {
		g.coders = append(g.coders, coder{flat: vector.New(t)})
	}
	return g
}

func (g *grouper) find(keys *vector.Batch) []uint32 {
	g.credit += creditPerRow * keys.Len
	if !g.encode(keys) {
		return g.findByRuns(keys)
	}
	g.groups = vector.Resize(g.groups, keys.Len)
	known, groups := g.known.Items, g.groups[:len(g.codes)]
	for row, code := range g.codes {
		groups[row] = known[code] - 1
	}
	const unknown = ^uint32(0)
	if kernel.Max(groups) != unknown {
		return groups
	}
	g.missing = kernel.SelectConstant(vector.Resize(g.missing, keys.Len+kernel.Slack), types.Eq, groups, unknown)
	for i, group := range g.Find(g.narrower.Narrow(keys, g.missing)) {
		groups[g.missing[i]], known[g.codes[g.missing[i]]] = group, group+1
	}
	return groups
}

// encode works out each row's combination of codes, and reports whether they can be looked up.
func (g *grouper) encode(keys *vector.Batch) bool {
	g.codes = vector.Resize(g.codes, keys.Len)
	clear(g.codes)
	limit, combinations := int(min(maxCombinations, g.account.Limit()/256)), 1
	for i, v := range keys.Columns {
		c := &g.coders[i]
		before := c.domain
		ok := c.addCodes(g.codes, v, combinations, limit/combinations)
		if c.domain != before {
			g.known.Resize(g.account, 0)
		}
		if !ok {
			return false
		}
		combinations *= c.size
	}
	if len(g.known.Items) == 0 && combinations <= g.credit {
		g.known.Resize(g.account, combinations)
		g.credit = 0
	}
	return len(g.known.Items) > 0
}

func (g *grouper) clear() {
	g.Clear()
	g.known.Resize(g.account, 0)
}

func (g *grouper) release() {
	g.Release()
	g.known.Release(g.account)
}

// coder gives codes to the values of one key.
type coder struct {
	domain
	tooWide bool // the integers have been seen to range too far
	flat    *vector.Vector
}

// domain is what codes stand for.
type domain struct {
	dictionary uint64 // or 0, for the integers from lowest on
	lowest     int64
	size       int
}

// addCodes adds each row's code, times stride, to codes. It reports false if v has no codes below limit.
func (c *coder) addCodes(codes []uint32, v *vector.Vector, stride, limit int) bool {
	switch layout := v.Type.Layout(); {
	case v.Form == vector.Indexed && v.Base.Dictionary != 0:
		c.domain = domain{dictionary: v.Base.Dictionary, size: v.Base.Len}
		for row, code := range v.Index[:len(codes)] {
			codes[row] += code * uint32(stride)
		}
		return c.size <= limit
	case c.tooWide || v.MayHaveNulls():
		return false
	case layout == types.LayoutBool, layout == types.LayoutInt8, layout == types.LayoutUint8:
		return addOffsets[int8](c, codes, v, stride, limit)
	case layout == types.LayoutInt16, layout == types.LayoutUint16:
		return addOffsets[int16](c, codes, v, stride, limit)
	case layout == types.LayoutInt32, layout == types.LayoutUint32:
		return addOffsets[int32](c, codes, v, stride, limit)
	case layout == types.LayoutInt64, layout == types.LayoutUint64:
		return addOffsets[int64](c, codes, v, stride, limit)
	}
	return false
}

// addOffsets is addCodes for integers. A batch with one outside the range only widens the range for the next.
func addOffsets[T types.Signed](c *coder, codes []uint32, v *vector.Vector, stride, limit int) bool {
	values := vector.Values[T](c.flat.Flatten(v))
	if c.dictionary != 0 || c.size == 0 {
		c.domain = domain{lowest: int64(values[0]), size: 1}
	}
	var seen uint64
	lowest := c.lowest
	for row, value := range values[:len(codes)] {
		offset := uint64(int64(value) - lowest)
		codes[row] += uint32(offset) * uint32(stride)
		seen |= offset
	}
	if seen < uint64(c.size) { // the size is a power of two
		return c.size <= limit
	}
	// The old range's values may not fill it, but to keep all of it makes each change at least a doubling.
	highest := max(int64(slices.Max(values)), lowest+int64(c.size-1))
	lowest = min(int64(slices.Min(values)), lowest)
	span := uint64(highest - lowest)
	if c.tooWide = span >= uint64(limit); !c.tooWide {
		size := 1 << bits.Len64(span)
		c.domain = domain{lowest: lowest - int64(uint64(size-1)-span)/2, size: size}
	}
	return false
}
