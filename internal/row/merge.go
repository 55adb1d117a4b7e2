package row

import (
	"context"
	"slices"
	"sort"
)

// Merge is runs that have all been cut at the same keys, so that each split can be merged by itself.
type Merge struct {
	*Runs
	runs      []run
	resident  [][]Entry
	keepsDisk bool    // the runs may be merged again
	cuts      []fence // split i is from cut i-1 up to cut i
}

const (
	// SplitRows is how many rows each resident run gives at most to one split. When no more are wanted, there is one split.
	SplitRows = 32 << 10
	// Spilled blocks of this part of the limit make a split, which a queue that keeps the order of splits can hold whole.
	splitsInLimit, maxSplitBytes = 20, 16 << 20
	// A shorter run is still cut so often, so that what reads the merge has work for several threads.
	splitsPerRun = 8
	eagerFanIn   = 8
)

// Merge merges spilled runs into longer ones until a block of each fits in memory, and returns the merge of all
// that are left. It does so through parallel, which calls read once for each split, with a reader for each goroutine.
func (r *Runs) Merge(ctx context.Context, parallel func(m *Merge, read func(*MergeReader, int) error) error) (*Merge, error) {
	for n := r.fanIn(); n < len(r.spilled); n = r.fanIn() {
		n = min(n, len(r.spilled)-n+1) // no more than it takes
		m := r.newMerge(r.spilled[:n], nil)
		pieces := make([]run, m.Splits())
		err := parallel(m, func(reader *MergeReader, split int) error {
			w := r.newRunWriter(ctx, reader.Table)
			defer w.staged.Release()
			err := reader.read(split, 0, w.write)
			if err == nil {
				err = w.flush()
			}
			pieces[split] = w.run
			return err
		})
		if err != nil {
			return nil, err
		}
		r.forget(r.spilled[:n])
		r.spilled = append(r.spilled[n:], slices.Concat(pieces...))
	}
	var resident [][]Entry
	for _, entries := range r.resident {
		resident = append(resident, entries.Items)
	}
	return r.newMerge(r.spilled, resident), nil
}

func (r run) largest() (size int) {
	for _, block := range r {
		size = max(size, block.size)
	}
	return size
}

// fanIn returns how many of the first spilled runs can be read at once.
func (r *Runs) fanIn() int {
	budget := r.account.Limit() / 4
	for n, run := range r.spilled {
		if budget -= int64(run.largest()); n >= 2 && (budget < 0 || r.Eager && n == eagerFanIn) {
			return n
		}
	}
	return len(r.spilled)
}

func (r *Runs) newMerge(runs []run, resident [][]Entry) *Merge {
	m := &Merge{Runs: r, runs: runs, resident: resident}
	if r.End > SplitRows {
		m.cut()
	}
	splitOf := func(f fence) int {
		return sort.Search(len(m.cuts), func(i int) bool { return m.cuts[i].compare(f) > 0 })
	}
	for _, run := range runs {
		rows := 0
		for i, block := range run {
			if block.before, block.fromSplit, block.endSplit = rows, splitOf(block.first), m.Splits(); i+1 < len(run) {
				block.endSplit = splitOf(run[i+1].first) + 1
			}
			block.users, rows = block.endSplit-block.fromSplit, rows+block.front/r.layout.width
		}
	}
	return m
}

func (m *Merge) cut() {
	type candidate struct {
		*fence
		size int // of the rows that it stands for
	}
	var candidates []candidate
	splitBytes := int(min(m.account.Limit()/splitsInLimit, maxSplitBytes))
	for _, run := range m.runs {
		for _, block := range run {
			candidates = append(candidates, candidate{&block.first, block.size})
		}
	}
	for _, entries := range m.resident {
		step := min(max(len(entries)/splitsPerRun, lotRows), SplitRows)
		for i := step; i < len(entries); i += step {
			candidates = append(candidates, candidate{new(m.keepFence(m.table, entries[i].Ref, nil)), splitBytes})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return a.compare(*b.fence) })
	size := 0
	for _, c := range candidates {
		cut := *c.fence
		if m.Leading != nil {
			cut = fence{key: cut.key[:cut.leading]}
		}
		if size += c.size; (size >= splitBytes || m.Eager) && (m.cuts == nil || m.cuts[len(m.cuts)-1].compare(cut) < 0) {
			m.cuts, size = append(m.cuts, cut), 0
		}
	}
}

// Splits returns the number of splits.
func (m *Merge) Splits() int { return len(m.cuts) + 1 }

// Readers returns how many goroutines, of at most so many, have room to read at once.
func (m *Merge) Readers(most int) int {
	each := int64(1)
	for _, run := range m.runs {
		each += int64(run.largest())
	}
	return int(min(max(m.account.Limit()/2/each, 1), int64(most)))
}

// MergeReader reads splits for one goroutine.
//
// It takes a lot of some thousand rows at a time: whole blocks, from the runs whose blocks end first, and from the
// other runs all that sorts before those. Sorting a lot in cache is quicker than a heap of many runs.
type MergeReader struct {
	// Table holds the rows that are being passed on.
	Table *Table

	merge            *Merge
	split            int
	cursors          []*cursor
	passed           []slot // blocks whose last rows are in the lot
	freeNumbers      []int
	entries, scratch []Entry
}

// cursor is what is left of a run within a split.
type cursor struct {
	entries  []Entry
	slot             // that those are in, if the run is spilled
	blocks   run     // those to come
	resident []Entry // or the entries to come
	buffer   []Entry
}

// slot is a loaded block and its number in the reader's table.
type slot struct {
	block  *runBlock
	number int
}

const lotRows, lotBytes = 4 << 10, 512 << 10

// NewReader returns a reader, which holds nothing between splits.
func (m *Merge) NewReader() *MergeReader {
	r := &MergeReader{merge: m, Table: NewTable(m.layout, m.account)}
	for _, block := range m.table.blocks {
		r.Table.Adopt(block)
	}
	return r
}

// Read passes the wanted rows of a split to take, in order, in batches of bounded size. Each split is read once.
func (r *MergeReader) Read(split int, take func([]Ref) error) error {
	return r.read(split, r.merge.Offset, take)
}

func (r *MergeReader) read(split, offset int, take func([]Ref) error) error {
	defer r.close()
	rank, beyond := r.open(split)
	if beyond <= offset || rank >= r.merge.End {
		return nil
	}
	for len(r.cursors) > 0 && rank < r.merge.End {
		skipped, err := r.nextLot()
		if err != nil {
			return err
		}
		rank += skipped
		from, to := min(max(offset-rank, 0), len(r.entries)), min(max(r.merge.End-rank, 0), len(r.entries))
		if err := r.Table.InBatches(r.entries[from:max(from, to)], take); err != nil {
			return err
		}
		rank += len(r.entries)
		r.releasePassed()
	}
	return nil
}

// open makes a cursor for each run, and returns bounds on the ranks of the split's rows.
func (r *MergeReader) open(split int) (from, to int) {
	m := r.merge
	r.split = split
	for _, run := range m.runs {
		first := sort.Search(len(run), func(i int) bool { return run[i].endSplit > split })
		end := sort.Search(len(run), func(i int) bool { return run[i].fromSplit > split })
		if first < end {
			r.cursors = append(r.cursors, &cursor{blocks: run[first:end]})
			from, to = from+run[first].before, to+run[end-1].before+run[end-1].front/m.layout.width
		}
	}
	for _, entries := range m.resident {
		first, end := r.within(len(entries), 0, m.Splits(), func(i int) Ref { return entries[i].Ref })
		r.cursors, from, to = append(r.cursors, &cursor{resident: entries[first:end]}), from+first, to+end
	}
	return from, to
}

// within returns which of n rows in order, all of the splits [fromSplit, endSplit), belong to the reader's.
func (r *MergeReader) within(n, fromSplit, endSplit int, row func(int) Ref) (from, to int) {
	place := func(cut fence) int {
		return sort.Search(n, func(i int) bool { return r.Table.fenceOf(row(i)).compare(cut) >= 0 })
	}
	if to = n; r.split > fromSplit {
		from = place(r.merge.cuts[r.split-1])
	}
	if r.split < endSplit-1 {
		to = place(r.merge.cuts[r.split])
	}
	return from, to
}

// nextLot fills the reader's entries. It returns how many rows of earlier splits it passed over in loaded blocks.
func (r *MergeReader) nextLot() (skipped int, err error) {
	r.entries = r.entries[:0]
	var only *cursor
	mixed := false
	move := func(c *cursor, n int) {
		if n > 0 {
			r.entries, c.entries = append(r.entries, c.entries[:n]...), c.entries[n:]
			mixed, only = mixed || only != nil && only != c, c
		}
	}
	for size := 0; len(r.entries) < lotRows && size < lotBytes; {
		var least *cursor
		for _, c := range r.cursors {
			for len(c.entries) == 0 && len(c.blocks)+len(c.resident) > 0 {
				n, err := r.refill(c)
				if skipped += n; err != nil {
					return 0, err
				}
			}
			if len(c.entries) > 0 && (least == nil || r.Table.Compare(c.entries[len(c.entries)-1], least.entries[len(least.entries)-1]) < 0) {
				least = c
			}
		}
		if least == nil {
			r.closeCursors()
			break
		}
		if move(least, len(least.entries)); least.block != nil {
			size += least.block.size
			r.pass(least)
		}
	}
	if len(r.cursors) > 0 {
		bound := r.entries[len(r.entries)-1]
		for _, c := range r.cursors {
			n, _ := slices.BinarySearchFunc(c.entries, bound, r.Table.Compare)
			move(c, n)
		}
	}
	if mixed {
		r.scratch = slices.Grow(r.scratch[:0], len(r.entries))[:len(r.entries)]
		(&sorting{Table: r.Table, scratch: r.scratch, byHeader: true}).sortFrom(r.entries, 0)
	}
	return skipped, nil
}

// refill moves a cursor on, and returns how many rows of earlier splits it passed over.
func (r *MergeReader) refill(c *cursor) (int, error) {
	if n := min(len(c.resident), lotRows/2); n > 0 {
		c.entries, c.resident = c.resident[:n], c.resident[n:]
		return 0, nil
	}
	r.pass(c)
	block, err := r.merge.load(c.blocks[0])
	if err != nil {
		return 0, err
	}
	c.block, c.blocks = c.blocks[0], c.blocks[1:]
	if last := len(r.freeNumbers) - 1; last >= 0 {
		c.number, r.freeNumbers = r.freeNumbers[last], r.freeNumbers[:last]
		r.Table.place(c.number, block)
	} else {
		c.number = r.Table.Adopt(block)
	}
	width := r.merge.layout.width
	from, to := r.within(block.front/width, c.block.fromSplit, c.block.endSplit, func(i int) Ref { return newRef(c.number, i*width) })
	c.buffer = r.Table.entries(c.buffer[:0], newRef(c.number, from*width), to-from)
	c.entries = c.buffer
	return from, nil
}

func (r *MergeReader) pass(c *cursor) {
	if c.block != nil {
		r.passed, c.block = append(r.passed, c.slot), nil
	}
}

func (r *MergeReader) releasePassed() {
	for _, s := range r.passed {
		r.merge.release(s.block)
		r.Table.vacate(s.number)
		r.freeNumbers = append(r.freeNumbers, s.number)
	}
	r.passed = r.passed[:0]
}

func (r *MergeReader) closeCursors() {
	for _, c := range r.cursors {
		r.pass(c)
		for _, block := range c.blocks {
			r.merge.release(block)
		}
	}
	r.cursors = r.cursors[:0]
}

func (r *MergeReader) close() {
	r.closeCursors()
	r.releasePassed()
}

func (m *Merge) load(b *runBlock) (_ *Block, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.loaded == nil {
		b.loaded, err = b.Load(m.file, m.account)
	}
	return b.loaded, err
}

func (m *Merge) release(b *runBlock) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users--; b.users > 0 {
		return
	}
	if !m.keepsDisk {
		b.Discard(m.file)
	}
	if b.loaded != nil {
		b.loaded.Free(m.account)
		b.loaded = nil
	}
}
