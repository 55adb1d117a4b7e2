package daft

import (
	"math"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func listFunctions() []family {
	return []family{
		{"list_contains": binary(func(_ *site, list, x operand) term { return choose(notNull(x), fn("list_contains", list, x), nil) })},
		each("list_append list_distinct list_flatten list_mean list_min list_max list_bool_and list_bool_or", same),
		{
			"to_list": inSupertype("list_value"),
			"seq": unary(func(_ *site, n operand) term {
				negative := fn("error", varchar("seq: the length must not be negative"))
				return to(choose(compare(n, types.Lt, bigint(0)), negative, fn("range", n)), types.List(types.Uint64))
			}),
			"explode":    ofList(explodeList),
			"list_get":   ternary(listElement),
			"list_count": ofList(listCount).giving(types.Uint64),
			"list_sum":   ofList(func(_ *site, x operand) term { return to(fn("list_sum", x), sumType(x.Type.Elem())) }),
			"list_sort":  ternary(listSort),
			"list_join": binary(func(_ *site, x, delimiter operand) term {
				return fn("list_join", overElements("list_transform", x, func(element, _ term) term {
					return fn("coalesce", to(element, types.String), varchar(""))
				}), fn("coalesce", delimiter, varchar("")))
			}),
			"chunk": ofList(func(c *site, x operand) term {
				size := option[int32](c, "size")
				return to(fn("list_chunk", x, bigint(int64(size))), types.List(types.FixedList(x.Type.Elem(), int(size))))
			}),
			"value_counts": ofList(valueCounts),
			"slice":        ternary(slice),

			"to_struct":  structOf,
			"struct_get": unary(func(c *site, x operand) term { return fieldOf(x, option[string](c, "field")) }),
			"map_get": binary(func(c *site, x, key operand) term {
				if x.Type.Kind != types.KindMap {
					return c.wants("a map", x)
				}
				return fn("map_extract_value", x, key)
			}),
			"map_keys": unary(func(_ *site, x operand) term { return choose(hasElements(x), fn("map_keys", x), nil) }),
		},
	}
}

// ofList is unary for a function that takes only a list.
func ofList(f func(c *site, x operand) term) meaning {
	return unary(func(c *site, x operand) term {
		if !isList(x.Type) {
			return c.wants("a list", x)
		}
		return f(c, x)
	})
}

func hasElements(list term) term { return compare(fn("length", list), types.Gt, bigint(0)) }

func explodeList(c *site, x operand) term {
	if option[bool](c, "ignore_empty_and_null") {
		return fn("unnest", x)
	}
	return fn("unnest", choose(hasElements(x), to(x, types.List(x.Type.Elem())), fn("list_value", null(x.Type.Elem()))))
}

// fromOne turns a position that counts from 0 into one that counts from 1. Both count back from -1.
func fromOne(position operand) term {
	return fn("+", to(position, types.Int64), to(within(position, 0, math.MaxInt64-1), types.Int64))
}

func listElement(c *site, x, position, fallback operand) term {
	switch {
	case !isList(x.Type):
		return c.wants("a list to take an element of", x)
	case !position.Type.IsInteger():
		return c.wants("an integer for the position", position)
	}
	element := fn("list_extract", x, fromOne(position))
	if isUntyped(fallback.Type) {
		return element
	}
	length := fn("length", x)
	exists := allOf(compare(position, types.Lt, length), compare(position, types.Ge, fn("-", length)))
	return choose(exists, element, conversion{}.of(fallback, fallback.Type, x.Type.Elem()))
}

func listCount(c *site, x operand) term {
	switch option[string](c, "mode") {
	case "all":
		return fn("length", x)
	case "null":
		return fn("-", fn("length", x), fn("list_count", x))
	}
	return fn("list_count", x)
}

// valueCounts is empty for a NULL list.
func valueCounts(_ *site, x operand) term {
	key := x.Type.Elem()
	if isUntyped(key) { // which Arrow allows no map
		key = types.String
	}
	return to(fn("value_counts", fn("coalesce", to(x, types.List(key)), emptyList(key))), types.Map(key, types.Uint64))
}

// listSort takes flags that may differ from row to row, where the registry's takes literals.
func listSort(_ *site, x, descending, nullsFirst operand) term {
	either := func(flag term, with func(on bool) term) term {
		if known, ok := flag.(operand); ok && known.Constant != nil {
			return with(known.Constant.Bool())
		}
		return choose(flag, with(true), with(false))
	}
	return to(either(descending, func(down bool) term {
		first := term(nullsFirst)
		if isUntyped(nullsFirst.Type) {
			first = descending
		}
		return either(first, func(first bool) term {
			return fn("list_sort", x, varchar(map[bool]string{false: "ASC", true: "DESC"}[down]), varchar(map[bool]string{false: "NULLS LAST", true: "NULLS FIRST"}[first]))
		})
	}), x.Type)
}

// slice is Python's. Daft's takes no text, which is allowed here.
func slice(c *site, x, start, end operand) term {
	if !isList(x.Type) && x.Type.Kind != types.KindBinary && x.Type.Kind != types.KindString {
		return c.wants("a list, a binary or text", x)
	}
	last := term(end)
	if isUntyped(end.Type) {
		last = bigint(math.MaxInt64)
	}
	if x.Type.Kind == types.KindBinary {
		return fn("daft.slice", x, start, last)
	}
	// The end is not included, so it counts from 1 already, and back from -2.
	return fn("list_slice", x, fromOne(start), fn("-", to(last, types.Int64), to(within(last, math.MinInt64+1, -1), types.Int64)))
}

func structOf(c *site, args []operand) term {
	names := option[[]string](c, "fields")
	if len(names) != len(args) || len(args) == 0 {
		return c.failf("it needs at least one field")
	}
	var pairs []term
	for i, arg := range args {
		pairs = append(pairs, varchar(names[i]), arg)
	}
	return fn("struct_pack", pairs...)
}

// element is each element of the list in the nearest [eachElement] around it.
type element struct{}

func (element) expr(*builder) unbound.Expr {
	return &unbound.Column{Path: []unbound.Name{exact(elementName)}}
}

// eachElement is list_map or list_filter, whose second argument cannot be bound before the first.
type eachElement struct {
	Name string
	Args [2]ref
}

func (e eachElement) expr(b *builder) unbound.Expr {
	return fn(e.Name, b.expr(e.Args[0]), &unbound.Lambda{Parameters: []unbound.Name{exact(elementName)}, Body: b.expr(e.Args[1])})
}
