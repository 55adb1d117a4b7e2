package sql

import "github.com/tailrace-engine/tailrace/internal/logical/unbound"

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
	return star
}

// editedStar parses a star with EXCLUDE, REPLACE and RENAME, in that order, or returns nil.
func (p *parser) editedStar() *unbound.Star {
	star := p.star()
	if star == nil {
		return nil
	}
	if p.accept("EXCLUDE") {
		star.Exclude = oneOrTuple(p, p.column)
	}
	if p.accept("REPLACE") {
		star.Replace = oneOrTuple(p, func() unbound.Item { return p.renamed(p.expr()) })
	}
	if p.accept("RENAME") {
		star.Rename = oneOrTuple(p, func() unbound.Item { return p.renamed(p.column()) })
	}
	p.refuseAny("* ", "LIKE", "ILIKE", "SIMILAR", "GLOB")
	return star
}

func (p *parser) renamed(e unbound.Expr) unbound.Item {
	p.expect("AS")
	return unbound.Item{Expr: e, Alias: p.label()}
}
