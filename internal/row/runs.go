package row

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

// Runs is rows in sorted runs, in memory or on disk, which a [Merge] reads as one sequence. Their layout is as
// for [Table.Sort]. Many goroutines may add runs at once.
type Runs struct {
	// Only the rows from Offset up to End, in order, are wanted.
	Offset, End int
	// Leading, if set, returns the start of a row's key. Rows that share it stay in one split of the merge.
	Leading func(*Table, Ref) []byte
	// Eager takes every chance to cut the merge up and to add passes, so that few rows test both.
	Eager bool

	layout  *Layout
	account *memory.Account
	file    *memory.SpillFile
	charged atomic.Int64 // for the descriptions of spilled blocks

	mu       sync.Mutex
	table    *Table // the rows of the resident runs
	resident []memory.Array[Entry]
	spilled  []run
}

// run is the blocks of a spilled run, in order.
type run []*runBlock

// runBlock is loaded once, and shared by all the splits of a merge that have rows in it.
type runBlock struct {
	Block
	first               fence
	before              int // rows of its run
	fromSplit, endSplit int

	mu     sync.Mutex
	users  int
	loaded *Block
}

// overhead is the memory that a block takes even while it is spilled.
func (b *runBlock) overhead() int { return int(unsafe.Sizeof(*b)+unsafe.Sizeof(b)) + cap(b.first.key) }

func (r *Runs) charge(n int) {
	r.charged.Add(int64(n))
	r.account.Charge(n)
}

// forget lets go of runs that have been merged into another.
func (r *Runs) forget(runs []run) {
	for _, run := range runs {
		for _, block := range run {
			r.charge(-block.overhead())
		}
	}
	clear(runs)
}

// fence is a row's place in the order, as far as a short part of its key tells.
type fence struct {
	key     []byte
	header  uint64 // 0 if the key has been cut short
	leading int
}

const maxFence = 256

func (f fence) compare(other fence) int {
	return cmp.Or(bytes.Compare(f.key, other.key), cmp.Compare(f.header, other.header))
}

// fenceOf borrows the row's key.
func (t *Table) fenceOf(ref Ref) fence {
	key := t.bytesAt(ref, headerWidth)
	if len(key) >= maxFence {
		return fence{key: key[:maxFence]}
	}
	return fence{key: key, header: *t.Header(ref)}
}

// keepFence keeps only as much of a row's key as tells it from that of the row before, if that is given.
func (r *Runs) keepFence(t *Table, ref Ref, before []byte) fence {
	f := t.fenceOf(ref)
	for i := range min(len(before), len(f.key)) {
		if before[i] != f.key[i] {
			f = fence{key: f.key[:i+1]}
			break
		}
	}
	if f.key = bytes.Clone(f.key); r.Leading != nil {
		f.leading = min(len(r.Leading(t, ref)), len(f.key))
	}
	return f
}

// NewRuns returns no runs, of which all rows are wanted. They must be released.
func NewRuns(layout *Layout, account *memory.Account) *Runs {
	return &Runs{End: math.MaxInt, layout: layout, account: account, file: account.NewSpillFile(), table: NewTable(layout, account)}
}

// Keep takes over a table's rows and their sorted entries, as a run in memory.
func (r *Runs) Keep(t *Table, entries memory.Array[Entry]) {
	r.mu.Lock()
	shift := r.table.Absorb(t)
	r.resident = append(r.resident, entries)
	r.mu.Unlock()
	for i := range entries.Items {
		entries.Items[i].Ref += shift
	}
}

// Spill writes the rows of t that the sorted entries stand for to disk, as a run.
func (r *Runs) Spill(ctx context.Context, t *Table, entries []Entry) error {
	w := r.newRunWriter(ctx, t)
	defer w.staged.Release()
	if err := t.InBatches(entries, w.write); err != nil {
		return err
	}
	err := w.flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spilled = append(r.spilled, w.run)
	return err
}

// Spilled returns how many runs are on disk.
func (r *Runs) Spilled() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.spilled)
}

// Release frees everything.
func (r *Runs) Release() {
	for i := range r.resident {
		r.resident[i].Release(r.account)
	}
	for _, run := range r.spilled {
		for _, block := range run {
			if block.loaded != nil {
				block.loaded.Free(r.account)
			}
		}
	}
	r.account.Charge(-int(r.charged.Swap(0)))
	r.table.Release()
	r.file.Close()
}

// runWriter spills rows of a table in the order given.
type runWriter struct {
	*Runs
	ctx         context.Context
	src, staged *Table
	run         run
	lastKey     []byte // as in the fence of the last row that was written
}

const (
	// blocksInLimit sizes the blocks of a run so that one pass can merge a hundred times the limit or so.
	blocksInLimit = 1 << 10
	minRunBlock   = 16 << 10
	// stagedBlocks are written at once, so that few are left part empty.
	stagedBlocks = 8
)

func (r *Runs) newRunWriter(ctx context.Context, src *Table) *runWriter {
	w := &runWriter{Runs: r, ctx: ctx, src: src, staged: NewTable(r.layout, r.account)}
	size := r.blockSize()
	w.staged.SetBlockSizes(size, size)
	return w
}

// blockSize doubles for each sixteenth of the limit that the descriptions of blocks take, or they would crowd out the rows.
func (r *Runs) blockSize() int {
	if r.Eager {
		return minBlock / 2
	}
	const leastFanIn, mostDoublings = 32, 4
	limit := max(r.account.Limit(), 1)
	size := max(limit/blocksInLimit, minRunBlock)
	doubled := size << min(16*r.charged.Load()/limit, mostDoublings)
	return int(min(max(size, min(doubled, limit/4/leastFanIn)), maxBlock))
}

func (w *runWriter) write(refs []Ref) error {
	if block := w.src.blocks[refs[0].block()]; len(refs) == 1 && block.front == w.layout.width && block.size > maxBlock {
		// A large row has a block to itself, which need not be copied.
		if err := w.flush(); err != nil {
			return err
		}
		return w.add(w.src, refs[0].block())
	}
	if w.staged.AppendRows(w.src, refs); w.staged.Blocks() < stagedBlocks && w.staged.Size() < stagedBlocks*maxBlock {
		return nil
	}
	return w.flush()
}

func (w *runWriter) flush() error {
	defer w.staged.Release()
	for number := range w.staged.blocks {
		if err := w.add(w.staged, number); err != nil {
			return err
		}
	}
	return w.ctx.Err()
}

func (w *runWriter) add(t *Table, number int) error {
	block := &runBlock{Block: *t.blocks[number], first: w.keepFence(t, newRef(number, 0), w.lastKey)}
	w.lastKey = append(w.lastKey[:0], t.fenceOf(newRef(number, block.front-w.layout.width)).key...)
	w.charge(block.overhead())
	err := block.write(w.file)
	block.data, block.nulls, block.maxRowSize = nil, t.nulls, min(t.maxRowSize, block.size)
	w.run = append(w.run, block)
	return err
}
