package row

import (
	"bytes"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// ordering turns some equalities and then one or two inequalities into comparisons of sort keys. A row meets the
// first inequality if its sort key is below the sought one, and the second if it is above.
type ordering struct {
	keyTypes    []types.Type
	comparisons []types.Comparison // each of a sought key, on the left, with a row's
	equalities  int
}

func newOrdering(columns []types.Type, comparisons []types.Comparison) ordering {
	equalities := slices.IndexFunc(comparisons, func(c types.Comparison) bool { return c != types.Eq && c != types.NotDistinct })
	return ordering{columns[:len(comparisons)], comparisons, equalities}
}

func (o *ordering) hasSecond() bool { return len(o.comparisons) > o.equalities+1 }

func allowsEqual(c types.Comparison) bool { return c == types.Le || c == types.Ge }

func (o *ordering) meetsSecond(key, sought []byte) bool {
	return bytes.Compare(key, sought) >= count(!allowsEqual(o.comparisons[o.equalities+1]))
}

func (o *ordering) orders(from, to int) (orders []Order) {
	for i, c := range o.comparisons[from:to] {
		rowIsAbove := c == types.Lt || c == types.Le
		orders = append(orders, Order{Descending: from+i >= o.equalities && rowIsAbove == (from+i == o.equalities)})
	}
	return orders
}

// encoder returns a function that makes sort keys of the key columns [from, to).
func (o *ordering) encoder(from, to int) func(*vector.Batch) *vector.Vector {
	keys := NewSortKeys(o.keyTypes[from:to], o.orders(from, to))
	return func(b *vector.Batch) *vector.Vector {
		return keys.Encode(&vector.Batch{Len: b.Len, Columns: b.Columns[from:to]})
	}
}

// sought is the sort keys of a batch: of the group, of the first inequality within it, and of the second.
type sought struct {
	encoders             [3]func(*vector.Batch) *vector.Vector
	group, first, second *vector.Vector
}

func (o *ordering) newSought() sought {
	return sought{encoders: [...]func(*vector.Batch) *vector.Vector{
		o.encoder(0, o.equalities), o.encoder(0, o.equalities+1), o.encoder(o.equalities+1, len(o.comparisons)),
	}}
}

func (s *sought) encode(keys *vector.Batch) {
	s.group, s.first, s.second = s.encoders[0](keys), s.encoders[1](keys), s.encoders[2](keys)
}
