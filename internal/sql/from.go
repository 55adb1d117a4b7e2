package sql

import (
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// joinWords is indexed by [unbound.JoinKind].
var joinWords = []string{"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}

// from parses tables separated by commas, which bind less tightly than JOIN.
func (p *parser) from() unbound.Relation {
	defer p.ascend(p.descend())
	defer func(outer int) { p.laterals = outer }(p.laterals)
	left := p.joins()
	for p.at(",") {
		p.sink()
		left = p.rightSide(&unbound.Join{Pos: p.advance().pos, Left: left}, p.joins)
	}
	return left
}

func (p *parser) rightSide(join *unbound.Join, operand func() unbound.Relation) *unbound.Join {
	before := p.laterals
	join.Right = operand()
	join.Lateral = p.laterals > before
	return join
}

func (p *parser) joins() unbound.Relation {
	defer p.ascend(p.descend())
	left := p.table()
	for p.atJoin() {
		p.sink()
		left = p.join(left)
	}
	return left
}

func (p *parser) atJoin() bool {
	// The words that are not reserved start a join only if the rest of it follows.
	if p.sees("POSITIONAL", "JOIN") {
		p.unsupported("the join kind POSITIONAL")
	}
	if p.sees("ASOF") && (p.peek(1).key == "JOIN" || slices.Contains(joinWords, p.peek(1).key)) {
		return true
	}
	return p.at("JOIN") || p.at("INNER") || p.at("LEFT") || p.at("RIGHT") || p.at("FULL") || p.at("CROSS") ||
		p.at("NATURAL") || p.at("SEMI", "JOIN") || p.at("ANTI", "JOIN")
}

func (p *parser) join(left unbound.Relation) *unbound.Join {
	join := &unbound.Join{Pos: p.pos(), Left: left}
	if p.clause("CROSS", "JOIN") {
		return p.rightSide(join, p.table)
	}
	join.AsOf = p.accept("ASOF")
	join.Natural, join.Kind = !join.AsOf && p.accept("NATURAL"), p.joinKind()
	if join.AsOf && join.Kind > unbound.LeftJoin {
		fail(join.Pos, "ASOF %s JOIN is not supported", joinWords[join.Kind])
	}
	p.expect("JOIN")
	if join.Natural {
		return p.rightSide(join, p.table)
	}
	p.rightSide(join, p.joins) // in a JOIN b JOIN c ON x ON y, the inner join takes the first condition
	switch {
	case p.accept("ON"):
		join.On = p.expr()
	case p.accept("USING"):
		join.Using = tuple(p, p.name)
	default:
		p.expected("ON or USING")
	}
	return join
}

func (p *parser) joinKind() unbound.JoinKind {
	if p.sees("LEFT", "SEMI") || p.sees("LEFT", "ANTI") {
		p.advance()
	}
	for i, word := range joinWords {
		if kind := unbound.JoinKind(i); p.accept(word) {
			if unbound.LeftJoin <= kind && kind <= unbound.FullJoin {
				p.accept("OUTER")
			}
			return kind
		}
	}
	return unbound.InnerJoin
}

// table parses one operand of a join, with its alias and what samples or reshapes it.
func (p *parser) table() unbound.Relation {
	if p.accept("LATERAL") {
		p.laterals++
	}
	table := p.tableAlias(p.bareTable())
	for {
		switch {
		case p.at("TABLESAMPLE"):
			table = p.sample(p.advance().pos, table)
		case p.at("PIVOT"):
			table = p.pivotTable(table)
		case p.at("UNPIVOT"):
			table = p.unpivotTable(table)
		default:
			return table
		}
		p.sink()
		table = p.tableAlias(table)
	}
}

func (p *parser) tableAlias(table unbound.Relation) unbound.Relation {
	if !p.atJoin() {
		if name := p.alias(); name.Text != "" {
			return &unbound.Alias{Pos: table.Position(), Input: table, Name: name, Columns: p.optionalNames()}
		}
	}
	return table
}

func (p *parser) bareTable() unbound.Relation {
	switch t := p.peek(0); {
	case p.atSubquery():
		return p.subquery()
	case t.key == "(":
		return parenthesised(p, p.joins)
	case p.atText():
		return &unbound.TableCall{Pos: t.pos, Function: "read", Args: []unbound.Expr{p.primary()}}
	case p.sees("VALUES", "("):
		fail(t.pos, "VALUES in FROM needs parentheses around it")
	case !p.atName():
		p.expected("a table")
	case p.peek(1).key == "(":
		return p.tableCall()
	case p.peek(1).key == ".":
		table := &unbound.Table{Pos: p.pos(), Name: p.tableName()}
		last := table.Name.Text[strings.LastIndexByte(table.Name.Text, '.')+1:]
		return &unbound.Alias{Pos: table.Pos, Input: table, Name: unbound.Name{Text: last}}
	}
	return &unbound.Table{Pos: p.pos(), Name: p.tableName()}
}

func (p *parser) tableName() unbound.Name {
	pos, name := p.pos(), p.name()
	for p.dialect.Dotted && p.accept(".") {
		part := p.name()
		name = unbound.Name{Text: name.Text + "." + part.Text, Exact: name.Exact || part.Exact}
	}
	if p.sees(".") {
		fail(pos, "a table name with a dot is not supported; a file's path goes in single quotes")
	}
	return name
}

func (p *parser) tableCall() *unbound.TableCall {
	call := &unbound.TableCall{Pos: p.pos(), Function: strings.ToLower(p.name().Text)}
	p.expect("(")
	p.until(")", func() {
		if !p.atNamedArgument() && p.peek(1).key != "=" {
			call.Args = append(call.Args, p.expr())
			return
		}
		name := p.label()
		p.advance()
		call.Options = append(call.Options, unbound.Item{Alias: name, Expr: p.expr()})
	})
	if strings.HasPrefix(call.Function, "transform_") && len(call.Args) > 0 { // their first argument may name a table
		if name, ok := call.Args[0].(*unbound.Column); ok && len(name.Path) == 1 {
			call.Args[0] = &unbound.Subquery{Pos: name.Pos, Query: &unbound.Table{Pos: name.Pos, Name: name.Path[0]}}
		}
	}
	call.Ordinality = p.accept("WITH", "ORDINALITY")
	return call
}
