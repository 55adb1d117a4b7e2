package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	// minFetchers keeps a few cores busy when splits are small and a round trip is slow.
	minFetchers = 16
	// bytesPerFetcher bounds what is fetched ahead when memory is plentiful. More would only be held longer.
	bytesPerFetcher = 16 << 20
	// leadPerFetcher bounds it in splits, so that a run-time filter that tightens still saves reads.
	leadPerFetcher = 2
	// poolShare is the part of the pool that may be fetched ahead.
	poolShare = 4
)

// prefetcher is the waiting stage of a scan of remote files: a source that reads the bytes of splits
// ahead of the workers that decode them.
//
// Splits are given memory in order, so the oldest never waits for a younger one. A split that a worker
// has reached does not wait for memory at all: if there is none, its reader fetches as it goes.
type prefetcher struct {
	*source
	account  *memory.Account
	fetchers int
	claimed  atomic.Int64

	mu      sync.Mutex
	changed *sync.Cond
	fetches []fetch // by number in the scan
	turn    int     // the next split to be given memory
	reached int     // workers have come to the splits before this
	settled int     // the splits before this have all been read
	given   int64   // the rows of those
	held    int64
	err     error // why the stage has stopped
}

// fetch is one split's share of the stage. It is its fetcher's until it is done, and then its worker's.
type fetch struct {
	size     int64
	releases []func()
	err      error
	done     bool

	read bool
	rows int64
}

// drain reads the source into an outlet, with a waiting stage if any of its files is remote.
func (s *source) drain(ctx context.Context, to pipeline.Outlet) error {
	if !slices.ContainsFunc(s.Source.Files, storage.File.Remote) {
		return to.Drain(ctx, s, s.workers())
	}
	p := &prefetcher{
		source: s, account: s.query.Pool.Account("prefetch"),
		fetchers: max(minFetchers, 2*s.query.Threads), fetches: make([]fetch, s.Splits()),
	}
	p.changed = sync.NewCond(&p.mu)
	defer p.start(ctx)()
	return to.Drain(ctx, p, s.workers())
}

// start runs the fetchers. The function that it returns cancels them, waits, and frees what was not read.
func (p *prefetcher) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		if err := pipeline.Parallel(ctx, min(p.fetchers, len(p.fetches)), p.run); err != nil {
			p.update(func() { p.err = err })
		}
	})
	return func() {
		cancel()
		running.Wait()
		for number := range p.fetches {
			p.finish(number)
		}
	}
}

func (p *prefetcher) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

// await waits until ready, which runs under the lock, is true.
func (p *prefetcher) await(ctx context.Context, ready func() bool) error {
	defer context.AfterFunc(ctx, func() { p.update(func() {}) })()
	p.mu.Lock()
	defer p.mu.Unlock()
	for ctx.Err() == nil && p.err == nil {
		if ready() {
			return nil
		}
		p.changed.Wait()
	}
	return cmp.Or(ctx.Err(), p.err)
}

func (p *prefetcher) run(ctx context.Context) error {
	defer profile.During(ctx, profile.Idle)() // fetching costs the query only the time that a worker waits for it
	for {
		number := int(p.claimed.Add(1) - 1)
		if number >= len(p.fetches) {
			return nil
		}
		if err := p.await(ctx, func() bool { return p.isDue(number) }); err != nil {
			return err
		}
		extents, size := p.extents(ctx, p.Scan.Splits[number])
		if err := p.await(ctx, func() bool { return p.admit(number, size) }); err != nil {
			return err
		}
		f := &p.fetches[number]
		if f.size > 0 {
			f.err = p.load(ctx, f, extents)
		}
		p.update(func() { f.done = true })
	}
}

// isDue reports whether it is time to fetch a split. Under a limit the first may be enough, so the number that are
// fetched only doubles with those that have been read.
func (p *prefetcher) isDue(number int) bool {
	if p.Limit != operator.NoLimit && (p.hasEnough() || number > 2*p.settled) {
		return false
	}
	return number < p.reached+leadPerFetcher*p.fetchers
}

// hasEnough reports whether the first splits have given all the rows that are needed.
func (p *prefetcher) hasEnough() bool { return p.Limit != operator.NoLimit && p.given >= p.Limit }

// extents returns the remote bytes that a split needs, which is none if a run-time filter rules it out.
func (p *prefetcher) extents(ctx context.Context, split int) (extents []format.Extent, size int64) {
	for _, h := range p.Hints {
		filter := operator.Shared[hint.Slot](p.query, h.ID).Load()
		if filter != nil && !filter.MayMatch(p.table.Stats(split, p.Fields[expr.IndexOf(p.Columns, h.Column.ID)])) {
			return nil, 0
		}
	}
	for _, extent := range format.ExtentsOf(p.table, split, p.request(ctx)) {
		if extent.File.Remote() {
			extents, size = append(extents, extent), size+storage.PrefetchSize(extent.File, extent.Ranges)
		}
	}
	return extents, size
}

// admit takes a split's turn, and reports false if it must wait. The split's size stays 0 if it gets no memory.
func (p *prefetcher) admit(number int, size int64) bool {
	if number != p.turn {
		return false
	}
	share := p.account.Limit() / poolShare
	fits := p.held+size <= share && size <= p.account.Room()
	if number < p.reached {
		if !fits && (p.held > 0 || size > share) {
			size = 0
		}
	} else if size > 0 && (!fits || p.held+size > int64(p.fetchers)*bytesPerFetcher) {
		return false
	}
	p.fetches[number].size, p.held, p.turn = size, p.held+size, p.turn+1
	p.changed.Broadcast()
	return true
}

func (p *prefetcher) load(ctx context.Context, f *fetch, extents []format.Extent) error {
	f.releases = make([]func(), len(extents))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.fetchers)
	for i, extent := range extents {
		group.Go(func() (err error) {
			if f.releases[i], err = p.query.Tables.Env.Storage.Prefetch(ctx, extent.File, extent.Ranges, p.account); err != nil {
				return fmt.Errorf("%s: %w", extent.File.Path, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (p *prefetcher) finish(number int) {
	f := &p.fetches[number]
	for _, release := range f.releases {
		if release != nil {
			release()
		}
	}
	p.update(func() {
		p.held, f.size, f.releases, f.read = p.held-f.size, 0, nil, true
		for ; p.settled < len(p.fetches) && p.fetches[p.settled].read; p.settled++ {
			p.given += p.fetches[p.settled].rows
		}
	})
}

func (p *prefetcher) Open(w *pipeline.Worker) (pipeline.Reader, error) {
	reader, err := p.source.Open(w)
	if err != nil {
		return nil, err
	}
	return waitingReader{reader, p, w}, nil
}

// waitingReader reads a split once its bytes have come.
type waitingReader struct {
	pipeline.Reader
	stage  *prefetcher
	worker *pipeline.Worker
}

func (r waitingReader) Read(number int, push pipeline.Push) error {
	p, f := r.stage, &r.stage.fetches[number]
	p.update(func() { p.reached = max(p.reached, number+1) })
	var needless bool
	end := profile.During(r.worker.Context, profile.AwaitingStorage)
	err := p.await(r.worker.Context, func() bool { needless = p.hasEnough(); return needless || f.done })
	if end(); err != nil || needless {
		return err
	}
	defer p.finish(number)
	if f.err != nil {
		return f.err
	}
	return r.Reader.Read(number, func(b *vector.Batch) error {
		f.rows += int64(b.Len)
		return push(b)
	})
}
