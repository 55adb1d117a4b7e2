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

// ParseDotted is [Parse] for a front end that has namespaces. A table's name may then have dots, which its text keeps.
func ParseDotted(text string) ([]Statement, error) {
	return parse(text, func(p *parser) []Statement {
		p.dotted = true
		return p.statements()
	})
}

// ParseExpr reads one expression.
func ParseExpr(text string) (unbound.Expr, error) { return parse(text, (*parser).expr) }

// ParseType reads the name of a type.
func ParseType(text string) (types.Type, error) { return parse(text, (*parser).typeName) }
