package memory

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"os"
	"slices"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/vector"
)

// SpillFile holds blocks that did not fit in the pool, compressed and checksummed. The file is created by the
// first write, and is private to this process. It is safe for concurrent use.
type SpillFile struct {
	account *Account

	mu        sync.Mutex
	file      *os.File
	size      int64
	held      int64     // of the disk: the size, less what has been given back
	discarded []stretch // not yet given back
	pending   int64     // the size of those that giveBack has not seen
	unlinked  bool
}

// Extent is where some data is in a spill file. It holds no pointers, so it can be spilled itself.
type Extent struct {
	offset   int64
	size     uint32 // which is less than the data's own if it is compressed
	checksum uint32
	stride   uint32 // if it is of records
	pieces   uint32 // unless 0, the data is in so many, and this is the list of their extents
}

// maxPiece is how much is compressed at once, and so bounds the room that a value of any size needs on its way.
const maxPiece = 256 << 10

// NewSpillFile returns an empty spill file on the pool's disk. It must be closed.
func (a *Account) NewSpillFile() *SpillFile { return &SpillFile{account: a} }

// Write appends data.
func (f *SpillFile) Write(data []byte) (Extent, error) { return f.write(data, 0) }

// WriteRecords is a quicker Write for data that is records of one width.
func (f *SpillFile) WriteRecords(data []byte, width int) (Extent, error) {
	return f.write(data, strideFor(width))
}

func (f *SpillFile) write(data []byte, stride int) (extent Extent, err error) {
	if len(data) == 0 {
		return Extent{}, nil
	}
	var pieces []Extent
	for piece := range slices.Chunk(data, maxPiece) {
		if extent, err = f.writePiece(piece, stride); err != nil || len(piece) == len(data) {
			return extent, err
		}
		pieces = append(pieces, extent)
	}
	extent, err = f.writePiece(vector.BytesOf(pieces), 0)
	extent.pieces = uint32(len(pieces))
	return extent, err
}

// scratch returns room to compress n bytes, in one of few sizes so that it is nearly always a recycled block.
func (f *SpillFile) scratch(n int) []byte {
	n = 1 << bits.Len(uint(n-1))
	return f.account.Alloc(packingRoom(n))
}

func (f *SpillFile) writePiece(piece []byte, stride int) (Extent, error) {
	if err := f.account.pool.fault(SpillWrite); err != nil {
		return Extent{}, f.explain(err)
	}
	scratch := f.scratch(len(piece))
	defer f.account.Free(scratch)
	piece = pack(scratch, piece, stride)
	offset, err := f.Append(piece)
	if err != nil {
		return Extent{}, err
	}
	return Extent{offset: offset, size: uint32(len(piece)), checksum: crc32.ChecksumIEEE(piece), stride: uint32(min(stride, maxPiece))}, nil
}

func (f *SpillFile) reserve(n int64) (offset int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	disk := &f.account.pool.disk
	if f.file == nil {
		if f.file, err = disk.create(); err != nil {
			return 0, err
		}
		// A file with no name vanishes however the process ends. Windows refuses, and waits for Close.
		f.unlinked = os.Remove(f.file.Name()) == nil
	}
	if err := disk.take(n); err != nil {
		return 0, err
	}
	if usage := f.account.pool.usage; usage != nil {
		usage.spilled.Add(n)
	}
	f.size, f.held = f.size+n, f.held+n
	return f.size - n, nil
}

// Read fills data, which has the length that was written.
func (f *SpillFile) Read(data []byte, extent Extent) error {
	pieces, err := f.piecesOf(extent)
	for i := 0; len(data) > 0 && err == nil; i++ {
		n := min(len(data), maxPiece)
		data, err = data[n:], f.readPiece(data[:n], pieces[i])
	}
	if err != nil {
		return fmt.Errorf("%s cannot read back its spill file: %w: choose another --spill-dir", f.account.name, err)
	}
	return nil
}

func (f *SpillFile) piecesOf(extent Extent) ([]Extent, error) {
	if extent.pieces == 0 {
		return []Extent{extent}, nil
	}
	pieces := make([]Extent, extent.pieces)
	if err := f.readPiece(vector.BytesOf(pieces), extent); err != nil {
		return nil, err
	}
	return pieces, nil
}

func (f *SpillFile) readPiece(piece []byte, extent Extent) error {
	if err := f.account.pool.fault(SpillRead); err != nil {
		return err
	}
	stored := piece
	if int(extent.size) < len(piece) {
		stored = f.scratch(len(piece))[:extent.size]
		defer f.account.Free(stored)
	}
	_, err := f.file.ReadAt(stored, extent.offset)
	switch {
	case err != nil:
	case crc32.ChecksumIEEE(stored) != extent.checksum:
		err = errors.New("its checksum does not match")
	case len(stored) < len(piece):
		err = Unpack(piece, stored, int(extent.stride))
	}
	return err
}

// Close removes the file. Its contents are no longer wanted, so a failure to close is no error.
func (f *SpillFile) Close() {
	if f.file == nil {
		return
	}
	_ = f.file.Close()
	if !f.unlinked {
		_ = os.Remove(f.file.Name())
	}
	f.account.pool.disk.used.Add(-f.held)
	f.file, f.held = nil, 0
}
