package engine

import (
	"context"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/explain"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Explain describes a relation's plan as written, optimized and physical, each under a heading.
func (s *Session) Explain(ctx context.Context, relation unbound.Relation, attachments ...*Attachment) (_ string, err error) {
	defer recoverBug(&err)
	q := s.newQuery(ctx, s.catalog.Load(), attachments)
	plans, err := q.plan(relation)
	if err != nil {
		return "", err
	}
	sections := []string{
		section("Plan as written", explain.Plan(q.env, plans.written)),
		section("Optimized plan", explain.Plan(q.env, plans.optimized)),
		section("Physical plan", physical.Explain(plans.physical)),
	}
	if q.catalog.cluster != nil {
		stages, err := q.catalog.cluster.Explain(q.env, plans.physical)
		if err != nil {
			return "", err
		}
		sections = append(sections, section("Stages on the cluster, by estimated sizes", stages))
	}
	return storage.Redact(strings.Join(sections, "\n")), nil
}

func section(heading, plan string) string {
	return "== " + heading + " ==\n" + strings.TrimRight(plan, "\n") + "\n"
}

func (s *Session) explainStatement(ctx context.Context, statement *sql.Explain) (*Result, error) {
	if statement.Analyze {
		return s.Analyze(ctx, statement.Relation, statement.JSON)
	}
	text, err := s.Explain(ctx, statement.Relation)
	if err != nil {
		return nil, err
	}
	return planResult(text), nil
}

func planResult(text string) *Result {
	result := textResult("plan", strings.Split(strings.TrimSuffix(text, "\n"), "\n"))
	result.IsPlan = true
	return result
}

// textResult returns a table of one column.
func textResult(name string, rows []string) *Result {
	values := make([]types.Value, len(rows))
	for i, row := range rows {
		values[i] = types.StringValue(row)
	}
	return &Result{Schema: types.Schema{{Name: name, Type: types.String}}, Batches: func(yield func(*vector.Batch, error) bool) {
		if len(values) > 0 {
			yield(&vector.Batch{Len: len(values), Columns: []*vector.Vector{vector.FromValues(types.String, values...)}}, nil)
		}
	}}
}
