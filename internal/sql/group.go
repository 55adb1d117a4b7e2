package sql

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// maxSetKeys is the most keys in all the grouping sets of one GROUP BY together.
const maxSetKeys = 1 << 20

// grouper parses one GROUP BY into a block.
type grouper struct {
	*parser
	block   *unbound.Select
	hasSets bool
}

// groupBy parses the terms of GROUP BY, whose sets multiply.
func (p *parser) groupBy(block *unbound.Select) {
	if block.GroupByAll = p.accept("ALL"); block.GroupByAll {
		return
	}
	p.refuseAny("GROUP BY ", "DISTINCT")
	g := &grouper{parser: p, block: block}
	var common []int // the keys of every set, kept apart so that a long plain list is not copied at each step
	sets := unbound.GroupingSets{nil}
	for more := true; more; more = p.accept(",") {
		if term := g.term(); len(term) == 1 {
			common = append(common, term[0]...)
		} else {
			g.checkSize(len(sets) * len(term))
			sets = sets.Cross(term)
		}
	}
	if g.hasSets {
		g.checkSize(len(sets))
		block.GroupingSets = unbound.GroupingSets{common}.Cross(sets)
	}
}

func (g *grouper) term() unbound.GroupingSets {
	switch {
	case g.accept("GROUPING", "SETS"):
		defer g.ascend(g.descend())
		g.hasSets = true
		count := 0
		return slices.Concat(tuple(g.parser, func() unbound.GroupingSets {
			sets := g.term()
			count += len(sets)
			g.checkSize(count)
			return sets
		})...)
	case g.at("ROLLUP", "("):
		terms := g.terms()
		g.checkSize(len(terms) + 1)
		return unbound.Rollup(terms)
	case g.at("CUBE", "("):
		terms := g.terms()
		g.checkSize(1 << min(len(terms), unbound.MaxCubeTerms+1))
		return unbound.Cube(terms)
	case g.accept("(", ")"):
		g.hasSets = true
		return unbound.GroupingSets{nil}
	}
	return unbound.GroupingSets{g.keys()}
}

// terms parses ROLLUP or CUBE and its list.
func (g *grouper) terms() [][]int {
	g.advance()
	g.hasSets = true
	return tuple(g.parser, g.keys)
}

// keys adds a key to the block, and returns its place there. As in PostgreSQL, (a, b) is two keys.
func (g *grouper) keys() []int {
	keys := []unbound.Expr{g.expr()}
	if row, ok := keys[0].(*unbound.Row); ok {
		keys = row.Items
	}
	places := make([]int, len(keys))
	for i := range keys {
		places[i] = len(g.block.GroupBy) + i
	}
	g.block.GroupBy = append(g.block.GroupBy, keys...)
	return places
}

func (g *grouper) checkSize(sets int) {
	if sets > unbound.MaxGroupingSets {
		fail(g.pos(), "GROUP BY makes more than %d grouping sets", unbound.MaxGroupingSets)
	}
	if sets*len(g.block.GroupBy) > maxSetKeys {
		fail(g.pos(), "the grouping sets of GROUP BY, times its keys, are more than %d", maxSetKeys)
	}
}
