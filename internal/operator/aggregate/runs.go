package aggregate

import (
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// findByRuns is Find. Files are often in the order of an integer key, and then only the last row of each run is looked up.
func (g *grouper) findByRuns(keys *vector.Batch) []uint32 {
	key, n := keys.Columns[0], keys.Len
	if len(keys.Columns) > 1 || key.Form != vector.Flat || key.Nulls != nil {
		return g.Find(keys)
	}
	switch g.missing = vector.Resize(g.missing, n+kernel.Slack); key.Type.Layout() {
	case types.LayoutInt32:
		g.missing = runEnds(g.missing, vector.Values[int32](key)[:n])
	case types.LayoutInt64:
		g.missing = runEnds(g.missing, vector.Values[int64](key)[:n])
	}
	if 2*len(g.missing) > n {
		return g.Find(keys)
	}
	ofRuns := g.Find(g.narrower.Narrow(keys, g.missing))
	g.groups = vector.Resize(g.groups, n)
	clear(g.groups)
	for _, end := range g.missing {
		g.groups[end] = 1
	}
	run := uint32(0)
	for row, ends := range g.groups {
		g.groups[row], run = ofRuns[run], run+ends
	}
	return g.groups
}

func runEnds[T int32 | int64](sel []uint32, values []T) []uint32 {
	last := len(values) - 1
	return append(kernel.SelectPair(sel, types.Ne, values[:last], values[1:]), uint32(last))
}
