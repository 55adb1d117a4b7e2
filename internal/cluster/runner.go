// Package cluster runs a physical plan on many machines.
//
// The process that planned the query is its driver. A [Fleet] keeps a worker on each node. For each query, package
// stage cuts the plan into stages and tasks, package schedule says which task runs where, and this package dispatches
// them: it holds one conversation with each worker that it uses, sends orders in batches, and feeds the reports back.
// Workers fetch shuffled rows from each other. Only the result, and tables that the driver holds in memory, pass
// through the driver.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/cluster/link"
	"github.com/tailrace-engine/tailrace/internal/cluster/stage"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Options say how a driver reaches its cluster.
type Options struct {
	Fleet        Fleet
	Host, Secret string // the driver's own address, as workers reach it, and what all calls must show
	TLS          *tls.Config
	Fine         bool // see [stage.Shape]
	// FailedTasks, if set, is a directory in which a task that fails is saved with its input, to be replayed.
	FailedTasks string
}

// Runner runs queries on a cluster. It is safe for concurrent use.
type Runner struct {
	Options
	workers *link.Client
	server  func() (*link.Server, error)
	jobs    sync.Map // of *job, by the query's ID
	turn    atomic.Int64
}

// NewRunner returns a runner, which must be closed.
func NewRunner(options Options) *Runner {
	credentials := link.Credentials{Secret: options.Secret, TLS: options.TLS}
	r := &Runner{Options: options, workers: &link.Client{Credentials: credentials}}
	r.server = sync.OnceValues(func() (*link.Server, error) { return link.Listen(options.Host, credentials, link.Handlers{Get: r.get}) })
	return r
}

// Close ends the runner's connections. The fleet stays its owner's to close.
func (r *Runner) Close() {
	r.workers.Close()
	if server, err := r.server(); err == nil {
		server.Close()
	}
}

// Run implements [engine.Cluster].
func (r *Runner) Run(ctx context.Context, env *logical.Env, plan *physical.Node, runtime physical.Runtime) iter.Seq2[*vector.Batch, error] {
	return physical.Batches(func(push pipeline.Push) (err error) {
		rest := plan
		if !stage.StaysOnDriver(env, plan, r.Fine) {
			if rest, err = r.distribute(ctx, env, plan, runtime, push); err != nil || rest == nil {
				return err
			}
		}
		for b, err := range physical.Run(ctx, rest, runtime) {
			if err == nil {
				err = push(b)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// distribute pushes the plan's rows, or else returns what is left for the driver to run.
func (r *Runner) distribute(ctx context.Context, env *logical.Env, plan *physical.Node, runtime physical.Runtime, push pipeline.Push) (rest *physical.Node, _ error) {
	j, err := r.newJob(ctx, plan, runtime)
	if err != nil {
		return nil, err
	}
	defer j.close()
	var last *stage.Stage
	err = pipeline.Parallel(ctx, 1, func(context.Context) (err error) { // so that a fault in planning fails only its query
		last, rest, err = stage.Cut(env, plan, j.shape, j)
		return err
	})
	if err != nil || rest != nil {
		return rest, err
	}
	return nil, j.stream(last, false, push)
}

// Explain implements [engine.Cluster].
func (r *Runner) Explain(env *logical.Env, plan *physical.Node) (string, error) {
	lease, err := r.Fleet.Lease(env.Context)
	if err != nil {
		return "", err
	}
	defer lease.Close()
	nodes, _, err := lease.Nodes()
	if err != nil {
		return "", err
	}
	return stage.Explain(env, plan, r.shapeOf(nodes, lease))
}

// A cluster that can grow is planned for as if it had this much already, or it would never be given the tasks to grow for.
const (
	grownLanes  = 4
	grownMemory = 4 << 30
)

func (r *Runner) shapeOf(nodes []Node, lease Lease) stage.Shape {
	shape := stage.Shape{Fine: r.Fine, Memory: grownMemory}
	for i, node := range nodes {
		if i == 0 || node.Memory < shape.Memory {
			shape.Memory = node.Memory
		}
		shape.Lanes, shape.CPUs, shape.Mixed = shape.Lanes+node.worker().Lanes(), shape.CPUs+node.CPUs, shape.Mixed || node.GPUs == 0
	}
	if len(nodes) == 0 || lease.CanGrow(1, 0) {
		shape.Lanes = max(shape.Lanes, grownLanes)
	}
	return shape
}

func (r *Runner) get(ctx context.Context, ticket task.Ticket, send func([]byte) error) error {
	j, ok := r.jobs.Load(ticket.Query)
	if !ok || ticket.Pull == nil {
		return errors.New("the driver has no such query")
	}
	return j.(*job).serve(ctx, *ticket.Pull, send)
}
