package row

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// A frame is a block on its way to another process, compressed and checksummed. Its numbers are little-endian:
//
//	| length | checksum of the rest | size | front | back | packed front | largest row | NULL columns | front | back |
const (
	lengthAt, checksumAt, sizeAt, frontAt, backAt, packedFrontAt, maxRowSizeAt, nullsAt = 0, 4, 8, 12, 16, 20, 24, 28

	frameHeader = nullsAt + 8
)

// ErrDamagedFrame says that a frame is not as it was written.
var ErrDamagedFrame = errors.New("a block of rows is damaged")

// Partition returns the partition of the block's rows.
func (b *Block) Partition() int { return b.partition }

// Used returns how many of the block's bytes hold rows.
func (b *Block) Used() int { return b.front + b.size - b.back }

// AppendFrame appends the frame of a block that is in memory.
func (b *Block) AppendFrame(dst []byte) []byte {
	start := len(dst)
	dst = memory.Pack(append(dst, make([]byte, frameHeader)...), b.data[:b.front], b.width)
	packedFront := len(dst) - start - frameHeader
	dst = memory.Pack(dst, b.data[b.back:], 0)

	frame := dst[start:]
	put := func(at, value int) { binary.LittleEndian.PutUint32(frame[at:], uint32(value)) }
	put(lengthAt, len(frame))
	put(sizeAt, b.size)
	put(frontAt, b.front)
	put(backAt, b.back)
	put(packedFrontAt, packedFront)
	put(maxRowSizeAt, b.maxRowSize)
	binary.LittleEndian.PutUint64(frame[nullsAt:], uint64(b.nulls))
	put(checksumAt, int(crc32.ChecksumIEEE(frame[sizeAt:])))
	return dst
}

// FrameReader turns frames back into batches, for one goroutine.
type FrameReader struct {
	layout  *Layout
	account *memory.Account
	maxRows int
	table   *Table
	refs    []Ref
	batch   *vector.Batch
}

// NewFrameReader returns a reader that gives batches of at most maxRows. It must be released.
func NewFrameReader(columns []types.Type, account *memory.Account, maxRows int) *FrameReader {
	layout := NewLayout(columns)
	return &FrameReader{layout: layout, account: account, maxRows: maxRows, table: NewTable(layout, account), batch: vector.NewBatch(columns)}
}

// Read takes whole frames, which it borrows. It holds back the rows of small ones until they fill a batch.
func (r *FrameReader) Read(frames []byte, emit func(*vector.Batch) error) error {
	frames = slices.Grow(frames, memory.PackedSlack)
	for len(frames) > 0 {
		length, err := r.load(frames)
		if err == nil && (len(r.refs) >= r.maxRows || r.table.Size() >= maxBlock) {
			err = r.Flush(emit)
		}
		if err != nil {
			return err
		}
		frames = frames[length:]
	}
	return nil
}

// load adds the first frame to the table, and returns its length.
func (r *FrameReader) load(frames []byte) (int, error) {
	get := func(at int) int { return int(binary.LittleEndian.Uint32(frames[at:])) }
	if len(frames) < frameHeader || get(lengthAt) < frameHeader || get(lengthAt) > len(frames) ||
		uint32(get(checksumAt)) != crc32.ChecksumIEEE(frames[sizeAt:get(lengthAt)]) {
		return 0, ErrDamagedFrame
	}
	block := &Block{data: r.account.Alloc(get(sizeAt)), description: description{
		size: get(sizeAt), width: r.layout.width, front: get(frontAt), back: get(backAt),
		maxRowSize: get(maxRowSizeAt), nulls: columnSet(binary.LittleEndian.Uint64(frames[nullsAt:])),
	}}
	r.refs = r.table.Refs(r.refs, r.table.Adopt(block))
	middle := frameHeader + get(packedFrontAt)
	return get(lengthAt), errors.Join(
		memory.Unpack(block.data[:block.front], frames[frameHeader:middle], block.width),
		memory.Unpack(block.data[block.back:], frames[middle:get(lengthAt)], 0))
}

// Flush gives the rows that are held back.
func (r *FrameReader) Flush(emit func(*vector.Batch) error) error {
	defer r.Release()
	for refs := range slices.Chunk(r.refs, r.maxRows) {
		r.table.GatherBatch(r.batch, 0, refs)
		if err := emit(r.batch); err != nil {
			return err
		}
	}
	return nil
}

// Release drops the rows that are held back.
func (r *FrameReader) Release() {
	r.table.Release()
	r.refs = r.refs[:0]
}
