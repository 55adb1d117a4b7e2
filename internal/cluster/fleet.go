package cluster

import "context"

// Fleet keeps a worker on each node of a cluster. It is safe for concurrent use.
type Fleet interface {
	// Lease starts workers on the nodes that have none, and returns once those are ready. A query holds a lease
	// for as long as it runs.
	Lease(ctx context.Context) (Lease, error)
}

// Lease is one query's view of a fleet. Its methods do not block.
type Lease interface {
	// Nodes returns the nodes that have a worker now, and a channel that is closed when that has changed. An error
	// means that the cluster is gone.
	Nodes() (nodes []Node, changed <-chan struct{}, err error)
	// Ask says what the query needs now, in place of what it last asked for.
	Ask(Need)
	// CanGrow reports whether the cluster could add a node with at least so many CPUs and GPUs.
	CanGrow(cpus, gpus float64) bool
	Close()
}

// Node is a machine with a worker on it.
type Node struct {
	ID      string // of this run of the worker: one that is started again has another
	Name    string // for people
	Address string // of the worker's Flight server
	CPUs    int
	GPUs    float64
	Memory  int64 // the worker's limit
}

// Need is what a query could use.
type Need struct {
	// CPUs and GPUs are for all of its tasks that are running or ready to.
	CPUs, GPUs float64
	// Keep has the IDs of the nodes that run its tasks or hold its files. It can do without the others.
	Keep []string
}
