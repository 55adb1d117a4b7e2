package engine

import (
	"context"
	"errors"
	"iter"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/stored"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// A query holds the stored tables that it reads only while it runs, since nothing says whether a planned one ever will.

var errTableGone = errors.New("a table was dropped or changed its columns just as the query began: run it again")

// noting returns an opener that also notes the stored tables that the query reads.
func (q *query) noting(open format.Opener) format.Opener {
	return func(ctx context.Context, source format.Source) (format.Table, error) {
		table, err := open(ctx, source)
		if rows, ok := table.(*stored.Table); ok {
			q.reads = append(q.reads, rows)
		}
		return table, err
	}
}

// holding keeps the query's stored tables while batches runs. If one is gone already, it gives errTableGone alone.
func (q *query) holding(batches iter.Seq2[*vector.Batch, error]) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		for _, rows := range q.reads {
			if !rows.Hold() {
				yield(nil, errTableGone)
				return
			}
			defer rows.Release()
		}
		batches(yield)
	}
}

// replanning makes result plan its relation again if a table has been replaced by the time that it runs.
func (s *Session) replanning(ctx context.Context, result *Result, relation unbound.Relation, attachments []*Attachment) *Result {
	batches := result.Batches
	result.Batches = func(yield func(*vector.Batch, error) bool) {
		for batch, err := range batches {
			if errors.Is(err, errTableGone) {
				if again, err := s.Query(ctx, relation, attachments...); err == nil && types.Struct(again.Schema...).Equal(types.Struct(result.Schema...)) {
					again.Batches(yield)
					return
				}
			}
			if !yield(batch, err) {
				return
			}
		}
	}
	return result
}
