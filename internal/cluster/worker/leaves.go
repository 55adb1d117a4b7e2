package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/cluster/link"
	"github.com/tailrace-engine/tailrace/internal/cluster/shuffle"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/row"
)

// frameSource is a source whose splits come as frames.
type frameSource struct {
	query   *operator.Query
	columns []expr.Column
	splits  int
	fetch   func(ctx context.Context, split int, take func(frames []byte) error) error
}

func (s frameSource) Splits() int { return s.splits }

func (s frameSource) Open(w *pipeline.Worker) (pipeline.Reader, error) {
	reader := row.NewFrameReader(expr.Types(s.columns), s.query.Pool.Account("shuffle"), s.query.BatchRows)
	return pipeline.ReadFunc(func(split int, push pipeline.Push) error {
		ctx, cancel := context.WithCancel(w.Context)
		defer cancel()
		defer reader.Release()
		if err := s.fetch(ctx, split, func(frames []byte) error { return reader.Read(frames, push) }); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		return reader.Flush(push)
	}), nil
}

// Pull implements [task.Leaves].
func (a *attempt) Pull(q *operator.Query, p *task.Pull, columns []expr.Column) pipeline.Source {
	return frameSource{q, columns, p.Splits.Len(), func(ctx context.Context, split int, take func([]byte) error) error {
		one := &task.Pull{Scan: p.Scan, Splits: task.Span{From: p.Splits.From + split, To: p.Splits.From + split + 1}}
		next := waiting(ctx, a.query.worker.peers.Get(ctx, a.query.Driver, task.Ticket{Query: a.query.ID, Pull: one}))
		for {
			frames, err := next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return fmt.Errorf("from the driver at %s: %w", a.query.Driver, err)
			}
			if err := take(frames); err != nil {
				return err
			}
		}
	}}
}

// waiting has the profile count the time that chunks take to come.
func waiting(ctx context.Context, next link.Chunks) link.Chunks {
	return func() ([]byte, error) {
		defer profile.During(ctx, profile.AwaitingInput)()
		return next()
	}
}

// Receive implements [task.Leaves].
func (a *attempt) Receive(q *operator.Query, r *task.Receive, columns []expr.Column) pipeline.Source {
	return frameSource{q, columns, len(r.Pieces), func(ctx context.Context, split int, take func([]byte) error) error {
		piece := r.Pieces[split]
		files := a.placed[r.Stage][piece.Maps.From:piece.Maps.To]
		if !r.InOrder {
			files = a.byHolder(files)
		}
		return a.fetch(ctx, files, piece.Partitions, take)
	}}
}

// byHolder puts the files of each worker together. They start with this one's, so that not all tasks ask the same first.
func (a *attempt) byHolder(files []task.Placement) []task.Placement {
	files = slices.Clone(files)
	slices.SortStableFunc(files, func(a, b task.Placement) int { return cmp.Compare(a.Address, b.Address) })
	own, _ := slices.BinarySearchFunc(files, a.query.worker.Address(), func(p task.Placement, own string) int { return cmp.Compare(p.Address, own) })
	return slices.Concat(files[own:], files[:own])
}

// holder is the one request that a split makes of a worker.
type holder struct {
	wanted task.Files
	next   link.Chunks
	rest   []byte // of the last chunk
}

// fetch takes some partitions of each file in turn.
func (a *attempt) fetch(ctx context.Context, files []task.Placement, partitions task.Span, take func([]byte) error) error {
	holders := map[string]*holder{}
	for _, file := range files {
		if holders[file.Address] == nil {
			holders[file.Address] = &holder{wanted: task.Files{Partitions: partitions}}
		}
		holders[file.Address].wanted.Attempts = append(holders[file.Address].wanted.Attempts, file.File)
	}
	for _, file := range files {
		h, q := holders[file.Address], a.query
		if h.next == nil && file.Address == q.worker.Address() {
			var release func()
			h.next, release = q.read(h.wanted)
			defer release()
		} else if h.next == nil {
			h.next = waiting(ctx, q.worker.peers.Get(ctx, file.Address, task.Ticket{Query: q.ID, Files: &h.wanted}))
		}
		if err := h.takeFile(file, take); err != nil {
			return err
		}
	}
	return nil
}

func (h *holder) takeFile(file task.Placement, take func([]byte) error) (err error) {
	unreadable := func(cause error) error {
		return unreadableError{task.Unreadable{Stage: file.Stage, Address: file.Address}, cause}
	}
	for ended := false; !ended; {
		if len(h.rest) == 0 {
			if h.rest, err = h.next(); err != nil {
				return unreadable(err)
			}
		}
		var frames []byte
		frames, h.rest, ended = shuffle.CutAtEnd(h.rest)
		if err := take(frames); errors.Is(err, row.ErrDamagedFrame) {
			return unreadable(err)
		} else if err != nil {
			return err
		}
	}
	if len(h.rest) == 0 {
		h.rest = nil // and with it the chunk
	}
	return nil
}
