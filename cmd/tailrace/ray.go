package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tailrace-engine/tailrace/internal/cluster/ray"
	"github.com/tailrace-engine/tailrace/internal/engine"
)

// rayFlags say on which cluster queries run, if any.
type rayFlags ray.Options

func (f *rayFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.Address, "ray", "", "run on the Ray cluster at `ADDRESS`: its head's HOST:PORT, or auto")
	flags.BoolVar(&f.TLS, "ray-tls", false, "encrypt what passes between the nodes")
	flags.StringVar(&f.FailedTasks, "ray-failed-tasks", "", "save a task that fails in `DIR`")
}

func (f *rayFlags) check(given func(flag string) bool) error {
	if f.Address == "" && (given("ray") || f.TLS || f.FailedTasks != "") {
		return errors.New("give --ray an address: the head's HOST:PORT, or auto")
	}
	return nil
}

// attach has the session's queries run on the cluster, until leave is called.
func (f *rayFlags) attach(ctx context.Context, session *engine.Session) (leave func(), err error) {
	if f.Address == "" {
		return func() {}, nil
	}
	cluster, err := ray.Attach(ctx, session, ray.Options(*f))
	if err != nil {
		return nil, err
	}
	return cluster.Close, nil
}
