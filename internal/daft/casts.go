package daft

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

func castFunctions() []family {
	return []family{each("cast try_cast", func(name string) meaning {
		return unary(func(c *site, x operand) term {
			return conversion{try: name == "try_cast"}.of(x, x.Type, option[wire.Type](c, "dtype").Type)
		})
	})}
}

// conversion writes Daft's casts in terms of SQL's. With try, what cannot be converted is NULL.
type conversion struct{ try bool }

func (v conversion) sql(e term, t types.Type) term { return &unbound.Cast{Arg: e, Type: t, Try: v.try} }

// of converts e, which has the type from.
func (v conversion) of(e term, from, t types.Type) term {
	switch {
	case from.Equal(t):
		return e
	case isUntyped(from) || isUntyped(t):
		return null(t)
	case from.Is(types.PythonName) || t.Is(types.PythonName):
		return site{name: "cast"}.then(e, func(c *site, _ operand) term {
			return c.failf("only a whole column can be converted to or from Python objects, and not %s to %s", from, t)
		})
	case t.IsNested():
		return v.toNested(e, from, t)
	case from.HasMeaning() || t.HasMeaning():
	case t.Kind == types.KindString:
		return v.toText(e, from)
	case t.Kind == types.KindBinary:
		return v.toBinary(e, from, t)
	case from.Kind == types.KindBinary:
		return v.of(v.toText(e, from), types.String, t)
	case isCounted(from) || isCounted(t):
		return v.ofTimes(e, from, t)
	case t.Is(types.HalfName):
		e = fn("daft.half", v.sql(e, types.Float64))
	case t.IsInteger() && (from.IsFloat() || from.Kind == types.KindDecimal):
		e = fn("trunc", e)
	}
	return v.sql(e, t)
}

func (v conversion) toText(e term, from types.Type) term {
	switch {
	case from.IsFloat() || from.Kind == types.KindTime || from.Kind == types.KindTimestamp:
		return fn("daft.text", e)
	case from.Kind == types.KindBinary && v.try:
		return fn("try_decode", e)
	case from.Kind == types.KindBinary:
		return fn("decode", e)
	}
	return to(e, types.String)
}

func (v conversion) toBinary(e term, from, t types.Type) term {
	if from.Kind != types.KindBinary {
		e = fn("encode", v.toText(e, from))
	}
	if size, ok := t.FixedBytes(); ok {
		e = v.unless(compare(fn("octet_length", e), types.Ne, bigint(int64(size))), "a value has another length", e, t)
	}
	return to(e, t)
}

// unless is e, but a failure to convert to t where wrong holds.
func (v conversion) unless(wrong term, reason string, e term, t types.Type) term {
	if v.try {
		return choose(wrong, null(types.Null), e)
	}
	return choose(wrong, fn("error", varchar("cannot cast to "+t.String()+": "+reason)), e)
}

// isCounted reports whether Daft keeps values of t as counts of some unit of time.
func isCounted(t types.Type) bool {
	return t.Kind == types.KindDate || t.Kind == types.KindTime || t.Kind == types.KindTimestamp || isDuration(t)
}

func countOf(e term) term                 { return fn("daft.count", e) }
func fromCount(e term, t types.Type) term { return fn("daft.from_count", e, emptyList(t)) }

// rescaled turns a count of one unit into a count of another, rounding towards zero.
func rescaled(count term, from, unit types.Unit) term {
	switch {
	case from < unit:
		return fn("*", count, bigint(unit.PerSecond()/from.PerSecond()))
	case from > unit:
		return fn("//", count, bigint(from.PerSecond()/unit.PerSecond()))
	}
	return count
}

func (v conversion) ofTimes(e term, from, t types.Type) term {
	switch {
	case t.IsNumeric():
		return v.sql(countOf(e), t)
	case from.IsNumeric() && t.Kind == types.KindDate:
		return fromCount(v.of(e, from, types.Int32), t)
	case from.IsNumeric():
		return fromCount(v.of(e, from, types.Int64), t)
	case isDuration(from) && isDuration(t):
		return fromCount(rescaled(countOf(e), unitOf(from), unitOf(t)), t)
	case from.Kind == t.Kind && from.Unit > t.Unit: // where SQL would round
		return fromCount(rescaled(countOf(e), from.Unit, t.Unit), t)
	case t.Kind == types.KindTime && from.Kind == types.KindTimestamp && from.Unit > t.Unit:
		exact := types.Type{Kind: t.Kind, Unit: from.Unit}
		return v.ofTimes(to(e, exact), exact, t)
	case t.Kind == types.KindTimestamp && from.Kind == types.KindString && t.Zone != "":
	case t.Kind == types.KindTimestamp && (from.Kind == types.KindString || (from.Zone == "") != (t.Zone == "")):
		// A time without a zone is one in UTC, where SQL would keep what the clock shows.
		e = v.sql(e, types.Type{Kind: t.Kind, Unit: t.Unit, Zone: "UTC"})
	}
	return v.sql(e, t)
}

func (v conversion) toNested(e term, from, t types.Type) term {
	switch {
	case isImage(t) || isImage(from) && (isTensor(t) || isList(t)):
		return v.ofImages(e, t)
	case isTensor(from) || isTensor(t):
		return v.ofTensors(e, from, t)
	case from.Kind == types.KindMap:
		return v.of(fn("map_entries", e), types.List(from.Elem()), t)
	case isList(from) && t.Kind != types.KindStruct:
		if e = to(e, from.Storage()); !from.Elem().Equal(t.Elem()) {
			e = overElements("list_transform", e, func(element, _ term) term { return v.of(element, from.Elem(), t.Elem()) })
		}
		if t.Kind == types.KindMap {
			e = fn("map_from_entries", e)
		}
	case from.Kind == types.KindStruct && t.Kind == types.KindStruct:
		return site{name: "cast"}.then(e, func(_ *site, x operand) term { return v.byFieldName(x, t) })
	case t.Kind == types.KindList && !from.HasMeaning():
		e = fn("list_value", v.of(e, from, t.Elem()))
	}
	return v.sql(e, t)
}

// byFieldName converts a struct, and gives NULL for each field that it lacks.
func (v conversion) byFieldName(x operand, t types.Type) term {
	var args []term
	for _, f := range t.Fields {
		value := null(f.Type)
		if i := slices.IndexFunc(x.Type.Fields, func(have types.Field) bool { return have.Name == f.Name }); i >= 0 {
			value = v.of(fieldOf(x, f.Name), x.Type.Fields[i].Type, f.Type)
		}
		args = append(args, varchar(f.Name), value)
	}
	return choose(notNull(x), to(fn("struct_pack", args...), t), nil)
}
