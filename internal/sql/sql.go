// Package sql turns SQL text into the trees of package unbound.
//
// The grammar and its precedence are PostgreSQL's, with DuckDB's conveniences. Special syntax becomes
// ordinary calls (EXTRACT is date_part, a[i] is element_at), so nothing later knows how a query was spelled.
// Syntax that the engine cannot run is refused by name rather than read as something else.
//
// The parser is recursive descent, with Pratt's method for operators. It looks ahead to learn which parentheses
// hold queries, so it never backtracks, and takes time linear in the text.
// Every error is an [*unbound.Error].
package sql

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// MaxDepth is how many levels a statement may nest, so that whatever walks its tree can recurse. Each link of
// a chain such as a+b+c, of joins or of unions is a level. Lists, and chains of AND or of OR, may be any length.
const MaxDepth = 1000

// Parse reads statements separated by semicolons. Empty statements are dropped. Each parameter needs an
// argument, and each argument a parameter.
func Parse(text string, arguments ...Argument) ([]Statement, error) {
	return parse(text, (*parser).statements, arguments...)
}

// Dialect is how a front end's SQL differs.
type Dialect struct {
	// Dotted lets a table's name have dots, which its text keeps.
	Dotted bool
	// Subscript, unless nil, gives the meaning of of[index], and of of[from:to], in which an open end is nil.
	Subscript func(pos unbound.Pos, of unbound.Expr, bounds ...unbound.Expr) unbound.Expr
}

// Parse is [Parse] in the dialect.
func (d Dialect) Parse(text string) ([]Statement, error) {
	return parse(text, in(d, (*parser).statements))
}

// ParseExpr is [ParseExpr] in the dialect.
func (d Dialect) ParseExpr(text string) (unbound.Expr, error) {
	return parse(text, in(d, (*parser).expr))
}

func in[T any](d Dialect, rule func(*parser) T) func(*parser) T {
	return func(p *parser) T {
		p.dialect = d
		return rule(p)
	}
}

// ParseExpr reads one expression.
func ParseExpr(text string) (unbound.Expr, error) { return parse(text, (*parser).expr) }

// ParseType reads the name of a type.
func ParseType(text string) (types.Type, error) { return parse(text, (*parser).typeName) }
