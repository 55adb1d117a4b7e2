package worker

import (
	"archive/zip"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tailrace-engine/tailrace/internal/cluster/link"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// Saved is a task that can be run again without its cluster. Its file is a ZIP archive of this as JSON, and of the rows
// that other tasks and the driver gave it. Those are in the engine's row format, so only the same release reads them.
type Saved struct {
	Release string
	Query   task.Query
	Stage   task.Stage
	Task    task.Task
}

const savedName = "task.json"

func (in input) name() string {
	if in.Pull != nil {
		return fmt.Sprintf("driver-%d/split-%d", in.Pull.Scan, in.Pull.Splits.From)
	}
	return fmt.Sprintf("stage-%d/maps-%d-%d-partitions-%d-%d", in.Stage, in.Maps.From, in.Maps.To, in.Partitions.From, in.Partitions.To)
}

// Save fetches the task's inputs from the given files, and writes all but its secrets to a new file.
func (s Saved) Save(ctx context.Context, path string, peers *link.Client, files []task.Placement) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	defer func() {
		if err = errors.Join(err, archive.Close(), file.Close()); err != nil {
			_ = os.Remove(path)
		}
	}()
	inputs, byName := fetcher{query: &s.Query, peers: peers, placed: placements{}.with(files)}, map[string]input{}
	bind(s.Stage.Fragments[s.Task.Fragment], s.Task, s.Stage.Tasks).Each(func(n *physical.Node) {
		for _, in := range inputsOf(n.Op) {
			byName[in.name()] = in
		}
	})
	for name, in := range byName {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name}) // frames are compressed already
		if err != nil {
			return err
		}
		chunks := gob.NewEncoder(entry)
		if err := inputs.fetch(ctx, in, func(frames []byte) error { return chunks.Encode(frames) }); err != nil {
			return err
		}
	}
	entry, err := archive.Create(savedName)
	if err != nil {
		return err
	}
	s.Release, s.Query.Keyring = wire.Release, s.Query.Keyring.WithoutSecrets()
	return json.NewEncoder(entry).Encode(s)
}

// Replay runs a saved task in this process, and returns how many rows it gives. They are thrown away, so it writes
// nothing, unless it is of a resumable job.
func Replay(ctx context.Context, path string, config Config) (rows int64, err error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return 0, fmt.Errorf("%s is not a saved task: %w", path, err)
	}
	defer archive.Close() //nolint:errcheck // it is only read
	s, err := load(archive)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	if s.Stage.Output.Kind == task.Stream {
		s.Stage.Output.Kind = task.Keep
	}
	fragment := &s.Stage.Fragments[s.Task.Fragment]
	if part, ok := fragment.Plan.Op.(*write.Part); ok && part.Write.Resumable == nil {
		fragment.Plan = fragment.Plan.Inputs[0]
	}
	w := &Worker{config: config, session: engine.NewSession(config.Settings)}
	defer w.session.Close()
	q := w.open(ctx, s.Query, func(m task.Message) {
		if m.Notice != nil {
			wire.Notify(ctx, m.Notice.Kind, m.Notice.Payload)
		}
	})
	defer q.close()
	q.stages[s.Stage.ID] = &s.Stage
	a := q.newAttempt(task.Start{Task: s.Task, Threads: w.session.Threads()}, func(_ context.Context, in input, take func([]byte) error) error {
		return readChunks(archive, in.name(), take)
	})
	if a.run(); a.report.Failure != nil {
		return 0, a.report.Failure
	}
	return a.report.Rows, nil
}

func load(archive *zip.ReadCloser) (s Saved, err error) {
	entry, err := archive.Open(savedName)
	if err != nil {
		return s, err
	}
	err = json.NewDecoder(entry).Decode(&s)
	if s.Release != wire.Release {
		return s, fmt.Errorf("the task was saved by release %q, and only that can replay it: this is %s", s.Release, wire.Release)
	}
	return s, err
}

func readChunks(archive *zip.ReadCloser, name string, take func([]byte) error) error {
	entry, err := archive.Open(name)
	if err != nil {
		return err
	}
	var frames []byte
	for chunks := gob.NewDecoder(entry); err == nil; {
		if err = chunks.Decode(&frames); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = take(frames)
		}
	}
	return err
}
