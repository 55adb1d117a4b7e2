package daft

import (
	"slices"
	"strconv"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// mapGroups gives the keys of each group beside each value that a function makes of its rows. The function takes
// a list for each argument, and gives a list.
type mapGroups struct {
	Input ref
	Keys  []item
	Held  int64
	Args  []ref
	Name  string
}

func (m mapGroups) relation(b *builder) unbound.Relation {
	// Columns go by their places until the end, as a key and an argument may have one name.
	name := func(place int) unbound.Name { return exact(strconv.Itoa(place)) }
	at := func(place int) unbound.Expr { return &unbound.Column{Path: []unbound.Name{name(place)}} }
	groups := &unbound.Aggregate{Input: b.frame(m.Input)}
	var keys, named []unbound.Item
	for i, key := range m.Keys {
		groups.Keys = append(groups.Keys, unbound.Item{Expr: b.expr(key.Expr), Alias: name(i)})
		keys, named = append(keys, unbound.Item{Expr: at(i), Alias: name(i)}), append(named, unbound.Item{Expr: at(i), Alias: exact(key.Name)})
	}
	last, call := len(keys), &unbound.Call{Function: b.held(m.Held).Function}
	for i, arg := range b.exprs(m.Args) {
		groups.Items = append(groups.Items, unbound.Item{Expr: &unbound.Call{Function: "list", Args: []unbound.Expr{arg}}, Alias: name(last + i)})
		call.Args = append(call.Args, at(last+i))
	}
	// A group with no values has no rows, where Explode would give it one.
	filled := &unbound.Select{
		From:  &unbound.Select{From: groups, Items: append(slices.Clip(keys), unbound.Item{Expr: call, Alias: name(last)})},
		Items: []unbound.Item{{Expr: &unbound.Star{}}},
		Where: &unbound.Compare{
			Comparison: types.Gt, Left: &unbound.Call{Function: "length", Args: []unbound.Expr{at(last)}}, Right: &unbound.Literal{Value: types.IntValue(types.Int64, 0)},
		},
	}
	return &unbound.Select{
		From:  &unbound.Explode{Input: filled, Columns: []unbound.Name{name(last)}},
		Items: append(named, unbound.Item{Expr: at(last), Alias: exact(m.Name)}),
	}
}
