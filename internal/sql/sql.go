// Package sql turns SQL text into the trees of package unbound.
//
// The grammar and its precedence are PostgreSQL's, with DuckDB's conveniences. Special syntax becomes
// ordinary calls (EXTRACT is date_part, a[i] is element_at), so nothing later knows how a query was spelled.
// Syntax that the engine cannot run is refused by name rather than read as something else.
//
// The lexer reads the whole text first and notes which parentheses hold queries. The parser, recursive
// descent with Pratt's method for operators, therefore never backtracks, and takes time linear in the text.
// Every error is an [*unbound.Error].
package sql

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// MaxDepth is how many levels a statement may nest, so that whatever walks its tree can recurse. Each link of
// a chain such as a+b+c, of joins or of unions is a level. Lists, and chains of AND or of OR, may be any length.
const MaxDepth = 1000

// Statement is a pointer to one of the structs below.
type Statement interface{ statement() }

type (
	// Query asks for the rows of a relation. For COPY, that is an [unbound.Write].
	Query struct{ Relation unbound.Relation }
	// Explain asks for a query's plans. With Analyze, the query also runs.
	Explain struct {
		Relation unbound.Relation
		Analyze  bool
	}
	// CreateView names a query, and renames its first columns.
	CreateView struct {
		unbound.Pos
		Name     unbound.Name
		Columns  []unbound.Name
		Relation unbound.Relation
		Replace  bool
	}
	// DropView forgets a view.
	DropView struct {
		unbound.Pos
		Name     unbound.Name
		IfExists bool
	}
)

func (*Query) statement()      {}
func (*Explain) statement()    {}
func (*CreateView) statement() {}
func (*DropView) statement()   {}

// Parse reads statements separated by semicolons. Empty statements are dropped.
func Parse(text string) ([]Statement, error) { return parse(text, (*parser).statements) }

// ParseExpr reads one expression.
func ParseExpr(text string) (unbound.Expr, error) { return parse(text, (*parser).expr) }

// ParseType reads the name of a type.
func ParseType(text string) (types.Type, error) { return parse(text, (*parser).typeName) }

func (p *parser) statements() []Statement {
	var all []Statement
	for p.peek(0).kind != endToken {
		if p.accept(";") {
			continue
		}
		all = append(all, p.statement())
		if p.peek(0).kind != endToken && !p.accept(";") {
			p.expected("the end of the statement")
		}
	}
	return all
}

func (p *parser) statement() Statement {
	switch {
	case p.atQuery() || p.at("(") || p.at("COPY"):
		return &Query{p.queryOrCopy()}
	case p.accept("EXPLAIN"):
		analyze := p.accept("ANALYZE") || p.accept("ANALYSE")
		return &Explain{p.queryOrCopy(), analyze}
	case p.accept("CREATE"):
		return p.createView()
	case p.accept("DROP"):
		p.expectView("DROP")
		ifExists := p.accept("IF", "EXISTS")
		return &DropView{p.pos(), p.tableName(), ifExists}
	}
	p.refuseAny("", otherStatements...)
	p.expected("a statement")
	return nil
}

func (p *parser) createView() *CreateView {
	view := &CreateView{Replace: p.accept("OR", "REPLACE")}
	_ = p.accept("TEMP") || p.accept("TEMPORARY") // every view lasts as long as its session
	p.refuse("RECURSIVE")
	p.expectView("CREATE")
	p.refuse("IF", "NOT", "EXISTS")
	view.Pos, view.Name, view.Columns = p.pos(), p.tableName(), p.optionalNames()
	p.expect("AS")
	view.Relation = p.query()
	return view
}

func (p *parser) expectView(verb string) {
	p.refuseAny(verb+" ", otherObjects...)
	p.expect("VIEW")
}
