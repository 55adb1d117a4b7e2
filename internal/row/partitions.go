package row

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Partitions keeps rows in no order, with its first partitions in memory and the rest in a spill file. Unlike
// a [Store] it gives up memory a partition at a time, and hands out its blocks as they are, to be indexed.
//
// Workers write at the same time. After Finish, they may load blocks at the same time.
type Partitions struct {
	layout  *Layout
	account *memory.Account
	file    *memory.SpillFile

	mu                   sync.Mutex
	parts                []Partition
	resident             int
	firstBlock, topBlock int
	idle                 []*Table // with the blocks that writers have not filled yet
}

// blockOverhead is the memory that a block takes even while it is spilled.
const blockOverhead = int(unsafe.Sizeof(Block{}) + 2*unsafe.Sizeof(&Block{}))

// Partition is the blocks of one partition.
type Partition struct {
	Blocks     []*Block
	Rows, Size int
}

// NewPartitions returns count empty partitions, of which the first resident stay in memory.
func NewPartitions(layout *Layout, account *memory.Account, count, resident int) *Partitions {
	return &Partitions{
		layout: layout, account: account, file: account.NewSpillFile(),
		parts: make([]Partition, count), resident: resident, firstBlock: minBlock, topBlock: maxBlock,
	}
}

// SetBlockSizes is [Table.SetBlockSizes] for every writer, each of which holds a block for each partition.
func (p *Partitions) SetBlockSizes(first, most int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.firstBlock, p.topBlock = first, min(most, maxBlock)
}

// Write adds each row of b to its partition, or all to the first if partitions is nil.
func (p *Partitions) Write(b *vector.Batch, partitions []uint32) error {
	t := p.borrow()
	defer p.giveBack(t)
	refs := t.Append(b, partitions)
	if p.layout.headed() { // what the block held before would not compress
		fill(t.starts, refs, 0, uint64(0))
	}
	return p.add(t.detachFull())
}

func (p *Partitions) borrow() *Table {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		p.idle = append(p.idle, NewTable(p.layout, p.account))
	}
	t := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	t.SetBlockSizes(p.firstBlock, p.topBlock)
	return t
}

func (p *Partitions) giveBack(t *Table) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, t)
}

func (l *Layout) headed() bool { return len(l.columns) > 0 && l.columns[0].offset == headerWidth }

// detachFull takes out the blocks to which no more rows will be added.
func (t *Table) detachFull() []*Block {
	isOpen := func(block *Block) bool {
		open := t.writer.open[block.partition]
		return open.block == block && block.size <= t.writer.mostBlock
	}
	if !slices.ContainsFunc(t.blocks, func(block *Block) bool { return !isOpen(block) }) {
		return nil
	}
	full, open := []*Block(nil), make([]openBlock, 0, len(t.blocks))
	for _, block := range t.blocks {
		if isOpen(block) {
			open = append(open, t.writer.open[block.partition])
		} else {
			full = append(full, block)
		}
	}
	t.blocks = t.Detach()[:0]
	for _, o := range open {
		o.number = t.Adopt(o.block)
		t.writer.open[o.block.partition] = o
	}
	return full
}

func (p *Partitions) add(blocks []*Block) error {
	p.account.Charge(len(blocks) * blockOverhead)
	p.mu.Lock()
	leaving := blocks[:0]
	for _, block := range blocks {
		part := &p.parts[block.partition]
		part.Blocks, part.Rows, part.Size = append(part.Blocks, block), part.Rows+p.Rows(block), part.Size+block.size
		if block.partition >= p.resident {
			leaving = append(leaving, block)
		}
	}
	p.mu.Unlock()
	return p.spill(leaving)
}

func (p *Partitions) spill(blocks []*Block) error {
	for _, block := range blocks {
		if err := block.Spill(p.file, p.account); err != nil {
			return err
		}
	}
	return nil
}

// Resident returns how many partitions are in memory, and their rows and bytes in blocks that are full.
func (p *Partitions) Resident() (count, rows, size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, part := range p.parts[:p.resident] {
		rows, size = rows+part.Rows, size+part.Size
	}
	return p.resident, rows, size
}

// Evict leaves at most the first count partitions in memory.
func (p *Partitions) Evict(count int) error {
	p.mu.Lock()
	var leaving []*Block
	for ; p.resident > count; p.resident-- {
		leaving = append(leaving, p.parts[p.resident-1].Blocks...)
	}
	p.mu.Unlock()
	return p.spill(leaving)
}

// Finish ends the writing.
func (p *Partitions) Finish() error {
	for _, t := range p.idle {
		if err := p.add(t.Detach()); err != nil {
			return err
		}
	}
	p.idle = nil
	return nil
}

// All returns the partitions.
func (p *Partitions) All() []Partition { return p.parts }

// Forget lets go of a partition that has been read for the last time.
func (p *Partitions) Forget(partition int) {
	for _, block := range p.parts[partition].Blocks {
		block.Free(p.account)
	}
	p.account.Charge(-len(p.parts[partition].Blocks) * blockOverhead)
	p.parts[partition].Blocks = nil
}

// Rows returns the number of rows in one of the blocks.
func (p *Partitions) Rows(block *Block) int { return block.front / p.layout.width }

// Take returns one of the blocks in memory, for the caller to free. It cannot be had again.
func (p *Partitions) Take(block *Block) (*Block, error) {
	if block.data != nil {
		taken := *block
		block.data = nil
		return &taken, nil
	}
	return block.Load(p.file, p.account)
}

// Scanner returns a function that calls emit with the first columns of a block's rows, at most maxRows at a
// time. With consume, the block cannot be had again.
func (p *Partitions) Scanner(columns, maxRows int, consume bool) func(block *Block, emit func(*vector.Batch) error) error {
	t, batch := NewTable(p.layout, p.account), vector.NewBatch(p.layout.types[:columns])
	return func(block *Block, emit func(*vector.Batch) error) (err error) {
		switch {
		case consume:
			block, err = p.Take(block)
			defer t.Release()
		case block.data == nil:
			block, err = block.Load(p.file, p.account)
			defer t.Release()
		default:
			defer t.forget()
		}
		if err != nil {
			return err
		}
		return t.scan(t.Adopt(block), batch, maxRows, emit)
	}
}

// scan calls emit with the rows of a block, gathered into batch.
func (t *Table) scan(block int, batch *vector.Batch, maxRows int, emit func(*vector.Batch) error) error {
	t.writer.refs = t.Refs(t.writer.refs[:0], block)
	for refs := range slices.Chunk(t.writer.refs, maxRows) {
		t.GatherBatch(batch, 0, refs)
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}

// Drain empties the table through emit, and frees each block as soon as it has been read.
func (t *Table) Drain(emit func(*vector.Batch) error) error {
	defer t.Release()
	batch := vector.NewBatch(t.layout.types)
	for number, block := range t.blocks {
		if err := t.scan(number, batch, vector.BatchRows, emit); err != nil {
			return err
		}
		block.Free(t.account)
		t.buffers[number], t.starts[number+1] = nil, nil
	}
	return nil
}

// Release frees everything.
func (p *Partitions) Release() {
	for _, t := range p.idle {
		t.Release()
	}
	for partition := range p.parts {
		p.Forget(partition)
	}
	p.idle, p.parts = nil, nil
	p.file.Close()
}
