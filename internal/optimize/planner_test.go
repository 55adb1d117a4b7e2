package optimize_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/bind"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/optimize"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// catalog holds the tables that a test's queries may name.
type catalog map[string]unbound.Relation

func (c catalog) Lookup(name unbound.Name) (unbound.Relation, bool) {
	relation, ok := c[name.Text]
	return relation, ok
}

func (catalog) Evaluate(unbound.Relation) ([][]types.Value, error) {
	return nil, errors.New("these tables have no rows to read")
}

func (c catalog) Names() []string { return slices.Sorted(maps.Keys(c)) }

// described is a table that has statistics and no data. Its value is its number of rows.
//
// Column id is unique and never NULL, k is a foreign key with 100 values and never NULL, and the rest may be NULL.
type described int64

func (described) Schema() types.Schema {
	return types.Schema{
		{Name: "id", Type: types.Int64}, {Name: "k", Type: types.Int64}, {Name: "a", Type: types.Int32},
		{Name: "b", Type: types.Int32}, {Name: "name", Type: types.String}, {Name: "day", Type: types.Date},
		{Name: "tags", Type: types.List(types.Int32)},
	}
}

func (described) Splits() int { return 1 }

func (described) Exact() bool { return true }

func (d described) Rows(int) int64 { return int64(d) }

func (d described) Stats(_, column int) format.Stats {
	if column > 1 {
		return format.Stats{Nulls: -1}
	}
	lo, hi := types.IntValue(types.Int64, 1), types.IntValue(types.Int64, []int64{int64(d), 100}[column])
	return format.Stats{Min: &lo, Max: &hi}
}

func (described) NewReader(format.Request) format.Reader { return nil }

func describedTables(rows map[string]int64) catalog {
	c := catalog{}
	for name, n := range rows {
		c[name] = &unbound.Source{Source: format.Source{Format: "described", Name: name, Args: []types.Value{types.IntValue(types.Int64, n)}}}
	}
	return c
}

// withProperties declares a function from INTEGER to INTEGER that can be planned and not run.
func withProperties(name string, properties function.Properties) function.Scalar {
	return function.Scalar{Name: name, Bind: func([]function.Arg) (function.Bound, error) {
		return function.Bound{Args: []types.Type{types.Int32}, Result: types.Int32, Properties: properties}, nil
	}}
}

var functions = builtin.Registry().With([]function.Scalar{
	withProperties("udf", function.Properties{Expensive: true}),
	withProperties("dice", function.Properties{Volatile: true}),
	withProperties("risky", function.Properties{Strict: true, CanFail: true}),
	withProperties("safe", function.Properties{Strict: true}),
}, nil)

func newEnv(t testing.TB) *logical.Env {
	return &logical.Env{Context: t.Context(), Functions: functions, Tables: formats.NewTables(&format.Env{Storage: storage.NewClient(storage.Config{})}, map[string]format.Opener{
		"described": func(_ context.Context, source format.Source) (format.Table, error) {
			return described(source.Args[0].Int()), nil
		},
	})}
}

func parse(t testing.TB, query string) unbound.Relation {
	t.Helper()
	statements, err := sql.Parse(query)
	if err != nil {
		t.Fatal(err)
	}
	return statements[0].(*sql.Query).Relation
}

func bound(t testing.TB, env *logical.Env, c catalog, relation unbound.Relation) *logical.Node {
	t.Helper()
	root, err := bind.Bind(env, c, relation)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// plan returns a query's plan as the physical planner gets it.
func plan(t testing.TB, env *logical.Env, c catalog, query string) *logical.Node {
	t.Helper()
	root, err := optimize.Optimize(env, bound(t, env, c, parse(t, query)))
	if err == nil {
		root, err = optimize.Lower(env, root)
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}
