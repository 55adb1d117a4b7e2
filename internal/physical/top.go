package physical

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
)

// lookAhead has the scan beneath a TopN find the top rows from their keys first, if that reads little and can rule out most splits.
func (p *planner) lookAhead(op *sort.Sort, input *Node) {
	const splitsPerRow, leastSaving = 2, 4
	keys := slices.Clone(op.Keys)
	for project, ok := input.Op.(*stream.Project); ok; project, ok = input.Op.(*stream.Project) {
		defined := expr.Definitions(project.Items)
		for i := range keys {
			keys[i].Expr = keys[i].Expr.Substitute(defined)
		}
		input = input.Inputs[0]
	}
	exprs, _ := operator.SortKeys(keys)
	source, ok := input.Op.(*scan.Scan)
	if !ok || !op.OneSplit() || op.Count == 0 || splitsPerRow*(op.Offset+op.Count) > int64(len(source.Splits)) ||
		source.Limit != operator.NoLimit || slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return !e.Repeatable() }) {
		return
	}
	// Rows that may be skipped later must not count among the top.
	if f, _ := formats.Named(source.Source.Format); !f.Columnar || source.Source.Options.SkipsBadRows() {
		return
	}
	table, err := p.env.Tables.Open(p.env.Context, source.Source)
	if err != nil {
		return // running the plan reports it
	}
	size := func(s *scan.Scan) (bytes int64) {
		for _, field := range s.Fields {
			bytes += table.Stats(s.Splits[0], field).Bytes
		}
		return bytes
	}
	if leastSaving*size(source.Narrowed(exprs...)) < size(source) {
		source.Top = &scan.Top{Keys: keys, Rows: op.Offset + op.Count, Hint: op.Hint}
	}
}
