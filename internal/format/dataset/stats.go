package dataset

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func (t *table) Stats(split, column int) format.Stats {
	pieces := t.splits[split]
	all, rows := t.pieceStats(pieces[0], column), t.rows(pieces[0])
	for _, p := range pieces[1:] {
		next, nextRows := t.pieceStats(p, column), t.rows(p)
		all, rows = merge(all, next, all.Nulls == rows, next.Nulls == nextRows), rows+nextRows
	}
	return all
}

func (t *table) pieceStats(p piece, column int) format.Stats {
	switch {
	case p.known != nil:
		if place := t.place(p.known, column); place >= 0 {
			return widenStats(p.known.Stats(p.share, place), p.known.Schema()[place].Type, t.schema[column].Type)
		}
	case column < t.stored && !t.overridden[column]:
		return format.Stats{Nulls: -1}
	}
	return constantStats(t.constant(p.member, column), t.rows(p))
}

func constantStats(value types.Value, rows int64) format.Stats {
	if value.Null {
		return format.Stats{Nulls: rows}
	}
	return format.Stats{Min: &value, Max: &value, Distinct: 1, Bytes: rows * int64(value.Type.Layout().Width()+len(value.Bytes))}
}

// forPruning returns stats as [format.MayMatch] wants them, where only a NULL bound says that all rows are NULL.
func forPruning(stats format.Stats, t types.Type, rows int64) format.Stats {
	if rows > 0 && stats.Nulls == rows {
		null := types.NullValue(t)
		stats.Min, stats.Max = &null, &null
	}
	return stats
}

// widenStats converts statistics to a wider type. Every widening keeps the order of values.
func widenStats(stats format.Stats, from, to types.Type) format.Stats {
	if from.Equal(to) {
		return stats
	}
	widen := func(bound *types.Value) *types.Value {
		if bound == nil || to.IsNested() {
			return nil
		}
		if wide, err := cast.Value(*bound, to); err == nil {
			return &wide
		}
		return nil
	}
	stats.Min, stats.Max, stats.MayContain = widen(stats.Min), widen(stats.Max), nil
	return stats
}

// merge describes two runs of rows together. One that is empty of values has no say in the bounds.
func merge(a, b format.Stats, aIsEmpty, bIsEmpty bool) format.Stats {
	var both format.Stats
	switch {
	case bIsEmpty:
		both = a
	case aIsEmpty:
		both = b
	default:
		both.Min, both.Max = extreme(a.Min, b.Min, -1), extreme(a.Max, b.Max, 1)
		if both.Distinct = max(a.Distinct, b.Distinct); a.Max != nil && b.Min != nil && a.Max.Compare(*b.Min) < 0 {
			both.Distinct = a.Distinct + b.Distinct
		}
		if inA, inB := a.MayContain, b.MayContain; inA != nil && inB != nil {
			both.MayContain = func(v types.Value) bool { return inA(v) || inB(v) }
		}
	}
	if both.Bytes, both.Nulls = a.Bytes+b.Bytes, a.Nulls+b.Nulls; a.Nulls < 0 || b.Nulls < 0 {
		both.Nulls = -1
	}
	return both
}

// extreme returns the bound that lies further in a direction, or nil if either is unknown.
func extreme(a, b *types.Value, direction int) *types.Value {
	switch {
	case a == nil || b == nil:
		return nil
	case a.Compare(*b)*direction > 0:
		return a
	}
	return b
}
