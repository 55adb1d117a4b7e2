package ray

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/pyworker"
)

// replayVariable names a saved task, which a program then replays in place of serving.
const replayVariable = "TAILRACE_REPLAY"

// Replay runs a saved task on one thread of this process, with the program's Go functions and the given Python.
func Replay(ctx context.Context, path string, functions Functions, python string, out io.Writer) error {
	home, err := os.Getwd()
	if err != nil {
		return err
	}
	host := pyworker.NewHost(python, nil, home, 1)
	defer host.Close()
	rows, err := worker.Replay(ctx, path, worker.Config{Settings: engine.Settings{Threads: 1}, Library: library{functions, host}, Enter: entering(home)})
	if err == nil {
		_, err = fmt.Fprintf(out, "The task has finished, with %d rows.\n", rows)
	}
	return err
}

// entering returns a function that changes to the driver's directory, or else to home. Only a relative path needs it,
// and that will be reported as missing.
func entering(home string) func(dir string) {
	return func(dir string) {
		if os.Chdir(dir) != nil {
			_ = os.Chdir(home)
		}
	}
}
