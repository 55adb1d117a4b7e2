package sql

import (
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// precedence is how tightly an operator binds, in PostgreSQL's order.
type precedence uint8

const (
	precNone precedence = iota
	precOr
	precAnd
	precNot
	precIs
	precCompare
	precMatch // BETWEEN, IN, LIKE
	precOther // || and every symbol that has no level of its own
	precAdd
	precMultiply
	precPower
	precZone
	precSign
	precPostfix
)

// operatorWords are the keywords that can continue any expression.
var operatorWords = []string{"AND", "OR", "IS", "IN", "NOT", "BETWEEN", "LIKE", "ILIKE"}

// An infixRule parses an operator and what follows it, given what came before.
type infixRule func(p *parser, left unbound.Expr, prec precedence) unbound.Expr

// operator returns the rule for the operator that comes next, or precNone.
func (p *parser) operator() (precedence, infixRule) {
	key := p.peek(0).key
	if _, ok := comparison(key); ok {
		return precCompare, (*parser).compare
	}
	switch key {
	case "OR":
		return precOr, (*parser).logic
	case "AND":
		return precAnd, (*parser).logic
	case "IS", "ISNULL", "NOTNULL":
		return precIs, (*parser).is
	case "NOT", "BETWEEN", "IN", "LIKE", "ILIKE", "SIMILAR":
		if p.sees("NOT", "NULL") {
			return precIs, (*parser).is
		}
		return precMatch, (*parser).match
	case "!":
		return precOther, (*parser).factorial
	case "+", "-":
		return precAdd, (*parser).arithmetic
	case "*", "/", "//", "%":
		return precMultiply, (*parser).arithmetic
	case "^", "**":
		return precPower, (*parser).arithmetic
	case "::", "[", ".":
		return precPostfix, (*parser).postfix
	}
	if otherFunction(key) != "" {
		return precOther, (*parser).other
	}
	if p.sees("AT", "TIME") {
		return precZone, (*parser).atTimeZone
	}
	p.refuse("COLLATE")
	if p.peek(1).kind == stringToken {
		p.refuseAny("", "GLOB", "REGEXP")
	}
	p.refuseAny("the operator ", otherOperators...)
	p.tried = append(p.tried, operatorWords...)
	return precNone, nil
}

// otherFunction returns the function behind a symbol of precOther, or "". A "!" before the symbol negates it.
func otherFunction(symbol string) string {
	switch symbol {
	case "||", "&", "|", "<<", ">>":
		return symbol
	case "->":
		return "json_extract"
	case "->>":
		return "json_extract_string"
	case "~", "!~":
		return "regexp_full_match"
	case "~~", "!~~":
		return "like"
	case "~~*", "!~~*":
		return "ilike"
	case "^@":
		return "starts_with"
	case "@>", "<@":
		return "list_has_all"
	case "&&":
		return "list_has_any"
	case "<->":
		return "list_distance"
	case "<=>":
		return "list_cosine_distance"
	}
	return ""
}

func (p *parser) other(left unbound.Expr, prec precedence) unbound.Expr {
	op := p.advance()
	right := p.exprAbove(prec)
	if op.key == "<@" {
		left, right = right, left
	}
	return negateIf(op.key[0] == '!', call(op.pos, otherFunction(op.key), left, right))
}

func (p *parser) factorial(left unbound.Expr, _ precedence) unbound.Expr {
	return call(p.advance().pos, "factorial", left)
}

func comparison(symbol string) (types.Comparison, bool) {
	switch symbol {
	case "=", "==":
		return types.Eq, true
	case "<>", "!=":
		return types.Ne, true
	case "<":
		return types.Lt, true
	case "<=":
		return types.Le, true
	case ">":
		return types.Gt, true
	case ">=":
		return types.Ge, true
	}
	return 0, false
}

func (p *parser) expr() unbound.Expr { return p.exprAbove(precNone) }

func (p *parser) exprTuple() []unbound.Expr { return tuple(p, p.expr) }

// exprAbove parses an expression whose operators all bind more tightly than floor.
func (p *parser) exprAbove(floor precedence) unbound.Expr {
	defer p.ascend(p.descend())
	left := p.prefix()
	for {
		prec, rule := p.operator()
		if prec <= floor {
			return left
		}
		p.sink()
		left = rule(p, left, prec)
	}
}

func (p *parser) prefix() unbound.Expr {
	pos := p.pos()
	switch {
	case p.accept("NOT"):
		return &unbound.Not{Pos: pos, Arg: p.exprAbove(precNot)}
	case p.accept("~"):
		return call(pos, "~", p.exprAbove(precOther))
	case p.accept("+"):
		return p.exprAbove(precSign)
	case p.accept("-"):
		// The sign is part of the number, so that the smallest integers have their own types. A cast binds first.
		if p.peek(0).kind == numberToken && p.peek(1).key != "::" && p.peek(1).key != "[" {
			return number(pos, "-"+p.advance().text)
		}
		return call(pos, "-", p.exprAbove(precSign))
	}
	return p.primary()
}

// logic parses a whole chain of AND or of OR as one node.
func (p *parser) logic(left unbound.Expr, prec precedence) unbound.Expr {
	op := p.peek(0)
	logic := &unbound.Logic{Pos: op.pos, Or: prec == precOr, Operands: []unbound.Expr{left}}
	for p.accept(op.key) {
		logic.Operands = append(logic.Operands, p.exprAbove(prec))
	}
	return logic
}

func (p *parser) arithmetic(left unbound.Expr, prec precedence) unbound.Expr {
	op := p.advance()
	function := op.key
	if prec == precPower {
		function = "pow"
	}
	return call(op.pos, function, left, p.exprAbove(prec))
}

func (p *parser) atTimeZone(left unbound.Expr, prec precedence) unbound.Expr {
	pos := p.pos()
	p.expect("AT", "TIME", "ZONE")
	return call(pos, "timezone", p.exprAbove(prec), left)
}

func (p *parser) postfix(left unbound.Expr, _ precedence) unbound.Expr {
	op := p.advance()
	switch op.key {
	case "::":
		return &unbound.Cast{Pos: op.pos, Arg: left, Type: p.typeName()}
	case ".":
		return call(op.pos, "struct_extract", left, text(p.pos(), p.field().Text))
	}
	return p.subscript(op.pos, left)
}

func (p *parser) compare(left unbound.Expr, prec precedence) unbound.Expr {
	op := p.advance()
	c, _ := comparison(op.key)
	switch {
	case p.accept("ANY") || p.accept("SOME"):
		return p.anyOf(op.pos, c, left)
	case p.accept("ALL"):
		return &unbound.Not{Pos: op.pos, Arg: p.anyOf(op.pos, c.Negate(), left)}
	}
	right := p.exprAbove(prec)
	if _, chained := comparison(p.peek(0).key); chained {
		fail(p.pos(), "comparisons cannot be chained; join them with AND, or add parentheses")
	}
	return &unbound.Compare{Pos: op.pos, Comparison: c, Left: left, Right: right}
}

// anyOf parses what follows ANY: a subquery, or a list, which stands for a query of its elements.
func (p *parser) anyOf(pos unbound.Pos, c types.Comparison, arg unbound.Expr) unbound.Expr {
	if p.atSubquery() {
		return &unbound.Any{Pos: pos, Comparison: c, Arg: arg, Query: p.subquery()}
	}
	elements := &unbound.Select{Pos: pos, Items: []unbound.Item{{Expr: call(pos, "unnest", parenthesised(p, p.expr))}}}
	return &unbound.Any{Pos: pos, Comparison: c, Arg: arg, Query: elements}
}

func (p *parser) is(left unbound.Expr, prec precedence) unbound.Expr {
	pos := p.pos()
	if p.accept("NOTNULL") || p.accept("NOT", "NULL") {
		return negateIf(true, &unbound.IsNull{Pos: pos, Arg: left})
	}
	if p.advance().key == "ISNULL" {
		return &unbound.IsNull{Pos: pos, Arg: left}
	}
	not := p.accept("NOT")
	truth := &unbound.Cast{Pos: pos, Arg: left, Type: types.Bool}
	var test *unbound.Compare
	switch {
	case p.accept("NULL"):
		return negateIf(not, &unbound.IsNull{Pos: pos, Arg: left})
	case p.accept("UNKNOWN"):
		return negateIf(not, &unbound.IsNull{Pos: pos, Arg: truth})
	case p.at("TRUE") || p.at("FALSE"):
		test = &unbound.Compare{Pos: pos, Comparison: types.NotDistinct, Left: truth, Right: p.primary()}
	case p.clause("DISTINCT", "FROM"):
		test = &unbound.Compare{Pos: pos, Comparison: types.Distinct, Left: left, Right: p.exprAbove(prec)}
	default:
		p.expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM")
	}
	if not {
		test.Comparison = test.Comparison.Negate()
	}
	return test
}

// match parses [NOT] BETWEEN, IN, LIKE, ILIKE and SIMILAR TO.
func (p *parser) match(left unbound.Expr, prec precedence) unbound.Expr {
	pos, not := p.pos(), p.accept("NOT")
	switch {
	case p.accept("BETWEEN"):
		p.refuseAny("BETWEEN ", "SYMMETRIC")
		p.accept("ASYMMETRIC")
		low := p.exprAbove(precNot)
		p.expect("AND")
		return negateIf(not, &unbound.Between{Pos: pos, Arg: left, Low: low, High: p.exprAbove(prec)})
	case p.accept("IN"):
		if p.atSubquery() {
			return negateIf(not, p.anyOf(pos, types.Eq, left))
		}
		return negateIf(not, &unbound.In{Pos: pos, Arg: left, List: p.exprTuple()})
	case p.at("LIKE") || p.at("ILIKE") || p.at("SIMILAR"):
		op := p.advance().key
		if op == "SIMILAR" {
			p.expect("TO")
			op = "SIMILAR_TO"
		}
		p.refuseAny(op+" ", "ANY", "SOME", "ALL")
		like := call(pos, strings.ToLower(op), left, p.exprAbove(prec))
		if p.accept("ESCAPE") {
			like.Args = append(like.Args, p.exprAbove(prec))
		}
		return negateIf(not, like)
	}
	p.expected("BETWEEN, IN, LIKE or ILIKE")
	return nil
}

func negateIf(not bool, e unbound.Expr) unbound.Expr {
	if not {
		return &unbound.Not{Pos: e.Position(), Arg: e}
	}
	return e
}
