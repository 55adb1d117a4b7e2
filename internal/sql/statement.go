package sql

import (
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// Statement is a pointer to one of the structs below.
type Statement interface {
	// Text returns the statement as it was written.
	Text() string
	setText(string)
}

type written struct{ text string }

func (w *written) Text() string        { return w.text }
func (w *written) setText(text string) { w.text = text }

type (
	// Query asks for the rows of a relation. For COPY, that is an [unbound.Write].
	Query struct {
		written
		Relation unbound.Relation
	}
	// Explain asks for a query's plans. With Analyze, it asks for the profile of a run instead, which may be JSON.
	Explain struct {
		written
		Relation      unbound.Relation
		Analyze, JSON bool
	}
	// Create names a query, or the rows that it gives now, and renames its first columns.
	Create struct {
		written
		unbound.Pos
		Kind                 Object
		Name                 unbound.Name
		Columns              []unbound.Name
		Relation             unbound.Relation
		Replace, IfNotExists bool
	}
	// Drop forgets a view or a table.
	Drop struct {
		written
		unbound.Pos
		Kind     Object
		Name     unbound.Name
		IfExists bool
	}
	// ShowTables asks for the names of the views and tables.
	ShowTables struct{ written }
	// Set changes a setting, whose name is in lower case. With no Value it is RESET.
	Set struct {
		written
		unbound.Pos
		Name  string
		Value unbound.Expr
	}
)

// Object is a kind of thing that can be created.
type Object string

// The kinds of object.
const (
	View  Object = "view"
	Table Object = "table"
)

func (p *parser) statements() []Statement {
	var all []Statement
	for p.peek(0).kind != endToken {
		if p.accept(";") {
			continue
		}
		from := p.peek(0).onward
		statement := p.statement()
		statement.setText(strings.TrimSpace(from[:len(from)-len(p.peek(0).onward)]))
		all = append(all, statement)
		if p.peek(0).kind != endToken && !p.accept(";") {
			p.expected("the end of the statement")
		}
	}
	return all
}

func (p *parser) statement() Statement {
	switch {
	case p.atQuery() || p.at("(") || p.at("COPY"):
		return &Query{Relation: p.queryOrCopy()}
	case p.accept("EXPLAIN"):
		return p.explain()
	case p.accept("CREATE"):
		return p.create()
	case p.accept("DROP"):
		kind, ifExists := p.object("DROP"), p.accept("IF", "EXISTS")
		return &Drop{Pos: p.pos(), Kind: kind, Name: p.tableName(), IfExists: ifExists}
	case p.clause("SHOW", "TABLES"):
		return &ShowTables{}
	case p.at("SET") || p.at("RESET"):
		return p.set()
	}
	p.refuseAny("", otherStatements...)
	p.expected("a statement")
	return nil
}

// explain parses [ANALYZE | (option, ...)] query, where an option is ANALYZE or FORMAT {TEXT | JSON}.
func (p *parser) explain() *Explain {
	analyze := func() bool { return p.accept("ANALYZE") || p.accept("ANALYSE") }
	explain, pos := &Explain{Analyze: analyze()}, p.pos()
	if p.sees("(", "ANALYZE") || p.sees("(", "ANALYSE") || p.sees("(", "FORMAT") {
		for more := p.accept("("); more; more = p.accept(",") {
			if analyze() {
				explain.Analyze = true
				continue
			}
			if p.expect("FORMAT"); p.accept("JSON") {
				explain.JSON = true
			} else if !p.accept("TEXT") {
				p.expected("TEXT or JSON")
			}
		}
		p.expect(")")
	}
	if explain.JSON && !explain.Analyze {
		fail(pos, "only a profile can be JSON: write EXPLAIN (ANALYZE, FORMAT JSON)")
	}
	explain.Relation = p.queryOrCopy()
	return explain
}

func (p *parser) create() *Create {
	create := &Create{Replace: p.accept("OR", "REPLACE")}
	_ = p.accept("TEMP") || p.accept("TEMPORARY") // everything lasts as long as its session
	p.refuseAny("CREATE ", "RECURSIVE")
	create.Kind = p.object("CREATE")
	if pos := p.pos(); p.accept("IF", "NOT", "EXISTS") {
		if create.IfNotExists = true; create.Replace {
			fail(pos, "OR REPLACE and IF NOT EXISTS cannot be used together")
		}
	}
	create.Pos, create.Name = p.pos(), p.tableName()
	if create.Kind == Table && p.sees("(") && p.peek(2).kind == wordToken {
		fail(p.pos(), "CREATE TABLE with the types of its columns is not supported; use CREATE TABLE name AS query")
	}
	create.Columns = p.optionalNames()
	p.expect("AS")
	create.Relation = p.query()
	p.refuse("WITH", "NO", "DATA")
	return create
}

func (p *parser) object(verb string) Object {
	p.refuseAny(verb+" ", otherObjects...)
	if !p.at("VIEW") && !p.at("TABLE") {
		p.expected("TABLE or VIEW")
	}
	return Object(strings.ToLower(p.advance().key))
}

// set parses SET name {= | TO} {value | DEFAULT}, or RESET name. A bare word stands for its text.
func (p *parser) set() *Set {
	verb := p.advance().key
	p.refuseAny(verb+" ", "LOCAL", "VARIABLE")
	_ = p.accept("SESSION") || p.accept("GLOBAL")
	set := &Set{Pos: p.pos(), Name: "timezone"}
	zone := p.accept("TIME", "ZONE")
	if !zone {
		set.Name = strings.ToLower(p.name().Text)
	}
	if verb == "RESET" {
		return set
	}
	if !zone && !p.accept("TO") {
		p.expect("=")
	}
	switch after := p.peek(1); {
	case p.accept("DEFAULT"):
	case p.atName() && (after.key == ";" || after.kind == endToken):
		set.Value = text(p.pos(), p.name().Text)
	default:
		set.Value = p.expr()
	}
	return set
}
