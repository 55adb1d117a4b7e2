// Package ray keeps a worker on each node of a Ray cluster, and has a session's queries run on them.
//
// Ray places, starts and watches the workers, and adds and removes nodes. It carries no tasks and no rows. It has no
// Go client, so a small Python program, the bridge, is its driver on our behalf. The bridge only reports and obeys:
// what to start, stop and ask for is decided here, by the fleet.
//
// On each node an actor with no CPUs runs this very executable, which answers in [ServeIfWorker]. Every link of
// the chain holds the next one's standard input, or is its owner in Ray, so all end however the driver does:
//
//	driver ─ pipe ─▶ bridge ─ Ray ─▶ actor ─ pipe ─▶ worker ─ pipes ─▶ Python functions
package ray

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/engine"
)

const (
	// connectTime is for a head that accepts a connection and then says nothing. It is enough to start a local Ray.
	connectTime = 2 * time.Minute
	// defaultStartup is what Ray gives a node to install a runtime environment.
	defaultStartup = 10 * time.Minute
	defaultIdle    = time.Minute
	tick           = 250 * time.Millisecond
)

// Options say how to use a cluster. Zero values are the defaults.
type Options struct {
	// Address is as ray.init takes it: HOST:PORT, auto or local. Empty is auto if there is a cluster, and else local.
	Address string
	// Python has Ray. By default it is TAILRACE_PYTHON, or python3.
	Python string
	Env    []string // of that Python; by default, this process's
	// RuntimeEnv is Ray's, for the workers. That of a submitted job holds without it.
	RuntimeEnv  json.RawMessage
	TLS         bool
	FailedTasks string // see [cluster.Options]

	Startup time.Duration // how long a node has to start its worker
	// Where the autoscaler could remove a node, its worker stops after being Idle, unless only Survivors are left.
	Idle      time.Duration
	Survivors int
}

// Cluster is a session's use of a Ray cluster.
type Cluster struct {
	Address string // of the head
	Runner  *cluster.Runner

	session *engine.Session
	fleet   *fleet
	bridge  *bridge
	running sync.WaitGroup
}

// Attach joins a cluster, starts the workers, and has the session's queries run on them until [Cluster.Close].
func Attach(ctx context.Context, session *engine.Session, options Options) (*Cluster, error) {
	c := &Cluster{session: session}
	if err := c.attach(ctx, options); err != nil {
		return nil, fmt.Errorf("cannot use the Ray cluster at %q: %w", cmp.Or(options.Address, "auto"), err)
	}
	return c, nil
}

func (c *Cluster) attach(ctx context.Context, options Options) error {
	options.Startup, options.Idle = cmp.Or(options.Startup, defaultStartup), cmp.Or(options.Idle, defaultIdle)
	credentials, err := newCredentials(options.TLS)
	if err != nil {
		return err
	}
	config, err := credentials.config()
	if err != nil {
		return err
	}
	if c.bridge, err = startBridge(options); err != nil {
		return err
	}
	c.fleet = newFleet(options, c.session.Chosen, c.bridge.send)
	c.fleet.credentials = credentials
	c.watch()

	ctx, cancel := context.WithTimeoutCause(ctx, connectTime, fmt.Errorf("it did not answer in %s", connectTime))
	defer cancel()
	var first *census
	if err := c.fleet.await(ctx, func() bool { first = c.fleet.census; return first != nil }); err != nil {
		c.bridge.kill()
		c.running.Wait()
		return err
	}
	c.Address = first.Address
	c.Runner = cluster.NewRunner(cluster.Options{
		Fleet: c.fleet, Host: first.Host, Secret: credentials.Secret, TLS: config, FailedTasks: options.FailedTasks,
		Fine: os.Getenv("TAILRACE_FINE_TASKS") != "", // so that tests reach every exchange with little data
	})
	c.session.SetCluster(c.Runner)
	return nil
}

// watch keeps the fleet in step with the bridge and with the time, until the bridge ends.
func (c *Cluster) watch() {
	ended := make(chan struct{})
	c.running.Go(func() {
		defer close(ended)
		var joined bool
		err := c.bridge.listen(func(e event) { joined = true; c.fleet.handle(e) })
		if joined {
			err = fmt.Errorf("the Ray cluster is lost: %w", err)
		}
		c.fleet.end(err)
	})
	c.running.Go(func() {
		for ticks := time.Tick(tick); ; c.fleet.update(nil) {
			select {
			case <-ticks:
			case <-ended:
				return
			}
		}
	})
}

// Close stops the workers, and returns the session to this process. Queries that are running on the cluster fail.
func (c *Cluster) Close() {
	c.session.SetCluster(nil)
	c.fleet.end(errors.New("the session has left the Ray cluster"))
	c.Runner.Close()
	c.bridge.stop()
	c.running.Wait()
}
