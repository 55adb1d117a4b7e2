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
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/row"
)

// fetcher gets a task's inputs from where they are on the cluster.
type fetcher struct {
	query  *task.Query
	peers  *link.Client
	placed placements
	// The files at its own address need no network.
	own  string
	read func(task.Files) (next link.Chunks, release func())
}

func (f fetcher) fetch(ctx context.Context, in input, take func([]byte) error) error {
	if in.Pull != nil {
		return f.pull(ctx, in.Pull, take)
	}
	files := f.placed[in.Stage][in.Maps.From:in.Maps.To]
	if !in.InOrder {
		files = f.byHolder(files)
	}
	return f.files(ctx, files, in.Partitions, take)
}

func (f fetcher) pull(ctx context.Context, pull *task.Pull, take func([]byte) error) error {
	next := waiting(ctx, f.peers.Get(ctx, f.query.Driver, task.Ticket{Query: f.query.ID, Pull: pull}))
	for {
		frames, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("from the driver at %s: %w", f.query.Driver, err)
		}
		if err := take(frames); err != nil {
			return err
		}
	}
}

// waiting has the profile count the time that chunks take to come.
func waiting(ctx context.Context, next link.Chunks) link.Chunks {
	return func() ([]byte, error) {
		defer profile.During(ctx, profile.AwaitingInput)()
		return next()
	}
}

// byHolder puts the files of each worker together. They start with this one's, so that not all tasks ask the same first.
func (f fetcher) byHolder(files []task.Placement) []task.Placement {
	files = slices.Clone(files)
	slices.SortStableFunc(files, func(a, b task.Placement) int { return cmp.Compare(a.Address, b.Address) })
	own, _ := slices.BinarySearchFunc(files, f.own, func(p task.Placement, own string) int { return cmp.Compare(p.Address, own) })
	return slices.Concat(files[own:], files[:own])
}

// holder is the one request that a split makes of a worker.
type holder struct {
	wanted task.Files
	next   link.Chunks
	rest   []byte // of the last chunk
}

// files takes some partitions of each file in turn.
func (f fetcher) files(ctx context.Context, files []task.Placement, partitions task.Span, take func([]byte) error) error {
	holders := map[string]*holder{}
	for _, file := range files {
		if holders[file.Address] == nil {
			holders[file.Address] = &holder{wanted: task.Files{Partitions: partitions}}
		}
		holders[file.Address].wanted.Attempts = append(holders[file.Address].wanted.Attempts, file.File)
	}
	for _, file := range files {
		h := holders[file.Address]
		if h.next == nil && file.Address == f.own {
			var release func()
			h.next, release = f.read(h.wanted)
			defer release()
		} else if h.next == nil {
			h.next = waiting(ctx, f.peers.Get(ctx, file.Address, task.Ticket{Query: f.query.ID, Files: &h.wanted}))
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
	return nil
}

type unreadableError struct {
	task.Unreadable
	cause error
}

func (e unreadableError) Error() string {
	return fmt.Sprintf("cannot read the rows of stage %d from the worker at %s: %v", e.Stage, e.Address, e.cause)
}
