package bind_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/format/inmemory"
	"github.com/tailrace-engine/tailrace/internal/format/series"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/bind"
	"github.com/tailrace-engine/tailrace/internal/logical/explain"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// tables are the empty tables that every test can read, each with its columns as a struct type.
var tables = map[string]string{
	"t":     "STRUCT(a INTEGER, b INTEGER)",
	"u":     "STRUCT(a INTEGER, c INTEGER)",
	"v":     "STRUCT(d BIGINT)",
	"cased": `STRUCT("Id" INTEGER)`,
	"typed": "STRUCT(small SMALLINT, price DECIMAL(9,2), day DATE, name VARCHAR)",
	"deep":  `STRUCT(l INTEGER[], s STRUCT("Inner" STRUCT(x INTEGER)))`,
}

type catalog map[string]unbound.Relation

func newCatalog() catalog {
	c := catalog{}
	for name := range tables {
		c[name] = &unbound.Source{Source: format.Source{Format: "test", Name: name}}
	}
	return c
}

func (c catalog) Lookup(name unbound.Name) (unbound.Relation, bool) {
	r, ok := c[strings.ToLower(name.Text)]
	return r, ok
}

func (catalog) Evaluate(unbound.Relation) ([][]types.Value, error) {
	return nil, errors.New("these tests run no query")
}

func (c catalog) Names() []string { return slices.Sorted(maps.Keys(c)) }

func openTable(_ context.Context, source format.Source) (format.Table, error) {
	columns, err := sql.ParseType(tables[source.Name])
	return inmemory.New(columns.Fields, nil), err
}

// udf stands for any function that must run at most once per row.
var udf = function.Scalar{Name: "udf", Bind: func([]function.Arg) (function.Bound, error) {
	return function.Bound{Args: []types.Type{types.Int32}, Result: types.Int32, Properties: function.Properties{Expensive: true}}, nil
}}

// bind binds a query, and checks that the plan is well formed and that an error has the promised type.
func (c catalog) bind(t *testing.T, query unbound.Relation) (*logical.Node, error) {
	t.Helper()
	root, err := bind.Bind(&logical.Env{
		Context:   t.Context(),
		Functions: builtin.Registry().With([]function.Scalar{udf}, nil),
		Tables:    formats.NewTables(&format.Env{Storage: storage.NewClient(storage.Config{})}, map[string]format.Opener{"test": openTable, "series": series.Open}),
	}, c, query)
	if err == nil {
		checkPlan(t, root, nil)
	} else if _, ok := errors.AsType[*unbound.Error](err); !ok {
		t.Errorf("error %v is a %T", err, err)
	}
	return root, err
}

// bindSQL defines the views in text, and binds its last statement.
func (c catalog) bindSQL(t *testing.T, text string) (*logical.Node, error) {
	t.Helper()
	statements, err := sql.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, statement := range statements {
		if view, ok := statement.(*sql.Create); ok {
			c[view.Name.Text] = view.Relation
		}
	}
	return c.bind(t, statements[len(statements)-1].(*sql.Query).Relation)
}

// checkPlan checks that each node reads only what its inputs give, and that no node gives a column twice.
func checkPlan(t *testing.T, node *logical.Node, withs map[int]*logical.Node) {
	t.Helper()
	available := map[expr.ColumnID]types.Type{}
	for i, input := range node.Inputs {
		if with, ok := node.Op.(*logical.With); ok && i == 1 {
			outer := withs
			withs = map[int]*logical.Node{with.ID: node.Inputs[0]}
			maps.Copy(withs, outer)
		}
		checkPlan(t, input, withs)
		for _, c := range input.Columns {
			available[c.ID] = c.Type
		}
	}
	for _, c := range expr.Columns(node.Exprs()...) {
		if given, ok := available[c.ID]; !ok || !given.Equal(c.Type) {
			t.Errorf("no input gives %s %s to\n%s", c.Name, c.Type, explain.Shape(node))
		}
	}
	if shared, ok := node.Op.(*logical.Shared); ok {
		if with := withs[shared.ID]; with == nil || slices.ContainsFunc(shared.From, func(id expr.ColumnID) bool { return expr.IndexOf(with.Columns, id) < 0 }) {
			t.Errorf("no With gives the columns of %s", explain.Shape(node))
		}
	}
	seen := map[expr.ColumnID]bool{}
	for _, c := range node.Columns {
		if seen[c.ID] {
			t.Errorf("column %s comes twice out of\n%s", c.Name, explain.Shape(node))
		}
		seen[c.ID] = true
	}
}

func describe(root *logical.Node) string {
	var columns []string
	for _, c := range root.Columns {
		columns = append(columns, c.Name+" "+c.Type.String())
	}
	return strings.Join(columns, ", ")
}

// TestFiles runs the files in testdata. "plan" prints the plan of a query. "columns" prints the result's
// columns, or the error, for the query on each line.
func TestFiles(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			queries, show := []string{d.Input}, explain.Shape
			if d.Cmd == "columns" {
				queries, show = strings.Split(d.Input, "\n"), describe
			}
			var out strings.Builder
			for _, query := range queries {
				if root, err := newCatalog().bindSQL(t, query); err != nil {
					fmt.Fprintln(&out, "error:", err)
				} else {
					fmt.Fprintln(&out, strings.TrimSpace(show(root)))
				}
			}
			return out.String()
		})
	})
}

func TestTPCHNeedsNoDomainAndNoSingleJoin(t *testing.T) {
	dir := oracle.TPCH(t, "0.01")
	c := catalog{}
	for _, table := range []string{"customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"} {
		path := &unbound.Literal{Value: types.StringValue(filepath.Join(dir, table+".parquet"))}
		c[table] = &unbound.TableCall{Function: "read", Args: []unbound.Expr{path}}
	}
	for q := 1; q <= 22; q++ {
		text, err := os.ReadFile(filepath.Join(dir, "queries", fmt.Sprintf("q%02d.sql", q)))
		if err != nil {
			t.Fatal(err)
		}
		root, err := c.bindSQL(t, string(text))
		if err != nil {
			t.Errorf("query %d: %v", q, err)
			continue
		}
		if plan := explain.Shape(root); strings.Contains(plan, "IS NOT DISTINCT FROM") || strings.Contains(plan, "Join single") {
			t.Errorf("query %d:\n%s", q, plan)
		}
	}
}
