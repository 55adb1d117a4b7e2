package unbound

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// MaxPivotColumns is the most columns that a [Pivot] makes.
const MaxPivotColumns = 10_000

// Pivot is a [Macro] that gives a row for each group, with its keys and then a column for each aggregate and
// each combination of values of On.
type Pivot struct {
	Pos
	Input       Relation
	On          []PivotKey
	Aggregates  []Item // count(*) if there are none
	Keys        []Item
	KeysAreRest bool // the keys are the columns that On and Aggregates do not read
}

// PivotKey is an expression, or a [Row], whose values become columns. They are the constants in Values, or the rows
// of Query, or else all in the input but NULL, in ascending order.
type PivotKey struct {
	Expr   Expr
	Values []Item
	Query  Relation
}

// pivotCell is the name of a column, and the conditions for a row to count towards it.
type pivotCell struct {
	name       string
	conditions []Expr
}

func (*Pivot) relation() {}

// Operand implements [Macro].
func (p *Pivot) Operand() Relation { return p.Input }

// Expand implements [Macro]. It first groups by the keys and On together, so that an input row is aggregated
// once however many columns there are, and then moves each result to its column.
func (p *Pivot) Expand(columns types.Schema, evaluate Evaluator) (Relation, error) {
	keys, aggregates := p.Keys, p.Aggregates
	if p.KeysAreRest {
		keys = passAll(unread(columns, p.On, aggregates))
	}
	if len(aggregates) == 0 {
		aggregates = []Item{{Expr: call(p.Pos, "count", &Star{})}}
	}
	long := &Aggregate{Pos: p.Pos, Input: p.Input, Keys: slices.Clone(keys)}
	for i, aggregate := range aggregates {
		long.Items = append(long.Items, Item{aggregate.Expr, exact(numbered("aggregate", i))})
	}
	cells, err := p.cells(long, evaluate)
	if err != nil {
		return nil, err
	}
	// The keys are renamed by position, and then given back their names.
	renamed := &Alias{Pos: p.Pos, Input: long}
	wide := &Select{Pos: p.Pos, From: renamed}
	for i, key := range keys {
		name := numbered("key", i)
		renamed.Columns, wide.GroupBy = append(renamed.Columns, exact(name)), append(wide.GroupBy, column(name))
		wide.Items = append(wide.Items, Item{column(name), exact(nameOf(key, columns))})
	}
	empty := p.overNoRows(long.Items, columns, evaluate)
	for _, cell := range cells {
		for i, aggregate := range aggregates {
			name := cell.name
			if len(aggregates) > 1 || aggregate.Alias.Text != "" {
				name += "_" + nameOf(aggregate, nil)
			}
			wide.Items = append(wide.Items, Item{p.pick(cell, column(long.Items[i].Alias.Text), empty[i]), exact(cmp.Or(name, "''"))})
		}
	}
	if len(wide.Items) == 0 {
		return nil, p.Errorf("the pivot has no keys and finds no values, so it has no columns")
	}
	return wide, nil
}

// nameOf returns the name of an item's column, as columns spell it if it is one of them.
func nameOf(item Item, columns types.Schema) string {
	c, ok := item.Expr.(*Column)
	if !ok || item.Alias.Text != "" {
		return cmp.Or(item.Alias.Text, Label(item.Expr))
	}
	name := c.Path[len(c.Path)-1].Text
	spelling := name
	for _, f := range columns {
		if f.Name == name {
			return name
		} else if strings.EqualFold(f.Name, name) {
			spelling = f.Name
		}
	}
	return spelling
}

// cells adds the parts of On to the keys of long, and returns each combination of their values.
func (p *Pivot) cells(long *Aggregate, evaluate Evaluator) ([]pivotCell, error) {
	cells := []pivotCell{{}}
	for k, key := range p.On {
		var parts []Expr
		for _, part := range partsOf(key.Expr) {
			name := numbered("pivot", len(long.Keys))
			long.Keys, parts = append(long.Keys, Item{part, exact(name)}), append(parts, column(name))
		}
		choices, err := p.choices(key, parts, evaluate)
		if err != nil {
			return nil, err
		}
		if len(cells)*len(choices)*len(long.Items) > MaxPivotColumns {
			return nil, p.Errorf("the pivot would make more than %d columns; list the values that you want with IN", MaxPivotColumns)
		}
		var product []pivotCell
		for _, cell := range cells {
			for _, choice := range choices {
				product = append(product, pivotCell{cell.name + when(k > 0, "_") + choice.name, slices.Concat(cell.conditions, choice.conditions)})
			}
		}
		cells = product
	}
	return cells, nil
}

func partsOf(e Expr) []Expr {
	if row, ok := e.(*Row); ok {
		return row.Items
	}
	return []Expr{e}
}

// choices returns a cell for each value of a key, whose parts are in the given columns.
func (p *Pivot) choices(key PivotKey, parts []Expr, evaluate Evaluator) ([]pivotCell, error) {
	rows, err := evaluate(&Limit{Pos: p.Pos, Input: p.valuesOf(key), Count: integer(MaxPivotColumns + 1)})
	if err != nil {
		return nil, err
	}
	cells := make([]pivotCell, len(rows))
	for i, row := range rows {
		if len(row) != len(parts) {
			return nil, key.Expr.Position().Errorf("each value after IN must have as many parts as %s", Label(key.Expr))
		}
		for j, value := range row {
			var wanted Expr = &Literal{Value: value}
			if key.Values != nil {
				wanted = partsOf(key.Values[i].Expr)[j] // as written, so that it takes the key's type
			}
			cells[i].name += when(j > 0, "_") + value.String()
			cells[i].conditions = append(cells[i].conditions, &Compare{p.Pos, types.NotDistinct, parts[j], wanted})
		}
		if key.Values != nil {
			cells[i].name = cmp.Or(key.Values[i].Alias.Text, cells[i].name)
		}
	}
	return cells, nil
}

// valuesOf returns a query for the values of a key.
func (p *Pivot) valuesOf(key PivotKey) Relation {
	if key.Query != nil {
		return key.Query
	}
	if key.Values != nil {
		values := &Values{Pos: p.Pos}
		for _, value := range key.Values {
			values.Rows = append(values.Rows, partsOf(value.Expr))
		}
		return values
	}
	distinct := &Select{Pos: p.Pos, Distinct: true, From: p.Input}
	known := &Logic{Pos: p.Pos, Operands: []Expr{&Literal{Value: types.BoolValue(true)}}}
	for _, part := range partsOf(key.Expr) {
		distinct.Items, distinct.OrderBy = append(distinct.Items, Item{Expr: part}), append(distinct.OrderBy, SortKey{Expr: part})
		known.Operands = append(known.Operands, &Not{p.Pos, &IsNull{p.Pos, part}})
	}
	distinct.Where = known
	return distinct
}

// overNoRows returns what each aggregate gives for a cell with no rows, such as 0 for a count. It is NULL for
// one that fails there, as a ratio of counts does. A mistake in an aggregate shows when the expansion is bound.
func (p *Pivot) overNoRows(aggregates []Item, columns types.Schema, evaluate Evaluator) []types.Value {
	// A stand-in for the input is cheap and reads no outer query, but lacks the names of the input's tables.
	standIn := &Select{Pos: p.Pos}
	for _, f := range columns {
		standIn.Items = append(standIn.Items, Item{&Literal{Value: types.NullValue(f.Type)}, exact(f.Name)})
	}
	values := make([]types.Value, len(aggregates))
	for i := range aggregates {
		values[i] = types.NullValue(types.Null)
		for _, input := range []Relation{standIn, p.Input} {
			if rows, err := evaluate(&Aggregate{Input: &Limit{Input: input, Count: integer(0)}, Items: aggregates[i : i+1]}); err == nil {
				values[i] = rows[0][0]
				break
			}
		}
	}
	return values
}

// pick returns the result in the one row of a group that belongs to a cell, or empty if it has none.
func (p *Pivot) pick(cell pivotCell, result Expr, empty types.Value) Expr {
	belongs := cell.conditions[0]
	if len(cell.conditions) > 1 {
		belongs = &Logic{Pos: p.Pos, Operands: cell.conditions}
	}
	picked := &Call{Pos: p.Pos, Function: "any_value", Args: []Expr{result}, Filter: belongs}
	if empty.Null {
		return picked
	}
	rows := &Call{Pos: p.Pos, Function: "count", Args: []Expr{&Star{}}, Filter: belongs}
	return &Case{Pos: p.Pos, Operand: rows, Branches: []Branch{{integer(0), &Literal{Value: empty}}}, Else: picked}
}
