package bind_test

import (
	"fmt"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

func TestDataFrameSteps(t *testing.T) {
	c := newCatalog()
	exact := func(text string) unbound.Name { return unbound.Name{Text: text, Exact: true} }
	col := func(name string) unbound.Expr { return &unbound.Column{Path: []unbound.Name{exact(name)}} }
	call := func(f, arg string) unbound.Expr { return &unbound.Call{Function: f, Args: []unbound.Expr{col(arg)}} }
	as := func(e unbound.Expr, name string) unbound.Item { return unbound.Item{Expr: e, Alias: exact(name)} }
	join := func(kind unbound.JoinKind, left, right unbound.Relation, leftKey, rightKey string) unbound.Relation {
		return &unbound.EquiJoin{Kind: kind, Left: left, Right: right, LeftKeys: []unbound.Expr{col(leftKey)}, RightKeys: []unbound.Expr{col(rightKey)}}
	}
	self := join(unbound.InnerJoin, c["t"], c["t"], "a", "a")
	byA := []unbound.Item{{Expr: col("a")}}

	for want, query := range map[string]unbound.Relation{
		"a INTEGER, b INTEGER, right.b INTEGER":                        self,
		"a INTEGER, b INTEGER, right.b INTEGER, right.right.b INTEGER": join(unbound.LeftJoin, self, c["t"], "a", "a"),
		"a INTEGER, b INTEGER, right.a INTEGER, c INTEGER":             join(unbound.InnerJoin, c["t"], c["u"], "b", "a"),
		"a INTEGER, b INTEGER, c INTEGER":                              join(unbound.FullJoin, c["t"], c["u"], "a", "a"),
		"a INTEGER, b INTEGER":                                         join(unbound.AntiJoin, c["t"], c["u"], "a", "c"),
		"d BOOLEAN, e BIGINT":                                          &unbound.WithColumns{Input: c["v"], Items: []unbound.Item{as(&unbound.IsNull{Arg: col("d")}, "d"), as(col("d"), "e")}},
		"a INTEGER, min(b) INTEGER":                                    &unbound.Aggregate{Input: c["t"], Keys: byA, Items: []unbound.Item{{Expr: call("min", "b")}}},
		"l INTEGER, s STRUCT(Inner STRUCT(x INTEGER))":                 &unbound.Explode{Input: c["deep"], Columns: []unbound.Name{exact("l")}},
		"d BIGINT": &unbound.Repartition{Input: c["v"], Keys: []unbound.Expr{col("d")}, Count: 3},

		`column "b" must be a group key or inside an aggregate`:                             &unbound.Aggregate{Input: c["t"], Keys: byA, Items: []unbound.Item{{Expr: col("b")}}},
		`a key and an aggregate are both named "a"; give one an alias`:                      &unbound.Aggregate{Input: c["t"], Keys: byA, Items: []unbound.Item{as(call("min", "b"), "a")}},
		`two columns are named "a"; give one an alias`:                                      &unbound.Select{From: c["t"], Items: append(byA, as(col("b"), "a"))},
		`unknown column "id"; did you mean "Id"?`:                                           &unbound.Select{From: c["cased"], Items: []unbound.Item{{Expr: col("id")}}},
		"aggregate min is not allowed in a new column; compute it over a window, or in agg": &unbound.WithColumns{Input: c["t"], Items: []unbound.Item{as(call("min", "b"), "m")}},
		"only a list can be unnested, not INTEGER":                                          &unbound.Explode{Input: c["t"], Columns: []unbound.Name{exact("a")}},
	} {
		root, err := c.bind(t, query)
		got := fmt.Sprint(err)
		if err == nil {
			got = describe(root)
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
