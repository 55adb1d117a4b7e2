package sql

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// typeNames lists the types that are not nested, each as it is without parameters.
var typeNames = []struct {
	names []string
	is    types.Type
}{
	{[]string{"BOOLEAN", "BOOL", "LOGICAL"}, types.Bool},
	{[]string{"TINYINT", "INT1"}, types.Int8},
	{[]string{"SMALLINT", "INT2", "INT16", "SHORT"}, types.Int16},
	{[]string{"INTEGER", "INT", "INT4", "INT32", "SIGNED"}, types.Int32},
	{[]string{"BIGINT", "INT8", "INT64", "LONG"}, types.Int64},
	{[]string{"HUGEINT", "INT128"}, types.Decimal(types.MaxPrecision, 0)},
	{[]string{"UTINYINT", "UINT8"}, types.Uint8},
	{[]string{"USMALLINT", "UINT16"}, types.Uint16},
	{[]string{"UINTEGER", "UINT32"}, types.Uint32},
	{[]string{"UBIGINT", "UINT64"}, types.Uint64},
	{[]string{"FLOAT", "REAL", "FLOAT4"}, types.Float32},
	{[]string{"DOUBLE", "FLOAT8"}, types.Float64},
	{[]string{"DECIMAL", "NUMERIC", "DEC"}, types.Decimal(18, 3)},
	{[]string{"VARCHAR", "TEXT", "STRING", "CHAR", "CHARACTER", "BPCHAR", "NVARCHAR"}, types.String},
	{[]string{"BLOB", "BYTEA", "BINARY", "VARBINARY"}, types.Binary},
	{[]string{"DATE"}, types.Date},
	{[]string{"TIME"}, types.Time},
	{[]string{"TIME_NS"}, types.Type{Kind: types.KindTime, Unit: types.Nano}},
	{[]string{"TIMESTAMP", "DATETIME", "TIMESTAMP_US"}, types.Timestamp},
	{[]string{"TIMESTAMP_S"}, types.Type{Kind: types.KindTimestamp, Unit: types.Second}},
	{[]string{"TIMESTAMP_MS"}, types.Type{Kind: types.KindTimestamp, Unit: types.Milli}},
	{[]string{"TIMESTAMP_NS"}, types.Type{Kind: types.KindTimestamp, Unit: types.Nano}},
	{[]string{"TIMESTAMPTZ"}, types.TimestampTZ},
	{[]string{"INTERVAL"}, types.Interval},
}

func lookupType(name string) (types.Type, bool) {
	for i := range typeNames {
		if slices.Contains(typeNames[i].names, name) {
			return typeNames[i].is, true
		}
	}
	return types.Type{}, false
}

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
	t, ok := lookupType(p.peek(0).key)
	if !ok {
		p.refuseAny("the type ", "BIT", "ENUM", "JSON", "TIMETZ", "UHUGEINT", "UNION", "UUID")
		for _, known := range typeNames {
			p.tried = append(p.tried, known.names...)
		}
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
