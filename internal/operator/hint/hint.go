// Package hint carries run-time filters from the operators that learn them to the scans beneath.
//
// A join's build side knows which keys can match, and a TopN knows the worst value that can still make
// it. Either publishes a [Filter] in a [Slot], and a scan uses it to skip splits and rows. A filter may let
// any row through, and a scan may ignore it, so the operator above still does its own work.
package hint

import (
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Slot holds the latest filter on one column, if there is one yet.
type Slot struct{ atomic.Pointer[Filter] }

// Tighten makes a value the worst that is wanted in the key's order, unless the slot has a stricter one.
func (s *Slot) Tighten(worst types.Value, key expr.SortKey) {
	next := &Filter{Max: &worst, Nulls: key.NullsFirst}
	if key.Descending {
		next.Min, next.Max = next.Max, nil
	}
	for !worst.Null {
		old := s.Load()
		if old != nil && (key.Descending && worst.Compare(*old.Min) <= 0 || !key.Descending && worst.Compare(*old.Max) >= 0) || s.CompareAndSwap(old, next) {
			return
		}
	}
}

// Filter describes the values that are wanted. It is immutable once published.
type Filter struct {
	Nulls    bool         // NULL is wanted
	Min, Max *types.Value // inclusive; nil when open
	Ints     *row.IntSet  // nil unless it holds every wanted value
	Bloom    *Bloom       // likewise
}

// Release frees the filter's memory.
func (f *Filter) Release() {
	if f.Ints != nil {
		f.Ints.Release()
	}
	if f.Bloom != nil {
		f.Bloom.Release()
	}
}

// MayMatch is false if a split with these statistics has no wanted row.
func (f *Filter) MayMatch(stats format.Stats) bool {
	if f.Nulls && stats.Nulls != 0 {
		return true
	}
	below := f.Min != nil && stats.Max != nil && stats.Max.Compare(*f.Min) < 0
	above := f.Max != nil && stats.Min != nil && stats.Min.Compare(*f.Max) > 0
	if below || above || f.Ints == nil || stats.Min == nil || stats.Max == nil || stats.Min.Null {
		return !below && !above
	}
	return f.Ints.HasAny(stats.Min.Int(), stats.Max.Int())
}

// Tester applies filters to vectors of one type that is not nested, for one goroutine.
type Tester struct {
	flat, bound     *vector.Vector
	keys            *row.Keys
	atLeast, atMost func(sel []uint32, a, b *vector.Vector) []uint32
	sel             []uint32
}

// NewTester returns a tester for columns of type t.
func NewTester(t types.Type) *Tester {
	return &Tester{
		flat: vector.New(t), bound: vector.New(t), keys: row.NewKeys([]types.Type{t}),
		atLeast: kernel.Selector(t, types.Ge), atMost: kernel.Selector(t, types.Le),
	}
}

// Select returns the rows of v that may be wanted. They are valid until the next call.
func (t *Tester) Select(f *Filter, v *vector.Vector) []uint32 {
	if f.Nulls && v.MayHaveNulls() {
		return vector.Sequence(0, v.Len)
	}
	v, t.sel = t.flat.Flatten(v), vector.Resize(t.sel, v.Len+kernel.Slack)
	switch {
	case f.Ints != nil:
		return f.Ints.Select(t.sel, v)
	case f.Bloom != nil:
		t.keys.Set(&vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}})
		return f.Bloom.Select(t.sel, t.keys.Hash())
	case f.Min != nil:
		return t.atLeast(t.sel, v, t.constant(*f.Min, v.Len))
	case f.Max != nil:
		return t.atMost(t.sel, v, t.constant(*f.Max, v.Len))
	}
	return vector.Sequence(0, v.Len)
}

func (t *Tester) constant(value types.Value, n int) *vector.Vector {
	t.bound.Reset(1)
	t.bound.SetValue(0, value)
	t.bound.Form, t.bound.Len = vector.Constant, n
	return t.bound
}
