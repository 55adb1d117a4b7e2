package estimate

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Splits returns the splits of a scan that its filters do not rule out by statistics, and how many the
// table has. A table that cannot be opened has none.
func (e *Estimator) Splits(scan *logical.Scan) (kept []int, total int) {
	source, err := e.env.Tables.Open(e.env.Context, scan.Source)
	if err != nil {
		return nil, 0
	}
	return e.keptSplits(scan, source), source.Splits()
}

// ScanSelectivity returns the share of its table's rows that pass a scan's filters.
func (e *Estimator) ScanSelectivity(scan *logical.Scan) float64 {
	all := e.scan(&logical.Scan{Source: scan.Source, Limit: logical.NoLimit})
	passing := e.scan(&logical.Scan{Source: scan.Source, Columns: scan.Columns, Filters: scan.Filters, Limit: logical.NoLimit})
	return passing.rows / max(all.rows, 1)
}

func (e *Estimator) keptSplits(scan *logical.Scan, source format.Table) (kept []int) {
	filter := expr.And(scan.Filters...)
	constants := format.NewConstantPruner(e.env.Context, e.env.Functions, scan.Filters)
	for split := range source.Splits() {
		stats := func(id expr.ColumnID) format.Stats {
			i := slices.IndexFunc(scan.Columns, func(c logical.ScanColumn) bool { return c.ID == id })
			return format.SplitStats(source, split, scan.Columns[i].Field)
		}
		if format.MayMatch(filter, stats) && constants.MayMatch(stats) {
			kept = append(kept, split)
		}
	}
	return kept
}

func (e *Estimator) scan(scan *logical.Scan) *profile {
	source, err := e.env.Tables.Open(e.env.Context, scan.Source)
	if err != nil {
		return newProfile(unknownRows) // running the plan reports the error
	}
	splits := e.keptSplits(scan, source)
	origin := &table{}
	for _, split := range splits {
		origin.rows += float64(source.Rows(split))
	}
	p := newProfile(origin.rows)
	for _, column := range scan.Columns {
		var parts summary
		for _, split := range splits {
			rows := float64(source.Rows(split))
			parts.add(splitColumn(column.Type, source.Stats(split, column.Field), rows), rows)
		}
		p.columns[column.ID] = parts.column(column.Type, origin)
	}
	p = p.filtered(scan.Filters)
	if scan.Limit != logical.NoLimit {
		p = p.resized(min(p.rows, float64(scan.Limit)*float64(len(splits))))
	}
	return p
}

func splitColumn(t types.Type, stats format.Stats, rows float64) Column {
	c := Column{Distinct: rows, span: spanOf(stats.Min, stats.Max), nulls: unknownNulls, width: widthOf(t)}
	if rows == 0 {
		return c
	}
	if stats.Nulls >= 0 {
		c.nulls = min(float64(stats.Nulls)/rows, 1)
	}
	if stats.Distinct > 0 {
		c.Distinct, c.measured = min(float64(stats.Distinct), rows), true
	}
	if stats.Bytes > 0 {
		c.width = max(float64(stats.Bytes)/rows, float64(t.Layout().Width()))
	}
	return c
}

func values(op *logical.Values) *profile {
	p := newProfile(float64(len(op.Rows)))
	origin := &table{p.rows}
	for i, column := range op.Columns {
		var parts summary
		for _, row := range op.Rows {
			parts.add(constantColumn(row[i]), 1)
		}
		p.columns[column.ID] = parts.column(column.Type, origin)
	}
	return p
}
