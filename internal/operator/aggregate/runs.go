package aggregate

import (
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// restingBatches is how many batches are not searched for runs after one that had too few.
const restingBatches = 8

// findByRuns is Find. Neighbouring rows often have the same keys, and then only the last of each run is looked up.
func (g *grouper) findByRuns(keys *vector.Batch) []uint32 {
	if g.resting--; g.resting >= 0 {
		return g.Find(keys)
	}
	if g.inRuns = g.findRunEnds(keys); !g.inRuns {
		g.resting = restingBatches
		return g.Find(keys)
	}
	ofRuns, run := g.Find(g.narrower.Narrow(keys, g.missing)), uint32(0)
	for row, ends := range g.groups {
		g.groups[row], run = ofRuns[run], run+ends
	}
	return g.groups
}

// findRunEnds sets groups to 1 where a row may differ from the next, and missing to those rows. It reports false if
// they are more than half.
func (g *grouper) findRunEnds(keys *vector.Batch) bool {
	n := keys.Len
	g.groups, g.missing = vector.Resize(g.groups, n), vector.Resize(g.missing, n+kernel.Slack)
	clear(g.groups)
	for i, key := range keys.Columns {
		if c := &g.coders[i]; key.Form != vector.Constant && c.leader == 0 && !g.markRunEnds(key, c.flat) {
			return false
		}
	}
	g.groups[n-1] = 1
	g.missing = kernel.SelectConstant(g.missing, types.Ne, g.groups, 0)
	return 2*len(g.missing) <= n
}

// markRunEnds goes by the bits of elements. Where those are the same, so are the values.
func (g *grouper) markRunEnds(key, flat *vector.Vector) bool {
	if hasDictionary(key) {
		return markEnds(g, key.Index)
	}
	if key.Type.IsNested() {
		return false
	}
	if key = flat.Flatten(key); key.Nulls != nil && !markEnds(g, vector.BytesOf(key.Nulls)) {
		return false
	}
	switch key.Type.Layout().Width() {
	case 1:
		return markEnds(g, key.Data)
	case 2:
		return markEnds(g, vector.Values[uint16](key))
	case 4:
		return markEnds(g, vector.Values[uint32](key))
	case 8:
		return markEnds(g, vector.Values[uint64](key))
	}
	changes, values := 0, vector.Values[[2]uint64](key)
	for row := 1; row < len(g.groups); row++ {
		differs := min((values[row-1][0]^values[row][0])|(values[row-1][1]^values[row][1]), 1)
		g.groups[row-1], changes = g.groups[row-1]|uint32(differs), changes+int(differs)
	}
	return 2*changes < len(g.groups)
}

func markEnds[T types.Unsigned](g *grouper, values []T) bool {
	last := len(g.groups) - 1
	changes := kernel.SelectPair(g.missing, types.Ne, values[:last], values[1:last+1])
	for _, row := range changes {
		g.groups[row] = 1
	}
	return 2*len(changes) <= last
}
