package unbound

import "github.com/tailrace-engine/tailrace/internal/types"

type (
	// Describe is a [Macro] that gives the name and type of each column of its input, which it does not run.
	Describe struct {
		Pos
		Input Relation
	}
	// Summarize is a [Macro] that gives a row of statistics for each column of its input, in one pass.
	Summarize struct {
		Pos
		Input Relation
	}
)

func (*Describe) relation()  {}
func (*Summarize) relation() {}

// Operand implements [Macro].
func (d *Describe) Operand() Relation { return d.Input }

// Operand implements [Macro].
func (s *Summarize) Operand() Relation { return s.Input }

// Expand implements [Macro].
func (d *Describe) Expand(columns types.Schema, _ Evaluator) (Relation, error) {
	values := &Values{Pos: d.Pos}
	for _, f := range columns {
		values.Rows = append(values.Rows, []Expr{text(f.Name), text(f.Type.String())})
	}
	return &Alias{Pos: d.Pos, Input: values, Columns: []Name{exact("column_name"), exact("column_type")}}, nil
}

// Expand implements [Macro]. It aggregates to one row, with a list for each statistic, and explodes those together.
func (s *Summarize) Expand(columns types.Schema, _ Evaluator) (Relation, error) {
	input := &Alias{Pos: s.Pos, Input: s.Input} // renamed by position, as names may repeat
	lists := &Aggregate{Pos: s.Pos, Input: input}
	rows := &Explode{Pos: s.Pos, Input: lists}
	for i, f := range columns {
		name := numbered("column", i)
		input.Columns = append(input.Columns, exact(name))
		for j, statistic := range s.statistics(f, column(name)) {
			if i == 0 {
				lists.Items, rows.Columns = append(lists.Items, Item{call(s.Pos, "list_value"), statistic.Alias}), append(rows.Columns, statistic.Alias)
			}
			list := lists.Items[j].Expr.(*Call)
			list.Args = append(list.Args, statistic.Expr)
		}
	}
	return rows, nil
}

// statistics returns the row for one column. Those whose type would depend on the column's are text.
func (s *Summarize) statistics(f types.Field, values Expr) []Item {
	asText := func(applies bool, function string, args ...Expr) Expr {
		if !applies {
			return &Literal{Value: types.NullValue(types.String)}
		}
		return &Cast{Pos: s.Pos, Arg: call(s.Pos, function, args...), Type: types.String}
	}
	numeric := f.Type.IsNumeric()
	quantile := func(fraction float64) Expr {
		return asText(numeric, "approx_quantile", values, &Literal{Value: types.FloatValue(types.Float64, fraction)})
	}
	rows := call(s.Pos, "count", &Star{})
	nulls := call(s.Pos, "-", rows, call(s.Pos, "count", values))
	percentage := call(s.Pos, "/", call(s.Pos, "*", nulls, integer(100)), call(s.Pos, "nullif", rows, integer(0)))
	return []Item{
		{text(f.Name), exact("column_name")},
		{text(f.Type.String()), exact("column_type")},
		{asText(true, "min", values), exact("min")},
		{asText(true, "max", values), exact("max")},
		{call(s.Pos, "approx_count_distinct", values), exact("approx_unique")},
		{asText(numeric, "avg", values), exact("avg")},
		{asText(numeric, "stddev_samp", values), exact("std")},
		{quantile(0.25), exact("q25")},
		{quantile(0.5), exact("q50")},
		{quantile(0.75), exact("q75")},
		{rows, exact("count")},
		{&Cast{Pos: s.Pos, Arg: percentage, Type: types.Decimal(9, 2)}, exact("null_percentage")},
	}
}
