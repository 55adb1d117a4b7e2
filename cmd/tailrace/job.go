package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"syscall"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// job is one run of tailrace sql.
type job struct {
	script          string
	tables          map[string]string // paths, by name
	settings        engine.Settings
	print           printer.Func
	printsPlansBare bool
	cpuProfile      string
}

func (j *job) run(stdout, stderr io.Writer) (err error) {
	if j.cpuProfile != "" {
		var profile bytes.Buffer
		if err := pprof.StartCPUProfile(&profile); err != nil {
			return err
		}
		defer func() {
			pprof.StopCPUProfile()
			err = errors.Join(err, os.WriteFile(j.cpuProfile, profile.Bytes(), 0o666))
		}()
	}

	return interruptible(func(ctx context.Context) error {
		if err := j.execute(ctx, interruptibleWriter{ctx, stdout}, stderr); err != nil && !isClosedPipe(err) {
			return withExcerpt(err, j.script)
		}
		return nil
	})
}

// interruptible makes a signal end the work and not the process, so that files are cleared away. A second one is not caught.
func interruptible(work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	signal.Ignore(syscall.SIGPIPE)
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

func (j *job) execute(ctx context.Context, stdout, stderr io.Writer) error {
	statements, err := sql.Parse(j.script)
	if err != nil {
		return err
	}
	session := engine.NewSession(j.settings)
	defer session.Close()
	defer runtime.KeepAlive(ballast(session.Pool().Limit()))
	for name, path := range j.tables {
		session.Register(name, engine.Path(path))
	}
	for _, statement := range statements {
		limitHeap(session.Pool().Limit()) // which SET may have changed
		var skipped []format.Skipped
		ctx := engine.WithBadRows(withCountsOn(ctx, stderr), func(file format.Skipped) { skipped = append(skipped, file) })
		ctx = write.WithProgress(ctx, func(p write.Progress) { _, _ = fmt.Fprintf(stderr, "tailrace: %s\n", p) })
		result, err := session.Execute(ctx, statement)
		switch {
		case err != nil, result.Batches == nil:
		case result.IsPlan && j.printsPlansBare:
			err = printer.Lines(stdout, result.Schema, result.Batches)
		default:
			err = j.print(stdout, result.Schema, result.Batches)
		}
		if reportSkipped(stderr, skipped); err != nil {
			return err
		}
	}
	return nil
}

// ballast counts as live heap but is never touched, so it takes no memory. Without it the collector would run
// several times in a query's first few megabytes, which is a tenth of a short one's time.
func ballast(poolLimit int64) []byte { return make([]byte, min(32<<20, poolLimit/256)) }

// limitHeap makes the garbage collector work harder before the process outgrows its promise of 1.25 times
// the pool plus 48 MiB. The margin is for the program's code, and for the limit being soft.
func limitHeap(poolLimit int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(poolLimit + poolLimit/8 + 18<<20)
	}
}

// isClosedPipe reports whether the reader of our output has gone, as head does when it has seen enough.
func isClosedPipe(err error) bool {
	const windowsNoData = syscall.Errno(232) // ERROR_NO_DATA, and no error number anywhere else
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, windowsNoData)
}

// interruptibleWriter gives up on a write when the context ends. A full pipe, as to a pager, would otherwise
// hold off Ctrl-C. The abandoned write ends with the process.
type interruptibleWriter struct {
	ctx context.Context
	w   io.Writer
}

func (w interruptibleWriter) Write(p []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = w.w.Write(p)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-w.ctx.Done():
		return 0, w.ctx.Err()
	}
}
