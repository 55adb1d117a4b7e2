package engine

import (
	"context"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/profile/report"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Analyze plans a relation. The result runs it, drops its rows, and gives its profile: as lines of text, or as one value of JSON.
func (s *Session) Analyze(ctx context.Context, relation unbound.Relation, asJSON bool, attachments ...*Attachment) (*Result, error) {
	var last *profile.Profile
	q := s.newListedQuery(Watch(ctx, Watcher{Ended: func(p *profile.Profile) { last = p }}), attachments)
	q.analyzed = true
	query, err := q.prepare(relation)
	if err != nil {
		return nil, err
	}
	return &Result{Schema: textResult("plan", nil).Schema, IsPlan: true, Batches: func(yield func(*vector.Batch, error) bool) {
		for _, err := range query.Batches {
			if err != nil {
				yield(nil, err)
				return
			}
		}
		if !asJSON {
			planResult(report.Text(last)).Batches(yield)
			return
		}
		var encoded strings.Builder
		if err := last.Write(&encoded); err != nil {
			yield(nil, err)
			return
		}
		textResult("plan", []string{strings.TrimSuffix(encoded.String(), "\n")}).Batches(yield)
	}}, nil
}
