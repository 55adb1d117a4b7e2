package sql

import (
	"slices"

	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// callArgument parses an expression or a lambda as the argument at some place of a function.
func (p *parser) callArgument(function string, place int) unbound.Expr {
	pos := p.pos()
	switch {
	case p.sees("LAMBDA") && p.peek(1).isName() && (p.peek(2).key == ":" || p.peek(2).key == ","):
		p.advance()
		return p.lambda(pos, list(p, p.name), ":")
	case p.atArrowLambda() && takesLambda(function, place):
		return p.lambda(pos, oneOrTuple(p, p.name), "->")
	}
	return p.expr()
}

// takesLambda tells x -> 1, the lambda, from x -> 1, the element of a JSON array. The two bind differently, so only
// the function can settle it. Any function can be given a lambda with the keyword.
func takesLambda(function string, place int) bool {
	switch strings.TrimPrefix(strings.TrimPrefix(function, "list_"), "array_") {
	case "transform", "apply", "map", "filter", "reduce":
		return place == 1 && function != "map"
	}
	return false
}

// atArrowLambda reports whether a name, or names in parentheses, and then an arrow come next.
func (p *parser) atArrowLambda() bool {
	if !p.sees("(") {
		return p.atName() && p.peek(1).key == "->"
	}
	ahead := 1
	for p.peek(ahead).isName() && p.peek(ahead+1).key == "," {
		ahead += 2
	}
	return p.peek(ahead).isName() && p.peek(ahead+1).key == ")" && p.peek(ahead+2).key == "->"
}

func (p *parser) lambda(pos unbound.Pos, parameters []unbound.Name, separator string) *unbound.Lambda {
	defer p.ascend(p.descend())
	p.expect(separator)
	return &unbound.Lambda{Pos: pos, Parameters: parameters, Body: p.expr()}
}

// listLiteral parses what follows "[": elements, or a comprehension.
func (p *parser) listLiteral(pos unbound.Pos) unbound.Expr {
	items := call(pos, "list_value")
	if p.accept("]") {
		return items
	}
	items.Args = []unbound.Expr{p.expr()}
	if p.accept("FOR") {
		return p.comprehension(pos, items.Args[0])
	}
	if !p.accept(",") && !p.at("]") {
		p.expected(`"," or "]"`)
	}
	p.until("]", func() { items.Args = append(items.Args, p.expr()) })
	return items
}

// comprehension parses the rest of: [element FOR name IN list [IF condition]].
func (p *parser) comprehension(pos unbound.Pos, element unbound.Expr) unbound.Expr {
	p.sink()
	parameters := list(p, p.name)
	p.expect("IN")
	source := p.expr()
	if p.at("IF") && len(parameters) > 1 {
		p.unsupported("a list comprehension with both an index and IF")
	}
	if p.accept("IF") {
		source = call(pos, "list_filter", source, &unbound.Lambda{Pos: pos, Parameters: parameters, Body: p.expr()})
	}
	p.expect("]")
	return call(pos, "list_transform", source, &unbound.Lambda{Pos: pos, Parameters: parameters, Body: element})
}

// subscript parses what follows list[: an index, or [from]:[to][:step].
func (p *parser) subscript(pos unbound.Pos, of unbound.Expr) unbound.Expr {
	bounds := []unbound.Expr{nil}
	if !p.at(":") {
		bounds[0] = p.expr()
	}
	if p.accept(":") {
		if bounds = append(bounds, nil); !p.at(":") && !p.at("]") {
			bounds[1] = p.expr()
		}
		if p.sees(":") && p.dialect.Subscript != nil {
			p.unsupported("a slice with a step")
		} else if p.sees(":") && slices.Contains(bounds, nil) {
			p.unsupported("a slice with a step but without both ends")
		}
		if p.accept(":") {
			bounds = append(bounds, p.expr())
		}
	}
	p.expect("]")
	switch {
	case p.dialect.Subscript != nil:
		return p.dialect.Subscript(pos, of, bounds...)
	case len(bounds) == 1:
		return call(pos, "element_at", of, bounds[0])
	}
	for i, end := range []int64{1, -1} {
		if bounds[i] == nil {
			bounds[i] = &unbound.Literal{Pos: pos, Value: types.IntValue(types.Int32, end)}
		}
	}
	return call(pos, "array_slice", append([]unbound.Expr{of}, bounds...)...)
}
