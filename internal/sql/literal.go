package sql

import (
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func text(pos unbound.Pos, s string) *unbound.Literal {
	return &unbound.Literal{Pos: pos, Value: types.StringValue(s)}
}

func blob(pos unbound.Pos, digits string) *unbound.Literal {
	bytes, err := hex.DecodeString(digits)
	if err != nil {
		fail(pos, "X'%s' must hold pairs of hexadecimal digits", clip(digits))
	}
	return &unbound.Literal{Pos: pos, Value: types.Value{Type: types.Binary, Bytes: bytes}}
}

// number gives a literal the first of INTEGER, BIGINT, DECIMAL and DOUBLE that holds it. One with a point
// is at least a DECIMAL, and one with an exponent is a DOUBLE.
func number(pos unbound.Pos, written string) *unbound.Literal {
	written = strings.ReplaceAll(written, "_", "")
	value, ok := exactNumber(written)
	if !ok {
		f, err := strconv.ParseFloat(written, 64)
		if err != nil {
			fail(pos, "%s is out of range for DOUBLE", clip(written))
		}
		value = types.FloatValue(types.Float64, f)
	}
	return &unbound.Literal{Pos: pos, Value: value}
}

func exactNumber(written string) (types.Value, bool) {
	if n, err := strconv.ParseInt(written, 10, 64); err == nil {
		if n == int64(int32(n)) {
			return types.IntValue(types.Int32, n), true
		}
		return types.IntValue(types.Int64, n), true
	}
	whole, fraction, _ := strings.Cut(written, ".")
	precision := len(strings.TrimPrefix(whole, "-")) + len(fraction)
	if precision > types.MaxPrecision || strings.ContainsAny(written, "eE") {
		return types.Value{}, false
	}
	n, _ := new(big.Int).SetString(whole+fraction, 10)
	low := new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64))
	bits := types.Int128{Lo: low.Uint64(), Hi: n.Rsh(n, 64).Int64()}
	return types.Value{Type: types.Decimal(precision, len(fraction)), Bits: bits}, true
}

// atTypedLiteral reports whether a type's name and then a string come next.
func (p *parser) atTypedLiteral() bool {
	if _, known := types.Named(p.peek(0).key); !known {
		return false
	}
	ahead := 1
	if p.peek(1).key == "(" {
		ahead = p.closer(p.next+1) - p.next + 1
	}
	if key := p.peek(ahead).key; key == "PRECISION" || key == "VARYING" {
		ahead++
	} else if (key == "WITH" || key == "WITHOUT") && p.peek(ahead+1).key == "TIME" {
		ahead += 3
	}
	return p.peek(ahead).kind == stringToken
}

func (p *parser) typedLiteral() *unbound.Cast {
	cast := &unbound.Cast{Pos: p.pos(), Type: p.typeName()}
	if p.peek(0).kind != stringToken {
		p.expected("a string")
	}
	cast.Arg = p.primary()
	return cast
}

var intervalUnits = []string{
	"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND",
	"DECADE", "CENTURY", "MILLENNIUM",
}

// atInterval tells an interval from a column named interval.
func (p *parser) atInterval() bool {
	after := p.peek(1)
	return p.at("INTERVAL") && (after.kind == stringToken || after.kind == numberToken || after.kind == parameterToken || after.key == "(" ||
		after.key == "-" && p.peek(2).kind == numberToken && intervalUnit(p.peek(3)) != "")
}

// intervalUnit returns the unit that t names, in lower case and the singular, or "".
func intervalUnit(t *token) string {
	if unit := strings.TrimSuffix(t.key, "S"); slices.Contains(intervalUnits, unit) {
		return strings.ToLower(unit)
	}
	return ""
}

// interval parses INTERVAL 'text', and INTERVAL amount unit, where the amount may be quoted or in parentheses.
func (p *parser) interval() unbound.Expr {
	pos := p.advance().pos
	if p.at("(") || p.peek(0).kind == parameterToken {
		amount := p.primary()
		return call(pos, "to_"+p.unit()+"s", amount)
	}
	sign := ""
	if p.accept("-") {
		sign = "-"
	}
	amount := p.advance()
	written := sign + amount.text
	if amount.kind == numberToken || intervalUnit(p.peek(0)) != "" {
		written = strings.ReplaceAll(strings.TrimSpace(written), "_", "")
		unit := p.unit()
		if _, err := strconv.ParseFloat(written, 64); err != nil {
			fail(amount.pos, "expected a number of %ss, found %s", unit, amount.describe())
		}
		written += " " + unit
	}
	return &unbound.Cast{Pos: pos, Arg: text(amount.pos, written), Type: types.Interval}
}

func (p *parser) unit() string {
	if intervalUnit(p.peek(0)) == "" {
		p.tried = append(p.tried, intervalUnits...)
		p.expected("a unit such as DAY")
	}
	if p.peek(1).key == "TO" {
		p.unsupported("a range of interval units (TO)")
	}
	return intervalUnit(p.advance())
}
