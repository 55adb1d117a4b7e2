package scan

import (
	"context"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
)

// fieldNames lists the struct fields that the scan is confined to.
func (s *Scan) fieldNames() (names []string) {
	for i, paths := range s.Subfields {
		for _, path := range paths {
			names = append(names, s.Columns[i].Name+"."+strings.Join(path, "."))
		}
	}
	return names
}

// request returns what to ask of the table. Its test uses the run-time filters as they are when it is called.
func (s *source) request(ctx context.Context) format.Request {
	request := format.Request{Context: ctx, Account: s.query.Pool.Account("scan"), Columns: s.Fields, Subfields: s.Subfields}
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
