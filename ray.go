package tailrace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/cluster/ray"
	"github.com/tailrace-engine/tailrace/internal/function"
)

// RayOptions have a session's queries run on a Ray cluster. The program must run on one of its nodes, must
// call [ServeIfWorker], and must close the session. It reaches Ray through the Python that the environment variable
// TAILRACE_PYTHON names, or else python3.
//
// The session's threads and limits, where they are set, then hold for each node.
type RayOptions struct {
	// Address is the head's HOST:PORT, or "auto" for the cluster that this machine or job belongs to. If it is
	// empty, queries run in this process.
	Address string
	// TLS encrypts what passes between the nodes.
	TLS bool
	// FailedTasks is a directory in which a task that fails is saved, to be run again on one machine.
	FailedTasks string
}

// Function is a [*Func] or an [*AggregateFunc].
type Function interface {
	addTo(functions ray.Functions) error
}

// served is what was passed to ServeIfWorker, once that has been called.
var served atomic.Pointer[[]Function]

// ServeIfWorker lets a program use [RayOptions]. Call it at the start of main, with every Go function that its
// queries call. Their names must differ.
//
// Each node runs a copy of the program, with no arguments. There ServeIfWorker serves tasks and never returns.
// In any other process it returns at once.
func ServeIfWorker(functions ...Function) {
	served.Store(new(slices.Clone(functions)))
	byName, _ := servedByName() // NewSession reports a mistake, before any worker starts
	ray.ServeIfWorker(byName)
}

func servedByName() (ray.Functions, error) {
	byName := ray.Functions{Scalars: map[string]function.Scalar{}, Aggregates: map[string]function.Aggregate{}}
	functions := served.Load()
	if functions == nil {
		return byName, errors.New("a program that uses Ray must call tailrace.ServeIfWorker at the start of main, as it is run on every node")
	}
	for _, f := range *functions {
		if err := f.addTo(byName); err != nil {
			return byName, fmt.Errorf("ServeIfWorker: %w", err)
		}
	}
	return byName, nil
}

func (f *Func) addTo(functions ray.Functions) error {
	return errors.Join(f.err, addOnce(functions.Scalars, f.scalar.Name, f.scalar))
}

func (f *AggregateFunc) addTo(functions ray.Functions) error {
	return errors.Join(f.err, addOnce(functions.Aggregates, f.aggregate.Name, f.aggregate))
}

func addOnce[F any](functions map[string]F, name string, f F) error {
	if _, taken := functions[name]; taken {
		return fmt.Errorf("two functions are named %q", name)
	}
	functions[name] = f
	return nil
}

// onWorkers refuses to send a function that the workers lack. They might have another of its name.
func onWorkers(f Function, name string) *function.Foreign {
	return &function.Foreign{Pack: func() ([]byte, error) {
		if functions := served.Load(); functions == nil || !slices.Contains(*functions, f) {
			return nil, ray.NotServed(name)
		}
		return nil, nil
	}}
}

func (s *Session) attach(options RayOptions) (err error) {
	if options.Address == "" {
		return nil
	}
	if _, err := servedByName(); err != nil {
		return err
	}
	s.ray, err = ray.Attach(context.Background(), s.engine, ray.Options{Address: options.Address, TLS: options.TLS, FailedTasks: options.FailedTasks})
	return err
}
