package daft

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

type selection struct {
	Input ref
	Items []item
}

func (s selection) relation(b *builder) unbound.Relation {
	return &unbound.Select{From: b.frame(s.Input), Items: b.items(s.Items)}
}

type filter struct{ Input, Predicate ref }

func (f filter) relation(b *builder) unbound.Relation {
	return where(b.frame(f.Input), site{name: "where"}.then(b.expr(f.Predicate), func(c *site, x operand) term {
		if x.Type.Kind != types.KindBool && !isUntyped(x.Type) {
			return c.wants("a condition", x)
		}
		return x
	}))
}

// dropMissing drops the rows in which an item is NULL, or else those in which one is NaN.
type dropMissing struct {
	selection
	NaN bool
}

func (d dropMissing) relation(b *builder) unbound.Relation {
	return where(b.frame(d.Input), site{meaning: func(_ *site, values []operand) term {
		if d.NaN {
			values = slices.DeleteFunc(slices.Clone(values), func(x operand) bool { return !x.Type.IsFloat() || x.Type.Extension != nil })
		}
		conditions := []term{truth(true), truth(true)}
		for _, x := range values {
			switch {
			case !d.NaN:
				conditions = append(conditions, notNull(x))
			case len(values) == 1: // Daft then drops NULL too
				conditions = append(conditions, not(fn("isnan", x)))
			default:
				conditions = append(conditions, anyOf(isNull(x), not(fn("isnan", x))))
			}
		}
		return allOf(conditions...)
	}}.with(b.values(d.Items)...))
}

type distinctStep struct {
	Input ref
	On    []item
}

func (d distinctStep) relation(b *builder) unbound.Relation {
	return &unbound.Select{From: b.frame(d.Input), Items: whole(), Distinct: len(d.On) == 0, DistinctOn: b.values(d.On)}
}

// values returns the expressions of items.
func (b *builder) values(items []item) []term {
	return slicefn.Map(items, func(i item) term { return b.expr(i.Expr) })
}

type sortStep struct {
	Input ref
	Keys  []struct {
		Expr                   ref
		Descending, NullsFirst bool
	}
}

func (s sortStep) relation(b *builder) unbound.Relation {
	sorted := &unbound.Sort{Input: b.frame(s.Input)}
	for _, key := range s.Keys {
		sorted.Keys = append(sorted.Keys, unbound.SortKey{Expr: b.expr(key.Expr), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return sorted
}

type limitStep struct {
	Input  ref
	Offset int64
	Count  *int64
}

func (l limitStep) relation(b *builder) unbound.Relation {
	limit := &unbound.Limit{Input: b.frame(l.Input), Offset: bigint(l.Offset)}
	if l.Count != nil {
		limit.Count = bigint(*l.Count)
	}
	return limit
}

type repartition struct {
	Input ref
	Keys  []item
	Count int
}

func (r repartition) relation(b *builder) unbound.Relation {
	return &unbound.Repartition{Input: b.frame(r.Input), Keys: b.values(r.Keys), Count: r.Count}
}

type batches struct {
	Input ref
	Rows  int
}

func (s batches) relation(b *builder) unbound.Relation {
	return &unbound.Batches{Input: b.frame(s.Input), Rows: s.Rows}
}

// concatStep puts together inputs that have one schema.
type concatStep struct{ Input, Right ref }

func (c concatStep) relation(b *builder) unbound.Relation {
	return &unbound.SetOp{All: true, Left: b.frame(c.Input), Right: b.frame(c.Right)}
}
