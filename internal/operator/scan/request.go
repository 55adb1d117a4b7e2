package scan

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
)

// request returns what to ask of the table. Its test uses the run-time filters as they are when it is called.
func (s *source) request(ctx context.Context) format.Request {
	request := format.Request{Context: ctx, Account: s.query.Pool.Account("scan"), Columns: s.Fields}
	if len(s.Filters) == 0 && len(s.Hints) == 0 {
		return request
	}
	filter := expr.And(s.Filters...)
	request.MayMatch = func(stats func(int) format.Stats) bool {
		byID := func(id expr.ColumnID) format.Stats { return stats(expr.IndexOf(s.Columns, id)) }
		return !slices.ContainsFunc(s.Hints, func(h Hint) bool {
			learnt := operator.Shared[hint.Slot](s.query, h.ID).Load()
			return learnt != nil && !learnt.MayMatch(byID(h.Column.ID))
		}) && format.MayMatch(filter, byID)
	}
	return request
}
