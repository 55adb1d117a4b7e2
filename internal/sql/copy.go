package sql

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// queryOrCopy parses what can be explained.
func (p *parser) queryOrCopy() unbound.Relation {
	if !p.at("COPY") {
		return p.query()
	}
	p.advance()
	write := &unbound.Write{Input: p.copySource()}
	if p.sees("FROM") {
		fail(p.pos(), "COPY FROM is not supported: query the file in place, as in SELECT * FROM 'path'")
	}
	p.expect("TO")
	write.Pos, write.Path = p.pos(), p.path()
	if p.accept("WITH") || p.at("(") {
		p.expect("(")
		p.until(")", func() { p.copyOption(write) })
	}
	return write
}

// copySource parses a query in parentheses, or a table with an optional list of its columns.
func (p *parser) copySource() unbound.Relation {
	pos := p.pos()
	switch {
	case p.at("("):
		return p.subquery()
	case p.atText():
		return p.bareTable()
	case !p.atName():
		p.expected("a table, or a query in parentheses")
	}
	table := &unbound.Table{Pos: pos, Name: p.tableName()}
	if !p.at("(") {
		return table
	}
	return &unbound.Select{Pos: pos, From: table, Items: tuple(p, func() unbound.Item {
		return unbound.Item{Expr: &unbound.Column{Pos: p.pos(), Path: []unbound.Name{p.name()}}}
	})}
}

// copyOption parses a name and its value. A bare word stands for its text, and no value for TRUE.
func (p *parser) copyOption(write *unbound.Write) {
	pos, isPartitioning, name := p.pos(), p.sees("PARTITION_BY"), p.label()
	p.accept("=")
	var value unbound.Expr
	switch after := p.peek(1).key; {
	case isPartitioning && write.PartitionBy != nil:
		fail(pos, "option partition_by is given twice")
	case isPartitioning && p.at("("):
		write.PartitionBy = tuple(p, p.labelOrString)
	case isPartitioning:
		write.PartitionBy = []unbound.Name{p.labelOrString()}
	case p.at(",") || p.at(")"):
		value = &unbound.Literal{Pos: pos, Value: types.BoolValue(true)}
	case p.atName() && (after == "," || after == ")"):
		value = &unbound.Literal{Pos: p.pos(), Value: types.StringValue(p.name().Text)}
	default:
		value = p.expr()
	}
	if value != nil {
		write.Options = append(write.Options, unbound.Item{Alias: name, Expr: value})
	}
}
