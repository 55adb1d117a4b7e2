package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// job is one run of tailrace sql or tailrace shell.
type job struct {
	script     string
	tables     map[string]string // paths, by name
	settings   engine.Settings
	format     string
	profile    string // the file for the last query's
	cpuProfile string
	ray        rayFlags
}

func (j *job) run(stdout, stderr io.Writer) (err error) {
	if j.cpuProfile != "" {
		var samples bytes.Buffer
		if err := pprof.StartCPUProfile(&samples); err != nil {
			return err
		}
		defer func() {
			pprof.StopCPUProfile()
			err = errors.Join(err, os.WriteFile(j.cpuProfile, samples.Bytes(), 0o666))
		}()
	}

	return interruptible(func(ctx context.Context) error {
		return j.inSession(ctx, func(session *engine.Session) error { return j.execute(ctx, session, j.script, stdout, stderr) })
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

// inSession does some work in a session that has the job's settings and tables.
func (j *job) inSession(ctx context.Context, work func(*engine.Session) error) error {
	session := engine.NewSession(j.settings)
	defer session.Close()
	for name, path := range j.tables {
		session.Register(name, engine.Path(path))
	}
	leave, err := j.ray.attach(ctx, session)
	if err != nil {
		return err
	}
	defer leave()
	return work(session)
}

// execute runs the statements of a script in turn, until one fails.
func (j *job) execute(ctx context.Context, session *engine.Session, script string, stdout, stderr io.Writer) error {
	statements, err := sql.Parse(script)
	for i := 0; err == nil && i < len(statements); i++ {
		engine.LimitHeap(session.Pool().Limit()) // which SET may have changed
		err = j.executeOne(ctx, session, statements[i], stdout, stderr)
	}
	if isClosedPipe(err) {
		return nil
	}
	return withExcerpt(err, script)
}

func (j *job) executeOne(ctx context.Context, session *engine.Session, statement sql.Statement, stdout, stderr io.Writer) error {
	ctx, bars := withProgress(ctx, stdout, stderr)
	defer bars.stop()
	var skipped []format.Skipped
	defer func() { reportSkipped(bars, skipped) }()
	ctx = engine.WithBadRows(withCountsOn(ctx, bars), func(file format.Skipped) { skipped = append(skipped, file) })
	ctx = write.WithProgress(ctx, func(p write.Progress) { _, _ = fmt.Fprintf(bars, "tailrace: %s\n", p) })
	var unsaved error
	if j.profile != "" {
		ctx = engine.Watch(ctx, engine.Watcher{Ended: func(p *profile.Profile) { unsaved = p.Save(j.profile) }})
	}
	result, err := session.Execute(ctx, statement)
	if err == nil && result.Batches != nil {
		if _, ok := terminalOf(stdout); ok && (j.format != "table" || result.IsPlan) {
			result.Batches = bars.until(result.Batches)
		}
		err = printResult(ctx, stdout, j.format, result)
	}
	return cmp.Or(err, unsaved)
}
