package cluster

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster/stage"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	// A task may be maxSpool ahead of the reader, or maxFlowing once its rows are being passed on.
	maxSpool, maxFlowing = 64 << 20, 4 << 20
	// spoolShare is the part of the driver's memory that spools take before they go to disk.
	spoolShare = 8
)

// spool is the chunks that have come from one attempt, and have not been passed on.
type spool struct {
	account  *memory.Account
	file     *memory.SpillFile
	chunks   []spooled
	size     int
	flowing  bool
	released bool
}

type spooled struct {
	data   []byte // or nil, if it is in the file
	offset int64
	size   int
}

func (s *spool) isFull() bool { return s.size >= maxSpool || s.flowing && s.size >= maxFlowing }

func (s *spool) add(data []byte) (err error) {
	chunk := spooled{size: len(data)}
	if s.flowing || s.account.Used() < min(s.account.Limit()/spoolShare, maxSpool) {
		chunk.data = data
		s.account.Charge(len(data))
	} else {
		if s.file == nil {
			s.file = s.account.NewSpillFile()
		}
		chunk.offset, err = s.file.Append(data)
	}
	s.chunks, s.size = append(s.chunks, chunk), s.size+len(data)
	return err
}

func (s *spool) take() (data []byte, err error) {
	chunk := s.chunks[0]
	s.chunks[0], s.chunks, s.size, s.flowing = spooled{}, s.chunks[1:], s.size-chunk.size, true
	if s.account.Charge(-len(chunk.data)); chunk.data == nil {
		chunk.data = make([]byte, chunk.size)
		_, err = s.file.ReadAt(chunk.data, chunk.offset)
	}
	return chunk.data, err
}

func (s *spool) release() {
	for _, chunk := range s.chunks {
		s.account.Charge(-len(chunk.data))
	}
	if s.file != nil {
		s.file.Close()
	}
	*s = spool{account: s.account, released: true}
}

// fetch spools the attempt's rows.
func (f *flight) fetch(ctx context.Context) {
	j := f.peer.job
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	next := j.workers.Get(ctx, f.peer.Address, task.Ticket{Query: j.query.ID, Stream: f.ID})
	chunk, err := next()
	for ; err == nil; chunk, err = next() {
		stale := false
		err = j.wait(func() bool {
			if stale = f.spool.released || !f.Counts(); !stale && f.spool.isFull() {
				return false
			}
			if !stale {
				j.failOn(f.spool.add(chunk))
				f.run.spooled += len(chunk)
				j.changed.Broadcast()
			}
			return true
		})
		if err != nil || stale {
			break
		}
	}
	j.update(func() {
		if f.fetching = false; !errors.Is(err, io.EOF) {
			f.broken = err
			if !f.landed { // it may still be waiting to be asked
				f.peer.order(func(o *task.Orders) { o.Cancels = append(o.Cancels, f.ID) })
			}
		}
		f.conclude()
	})
}

// stream pushes the rows of a stage in order, with as many tasks running ahead as there are places for. For a write
// it pushes none until all have finished, so that any may still run again. It does the same, as long as the rows
// are few, where one loss could undo all the tasks.
func (j *job) stream(s *stage.Stage, isWrite bool, push pipeline.Push) error {
	r := j.runs[s.ID]
	defer j.stop(r)
	if isWrite || s.IsFragile() {
		if err := j.holdBack(r, isWrite); err != nil {
			return err
		}
	}
	reader := row.NewFrameReader(expr.Types(s.Columns), j.results, j.runtime.BatchRows)
	defer reader.Release()
	for number := range s.Tasks {
		j.update(func() { r.scheduled.Demand(number + max(j.scheduler.Slots(r.scheduled), j.shape.Lanes)) })
		if err := j.deliver(r, number, reader, push); err != nil {
			return err
		}
	}
	return nil
}

// holdBack runs all the tasks of a stage, unless their rows turn out to be too many to hold.
func (j *job) holdBack(r *run, anyNumber bool) error {
	for finished, full := -1, false; finished < r.Tasks && !full; {
		j.update(func() {
			finished = r.scheduled.Finished()
			r.scheduled.Demand(finished + max(2*j.scheduler.Slots(r.scheduled), j.shape.Lanes))
		})
		err := j.wait(func() bool {
			full = !anyNumber && r.spooled >= maxSpool
			return full || finished == r.Tasks || r.scheduled.Finished() != finished
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// deliver pushes the rows of one task. Where another attempt would give the same, they go on as they come, and such an
// attempt carries on from there. Other rows wait for the end of their task, unless they are too many.
func (j *job) deliver(r *run, number int, reader *row.FrameReader, push pipeline.Push) error {
	var current *flight
	var given, skip int
	var rest vector.Batch
	emit := func(b *vector.Batch) error {
		if skip >= b.Len {
			skip -= b.Len
			return nil
		}
		if skip > 0 {
			b, skip = rest.Slice(b, skip, b.Len), 0
		}
		given += b.Len
		return push(b)
	}
	for {
		f, chunk, err := j.nextChunk(r, number)
		if err != nil {
			return err
		}
		if f != current && given > 0 && !r.Repeats {
			return r.cannotRepeat()
		} else if f != current {
			current, skip = f, given
		}
		if chunk == nil {
			return nil
		}
		if err = reader.Read(chunk, emit); err == nil {
			err = reader.Flush(emit)
		}
		if err != nil {
			return err
		}
	}
}

// nextChunk returns no chunk at the end of the task.
func (j *job) nextChunk(r *run, number int) (f *flight, chunk []byte, err error) {
	err = j.wait(func() bool {
		if f = r.streams[number]; f == nil || !f.Counts() {
			return false
		}
		done := r.scheduled.Done(number) != nil
		switch s := &f.spool; {
		case len(s.chunks) > 0 && (done || r.Repeats || s.flowing || s.isFull()):
			var unread error
			chunk, unread = s.take()
			j.failOn(unread)
			j.changed.Broadcast()
		case done:
			s.release()
			r.delivered = number + 1
		default:
			return false
		}
		return true
	})
	return f, chunk, err
}

// stop cancels a stage's tasks, and gives them some time to end, as they may be writing files.
func (j *job) stop(r *run) {
	late := false
	timer := time.AfterFunc(partingTime, func() { j.update(func() { late = true }) })
	defer timer.Stop()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.scheduler.Seal(r.scheduled)
	for _, f := range r.streams {
		if !f.landed {
			f.peer.order(func(o *task.Orders) { o.Cancels = append(o.Cancels, f.ID) })
		}
	}
	for j.changed.Broadcast(); r.inFlight > 0 && !late; {
		j.changed.Wait()
	}
}
