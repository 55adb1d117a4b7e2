// Package clustertest is a cluster within one process: real workers that talk over loopback, with no Ray to start them.
package clustertest

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
)

// Fleet is a [cluster.Fleet], and each of its leases.
type Fleet struct {
	Secret string
	// Grows is what CanGrow says.
	Grows bool

	test    testing.TB
	config  worker.Config
	mu      sync.Mutex
	started int
	nodes   []cluster.Node
	workers map[string]*worker.Worker // by the node's name
	changed chan struct{}
	need    cluster.Need
}

// New returns a fleet of so many nodes with one CPU, whose workers have the given configuration and end with the test.
func New(t testing.TB, nodes int, config worker.Config) *Fleet {
	config.Host, config.Secret, config.Settings.SpillDir = "127.0.0.1", rand.Text(), t.TempDir()
	f := &Fleet{Secret: config.Secret, test: t, config: config, workers: map[string]*worker.Worker{}, changed: make(chan struct{})}
	for range nodes {
		f.Add(1, 0)
	}
	return f
}

// Runner returns a runner on the fleet, which ends with the test.
func (f *Fleet) Runner(options cluster.Options) *cluster.Runner {
	options.Fleet, options.Host, options.Secret, options.TLS = f, f.config.Host, f.Secret, f.config.TLS
	runner := cluster.NewRunner(options)
	f.test.Cleanup(runner.Close)
	return runner
}

// Add starts a node, and returns its name. Options change its worker's configuration.
func (f *Fleet) Add(cpus int, gpus float64, options ...func(name string, config *worker.Config)) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.started++
	name, config := fmt.Sprint("node-", f.started), f.config
	for _, option := range options {
		option(name, &config)
	}
	w, err := worker.Start(config)
	if err != nil {
		f.test.Fatal(err)
	}
	f.test.Cleanup(w.Close)
	f.workers[name] = w
	f.announce(append(f.nodes, cluster.Node{ID: name, Name: name, Address: w.Address(), CPUs: cpus, GPUs: gpus, Memory: w.MemoryLimit()}))
	return name
}

func (f *Fleet) announce(nodes []cluster.Node) {
	close(f.changed)
	f.nodes, f.changed = nodes, make(chan struct{})
}

// Kill stops a node's worker, and waits for its tasks. Only then does the fleet notice.
func (f *Fleet) Kill(name string) {
	if w := f.Workers()[name]; w != nil {
		w.Close()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.workers, name)
	f.announce(slices.DeleteFunc(slices.Clone(f.nodes), func(n cluster.Node) bool { return n.Name == name }))
}

// Workers returns the workers by their nodes' names.
func (f *Fleet) Workers() map[string]*worker.Worker {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.workers)
}

// Held returns how much memory and disk all workers hold.
func (f *Fleet) Held() (memory, disk int64) {
	for _, w := range f.Workers() {
		memory, disk = memory+w.Session().Pool().Used(), disk+w.Session().Pool().DiskUsed()
	}
	return memory, disk
}

// Need returns what a query last asked for.
func (f *Fleet) Need() cluster.Need {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.need
}

// Lease implements [cluster.Fleet].
func (f *Fleet) Lease(context.Context) (cluster.Lease, error) { return f, nil }

// Nodes implements [cluster.Lease].
func (f *Fleet) Nodes() ([]cluster.Node, <-chan struct{}, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.nodes), f.changed, nil
}

// Ask implements [cluster.Lease].
func (f *Fleet) Ask(need cluster.Need) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.need = need
}

// CanGrow implements [cluster.Lease].
func (f *Fleet) CanGrow(_, _ float64) bool { return f.Grows }

// Close implements [cluster.Lease].
func (*Fleet) Close() {}
