// Package explain prints plans for people to read: a tree with one operator to a line, each with its
// expressions and its estimated size.
package explain

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/estimate"
)

// Plan draws a logical plan with its estimates.
func Plan(env *logical.Env, root *logical.Node) string {
	return printer{namesIn(root), estimate.New(env)}.line(root).String()
}

// Shape draws a logical plan without estimates, so that the text depends on the plan alone.
func Shape(root *logical.Node) string { return printer{names: namesIn(root)}.line(root).String() }

// Size spells an estimate.
func Size(e estimate.Estimate) string {
	// Beyond this, a count is a cross join's, and its digits say nothing.
	const countable = 1e15
	if e.Rows > countable || e.Bytes > countable {
		return fmt.Sprintf("rows: %.3g, bytes: %.3g", e.Rows, e.Bytes)
	}
	return fmt.Sprintf("rows: %s, bytes: %s", humanize.Comma(int64(math.Round(e.Rows))), humanize.IBytes(uint64(e.Bytes)))
}

type printer struct {
	names     names
	estimator *estimate.Estimator // nil to print no estimates
}

func (p printer) line(node *logical.Node) Line {
	text, details, _ := strings.Cut(p.describe(node.Op.MapExprs(p.names.expr)), "\n")
	if p.estimator != nil {
		text += "  (" + p.estimates(node) + ")"
	}
	line := Line{Text: strings.TrimSuffix(text+"\n"+details, "\n")}
	for _, input := range node.Inputs {
		line.Children = append(line.Children, p.line(input))
	}
	return line
}

func (p printer) estimates(node *logical.Node) string {
	size := p.estimator.Of(node)
	text := Size(size)
	switch op := node.Op.(type) {
	case *logical.Filter:
		text += selectivity(size.Rows / max(p.estimator.Of(node.Inputs[0]).Rows, 1))
	case *logical.Scan:
		if len(op.Filters) > 0 {
			text += selectivity(p.estimator.ScanSelectivity(op))
		}
		kept, total := p.estimator.Splits(op)
		text += fmt.Sprintf(", splits: %d of %d", len(kept), total)
	}
	return text
}

func selectivity(share float64) string { return fmt.Sprintf(", selectivity: %.3g%%", 100*share) }

func (p printer) describe(op logical.Operator) string {
	switch op := op.(type) {
	case *logical.Scan:
		return p.scan(op)
	case *logical.Values:
		return fmt.Sprintf("Values [%s] × %d", list(op.Columns, p.names.of), len(op.Rows))
	case *logical.Filter:
		return "Filter " + list(op.Conditions, (*expr.Expr).String)
	case *logical.Project:
		return strings.TrimSpace("Project " + list(op.Items, p.named))
	case *logical.Aggregate:
		return "Aggregate" + clause(" ", list(op.Calls, p.call)) + clause(" by ", list(op.Keys, p.named))
	case *logical.Join:
		return p.join(op)
	case *logical.AsOfJoin:
		kind := logical.InnerJoin
		if op.Outer {
			kind = logical.LeftJoin
		}
		return fmt.Sprintf("AsOfJoin %s nearest %s", kind, op.Nearest) + clause(" on ", list(op.Keys, (*expr.Expr).String))
	case *logical.Window:
		return "Window " + list(op.Calls, p.windowCall) + clause(" by ", list(op.Partition, (*expr.Expr).String)) +
			clause(" ordered by ", list(op.Order, expr.SortKey.String)) + clause(" top ", positive(op.Top))
	case *logical.Expand:
		text := "Expand [" + list(op.Columns, p.names.of) + "]"
		for _, exprs := range op.Projections {
			text += "\n" + list(exprs, (*expr.Expr).String)
		}
		return text
	case *logical.Recursive:
		if op.Distinct {
			return fmt.Sprintf("Recursive $%d distinct [%s]", op.ID, list(op.Columns, p.names.of))
		}
		return fmt.Sprintf("Recursive $%d [%s]", op.ID, list(op.Columns, p.names.of))
	case *logical.Sort:
		return "Sort " + list(op.Keys, expr.SortKey.String)
	case *logical.Limit:
		if op.Local {
			return "LocalLimit " + window(op.Offset, op.Count)
		}
		return "Limit " + window(op.Offset, op.Count)
	case *logical.TopN:
		return "TopN " + window(op.Offset, op.Count) + " by " + list(op.Keys, expr.SortKey.String)
	case *logical.Union:
		return "Union [" + list(op.Columns, p.names.of) + "]"
	case *logical.RowWise:
		return op.Op.String() + " [" + list(op.Op.Added(), p.names.of) + "]"
	case *logical.Transform:
		return fmt.Sprintf("%s; of %.200s", op.Stage, list(op.Args, (*expr.Expr).String))
	case *logical.Batches:
		return "Batches" + clause(" of ", positive(int64(op.Rows)))
	case *logical.Repartition:
		return "Repartition" + clause(" into ", positive(int64(op.Count))) + clause(" by ", list(op.Keys, (*expr.Expr).String))
	case *logical.Write:
		return fmt.Sprintf("Write [%s] to %s", list(op.Items, p.named), op.Target) +
			clause(", partitioned by ", list(op.PartitionBy, func(i int) string { return op.Items[i].Column.Name }))
	case *logical.With:
		return fmt.Sprintf("With $%d", op.ID)
	case *logical.Shared:
		return fmt.Sprintf("Shared $%d [%s]", op.ID, list(op.Columns, p.names.of))
	}
	return fmt.Sprintf("%T", op)
}

func (p printer) scan(scan *logical.Scan) string {
	text := fmt.Sprintf("Scan %s [%s]", scan.Source.Name, list(scan.Output(nil), p.names.of))
	var fields []string
	for _, column := range scan.Columns {
		for _, path := range column.Subfields {
			fields = append(fields, p.names.of(column.Column)+"."+strings.Join(path, "."))
		}
	}
	text += clause("\nfields: ", strings.Join(fields, ", "))
	text += clause("\nfilters: ", list(scan.Filters, (*expr.Expr).String))
	if scan.Limit != logical.NoLimit {
		text += fmt.Sprintf("\nlimit: %d", scan.Limit)
	}
	return text
}

func (p printer) join(join *logical.Join) string {
	text := "Join " + join.Kind.String()
	if join.Kind == logical.InnerJoin && len(join.Conditions) == 0 {
		text = "Join cross"
	}
	if join.Kind == logical.MarkJoin {
		text += " " + p.names.of(join.Mark)
	}
	if join.Test != nil {
		text += " if any " + join.Test.String()
	}
	return text + clause(" on ", list(join.Conditions, (*expr.Expr).String))
}

func (p printer) named(item expr.Named) string {
	item.Column = p.names.column(item.Column)
	return item.String()
}

func (p printer) call(call expr.AggregateCall) string {
	call.Column = p.names.column(call.Column)
	return call.String()
}

func (p printer) windowCall(call expr.WindowCall) string {
	call.Column = p.names.column(call.Column)
	return call.String()
}

func window(offset, count int64) string {
	text := "all"
	if count != logical.NoLimit {
		text = strconv.FormatInt(count, 10)
	}
	return text + clause(" offset ", positive(offset))
}

func positive(n int64) string {
	if n <= 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

// clause returns text after its introduction, or nothing if there is no text.
func clause(introduction, text string) string {
	if text == "" {
		return ""
	}
	return introduction + text
}

func list[T any](items []T, spell func(T) string) string {
	texts := make([]string, 0, len(items))
	for _, item := range items {
		texts = append(texts, spell(item))
	}
	return strings.Join(texts, ", ")
}
