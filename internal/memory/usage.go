package memory

import "sync/atomic"

// Usage counts what the accounts of one view of a pool take. It may be read at any time.
type Usage struct{ used, peak, spilled atomic.Int64 }

// Peak returns the most bytes that they held at once.
func (u *Usage) Peak() int64 { return u.peak.Load() }

// Spilled returns how many bytes they have written to spill files.
func (u *Usage) Spilled() int64 { return u.spilled.Load() }

// add is called under the pool's lock.
func (u *Usage) add(n int64) {
	if u == nil {
		return
	}
	if used := u.used.Add(n); used > u.peak.Load() {
		u.peak.Store(used)
	}
}

// Counting returns a view of the same query's pool that also counts in usage.
func (p *Pool) Counting(usage *Usage) *Pool { return &Pool{budget: p.budget, own: p.own, usage: usage} }

// TakePeak returns the most that the query has held since the last call.
func (p *Pool) TakePeak() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.own.peak.Swap(p.own.used.Load())
}
