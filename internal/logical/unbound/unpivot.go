package unbound

import (
	"cmp"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Unpivot is a [Macro] that gives each input row once for each item of On. It has the columns that On does not read,
// then the item's name in the column Name, and then its parts in the columns Values.
type Unpivot struct {
	Pos
	Input     Relation
	On        []Item // each is an expression, a [Row] with a part for each of Values, or a [Star] with at most Exclude
	Name      Name
	Values    []Name
	KeepNulls bool // a row whose Values are all NULL is kept
}

func (*Unpivot) relation() {}

// Operand implements [Macro].
func (u *Unpivot) Operand() Relation { return u.Input }

// Expand implements [Macro]. It makes a list of the names and one for each of Values, and explodes them together.
func (u *Unpivot) Expand(columns types.Schema, _ Evaluator) (Relation, error) {
	on, err := u.withoutStars(columns)
	if err != nil {
		return nil, err
	}
	added := append([]Name{u.Name}, u.Values...)
	elements := make([][]Expr, len(added))
	for _, item := range on {
		parts := partsOf(item.Expr)
		if len(parts) != len(u.Values) {
			return nil, item.Expr.Position().Errorf("%s must have one part for each column of values, which is %d", Label(item.Expr), len(u.Values))
		}
		names := make([]string, len(parts))
		for i, part := range parts {
			names[i], elements[i+1] = sourceOf(part, columns), append(elements[i+1], part)
		}
		elements[0] = append(elements[0], text(cmp.Or(item.Alias.Text, strings.Join(names, "_"))))
	}
	lists := &Select{From: u.Input, Items: passAll(unread(columns, on))}
	for i := range added {
		added[i].Exact = true
		lists.Items = append(lists.Items, Item{call(u.Pos, "list_value", elements[i]...), added[i]})
	}
	long := &Explode{Pos: u.Pos, Input: lists, Columns: added}
	if u.KeepNulls {
		return long, nil
	}
	known := &Logic{Or: true, Operands: []Expr{&Literal{Value: types.BoolValue(false)}}}
	for _, name := range u.Values {
		known.Operands = append(known.Operands, &Not{Arg: &IsNull{Arg: column(name.Text)}})
	}
	return &Select{Items: everyColumn(), From: long, Where: known}, nil
}

// sourceOf names a part after its column, through any casts.
func sourceOf(part Expr, columns types.Schema) string {
	if cast, ok := part.(*Cast); ok {
		return sourceOf(cast.Arg, columns)
	}
	return nameOf(Item{Expr: part}, columns)
}

func (u *Unpivot) withoutStars(columns types.Schema) ([]Item, error) {
	var on []Item
	for _, item := range u.On {
		star, ok := item.Expr.(*Star)
		if !ok {
			on = append(on, item)
			continue
		}
		rest := unread(columns, star.Exclude)
		if len(rest)+len(star.Exclude) != len(columns) {
			return nil, star.Errorf("each name after EXCLUDE must be a different column of the table")
		}
		on = append(on, passAll(rest)...)
	}
	if len(on) == 0 {
		return nil, u.Errorf("there is no column to unpivot")
	}
	return on, nil
}
