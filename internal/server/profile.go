package server

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/daft"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/profile/report"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// withProgress has long queries send their progress. Python knows whether it has anywhere to show it.
func withProgress(ctx context.Context) context.Context {
	return engine.Watch(ctx, engine.Watcher{Progress: func(p *profile.Profile) { wire.Notify(ctx, "progress", report.Bars(p)) }})
}

// listing says how a plan is listed: under its text if its last step is SQL, and not at all if it only fetches held rows.
func listing(ctx context.Context, plan daft.Plan) context.Context {
	var last struct{ Op, Text string }
	switch {
	case len(plan) == 0 || json.Unmarshal(plan[len(plan)-1], &last) != nil:
	case last.Op == "sql":
		return engine.WithText(ctx, strings.TrimSpace(last.Text))
	case last.Op == "table":
		return engine.Unrecorded(ctx)
	}
	return ctx
}

// analyze runs a plan, and returns the rows of EXPLAIN ANALYZE.
func analyze(c *call, args struct {
	planned
	JSON bool
},
) (any, error) {
	relation, attachments, err := c.build(args.Plan)
	if err != nil {
		return nil, err
	}
	result, err := c.session.Analyze(listing(withProgress(c.ctx), args.Plan), relation, args.JSON, attachments...)
	if err != nil {
		return nil, err
	}
	var lines []string
	for batch, err := range result.Batches {
		if err != nil {
			return nil, err
		}
		for row := range batch.Len {
			lines = append(lines, batch.Columns[0].Value(row).String())
		}
	}
	return lines, nil
}

// profileOf returns the profile of the query that gave some held rows, if it has one.
func profileOf(c *call, args struct{ Rows int64 }) (any, error) {
	thing, err := c.find(args.Rows)
	return thing.profile, err
}
