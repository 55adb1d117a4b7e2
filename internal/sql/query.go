package sql

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func (p *parser) atQuery() bool {
	return p.at("SELECT") || p.at("FROM") || p.at("WITH") || p.at("VALUES") || p.at("TABLE") ||
		p.at("PIVOT") || p.at("UNPIVOT") || p.at("DESCRIBE") || p.at("SUMMARIZE")
}

// query parses [WITH ...] body [ORDER BY ...] [LIMIT ...].
func (p *parser) query() unbound.Relation {
	defer p.ascend(p.descend())
	pos := p.pos()
	switch {
	case p.accept("DESCRIBE"):
		return &unbound.Describe{Pos: pos, Input: p.queryOrTable()}
	case p.accept("SUMMARIZE"):
		return &unbound.Summarize{Pos: pos, Input: p.queryOrTable()}
	case p.accept("WITH"):
		return &unbound.With{Pos: pos, Recursive: p.accept("RECURSIVE"), Tables: list(p, p.commonTable), Body: p.orderedQuery()}
	}
	return p.orderedQuery()
}

func (p *parser) queryOrTable() unbound.Relation {
	if p.atQuery() || p.at("(") {
		return p.query()
	}
	return p.bareTable()
}

func (p *parser) subquery() unbound.Relation { return parenthesised(p, p.query) }

func (p *parser) commonTable() *unbound.Alias {
	table := &unbound.Alias{Pos: p.pos(), Name: p.name(), Columns: p.optionalNames()}
	p.refuse("USING", "KEY")
	p.expect("AS")
	_ = p.accept("MATERIALIZED") || p.accept("NOT", "MATERIALIZED") // hints, which never change an answer
	table.Input = p.subquery()
	p.refuseAny("", "SEARCH", "CYCLE")
	return table
}

func (p *parser) orderedQuery() unbound.Relation {
	endWindows := p.scopeWindows()
	body := p.unions()
	if pos := p.pos(); p.clause("ORDER", "BY") {
		keys := p.orderBy()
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
	endWindows()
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
	if kind != unbound.Union && p.sees("BY", "NAME") {
		p.unsupported("BY NAME after anything but UNION")
	}
	op.ByName = p.clause("BY", "NAME")
	p.resolveWindows()
	p.windows = windows{} // each block has its own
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
	case p.at("TABLE"):
		return everyColumn(p.advance().pos, p.bareTable())
	case p.at("PIVOT"):
		return p.pivotQuery()
	case p.at("UNPIVOT"):
		return p.unpivotQuery()
	}
	p.refuseAny("", otherStatements...)
	p.expected("a query")
	return nil
}

func everyColumn(pos unbound.Pos, from unbound.Relation) *unbound.Select {
	return &unbound.Select{Pos: pos, Items: []unbound.Item{{Expr: &unbound.Star{Pos: pos}}}, From: from}
}

// block parses SELECT ... FROM ... or FROM ... [SELECT ...], and the clauses before ORDER BY.
func (p *parser) block() *unbound.Select {
	block := everyColumn(p.pos(), nil)
	if p.accept("FROM") {
		block.From = p.from()
	}
	if p.accept("SELECT") {
		if p.accept("DISTINCT", "ON") {
			block.DistinctOn = p.exprTuple()
		} else {
			block.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
		}
		block.Items = p.items()
		p.refuseAny("SELECT ", "INTO")
	}
	if block.From == nil && p.accept("FROM") {
		block.From = p.from()
	}
	p.usingSample(block)
	p.filtersAndGroups(block)
	p.usingSample(block)
	return block
}

func (p *parser) filtersAndGroups(block *unbound.Select) {
	if p.accept("WHERE") {
		block.Where = p.expr()
	}
	if p.clause("GROUP", "BY") {
		p.groupBy(block)
	}
	if p.accept("HAVING") {
		block.Having = p.expr()
	}
	if p.accept("WINDOW") {
		p.windowClause()
	}
	if p.accept("QUALIFY") {
		block.Qualify = p.expr()
	}
	if p.windows.named == nil && p.accept("WINDOW") { // dialects differ on which comes first
		p.windowClause()
	}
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
	if star := p.editedStar(); star != nil {
		return unbound.Item{Expr: star}
	}
	return p.aliased()
}

// aliased parses an expression and its alias, if it has one.
func (p *parser) aliased() unbound.Item { return unbound.Item{Expr: p.expr(), Alias: p.alias()} }

// orderBy parses the keys of a query's ORDER BY.
func (p *parser) orderBy() []unbound.SortKey {
	if p.at("ALL") {
		return []unbound.SortKey{p.direction(&unbound.Star{Pos: p.advance().pos})}
	}
	return list(p, p.sortKey)
}

func (p *parser) sortKey() unbound.SortKey { return p.direction(p.expr()) }

func (p *parser) direction(e unbound.Expr) unbound.SortKey {
	key := unbound.SortKey{Expr: e}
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
	if p.peek(1).key == "PERCENT" || p.peek(1).key == "%" && p.peek(2).kind != numberToken && p.peek(2).kind != parameterToken {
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
