package engine

import (
	"context"
	"iter"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Cluster runs physical plans on other machines.
type Cluster interface {
	// Run is [physical.Run] for a plan that was made in env. The runtime is the driver's, for what stays there.
	Run(ctx context.Context, env *logical.Env, plan *physical.Node, runtime physical.Runtime) iter.Seq2[*vector.Batch, error]
	// Explain describes the stages that the plan would be cut into.
	Explain(env *logical.Env, plan *physical.Node) (string, error)
}

// SetCluster has the queries that start from now on run on a cluster, or in this process if that is nil.
func (s *Session) SetCluster(cluster Cluster) {
	_ = s.change(func(c *catalog) error {
		c.cluster = cluster
		return nil
	})
}

func (q *query) execute(ctx context.Context, plan *physical.Node, runtime physical.Runtime) iter.Seq2[*vector.Batch, error] {
	if q.catalog.cluster == nil {
		return physical.Run(ctx, plan, runtime)
	}
	return q.catalog.cluster.Run(ctx, q.env, plan, runtime)
}

// Guest returns the runtime for the tasks of another process's query, which brings its own storage and functions.
func (s *Session) Guest(client *storage.Client, scalars []function.Scalar, aggregates []function.Aggregate) physical.Runtime {
	functions := builtin.Registry()
	if len(scalars)+len(aggregates) > 0 {
		functions = functions.With(scalars, aggregates)
	}
	return physical.Runtime{Threads: s.Threads(), Pool: s.pool, Functions: functions, Tables: s.newTables(client, s.Threads(), attached{}.open)}
}
