package row

import (
	"github.com/tailrace-engine/tailrace/internal/memory"
)

// Blocks grow from minBlock to maxBlock, each at most a share of those before it, so that little of a partition
// is empty. A row that is larger than that gets a block of its own.
const (
	blockShare = 2
	minBlock   = 2 << 10
	maxBlock   = 256 << 10
)

// Block is some rows and their long values, in memory or in a spill file.
type Block struct {
	data    []byte // nil while spilled
	settled bool   // its store has seen that it is spilled
	description
}

// description is all that is needed to load a spilled block. It holds no pointers.
type description struct {
	size       int
	width      int // of a row's fixed part
	front      int // where the fixed-width parts end
	back       int // where the long values start
	partition  int
	nulls      columnSet
	maxRowSize int

	frontExtent, backExtent memory.Extent
}

// Size returns how much memory the block takes when it is in memory.
func (b *Block) Size() int { return b.size }

// Spill moves the block to a file, unless it is there already.
func (b *Block) Spill(file *memory.SpillFile, account *memory.Account) error {
	if b.data == nil {
		return nil
	}
	err := b.write(file)
	if err == nil {
		b.Free(account)
	}
	return err
}

func (b *Block) write(file *memory.SpillFile) (err error) {
	if b.frontExtent, err = file.WriteRecords(b.data[:b.front], b.width); err != nil {
		return err
	}
	b.backExtent, err = file.Write(b.data[b.back:])
	return err
}

// Load returns a copy in memory of a spilled block.
func (b *Block) Load(file *memory.SpillFile, account *memory.Account) (*Block, error) {
	loaded := *b
	loaded.data = account.Alloc(b.size)
	err := file.Read(loaded.data[:b.front], b.frontExtent)
	if err == nil {
		err = file.Read(loaded.data[b.back:], b.backExtent)
	}
	if err != nil {
		loaded.Free(account)
		return nil, err
	}
	return &loaded, nil
}

// Discard gives back the disk space of a spilled block, which will not be loaded again.
func (b *Block) Discard(file *memory.SpillFile) {
	file.Discard(b.frontExtent)
	file.Discard(b.backExtent)
}

// Free gives up the block's memory, if it has any.
func (b *Block) Free(account *memory.Account) {
	account.Free(b.data)
	b.data = nil
}
