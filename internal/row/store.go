package row

import (
	"maps"
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Store keeps rows by partition, in memory or in a spill file. Workers fill tables of their own and
// hand them in; once all have, partitions can be read. Each keeps its rows in the order handed in.
type Store struct {
	layout  *Layout
	account *memory.Account
	file    *memory.SpillFile

	mu         sync.Mutex
	partitions map[int][]*Block
	filed      map[int][]memory.Extent // lists of spilled blocks, which come before those
	resident   []*Block                // those that have not been spilled
	size       int                     // of the resident blocks
}

// NewStore returns an empty store.
func NewStore(columns []types.Type, account *memory.Account) *Store {
	return &Store{layout: NewLayout(columns), account: account, file: account.NewSpillFile(), partitions: map[int][]*Block{}, filed: map[int][]memory.Extent{}}
}

// NewTable returns a table to fill and hand in.
func (s *Store) NewTable() *Table { return NewTable(s.layout, s.account) }

// Add empties a table into the store. The numbers of its partitions count from first.
func (s *Store) Add(t *Table, first int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// It will likely take as much again. Blocks of one fair size are fewer to keep track of, and are recycled.
	if size := t.size / max(len(t.writer.open), 1) / 2; size > minBlock {
		size = min(1<<(bits.Len(uint(size))-1), maxBlock)
		t.SetBlockSizes(size, size)
	} else {
		t.SetBlockSizes(minBlock, maxBlock)
	}
	for _, block := range t.Detach() {
		block.partition += first
		s.partitions[block.partition] = append(s.partitions[block.partition], block)
		s.resident, s.size = append(s.resident, block), s.size+block.size
	}
}

// Resident returns how many bytes Spill would free.
func (s *Store) Resident() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

// Spill moves everything that has been handed in to disk.
func (s *Store) Spill() error {
	s.mu.Lock()
	blocks := s.resident
	s.resident, s.size = nil, 0
	s.mu.Unlock()
	// Blocks that are read together then lie together, and their space can go back in one piece.
	slices.SortStableFunc(blocks, func(a, b *Block) int { return a.partition - b.partition })
	for _, block := range blocks {
		if err := block.Spill(s.file, s.account); err != nil {
			return err
		}
	}
	return s.fileAway(blocks)
}

// filedBlocks spilled blocks of a partition have their descriptions spilled too, so that the memory which a store
// takes hardly grows with its size.
const filedBlocks = 16

// fileAway takes note of blocks that have just been spilled.
func (s *Store) fileAway(spilled []*Block) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, block := range spilled {
		block.settled = true
		blocks := s.partitions[block.partition]
		if len(blocks) < filedBlocks || slices.ContainsFunc(blocks[:filedBlocks], func(b *Block) bool { return !b.settled }) {
			continue
		}
		var list [filedBlocks]description
		for i := range list {
			list[i] = blocks[i].description
		}
		extent, err := s.file.WriteRecords(vector.BytesOf(list[:]), int(unsafe.Sizeof(list[0])))
		if err != nil {
			return err
		}
		s.filed[block.partition], s.partitions[block.partition] = append(s.filed[block.partition], extent), slices.Delete(blocks, 0, filedBlocks)
	}
	return nil
}

// Partitions returns the partitions that have rows, in order.
func (s *Store) Partitions() []int { return slices.Sorted(maps.Keys(s.partitions)) }

// Release frees everything.
func (s *Store) Release() {
	for _, blocks := range s.partitions {
		for _, block := range blocks {
			block.Free(s.account)
		}
	}
	s.file.Close()
}

// StoreReader reads partitions for one goroutine.
type StoreReader struct {
	store   *Store
	maxRows int
	consume bool
	table   *Table
	owned   []*Block // the table's blocks that are freed once they have been read
	refs    []Ref
	batch   *vector.Batch
}

// NewReader returns a reader that gives batches of at most maxRows. With consume, it frees what it has read.
func (s *Store) NewReader(maxRows int, consume bool) *StoreReader {
	return &StoreReader{store: s, maxRows: maxRows, consume: consume, table: s.NewTable(), batch: vector.NewBatch(s.layout.types)}
}

// Read calls emit for the rows of a partition.
func (r *StoreReader) Read(partition int, emit func(*vector.Batch) error) error {
	defer r.drop()
	for _, extent := range r.store.filed[partition] {
		var list [filedBlocks]description
		if err := r.store.file.Read(vector.BytesOf(list[:]), extent); err != nil {
			return err
		}
		blocks := make([]*Block, len(list))
		for i := range list {
			blocks[i] = &Block{description: list[i]}
		}
		if err := r.readBlocks(blocks, emit); err != nil {
			return err
		}
	}
	if err := r.readBlocks(r.store.partitions[partition], emit); err != nil {
		return err
	}
	return r.flush(emit)
}

func (r *StoreReader) readBlocks(blocks []*Block, emit func(*vector.Batch) error) error {
	for _, block := range blocks {
		if err := r.add(block); err != nil {
			return err
		}
		// Small blocks are read together, to make full batches.
		if len(r.refs) >= r.maxRows || r.table.Size() >= maxBlock {
			if err := r.flush(emit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *StoreReader) add(block *Block) (err error) {
	spilled := block.data == nil
	if spilled {
		if block, err = block.Load(r.store.file, r.store.account); err != nil {
			return err
		}
		if r.consume {
			block.Discard(r.store.file)
		}
	}
	if spilled || r.consume {
		r.owned = append(r.owned, block)
	}
	r.refs = r.table.Refs(r.refs, r.table.Adopt(block))
	return nil
}

func (r *StoreReader) flush(emit func(*vector.Batch) error) error {
	defer r.drop()
	for refs := range slices.Chunk(r.refs, r.maxRows) {
		r.table.GatherBatch(r.batch, 0, refs)
		if err := emit(r.batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *StoreReader) drop() {
	for _, block := range r.owned {
		block.Free(r.store.account)
	}
	r.table.forget()
	r.owned, r.refs = r.owned[:0], r.refs[:0]
}
