package daft

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func aggregateFunctions() []family {
	return []family{
		each("min max avg bool_and bool_or", plainAggregate),
		{
			"sum":                   unary(func(c *site, x operand) term { return to(c.aggregate("sum", x), sumType(x.Type)) }),
			"product":               unary(product),
			"count":                 unary(count).giving(types.Uint64),
			"count_distinct":        unary(countDistinct).giving(types.Uint64),
			"approx_count_distinct": plainAggregate("approx_count_distinct").giving(types.Uint64),
			"any_value": unary(func(c *site, x operand) term {
				if option[bool](c, "ignore_nulls") {
					return c.aggregate("any_value", x)
				}
				return c.aggregate("first", x)
			}),
			"list_agg":          unary(listOfRows),
			"list_agg_distinct": unary(distinctRows),
			"string_agg":        unary(concatenation),
			"var":               unary(variance),
			"stddev":            unary(func(c *site, x operand) term { return fn("daft.sqrt", variance(c, x)) }),
			"skew":              unary(skew),
			"percentile": unary(func(c *site, x operand) term {
				share := double(option[float64](c, "percentage"))
				if isList(x.Type) { // of the elements of all the lists
					return fn("list_aggregate", fn("list_flatten", c.aggregate("list", to(x, types.List(types.Float64)))), varchar("quantile_cont"), share)
				}
				return c.aggregate("quantile_cont", to(x, types.Float64), share)
			}),
			"approx_percentiles": unary(approximatePercentiles),
		},
	}
}

// aggregate calls an aggregate or window function of the registry, over the site's window if it has one.
func (c *site) aggregate(name string, args ...term) *unbound.Call {
	return &unbound.Call{Function: name, Args: args, Over: c.over.use()}
}

func plainAggregate(name string) meaning {
	return unary(func(c *site, x operand) term { return c.aggregate(name, x) })
}

// concatenation joins texts, or lists. Of no rows it is empty, unless there is a delimiter.
func concatenation(c *site, x operand) term {
	delimiter, noRows := option[*string](c, "delimiter"), compare(c.aggregate("count"), types.Eq, bigint(0))
	switch {
	case isList(x.Type) && delimiter != nil:
		return c.failf("lists are joined without a delimiter")
	case isList(x.Type):
		joined := choose(compare(c.aggregate("count", x), types.Gt, bigint(0)), fn("list_flatten", c.aggregate("list", x)), nil)
		return choose(noRows, emptyList(x.Type.Elem()), joined)
	case x.Type.Kind != types.KindString && !isUntyped(x.Type):
		return c.wants("text or lists", x)
	case delimiter != nil:
		return c.aggregate("string_agg", x, varchar(*delimiter))
	}
	return choose(noRows, varchar(""), c.aggregate("string_agg", x, varchar("")))
}

func sumType(t types.Type) types.Type {
	switch {
	case t.IsUnsigned():
		return types.Uint64
	case t.Kind == types.KindDecimal:
		return types.Decimal(types.MaxPrecision, int(t.Scale))
	case t.IsFloat() || t.Kind == types.KindInterval:
		return t
	}
	return types.Int64
}

// product is exact for integers and decimals, where the registry's is a DOUBLE. It keeps the factors to do so.
func product(c *site, x operand) term {
	t := sumType(x.Type)
	if t.IsFloat() {
		return to(c.aggregate("product", x), t)
	}
	factors := c.aggregate("list", to(x, t))
	factors.Filter = notNull(x)
	names := []unbound.Name{exact("product"), exact("factor")}
	step := to(fn("*", &unbound.Column{Path: names[:1]}, &unbound.Column{Path: names[1:]}), t)
	return fn("list_reduce", factors, &unbound.Lambda{Parameters: names, Body: step})
}

func count(c *site, x operand) term {
	switch option[string](c, "mode") {
	case "all":
		return c.aggregate("count")
	case "null":
		return fn("-", c.aggregate("count"), c.aggregate("count", x))
	}
	return c.aggregate("count", x)
}

func countDistinct(c *site, x operand) term {
	call := c.aggregate("count", x)
	call.Distinct = true
	return call
}

func listOfRows(c *site, x operand) term {
	return fn("coalesce", c.aggregate("list", x), emptyList(x.Type))
}

func distinctRows(c *site, x operand) term {
	values := c.aggregate("list", x)
	values.Distinct, values.Filter = true, notNull(x)
	return fn("coalesce", values, emptyList(x.Type))
}

func variance(c *site, x operand) term {
	ddof := option[int64](c, "ddof")
	switch {
	case ddof < 0:
		return c.failf("ddof must not be negative")
	case ddof == 0:
		return c.aggregate("var_pop", x)
	case ddof == 1:
		return c.aggregate("var_samp", x)
	}
	n := c.aggregate("count", x)
	return choose(compare(n, types.Gt, bigint(ddof)), fn("/", fn("*", c.aggregate("var_pop", x), n), fn("-", n, bigint(ddof))), nil)
}

// skew is the population's, which is NaN if the values do not vary.
func skew(c *site, x operand) term {
	n := to(c.aggregate("count", x), types.Float64)
	factor := fn("daft.divide", fn("-", n, double(2)), fn("daft.sqrt", fn("*", n, fn("-", n, double(1)))))
	tooFew := fn("daft.divide", double(0), c.aggregate("var_pop", x))
	return fn("coalesce", fn("*", c.aggregate("skewness", x), factor), tooFew)
}

func approximatePercentiles(c *site, x operand) term {
	var results []term
	for _, share := range option[[]float64](c, "percentiles") {
		results = append(results, c.aggregate("approx_quantile", x, double(share)))
	}
	switch {
	case results == nil:
		return c.failf("it needs a percentile")
	case option[bool](c, "single"):
		return results[0]
	}
	return choose(notNull(results[0]), to(fn("list_value", results...), types.FixedList(types.Float64, len(results))), nil)
}
