package cluster

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster/link"
	"github.com/tailrace-engine/tailrace/internal/cluster/schedule"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// peer is a worker as one job sees it. The job's lock guards it.
type peer struct {
	Node
	job     *job
	worker  *schedule.Worker
	flights map[task.Attempt]*flight

	outbox  task.Orders   // the next batch
	pending chan struct{} // holds a token while the outbox has anything; nil until the first order
	hangUp  context.CancelFunc
	placed  map[int]int // for each stage that it has been told of, how many of its files
	stages  map[int]bool
}

// dispatch hands the scheduler's orders to their workers.
func (j *job) dispatch() {
	orders := j.scheduler.Next()
	for _, a := range orders.Starts {
		j.peers[a.Worker].start(a)
	}
	for _, a := range orders.Cancels {
		if p := j.peers[a.Worker]; p != nil {
			p.order(func(o *task.Orders) { o.Cancels = append(o.Cancels, a.ID) })
		}
	}
	for _, a := range orders.Drops {
		if p, r := j.peers[a.Worker], j.runs[a.Stage.ID]; a.Stage.Streams && a.Number < r.delivered && r.streams[a.Number].Attempt == a {
			j.fail(r.cannotRepeat())
		} else if p != nil && !a.Stage.Streams {
			p.order(func(o *task.Orders) { o.Drops = append(o.Drops, a.ID) })
		}
	}
	j.askFleet()
}

func (p *peer) start(a *schedule.Attempt) {
	r := p.job.runs[a.Stage.ID]
	f := &flight{Attempt: a, peer: p, run: r, start: time.Now(), hide: p.job.runtime.Recorder.ShowRunning(r.profiled, p.Name)}
	if p.flights[a.ID], r.inFlight = f, r.inFlight+1; r.Output.Kind == task.Stream {
		if earlier := r.streams[a.Number]; earlier != nil {
			earlier.spool.release()
		}
		f.spool.account, r.streams[a.Number] = p.job.results, f
	}
	p.order(func(o *task.Orders) {
		if !p.stages[r.ID] {
			p.stages[r.ID], o.Stages = true, append(o.Stages, r.encoded)
		}
		for _, input := range a.Stage.Sources() {
			files := p.job.runs[input.ID].placed
			o.Placements, p.placed[input.ID] = append(o.Placements, files[p.placed[input.ID]:]...), len(files)
		}
		o.Starts = append(o.Starts, task.Start{Task: r.Shares[a.Number], Attempt: a.ID, Threads: p.worker.Threads()})
	})
}

// order adds to the next batch. The first order begins the conversation.
func (p *peer) order(add func(*task.Orders)) {
	if p.pending == nil {
		var ctx context.Context
		ctx, p.hangUp = context.WithCancel(p.job.talking)
		p.pending, p.stages, p.outbox.Query = make(chan struct{}, 1), map[int]bool{}, &p.job.query
		p.job.running.Go(func() {
			err := p.converse(ctx)
			p.job.update(func() { p.job.lose(p, link.Plain(err)) })
		})
	}
	add(&p.outbox)
	select {
	case p.pending <- struct{}{}:
	default:
	}
}

func (p *peer) converse(ctx context.Context) error {
	j := p.job
	conversation, err := j.workers.Converse(ctx, p.Address)
	if err != nil {
		return err
	}
	j.running.Go(func() { p.send(conversation) })
	for {
		var m task.Message
		switch err := conversation.Receive(&m); {
		case errors.Is(err, io.EOF):
			return errLeft
		case err != nil:
			return err
		case m.Notice != nil:
			wire.Notify(j.ctx, m.Notice.Kind, m.Notice.Payload)
		default:
			j.update(func() { p.hear(ctx, m) })
		}
	}
}

// send sends whatever has gathered while the last batch was on its way. A failure shows where messages are received.
func (p *peer) send(conversation *link.Conversation) {
	for {
		select {
		case <-p.pending:
		case <-conversation.Context().Done():
			return
		case <-p.job.finished:
			_ = conversation.Finish()
			return
		}
		p.job.mu.Lock()
		batch := p.outbox
		p.outbox = task.Orders{}
		p.job.mu.Unlock()
		if conversation.Send(batch) != nil {
			return
		}
	}
}

func (p *peer) hear(ctx context.Context, m task.Message) {
	if f := p.flights[m.Streaming]; f != nil {
		f.fetching = true
		p.job.running.Go(func() { f.fetch(ctx) })
	} else if m.Report != nil && p.flights[m.Report.Attempt] != nil {
		f := p.flights[m.Report.Attempt]
		f.report = m.Report
		f.conclude()
	}
}
