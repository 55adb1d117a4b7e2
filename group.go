package tailrace

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// Grouped is a DataFrame whose rows are in groups, waiting for [Grouped.Agg].
type Grouped struct {
	df    DataFrame
	keys  []unbound.Item
	sets  unbound.GroupingSets
	pivot []unbound.PivotKey
}

// GroupBy puts together the rows that have equal keys. NULLs count as equal.
func (df DataFrame) GroupBy(keys ...any) Grouped {
	items := df.items(keys)
	return Grouped{df: df, keys: items}
}

// Rollup groups by all the keys, then by all but the last, and so on down to none. A key is NULL in the rows that
// are not grouped by it. Among the aggregates, Call("grouping", key) is 1 in those rows and otherwise 0.
func (df DataFrame) Rollup(keys ...any) Grouped {
	return df.GroupBy(keys...).inSets(unbound.MaxGroupingSets-1, unbound.Rollup)
}

// Cube is [DataFrame.Rollup] for every choice among the keys.
func (df DataFrame) Cube(keys ...any) Grouped {
	return df.GroupBy(keys...).inSets(unbound.MaxCubeTerms, unbound.Cube)
}

func (g Grouped) inSets(maxKeys int, setsOf func(terms [][]int) unbound.GroupingSets) Grouped {
	if len(g.keys) > maxKeys {
		g.df.fail(errTooManySets)
		return g
	}
	terms := make([][]int, len(g.keys))
	for i := range terms {
		terms[i] = []int{i}
	}
	g.sets = setsOf(terms)
	return g
}

var errTooManySets = fmt.Errorf("a grouping cannot have more than %d sets", unbound.MaxGroupingSets)

// GroupingSets is [DataFrame.Rollup] for the given sets of columns. Keys come out in the order of their first mention.
func (df DataFrame) GroupingSets(first []string, more ...[]string) Grouped {
	if len(more) >= unbound.MaxGroupingSets {
		df.fail(errTooManySets)
	}
	g, places := Grouped{df: df}, map[string]int{}
	for _, names := range append([][]string{first}, more...) {
		var set []int
		for _, name := range names {
			if _, seen := places[name]; !seen {
				places[name], g.keys = len(g.keys), append(g.keys, unbound.Item{Expr: Col(name).node})
			}
			set = append(set, places[name])
		}
		g.sets = append(g.sets, set)
	}
	return g
}

// Pivot makes [Grouped.Agg] give a column for each of the values of on, which aggregates the rows that have that
// value. It is named after the value, and then after the aggregate if that has an alias or is one of several.
//
// With no values it takes all but NULL, in order. The input then runs once more each time that the DataFrame is
// planned, to find them. A second Pivot gives a column for each pair of values.
func (g Grouped) Pivot(on any, values ...any) Grouped {
	if g.sets != nil {
		g.df.fail(errors.New("only the groups of GroupBy can be pivoted"))
	}
	key := unbound.PivotKey{Expr: g.df.use(column(on))}
	for _, value := range values {
		key.Values = append(key.Values, g.df.item(operand(value)))
	}
	g.pivot = append(slices.Clip(g.pivot), key)
	return g
}

// Agg gives a row for each group: its keys, and then the given expressions over aggregates.
func (g Grouped) Agg(aggregates ...Expr) DataFrame {
	df := g.df
	if len(g.keys)+len(aggregates) == 0 {
		df.fail(errors.New("nothing to aggregate: give at least one key or aggregate"))
	}
	var items []unbound.Item
	for _, e := range aggregates {
		items = append(items, df.item(e))
	}
	if g.pivot != nil {
		return df.then(&unbound.Pivot{Input: df.input(), On: g.pivot, Aggregates: items, Keys: g.keys})
	}
	return df.then(&unbound.Aggregate{Input: df.input(), Keys: g.keys, Items: items, GroupingSets: g.sets})
}

// Agg gives exactly one row, of aggregates over all rows.
func (df DataFrame) Agg(aggregates ...Expr) DataFrame { return df.GroupBy().Agg(aggregates...) }

// Filter makes the aggregate e see only the rows for which condition is true.
func (e Expr) Filter(condition Expr) Expr {
	filter := e.use(condition)
	return e.withCall("Filter", func(c *unbound.Call) {
		if c.Filter != nil {
			filter = &unbound.Logic{Operands: []unbound.Expr{c.Filter, filter}}
		}
		c.Filter = filter
	})
}

// OrderBy makes the aggregate e take its rows in order, by keys as [DataFrame.Sort] takes them.
func (e Expr) OrderBy(keys ...any) Expr {
	order := e.sortKeys(keys)
	return e.withCall("OrderBy", func(c *unbound.Call) { c.OrderBy = order })
}

// withCall returns e with an edited copy of its call.
func (e Expr) withCall(method string, edit func(*unbound.Call)) Expr {
	call, ok := e.node.(*unbound.Call)
	if !ok {
		e.fail(fmt.Errorf(`only an aggregate or a window function takes %s: call it on one, such as Col("x").Count()`, method))
		return e
	}
	edited := *call
	edit(&edited)
	e.node = &edited
	return e
}
