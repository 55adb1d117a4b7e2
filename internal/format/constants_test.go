package format

import (
	"testing"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func TestConstantPruner(t *testing.T) {
	number, err := expr.Cast(expr.Column{ID: 1, Name: "k", Type: types.String}.Ref(), types.Int64)
	if err != nil {
		t.Fatal(err)
	}
	isSeven := expr.Compare(types.Eq, number, expr.Literal(types.IntValue(types.Int64, 7)))
	pruner := NewConstantPruner(t.Context(), builtin.Registry(), []*expr.Expr{isSeven})
	text, null := types.StringValue, types.NullValue(types.String)
	for _, c := range []struct {
		values []types.Value
		want   bool
	}{
		{[]types.Value{text("007")}, true},
		{[]types.Value{text("8")}, false},
		{[]types.Value{text("8"), text("8")}, false},
		{[]types.Value{text("8"), text("9")}, true},
		{[]types.Value{text("8"), null}, true},
		{[]types.Value{text("fails to cast")}, true},
	} {
		if got := pruner.MayMatch(func(expr.ColumnID) Stats { return statsOf(c.values...) }); got != c.want {
			t.Errorf("%v: got %v", c.values, got)
		}
	}
	if pruner.MayMatch(func(expr.ColumnID) Stats { return Stats{Min: &null, Max: &null} }) {
		t.Error("NULL passed the filter")
	}
}
