package physical_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/series"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func relation(t *testing.T, query string) unbound.Relation {
	statements, err := sql.Parse(query)
	if err != nil {
		t.Fatal(err)
	}
	return statements[0].(*sql.Query).Relation
}

// renamed is a series whose column has another name.
type renamed struct {
	format.Table
	column string
}

func (r renamed) Schema() types.Schema { return types.Schema{{Name: r.column, Type: types.Int64}} }

func register(t *testing.T, session *engine.Session, name, column string, rows int64) {
	one := types.IntValue(types.Int64, 1)
	table, err := series.Open(t.Context(), format.Source{Args: []types.Value{one, types.IntValue(types.Int64, rows), one}})
	if err != nil {
		t.Fatal(err)
	}
	source, attachment := engine.AttachTable(name, renamed{table, column})
	session.Register(name, source, attachment)
}

// unstable is the estimates, and the numbers of attached tables.
var unstable = regexp.MustCompile(`(?m)  \(.*\)$|\b#\d+`)

// TestPlans prints the physical plan of each query in testdata/plans. The table big has many splits, and
// small has one. The table hashed is big, repartitioned by id. The function fetch_one waits.
func TestPlans(t *testing.T) {
	session := engine.NewSession(engine.Settings{})
	register(t, session, "big", "id", 1_000_000)
	register(t, session, "small", "k", 1000)
	session.Register("hashed", &unbound.Repartition{Input: relation(t, "FROM big"), Keys: []unbound.Expr{&unbound.Column{Path: []unbound.Name{{Text: "id"}}}}, Count: 8})
	err := session.RegisterFunction(function.Scalar{Name: "fetch_one", Bind: func([]function.Arg) (function.Bound, error) {
		return function.Bound{Args: []types.Type{types.Int64}, Result: types.Int64, Concurrency: 5, Properties: function.Properties{Expensive: true, Waits: true}}, nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	datadriven.RunTest(t, "testdata/plans", func(t *testing.T, d *datadriven.TestData) string {
		text, err := session.Explain(t.Context(), relation(t, d.Input))
		if err != nil {
			t.Fatal(err)
		}
		_, plan, _ := strings.Cut(text, "== Physical plan ==\n")
		return unstable.ReplaceAllString(plan, "")
	})
}

func TestDecodeRefusesWhatItCannotRead(t *testing.T) {
	for plan, want := range map[string]string{
		`{`: "cannot read the plan",
		`{"Version": 2, "Nodes": [{"Operator": "Union"}]}`:                "version 2",
		`{"Version": 1, "Nodes": [{"Operator": "Teleport"}]}`:             `no operator "Teleport"`,
		`{"Version": 1, "Nodes": [{"Operator": "Union", "Inputs": [0]}]}`: "no input 0",
	} {
		if _, err := physical.Decode([]byte(plan)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", plan, err, want)
		}
	}
}
