package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/explain"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/sql"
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
	return strings.Join([]string{
		section("Plan as written", explain.Plan(q.env, plans.written)),
		section("Optimized plan", explain.Plan(q.env, plans.optimized)),
		section("Physical plan", physical.Explain(plans.physical)),
	}, "\n"), nil
}

func section(heading, plan string) string {
	return "== " + heading + " ==\n" + strings.TrimRight(plan, "\n") + "\n"
}

func (s *Session) explainStatement(ctx context.Context, statement *sql.Explain) (*Result, error) {
	if statement.Analyze {
		return nil, errors.New("EXPLAIN ANALYZE is not supported: use EXPLAIN, which shows estimates")
	}
	text, err := s.Explain(ctx, statement.Relation)
	if err != nil {
		return nil, err
	}
	var lines []types.Value
	for line := range strings.Lines(text) {
		lines = append(lines, types.StringValue(strings.TrimSuffix(line, "\n")))
	}
	batch := &vector.Batch{Len: len(lines), Columns: []*vector.Vector{vector.FromValues(types.String, lines...)}}
	return &Result{
		Schema:  types.Schema{{Name: "plan", Type: types.String}},
		Batches: func(yield func(*vector.Batch, error) bool) { yield(batch, nil) },
		IsPlan:  true,
	}, nil
}
