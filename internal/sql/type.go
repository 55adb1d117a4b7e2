package sql

import (
	"math"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func (p *parser) typeName() types.Type {
	defer p.ascend(p.descend())
	t := p.elementType()
	for p.accept("[") {
		p.sink()
		if p.at("]") {
			t = types.List(t)
		} else {
			t = types.FixedList(t, p.parameter("a list's size", 1, maxListSize))
		}
		p.expect("]")
	}
	return t
}

// maxListSize is far above any embedding's length, yet keeps a cast from asking for gigabytes a row.
const maxListSize = 1 << 24

func (p *parser) elementType() types.Type {
	switch {
	case p.accept("STRUCT") || p.accept("ROW"):
		return p.structType()
	case p.clause("MAP", "("):
		key := p.typeName()
		p.expect(",")
		value := p.typeName()
		p.expect(")")
		return types.Map(key, value)
	}
	t, ok := types.Named(p.peek(0).key)
	if !ok {
		p.refuseAny("the type ", "BIT", "ENUM", "TIMETZ", "UHUGEINT", "UNION")
		p.tried = append(p.tried, types.Names()...)
		p.expected("a type")
	}
	name := p.advance().key
	_ = name == "DOUBLE" && p.accept("PRECISION") || strings.HasPrefix(name, "CHAR") && p.accept("VARYING")
	if p.accept("(") {
		t = p.withParameters(name, t)
		p.expect(")")
	}
	if name == "TIME" && p.sees("WITH", "TIME", "ZONE") {
		p.unsupported("the type TIME WITH TIME ZONE")
	}
	if (name == "TIME" || name == "TIMESTAMP") && !p.accept("WITHOUT", "TIME", "ZONE") && p.accept("WITH", "TIME", "ZONE") {
		t.Zone = types.TimestampTZ.Zone
	}
	return t
}

func (p *parser) structType() types.Type {
	seen := map[string]bool{}
	return types.Struct(tuple(p, func() types.Field {
		pos, name := p.pos(), p.label().Text
		if seen[strings.ToLower(name)] {
			fail(pos, "the struct has two fields named %q", clip(name))
		}
		seen[strings.ToLower(name)] = true
		return types.Field{Name: name, Type: p.typeName()}
	})...)
}

// withParameters applies the numbers in parentheses after a type's name.
func (p *parser) withParameters(name string, t types.Type) types.Type {
	switch {
	case t.Kind == types.KindDecimal:
		precision, scale := p.parameter("a decimal's precision", 1, types.MaxPrecision), 0
		if p.accept(",") {
			scale = p.parameter("this decimal's scale", 0, precision)
		}
		return types.Decimal(precision, scale)
	case t.Kind == types.KindTime || t.Kind == types.KindTimestamp:
		t.Unit = types.Unit((p.parameter("the digits of a second", 0, 9) + 2) / 3)
	case t.Layout() == types.LayoutView:
		p.parameter("a length", 1, math.MaxInt32) // as in DuckDB, it neither pads nor cuts
	case name == "FLOAT":
		if p.parameter("a float's precision in bits", 1, 53) > 24 {
			return types.Float64
		}
	default:
		fail(p.pos(), "the type %s takes no parameters", name)
	}
	return t
}

func (p *parser) parameter(what string, lowest, highest int) int {
	if p.peek(0).kind != numberToken {
		p.expected(what)
	}
	t := p.advance()
	n, err := strconv.Atoi(t.text)
	if err != nil || n < lowest || n > highest {
		fail(t.pos, "%s must be a whole number from %d to %d", what, lowest, highest)
	}
	return n
}
