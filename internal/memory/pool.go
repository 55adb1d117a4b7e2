// Package memory is the one pool of blocks that all queries of a session draw on, and the files that
// they spill to.
//
// Whatever grows with the input takes its memory from an [Account]. Taking never fails, so inner loops
// have no error paths. Instead an operator asks [Account.Fits] before each batch, and a refusal means
// spill or wait. The pool can therefore be overdrawn, but only by one batch's growth for each worker.
//
// Queries that run at the same time get equal shares: see [Pool.Enter].
//
// Blocks hold no pointers, so the garbage collector never scans them, and they are recycled by size, so
// it seldom runs.
package memory

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// Pool is a memory budget and the free blocks within it. It is safe for concurrent use.
type Pool struct {
	*budget
	own   *Usage // of the query whose view this is: see Enter
	usage *Usage // or nil: see Counting
}

type budget struct {
	limit atomic.Int64
	disk  disk
	fail  func(Step) error

	queries, stays atomic.Int64
	door, left     chan struct{} // held by the first query that waits to enter; a signal to it

	mu      sync.Mutex
	used    int64
	peak    int64
	changes int64            // to used
	idle    int64            // bytes in free
	free    map[int][][]byte // by capacity
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool {
	p := &Pool{own: new(Usage), budget: &budget{free: map[int][][]byte{}, door: make(chan struct{}, 1), left: make(chan struct{})}}
	p.SetLimit(limit)
	return p
}

// SetLimit changes the pool's size. What is taken beyond it stays taken.
func (p *Pool) SetLimit(limit int64) { p.limit.Store(limit) }

// Limit returns the pool's size.
func (p *Pool) Limit() int64 { return p.limit.Load() }

// Used returns how many bytes are taken now.
func (p *Pool) Used() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.used
}

// Peak returns the most bytes that were ever taken at once.
func (p *Pool) Peak() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.peak
}

// Trim hands the free blocks to the garbage collector.
func (p *Pool) Trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trim(0)
}

func (p *Pool) trim(keep int64) {
	for size, blocks := range p.free {
		if p.idle <= keep {
			return
		}
		n := min(len(blocks), int(p.idle-keep-1)/size+1)
		clear(blocks[len(blocks)-n:])
		p.idle, p.free[size] = p.idle-int64(size*n), blocks[:len(blocks)-n]
	}
}

const minBlock = 1 << 10

// blockSize rounds n up to one of four sizes between powers of two, so that blocks are alike enough to
// recycle and waste at most a fifth.
func blockSize(n int) int {
	if n <= minBlock {
		return minBlock
	}
	step := 1 << (bits.Len(uint(n-1)) - 3)
	return (n + step - 1) &^ (step - 1)
}

// take charges size bytes, and returns a free block of that size if there is one.
func (p *Pool) take(size int) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	var block []byte
	if blocks := p.free[size]; len(blocks) > 0 {
		last := len(blocks) - 1
		block, blocks[last] = blocks[last], nil
		p.free[size] = blocks[:last]
		p.idle -= int64(size)
	}
	p.chargeLocked(int64(size))
	return block
}

func (p *Pool) give(block []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.used -= int64(cap(block))
	p.own.add(-int64(cap(block)))
	p.usage.add(-int64(cap(block)))
	if p.idle+int64(cap(block)) <= p.mostIdle() {
		p.idle += int64(cap(block))
		p.free[cap(block)] = append(p.free[cap(block)], block)
	}
}

func (p *Pool) charge(n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.chargeLocked(n)
}

func (p *Pool) chargeLocked(n int64) {
	p.used += n
	p.changes++
	p.own.add(n)
	p.usage.add(n)
	p.peak = max(p.peak, p.used)
	if p.idle > p.mostIdle() {
		p.trim(p.mostIdle())
	}
}

// mostIdle is how many bytes of free blocks may be kept. A full pool keeps a few too, or else every block that an
// operator takes and gives back would be garbage. Blocks of sizes that are no longer wanted must not add much to the peak.
func (p *Pool) mostIdle() int64 {
	const harmless = 12 << 20
	limit := p.Limit()
	return min(max(limit-limit/16-p.used, limit/16), max(p.peak-p.used, p.peak/16, harmless))
}
