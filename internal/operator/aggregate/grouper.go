package aggregate

import (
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

	inRuns  bool // the last search for runs found long ones
	resting int  // batches until the next search for runs

	codes, groups, missing []uint32
	narrower               vector.Narrower
}

const (
	maxCombinations = 1 << 21
	creditPerRow    = 8
	// So few combinations stay in cache, and gain nothing by being condensed.
	cachedCombinations = 1 << 16
	// One key's dictionary may be a file's, with no repeats. It is condensed only when that costs little beside its rows.
	rowsPerEntry = 8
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
	g.followDictionaries(keys)
	g.codes = vector.Resize(g.codes, keys.Len)
	clear(g.codes)
	limit, combinations := int(min(maxCombinations, g.account.Limit()/256)), 1
	for i, v := range keys.Columns {
		c := &g.coders[i]
		if c.leader != 0 {
			continue
		}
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

// followDictionaries notes which keys have one. A dictionary that a join made repeats its values, and so is
// condensed once enough rows have used it.
func (g *grouper) followDictionaries(keys *vector.Batch) {
	changed := false
	for i, v := range keys.Columns {
		changed = g.coders[i].follow(v, keys.Columns[:i]) || changed
	}
	if changed {
		g.forgetCodes()
	}
	for i, v := range keys.Columns {
		c := &g.coders[i]
		if c.dictionary == 0 || c.leader != 0 || len(c.condensed.Items) > 0 {
			continue
		}
		if c.rows, c.size = c.rows+keys.Len, v.Base.Len; c.rows < v.Base.Len || g.isQuick() {
			continue
		}
		bases := []*vector.Vector{v.Base}
		for j, other := range keys.Columns {
			if g.coders[j].leader == i+1 {
				bases = append(bases, other.Base)
			}
		}
		if len(bases) > 1 || c.rows >= rowsPerEntry*v.Base.Len {
			c.condense(bases, g.account)
			g.known.Resize(g.account, 0)
		}
	}
}

// isQuick reports whether few rows are being hashed as it is, for their runs or their few codes.
func (g *grouper) isQuick() bool {
	return g.inRuns || len(g.known.Items) > 0 && len(g.known.Items) <= cachedCombinations
}

func (g *grouper) forgetCodes() {
	g.known.Resize(g.account, 0)
	for i := range g.coders {
		g.coders[i].rows = 0
		g.coders[i].condensed.Release(g.account)
	}
}

func (g *grouper) clear() {
	g.Clear()
	g.known.Resize(g.account, 0)
}

func (g *grouper) release() {
	g.Release()
	g.forgetCodes()
	g.known.Release(g.account)
}
