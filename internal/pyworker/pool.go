package pyworker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	// idleLife is how long a shared worker waits for another query.
	idleLife = 2 * time.Minute
	// patience is how long a call waits for a shared worker, when there is one for each thread, before it starts
	// another. So quick functions take turns, and a chain of ones that sleep still overlaps.
	patience = 250 * time.Millisecond
	// crowd is the most shared workers for each thread, unless all of them are stuck.
	crowd = 4
)

// Pool starts, shares and stops workers.
type Pool struct {
	threads func() int
	running sync.WaitGroup

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced when a worker becomes free or exits
	setting  *Setting
	workers  []*worker // including those that are stopping
	lastID   int64
	closed   bool
	lastFree time.Time // when a shared worker last finished a call
	machine  machine
}

// Crew is an [Owner] in a pool.
type Crew struct {
	Owner
	pool *Pool
	id   int64
	// These are under the pool's lock.
	holders int               // itself until it is dropped, and its functions and calls
	users   []context.Context // of the stages that have needed its GPUs
}

// worker is a process as the pool sees it.
type worker struct {
	*process
	crew    *Crew    // nil if it is shared
	born    *Setting // with which it started
	gpus    []string
	threads int // for native libraries

	// These are under the pool's lock.
	calls    int
	async    *Crew // whose calls those are, if they are async
	retiring bool  // it takes no more calls
	idle     *time.Timer

	sending sync.Mutex
	setting *Setting
	knows   map[int64]bool // owners and functions
}

// NewPool returns a pool that has no workers yet, for an engine whose number of threads may change.
func NewPool(threads func() int) *Pool {
	return &Pool{threads: threads, changed: make(chan struct{})}
}

// Settle sets what functions see from now on. It must be called before any runs.
func (p *Pool) Settle(setting Setting) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.setting = &setting
	p.retireAll(func(w *worker) bool {
		return w.born.Modules != setting.Modules || !slices.Equal(w.born.Python, setting.Python)
	})
}

// Close stops all workers, and waits for them. No query may be running.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for _, w := range p.workers {
		w.stop()
	}
	p.mu.Unlock()
	p.running.Wait()
}

// Hire returns the crew of an owner. Its workers start when they are needed.
func (p *Pool) Hire(owner Owner) *Crew {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastID++
	return &Crew{Owner: owner, pool: p, id: p.lastID, holders: 1}
}

// Drop stops the crew's workers once none of its functions is left.
func (c *Crew) Drop() {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	c.letGo()
}

func (c *Crew) letGo() {
	if c.holders--; c.holders == 0 {
		c.pool.retireAll(func(w *worker) bool { return w.crew == c })
		c.pool.forget(c.id)
	}
}

// forget has the workers free an owner or a function. A busy one does not hold up the caller.
func (p *Pool) forget(id int64) {
	for _, w := range p.workers {
		p.running.Go(func() { w.forget(id) })
	}
}

// own returns the crew if it has workers of its own, and nil if it uses the shared ones.
func (c *Crew) own() *Crew {
	if len(c.Code) > 0 || c.GPUs > 0 || c.CPUs > 1 {
		return c
	}
	return nil
}

// size returns how many of its calls that are not async may run at once.
func (c *Crew) size() int {
	switch threads := c.pool.threads(); {
	case c.Concurrency > 0:
		return c.Concurrency
	case c.GPUs > 0:
		return max(1, c.fits(len(c.pool.visibleGPUs())))
	case c.CPUs > 0:
		return max(1, min(int(float64(threads)/c.CPUs), crowd*threads))
	default:
		return threads
	}
}

// acquire returns a worker for one call, and the setting that the call is to see.
func (c *Crew) acquire(ctx context.Context, async bool) (*worker, *Setting, error) {
	p, size, since := c.pool, c.size(), time.Now()
	if async {
		size = 1
	}
	gpus, err := c.checkGPUs(size)
	for err == nil {
		p.mu.Lock()
		setting, changed := p.setting, p.changed
		var w *worker
		if w, err = c.find(ctx, async, size, since, gpus); w != nil {
			w.calls, w.async = w.calls+1, nil
			if c.holders++; async {
				w.async = c
			}
			p.mu.Unlock()
			return w, setting, nil
		}
		if p.mu.Unlock(); err == nil {
			select {
			case <-changed:
			case <-time.After(patience):
			case <-ctx.Done():
			}
			err = ctx.Err()
		}
	}
	return nil, nil, err
}

// find returns a worker that can take a call which has waited since the given time, or nil if it is to wait on.
func (c *Crew) find(ctx context.Context, async bool, size int, since time.Time, gpus []string) (*worker, error) {
	p := c.pool
	if p.closed || p.setting == nil {
		return nil, errors.New("there is no Python to run it")
	}
	c.noteUser(ctx)
	var free *worker
	var count, leaving int
	var starting bool // more workers would only slow down those that are not up yet
	for _, w := range p.workers {
		switch {
		case w.crew != c.own():
		case async && w.calls > 0 && w.async == c && !w.retiring: // one loop, so that one count bounds its coroutines
			return w, nil
		case w.retiring:
			leaving++
		default:
			starting = starting || !w.up.Load()
			if count++; w.calls == 0 && free == nil {
				free = w
			}
		}
	}
	if free != nil {
		return free, nil
	}
	full := count+leaving >= size
	if c.own() == nil {
		size = max(size, p.threads())
		full = count >= size && (starting || time.Since(since) < patience || count >= crowd*size && p.lastFree.After(since))
	}
	if full {
		return nil, nil
	}
	if c.GPUs > 0 {
		var err error
		if gpus, err = c.claimGPUs(gpus, count); gpus == nil {
			return nil, err
		}
	}
	return p.start(&worker{crew: c.own(), born: p.setting, gpus: gpus, threads: max(1, p.threads()/size), knows: map[int64]bool{}})
}

func (p *Pool) start(w *worker) (_ *worker, err error) {
	p.running.Add(1)
	w.process, err = start(string(w.born.Python), w.firstEnv(), func() {
		defer p.running.Done()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.workers = slices.DeleteFunc(p.workers, func(other *worker) bool { return other == w })
		w.idle.Stop()
		p.announce()
	})
	if err != nil {
		p.running.Done()
		return nil, err
	}
	w.idle = time.AfterFunc(idleLife, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if w.crew == nil && w.calls == 0 {
			w.retire()
		}
	})
	p.workers = append(p.workers, w)
	return w, nil
}

// release ends a call. A worker that did not answer it is not used again.
func (c *Crew) release(w *worker, answered bool) {
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.calls--; w.retiring || !answered {
		w.retire()
	} else if w.crew == nil {
		p.lastFree = time.Now()
		w.idle.Reset(idleLife)
	}
	c.letGo()
	p.announce()
}

func (p *Pool) announce() {
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *Pool) retireAll(chosen func(*worker) bool) {
	for _, w := range p.workers {
		if chosen(w) {
			w.retire()
		}
	}
}

// retire stops a worker as soon as it has no call.
func (w *worker) retire() {
	if w.retiring = true; w.calls == 0 {
		w.stop()
	}
}
