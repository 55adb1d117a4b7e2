package sql

import (
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func call(pos unbound.Pos, function string, args ...unbound.Expr) *unbound.Call {
	return &unbound.Call{Pos: pos, Function: function, Args: args}
}

func (p *parser) functionName() string { return strings.ToLower(p.advance().text) }

func (p *parser) functionCall() *unbound.Call {
	p.refuse("COLUMNS", "(")
	p.refuse("GROUPING", "(")
	c := call(p.pos(), p.functionName())
	p.expect("(")
	switch c.Function {
	case "extract":
		p.extractArguments(c)
	case "position":
		p.positionArguments(c)
	case "substring":
		p.substringArguments(c)
	case "trim":
		p.trimArguments(c)
	default:
		p.arguments(c)
	}
	p.expect(")")
	p.refuse("WITHIN", "GROUP")
	if p.accept("FILTER", "(") {
		p.accept("WHERE")
		c.Filter = p.expr()
		p.expect(")")
	}
	if p.sees("OVER") || p.peek(1).key == "NULLS" && p.peek(2).key == "OVER" {
		p.unsupported("a window function (OVER)")
	}
	return c
}

func (p *parser) arguments(c *unbound.Call) {
	if p.at(")") {
		return
	}
	c.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
	if star := p.star(); star != nil {
		c.Args = []unbound.Expr{star}
		return
	}
	for more := true; more; more = p.accept(",") {
		if p.atNamedArgument() {
			if c.Function != "struct_pack" {
				p.unsupported("a named argument")
			}
			c.Args = append(c.Args, text(p.pos(), p.label().Text))
			p.advance()
		}
		c.Args = append(c.Args, p.expr())
	}
	if p.sees("ORDER", "BY") {
		p.unsupported("ORDER BY inside a call")
	}
	p.refuse("IGNORE", "NULLS")
	p.refuse("RESPECT", "NULLS")
}

func (p *parser) atNamedArgument() bool { return p.peek(1).key == ":=" || p.peek(1).key == "=>" }

// moreArguments parses the arguments after the first, for a function that also has a syntax of keywords.
func (p *parser) moreArguments(c *unbound.Call) {
	if p.accept(",") {
		c.Args = append(c.Args, list(p, p.expr)...)
	}
}

// extractArguments parses: part FROM value.
func (p *parser) extractArguments(c *unbound.Call) {
	part := text(p.pos(), strings.ToLower(p.labelOrString().Text))
	p.expect("FROM")
	c.Function, c.Args = "date_part", []unbound.Expr{part, p.expr()}
}

// positionArguments parses: part IN text.
func (p *parser) positionArguments(c *unbound.Call) {
	part := p.exprAbove(precMatch)
	p.expect("IN")
	c.Function, c.Args = "strpos", []unbound.Expr{p.expr(), part}
}

// substringArguments parses: text [FROM start] [FOR count].
func (p *parser) substringArguments(c *unbound.Call) {
	c.Args = []unbound.Expr{p.expr()}
	switch {
	case p.accept("FROM"):
		c.Args = append(c.Args, p.expr())
		if p.accept("FOR") {
			c.Args = append(c.Args, p.expr())
		}
	case p.accept("FOR"):
		c.Args = append(c.Args, &unbound.Literal{Pos: c.Pos, Value: types.IntValue(types.Int32, 1)}, p.expr())
		if p.accept("FROM") {
			c.Args[1] = p.expr()
		}
	default:
		p.moreArguments(c)
	}
}

// trimArguments parses: [LEADING | TRAILING | BOTH] [[characters] FROM] text.
func (p *parser) trimArguments(c *unbound.Call) {
	switch {
	case p.accept("LEADING"):
		c.Function = "ltrim"
	case p.accept("TRAILING"):
		c.Function = "rtrim"
	default:
		p.accept("BOTH")
	}
	sawFrom := p.accept("FROM")
	c.Args = []unbound.Expr{p.expr()}
	if !sawFrom && p.accept("FROM") {
		c.Args = []unbound.Expr{p.expr(), c.Args[0]}
		return
	}
	p.moreArguments(c)
}
