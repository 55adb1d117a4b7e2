package daft

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// The names of a join's sides.
const (
	leftSide  = "left"
	rightSide = "right"
	laterSide = "later"
)

var joinKinds = map[string]unbound.JoinKind{
	"inner": unbound.InnerJoin, "cross": unbound.InnerJoin, "left": unbound.LeftJoin, "right": unbound.RightJoin,
	"outer": unbound.FullJoin, "semi": unbound.SemiJoin, "anti": unbound.AntiJoin,
}

type joinStep struct {
	Input, Right   ref
	How            string
	Keys           []keyPair
	Prefix, Suffix string
}

// keyPair is a key of the left side and one of the right.
type keyPair [2]item

// plainColumn returns the name of an item that is a column under its own name, or else "".
func (b *builder) plainColumn(i item) string {
	if c, ok := b.expr(i.Expr).(*unbound.Column); ok && len(c.Path) == 1 && c.Path[0].Text == i.Name {
		return i.Name
	}
	return ""
}

// common returns the names of the keys that are one column on both sides.
func (b *builder) common(keys ...keyPair) map[string]bool {
	names := map[string]bool{}
	for _, key := range keys {
		if name := b.plainColumn(key[0]); name != "" && name == b.plainColumn(key[1]) {
			names[name] = true
		}
	}
	return names
}

func (j joinStep) pairing(b *builder) *unbound.EquiJoin {
	return &unbound.EquiJoin{
		Kind: joinKinds[j.How], Apart: true,
		Left:      &unbound.Alias{Input: b.frame(j.Input), Name: exact(leftSide)},
		Right:     &unbound.Alias{Input: b.frame(j.Right), Name: exact(rightSide)},
		LeftKeys:  slicefn.Map(j.Keys, func(key keyPair) term { return joinKey(b.expr(key[0].Expr)) }),
		RightKeys: slicefn.Map(j.Keys, func(key keyPair) term { return joinKey(b.expr(key[1].Expr)) }),
	}
}

// joinKey makes NaN NULL, as for Daft it matches nothing.
func joinKey(key term) term {
	return site{}.then(key, func(_ *site, x operand) term {
		if x.Type.IsFloat() {
			return choose(not(fn("isnan", x)), x, nil)
		}
		return x
	})
}

func (j joinStep) relation(b *builder) unbound.Relation {
	pairs, common := j.pairing(b), b.common(j.Keys...)
	if pairs.Kind == unbound.SemiJoin || pairs.Kind == unbound.AntiJoin {
		return pairs
	}
	return knowingBoth(pairs.Left, pairs.Right, func(left, right types.Schema) (unbound.Relation, error) {
		var keys, rest []unbound.Item
		for _, f := range left {
			ours, theirs := columnOf(leftSide, f.Name), columnOf(rightSide, f.Name)
			switch {
			case !common[f.Name]:
				rest = append(rest, as(ours, f.Name))
			case pairs.Kind == unbound.RightJoin:
				keys = append(keys, as(theirs, f.Name))
			case pairs.Kind == unbound.FullJoin:
				keys = append(keys, as(fn("coalesce", ours, theirs), f.Name))
			default:
				keys = append(keys, as(ours, f.Name))
			}
		}
		others, err := j.rightItems(left, right, common, func(name string) term { return columnOf(rightSide, name) })
		return &unbound.Select{From: pairs, Items: slices.Concat(keys, rest, others)}, err
	})
}

// rightItems returns the right side's columns but the dropped ones, under names that the left does not have.
func (j joinStep) rightItems(left, right types.Schema, dropped map[string]bool, value func(name string) term) (items []unbound.Item, err error) {
	onLeft, taken := map[string]bool{}, map[string]bool{}
	for i, f := range slices.Concat(left, right) {
		taken[f.Name], onLeft[f.Name] = true, onLeft[f.Name] || i < len(left)
	}
	for _, f := range right {
		if dropped[f.Name] {
			continue
		}
		name := f.Name
		for onLeft[f.Name] && taken[name] {
			if j.Prefix+j.Suffix == "" {
				return nil, fmt.Errorf("both sides of the join have a column %q; give a prefix or a suffix that is not empty", name)
			}
			name = j.Prefix + name + j.Suffix
		}
		taken[name], items = true, append(items, as(value(f.Name), name))
	}
	return items, nil
}

// joinAsOf is a left join to the closest row. How is backward, forward or nearest.
type joinAsOf struct {
	joinStep
	On keyPair
}

func (j joinAsOf) relation(b *builder) unbound.Relation {
	dropped := b.common(j.On)
	for _, key := range j.Keys {
		dropped[b.plainColumn(key[1])] = true
	}
	// The keys become columns, as a search in both directions reads them twice.
	keyed := func(side int, input ref) unbound.Relation {
		var keys []unbound.Item
		for i, key := range append([]keyPair{j.On}, j.Keys...) {
			keys = append(keys, as(b.expr(key[side].Expr), scratch("key", i)))
		}
		return adding(b.frame(input), keys...)
	}
	left := &unbound.Alias{Input: keyed(0, j.Input), Name: exact(leftSide)}
	right := &unbound.Select{From: keyed(1, j.Right), Items: whole()} // of rows with equal keys, Daft takes the first
	for i := range len(j.Keys) + 1 {
		right.DistinctOn = append(right.DistinctOn, columnOf(scratch("key", i)))
	}
	return knowingBoth(b.frame(j.Input), b.frame(j.Right), func(ours, theirs types.Schema) (unbound.Relation, error) {
		others, err := j.rightItems(ours, theirs, dropped, j.value)
		items := append(slicefn.Map(ours, func(f types.Field) unbound.Item { return as(columnOf(leftSide, f.Name), f.Name) }), others...)
		switch j.How {
		case "backward":
			return &unbound.Select{From: j.closest(left, right, rightSide, types.Ge), Items: items}, err
		case "forward":
			return &unbound.Select{From: j.closest(left, right, rightSide, types.Le), Items: items}, err
		}
		return sharing(right, func(right unbound.Relation) unbound.Relation {
			return &unbound.Select{From: j.closest(j.closest(left, right, rightSide, types.Ge), right, laterSide, types.Le), Items: items}
		}), err
	})
}

func (j joinAsOf) closest(left, right unbound.Relation, side string, direction types.Comparison) unbound.Relation {
	conditions := []term{compare(columnOf(leftSide, scratch("key", 0)), direction, columnOf(side, scratch("key", 0)))}
	for i := range j.Keys {
		conditions = append(conditions, compare(columnOf(leftSide, scratch("key", i+1)), types.Eq, columnOf(side, scratch("key", i+1))))
	}
	return &unbound.Join{Kind: unbound.LeftJoin, AsOf: true, Left: left, Right: &unbound.Alias{Input: right, Name: exact(side)}, On: allOf(conditions...)}
}

// value returns a column of the closest row.
func (j joinAsOf) value(name string) term {
	if j.How != "nearest" {
		return columnOf(rightSide, name)
	}
	on := scratch("key", 0)
	at, before, after := columnOf(leftSide, on), columnOf(rightSide, on), columnOf(laterSide, on)
	later := anyOf(isNull(before), compare(fn("-", after, at), types.Le, fn("-", at, before)))
	return choose(later, columnOf(laterSide, name), columnOf(rightSide, name))
}

var setKinds = map[string]unbound.SetOpKind{"union": unbound.Union, "intersect": unbound.Intersect, "except": unbound.Except}

type setStep struct {
	Input, Right ref
	Kind         string
	All, ByName  bool
}

func (s setStep) relation(b *builder) unbound.Relation {
	left, right := b.frame(s.Input), b.frame(s.Right)
	return knowingBoth(left, right, func(ours, theirs types.Schema) (unbound.Relation, error) {
		// SQL's own BY NAME would match names in any case.
		added := slices.DeleteFunc(slices.Clone(theirs), func(f types.Field) bool { return hasColumn(ours, f.Name) })
		byName := s.ByName || s.Kind == "union" && len(added) == 0 && len(ours) == len(theirs)
		if !byName && len(ours) != len(theirs) {
			return nil, fmt.Errorf("one side of the %s has %d columns, and the other has %d", s.Kind, len(ours), len(theirs))
		} else if !byName {
			added = nil
		}
		first, second := &unbound.Select{From: left}, &unbound.Select{From: right}
		for i, f := range slices.Concat(ours, added) {
			x, y, other, at := null(f.Type), null(f.Type), f, i
			if byName {
				at = placeOf(theirs, f.Name)
			}
			if at >= 0 {
				y, other = columnOf(theirs[at].Name), theirs[at]
			}
			if i < len(ours) {
				x = columnOf(f.Name)
			}
			common, ok := supertype(f.Type, other.Type)
			if !ok {
				return nil, fmt.Errorf("column %q of the %s cannot mix %s and %s; cast one side", f.Name, s.Kind, f.Type, other.Type)
			}
			first.Items = append(first.Items, as(conversion{}.of(x, f.Type, common), f.Name))
			second.Items = append(second.Items, as(conversion{}.of(y, other.Type, common), f.Name))
		}
		return &unbound.SetOp{Kind: setKinds[s.Kind], All: s.All, Left: first, Right: second}, nil
	})
}
