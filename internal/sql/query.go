package sql

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func (p *parser) atQuery() bool {
	return p.at("SELECT") || p.at("FROM") || p.at("WITH") || p.at("VALUES")
}

// query parses [WITH ...] body [ORDER BY ...] [LIMIT ...].
func (p *parser) query() unbound.Relation {
	defer p.ascend(p.descend())
	pos := p.pos()
	if !p.accept("WITH") {
		return p.orderedQuery()
	}
	p.refuse("RECURSIVE")
	return &unbound.With{Pos: pos, Tables: list(p, p.commonTable), Body: p.orderedQuery()}
}

func (p *parser) subquery() unbound.Relation { return parenthesised(p, p.query) }

func (p *parser) commonTable() *unbound.Alias {
	table := &unbound.Alias{Pos: p.pos(), Name: p.name(), Columns: p.optionalNames()}
	p.expect("AS")
	_ = p.accept("MATERIALIZED") || p.accept("NOT", "MATERIALIZED") // hints, which never change an answer
	table.Input = p.subquery()
	return table
}

func (p *parser) orderedQuery() unbound.Relation {
	body := p.unions()
	if pos := p.pos(); p.clause("ORDER", "BY") {
		p.refuseAny("ORDER BY ", "ALL")
		keys := list(p, p.sortKey)
		// A block's own ORDER BY can also see the columns of its FROM.
		if block, ok := body.(*unbound.Select); ok && block.OrderBy == nil {
			block.OrderBy = keys
		} else {
			body = &unbound.Sort{Pos: pos, Input: body, Keys: keys}
		}
	}
	body = p.limit(body)
	p.refuse("FOR", "UPDATE")
	p.refuse("FOR", "SHARE")
	return body
}

// unions parses a chain of UNION and EXCEPT, which bind less tightly than INTERSECT.
func (p *parser) unions() unbound.Relation {
	left := p.intersections()
	for {
		switch {
		case p.at("UNION"):
			left = p.setOp(unbound.Union, left, p.intersections)
		case p.at("EXCEPT"):
			left = p.setOp(unbound.Except, left, p.intersections)
		default:
			return left
		}
	}
}

func (p *parser) intersections() unbound.Relation {
	left := p.simpleQuery()
	for p.at("INTERSECT") {
		left = p.setOp(unbound.Intersect, left, p.simpleQuery)
	}
	return left
}

func (p *parser) setOp(kind unbound.SetOpKind, left unbound.Relation, operand func() unbound.Relation) unbound.Relation {
	p.sink()
	defer p.ascend(p.descend())
	op := &unbound.SetOp{Pos: p.advance().pos, Kind: kind, Left: left}
	op.All = !p.accept("DISTINCT") && p.accept("ALL")
	p.refuse("BY", "NAME")
	op.Right = operand()
	return op
}

func (p *parser) simpleQuery() unbound.Relation {
	switch {
	case p.at("("):
		return p.subquery()
	case p.at("SELECT") || p.at("FROM"):
		return p.block()
	case p.at("VALUES"):
		return &unbound.Values{Pos: p.advance().pos, Rows: list(p, p.exprTuple)}
	}
	p.refuseAny("", otherStatements...)
	p.expected("a query")
	return nil
}

// block parses SELECT ... FROM ... or FROM ... [SELECT ...], and the clauses up to HAVING.
func (p *parser) block() *unbound.Select {
	block := &unbound.Select{Pos: p.pos(), Items: []unbound.Item{{Expr: &unbound.Star{Pos: p.pos()}}}}
	if p.accept("FROM") {
		block.From = p.from()
	}
	if p.accept("SELECT") {
		p.refuse("DISTINCT", "ON")
		block.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
		block.Items = p.items()
		p.refuseAny("SELECT ", "INTO")
	}
	if block.From == nil && p.accept("FROM") {
		block.From = p.from()
	}
	if p.accept("WHERE") {
		block.Where = p.expr()
	}
	if p.clause("GROUP", "BY") {
		block.GroupBy = slices.Concat(list(p, p.groupKeys)...)
	}
	if p.accept("HAVING") {
		block.Having = p.expr()
	}
	p.refuseAny("", "WINDOW", "QUALIFY")
	p.refuse("USING", "SAMPLE")
	return block
}

// items parses a select list, which may end in a comma before FROM.
func (p *parser) items() []unbound.Item {
	items := []unbound.Item{p.item()}
	for p.accept(",") && !p.sees("FROM") {
		items = append(items, p.item())
	}
	return items
}

func (p *parser) item() unbound.Item {
	if star := p.star(); star != nil {
		return unbound.Item{Expr: star}
	}
	return unbound.Item{Expr: p.expr(), Alias: p.alias()}
}

// star parses * or table.*, or returns nil.
func (p *parser) star() *unbound.Star {
	star := &unbound.Star{Pos: p.pos()}
	if p.atName() && p.peek(1).key == "." && p.peek(2).key == "*" {
		star.Table = p.name()
		p.advance()
	}
	if !p.accept("*") {
		return nil
	}
	p.refuseAny("* ", "EXCLUDE", "REPLACE", "RENAME")
	return star
}

// groupKeys parses one term of GROUP BY. As in PostgreSQL, (a, b) there is two keys.
func (p *parser) groupKeys() []unbound.Expr {
	p.refuseAny("GROUP BY ", "ALL")
	p.refuse("GROUPING", "SETS")
	p.refuse("ROLLUP", "(")
	p.refuse("CUBE", "(")
	if p.sees("(", ")") {
		p.unsupported("the empty grouping set")
	}
	key := p.expr()
	if row, ok := key.(*unbound.Row); ok {
		return row.Items
	}
	return []unbound.Expr{key}
}

func (p *parser) sortKey() unbound.SortKey {
	key := unbound.SortKey{Expr: p.expr()}
	p.refuseAny("ORDER BY ... ", "USING")
	key.Descending = !p.accept("ASC") && p.accept("DESC")
	key.NullsFirst = key.Descending
	if p.accept("NULLS") {
		if key.NullsFirst = p.accept("FIRST"); !key.NullsFirst && !p.accept("LAST") {
			p.expected("FIRST or LAST")
		}
	}
	return key
}

// limit parses LIMIT or FETCH, and OFFSET, in either order.
func (p *parser) limit(input unbound.Relation) unbound.Relation {
	limit := &unbound.Limit{Pos: p.pos(), Input: input, Offset: p.offset(), Count: p.count()}
	if limit.Offset == nil {
		limit.Offset = p.offset()
	}
	if limit.Offset == nil && limit.Count == nil {
		return input
	}
	return limit
}

func (p *parser) offset() unbound.Expr {
	if !p.accept("OFFSET") {
		return nil
	}
	offset := p.expr()
	p.acceptRows()
	return offset
}

func (p *parser) count() unbound.Expr {
	switch {
	case p.accept("FETCH"):
		return p.fetch()
	case !p.accept("LIMIT") || p.accept("ALL"):
		return nil
	}
	if p.peek(1).key == "PERCENT" || p.peek(1).key == "%" && p.peek(2).kind != numberToken {
		p.unsupported("LIMIT with a percentage")
	}
	return p.expr()
}

func (p *parser) fetch() unbound.Expr {
	if !p.accept("FIRST") && !p.accept("NEXT") {
		p.expected("FIRST or NEXT")
	}
	var count unbound.Expr = &unbound.Literal{Pos: p.pos(), Value: types.IntValue(types.Int32, 1)}
	if !p.acceptRows() {
		if count = p.expr(); !p.acceptRows() {
			p.expected("ROWS")
		}
	}
	p.refuse("WITH", "TIES")
	p.expect("ONLY")
	return count
}

func (p *parser) acceptRows() bool { return p.accept("ROWS") || p.accept("ROW") }
