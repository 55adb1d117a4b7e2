package ray

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/pyworker"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

const (
	workerVariable = "TAILRACE_RAY_WORKER"
	// greetingMark sets the greeting apart from what else a user's program prints.
	greetingMark = "tailrace worker: "
)

// assignment is a worker's first input.
type assignment struct {
	Host        string
	GPUs        float64
	Limits      engine.Limits
	Credentials credentials
	// The actor adds its own interpreter and sys.path.
	Python string   `json:",omitempty"`
	Path   []string `json:",omitempty"`
}

// greeting is a worker's answer.
type greeting struct {
	Release, Address string
	Memory           int64
}

// ServeIfWorker returns at once, unless an actor has started this process. Then it serves the driver's tasks until its
// input ends, and exits. It also exits after replaying a saved task, if the environment names one.
func ServeIfWorker(functions Functions) {
	saved := os.Getenv(replayVariable)
	if saved == "" && os.Getenv(workerVariable) == "" {
		return
	}
	_, _ = os.Unsetenv(workerVariable), os.Unsetenv(replayVariable) // its children are no workers
	var err error
	if saved != "" {
		err = Replay(context.Background(), saved, functions, defaultPython(), os.Stdout)
	} else {
		err = serve(functions)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(functions Functions) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // the actor may die first
	var a assignment
	if err := json.NewDecoder(os.Stdin).Decode(&a); err != nil {
		return fmt.Errorf("%s is set, but the input is no worker's assignment: %w", workerVariable, err)
	}
	config, err := a.Credentials.config()
	if err != nil {
		return err
	}
	home, err := os.Getwd()
	if err != nil {
		return err
	}
	if a.Limits.SpillDir != "" {
		if err := os.MkdirAll(a.Limits.SpillDir, 0o700); err != nil {
			return fmt.Errorf("the spill directory is of no use there: %w", err)
		}
	}
	python := pyworker.NewHost(a.Python, a.Path, home, a.Limits.Threads)
	defer python.Close()
	w, err := worker.Start(worker.Config{
		Host: a.Host, Secret: a.Credentials.Secret, TLS: config, Library: library{functions, python},
		Settings: engine.Settings{Threads: a.Limits.Threads, MemoryLimit: a.Limits.MemoryLimit, SpillDir: a.Limits.SpillDir, SpillLimit: a.Limits.SpillLimit},
		Enter:    entering(home),
	})
	if err != nil {
		return err
	}
	defer w.Close()
	engine.LimitHeap(w.MemoryLimit())
	engine.PaceHeap()
	text, err := json.Marshal(greeting{wire.Release, w.Address(), w.MemoryLimit()})
	if err != nil {
		return err
	}
	fmt.Printf("%s%s\n", greetingMark, text)
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	<-ctx.Done()
	return nil
}
