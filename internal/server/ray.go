package server

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster/ray"
)

var rayCalls = map[string]handler{"ray_join": handle(joinRay), "ray_leave": leaveRay}

// runner is the Ray cluster on which the session's queries run, if any.
type runner struct {
	mu      sync.Mutex
	cluster *ray.Cluster
}

func (r *runner) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cluster != nil {
		r.cluster.Close()
		r.cluster = nil
	}
}

// joinRay returns the address of the cluster's head. With an error, queries run on this machine.
func joinRay(c *call, args struct {
	Address, Python, FailedTasks string
	Env                          [][]byte
	RuntimeEnv                   json.RawMessage
	TLS                          bool
	StartupSeconds, IdleSeconds  float64
	Survivors                    int
},
) (_ any, err error) {
	options := ray.Options{
		Address: args.Address, Python: args.Python, FailedTasks: args.FailedTasks, RuntimeEnv: args.RuntimeEnv, TLS: args.TLS, Survivors: args.Survivors,
		Startup: time.Duration(args.StartupSeconds * float64(time.Second)), Idle: time.Duration(args.IdleSeconds * float64(time.Second)),
	}
	for _, entry := range args.Env {
		options.Env = append(options.Env, string(entry))
	}
	c.runner.mu.Lock()
	defer c.runner.mu.Unlock()
	if c.runner.cluster != nil {
		c.runner.cluster.Close()
	}
	if c.runner.cluster, err = ray.Attach(c.ctx, c.session, options); err != nil {
		return nil, err
	}
	return c.runner.cluster.Address, nil
}

func leaveRay(c *call) (any, error) {
	c.runner.leave()
	return nil, nil
}
