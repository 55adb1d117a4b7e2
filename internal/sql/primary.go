package sql

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// primary parses an operand that starts with no operator.
func (p *parser) primary() unbound.Expr {
	switch t := p.peek(0); t.kind {
	case numberToken:
		return number(t.pos, p.advance().text)
	case stringToken:
		return text(t.pos, p.advance().text)
	case hexToken:
		return blob(t.pos, p.advance().text)
	case parameterToken:
		return p.argument()
	case symbolToken:
		return p.bracketed()
	}
	if e := p.keywordForm(); e != nil {
		return e
	}
	switch {
	case p.atTypedLiteral():
		return p.typedLiteral()
	case p.atName() && p.peek(1).key == "(" || p.sees("LEFT", "(") || p.sees("RIGHT", "("):
		return p.functionCall()
	case !p.atName():
		p.expected("an expression")
	}
	return p.column()
}

func (p *parser) column() *unbound.Column {
	column := &unbound.Column{Pos: p.pos(), Path: []unbound.Name{p.name()}}
	for p.accept(".") {
		p.sink() // each further name may be a field of a struct
		column.Path = append(column.Path, p.field())
	}
	return column
}

// field parses the name after a dot.
func (p *parser) field() unbound.Name {
	if p.peek(1).key == "(" {
		p.unsupported("a function call after a dot")
	}
	return p.label()
}

func (p *parser) bracketed() unbound.Expr {
	pos := p.pos()
	switch {
	case p.atSubquery():
		return &unbound.Subquery{Pos: pos, Query: p.subquery()}
	case p.at("("):
		items := p.exprTuple()
		if len(items) == 1 {
			return items[0]
		}
		return &unbound.Row{Pos: pos, Items: items}
	case p.accept("["):
		return p.listLiteral(pos)
	case p.accept("{"):
		fields := call(pos, "struct_pack")
		p.until("}", func() {
			name := text(p.pos(), p.labelOrString().Text)
			p.expect(":")
			fields.Args = append(fields.Args, name, p.expr())
		})
		return fields
	}
	p.refuseAny("the operator ", otherOperators...)
	p.expected("an expression")
	return nil
}

// keywordForm parses an operand that has syntax of its own, or returns nil.
func (p *parser) keywordForm() unbound.Expr {
	pos := p.pos()
	switch {
	case p.accept("NULL"):
		return &unbound.Literal{Pos: pos, Value: types.NullValue(types.Null)}
	case p.at("TRUE") || p.at("FALSE"):
		return &unbound.Literal{Pos: pos, Value: types.BoolValue(p.advance().key == "TRUE")}
	case p.accept("CASE"):
		return p.caseExpr(pos)
	case p.at("CAST") || p.at("TRY_CAST", "("):
		return p.cast()
	case p.at("EXISTS", "("):
		return &unbound.Exists{Pos: p.advance().pos, Query: p.subquery()}
	case p.atInterval():
		return p.interval()
	case p.at("ARRAY", "["):
		p.advance()
		return p.bracketed()
	case p.sees("ARRAY", "("):
		p.unsupported("ARRAY(subquery)")
	case p.accept("MAP", "{"):
		return p.mapLiteral(pos)
	case p.at("ROW", "("):
		row := &unbound.Row{Pos: p.advance().pos, Items: p.exprTuple()}
		if len(row.Items) < 2 {
			fail(pos, "a row needs at least two values")
		}
		return row
	case p.peek(1).key != "(" && (p.sees("CURRENT_DATE") || p.sees("CURRENT_TIMESTAMP") || p.sees("LOCALTIME") || p.sees("LOCALTIMESTAMP")):
		return call(pos, p.functionName())
	case p.sees("CURRENT_TIME"):
		fail(pos, "CURRENT_TIME is not supported, as there is no TIME WITH TIME ZONE; use LOCALTIME")
	}
	return nil
}

func (p *parser) caseExpr(pos unbound.Pos) *unbound.Case {
	c := &unbound.Case{Pos: pos}
	if !p.at("WHEN") {
		c.Operand = p.expr()
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		when := p.expr()
		p.expect("THEN")
		c.Branches = append(c.Branches, unbound.Branch{When: when, Then: p.expr()})
	}
	if p.accept("ELSE") {
		c.Else = p.expr()
	}
	p.expect("END")
	return c
}

func (p *parser) cast() *unbound.Cast {
	word := p.advance()
	p.expect("(")
	arg := p.expr()
	p.expect("AS")
	to := p.typeName()
	p.expect(")")
	return &unbound.Cast{Pos: word.pos, Arg: arg, Type: to, Try: word.key == "TRY_CAST"}
}

func (p *parser) mapLiteral(pos unbound.Pos) unbound.Expr {
	keys, values := call(pos, "list_value"), call(pos, "list_value")
	p.until("}", func() {
		keys.Args = append(keys.Args, p.expr())
		p.expect(":")
		values.Args = append(values.Args, p.expr())
	})
	return call(pos, "map", keys, values)
}
