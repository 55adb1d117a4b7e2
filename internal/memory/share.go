package memory

import (
	"context"
	"time"
)

const (
	// fullShare is enough for any query to spill at a good pace. While each has as much, another starts at once.
	fullShare = 32 << 20
	// admitEvery is how long a query that has just started is given to show what it takes.
	admitEvery = 20 * time.Millisecond
)

// Enter returns the pool as one query sees it: its accounts together get an equal share with each other query's.
// The query must Leave.
//
// When shares are small already, queries start one at a time in the order in which they came, each once the pool
// has room. Those that run may be waiting for the newcomer, as when a loop over one result runs another query. So
// it also starts when they stand still, and waiting cannot deadlock.
func (p *Pool) Enter(ctx context.Context) (*Pool, error) {
	if n := p.queries.Add(1); n > max(2, p.Limit()/fullShare) {
		p.queries.Add(-1)
		if err := p.awaitRoom(ctx); err != nil {
			return nil, err
		}
	}
	return &Pool{budget: p.budget, own: new(Usage)}, nil
}

func (p *Pool) awaitRoom(ctx context.Context) error {
	select {
	case p.door <- struct{}{}:
		defer func() { <-p.door }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for p.queries.Load() >= 2 {
		before, _ := p.activity()
		select {
		case <-time.After(admitEvery):
		case <-p.left:
			before = -1
		case <-ctx.Done():
		}
		if err := ctx.Err(); err != nil { // whichever came first
			return err
		}
		if now, used := p.activity(); now == before || used <= p.Limit()/2 {
			break
		}
	}
	p.queries.Add(1)
	return nil
}

func (p *Pool) activity() (changes, used int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.changes, p.used
}

// Stay keeps the free blocks for work that enters many times, until the function that it returns is called.
func (p *Pool) Stay() (end func()) {
	p.stays.Add(1)
	return func() {
		p.stays.Add(-1)
		p.trimIfIdle()
	}
}

// trimIfIdle lets go of the free blocks, since an idle session should hold no memory.
func (p *Pool) trimIfIdle() {
	if p.queries.Load() == 0 && p.stays.Load() == 0 {
		p.Trim()
	}
}

// Leave ends a query.
func (p *Pool) Leave() {
	p.queries.Add(-1)
	p.trimIfIdle()
	select {
	case p.left <- struct{}{}:
	default:
	}
}

// Share returns how much of the pool each running query may plan on.
func (p *Pool) Share() int64 { return p.Limit() / max(p.queries.Load(), 1) }
