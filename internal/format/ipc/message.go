package ipc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

const (
	// maxMetadataBytes limits a footer, a schema or the header of a record batch.
	maxMetadataBytes = 64 << 20
	// continuation comes before a message's length, other than in streams from before Arrow 0.15.
	continuation = math.MaxUint32

	// How much to read at once when only a header is wanted, and when the messages of a stream are.
	peekBytes   = 16 << 10
	streamBytes = 1 << 20
)

// cursor reads the messages in a range of a file.
type cursor struct {
	*bufio.Reader
	left int64
}

func newCursor(stored io.ReaderAt, r storage.Range, bufferBytes int64) *cursor {
	section := io.NewSectionReader(stored, r.Offset, r.Length)
	return &cursor{bufio.NewReaderSize(section, int(min(bufferBytes, r.Length))), r.Length}
}

func (c *cursor) take(data []byte) error {
	if c.left -= int64(len(data)); c.left < 0 {
		return errCutShort()
	}
	_, err := io.ReadFull(c, data)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func errCutShort() error {
	return damaged("a message runs past the end, so the file may have been cut short")
}

// header reads the metadata of the next message, which its body follows. At the end it returns io.EOF.
func (c *cursor) header() (header, error) {
	if c.left == 0 { // the marker of the end is optional
		return header{}, io.EOF
	}
	var word [4]byte
	err := c.take(word[:])
	if err == nil && binary.LittleEndian.Uint32(word[:]) == continuation {
		err = c.take(word[:])
	}
	length := int64(binary.LittleEndian.Uint32(word[:]))
	switch {
	case err != nil:
		return header{}, err
	case length == 0 && c.left > 0:
		return header{}, damaged("%d bytes follow the end of the stream", c.left)
	case length == 0:
		return header{}, io.EOF
	}
	if err := checkMetadataLength(length, c.left); err != nil {
		return header{}, err
	}
	metadata := make([]byte, length)
	if err := c.take(metadata); err != nil {
		return header{}, err
	}
	h := parseHeader(metadata)
	if h.bodyLength < 0 || h.bodyLength > c.left {
		return header{}, errCutShort()
	}
	return h, nil
}

func checkMetadataLength(length, available int64) error {
	switch {
	case length > available:
		return errCutShort()
	case length > maxMetadataBytes:
		return fmt.Errorf("%d bytes of metadata are over the limit of %d MiB", length, maxMetadataBytes>>20)
	}
	return nil
}

// feed hands messages to arrow-go's stream reader: first a schema, and then those in some ranges of a file.
type feed struct {
	schema []byte // nil once it has been handed over

	stored    io.ReaderAt
	allocator *allocator
	in        *cursor
	queue     []storage.Range // what to read when in has no more
	last      *arrowipc.Message
	ended     bool // whether the messages ran out; a damaged buffer can also make arrow-go report io.EOF
}

// Retain is part of arrowipc.MessageReader. A feed has just one user, so there is nothing to count.
func (f *feed) Retain() {}

// Release frees the last message.
func (f *feed) Release() {
	if f.last != nil {
		f.last.Release()
		f.last = nil
	}
}

// Message returns the next message, which is valid until the one after.
func (f *feed) Message() (*arrowipc.Message, error) {
	f.Release()
	if metadata := f.schema; metadata != nil {
		f.schema = nil
		return arrowipc.NewMessage(arrowmemory.NewBufferBytes(metadata), arrowmemory.NewBufferBytes(nil)), nil
	}
	h, err := f.header()
	if f.ended = errors.Is(err, io.EOF); err != nil {
		return nil, err
	}
	if h.zstd {
		f.allocator.expansion = zstdExpansion
	}
	body := arrowmemory.NewResizableBuffer(f.allocator)
	defer body.Release()
	body.Resize(int(h.bodyLength))
	if err := f.in.take(body.Bytes()); err != nil {
		return nil, err
	}
	f.last = arrowipc.NewMessage(arrowmemory.NewBufferBytes(h.metadata), body)
	return f.last, nil
}

func (f *feed) header() (header, error) {
	if !f.pending() {
		return header{}, io.EOF
	}
	if f.in == nil || f.in.left == 0 {
		f.in, f.queue = newCursor(f.stored, f.queue[0], streamBytes), f.queue[1:]
	}
	return f.in.header()
}

func (f *feed) pending() bool { return f.in != nil && f.in.left > 0 || len(f.queue) > 0 }

// decodeSchema reads the metadata of a schema message. It may panic.
func decodeSchema(metadata []byte) (*arrow.Schema, error) {
	parseHeader(metadata)
	decoder, err := arrowipc.NewReaderFromMessageReader(&feed{schema: metadata})
	if err != nil {
		return nil, damaged("%w", err)
	}
	defer decoder.Release()
	return decoder.Schema(), nil
}

// The most that each codec can make of a byte. Zstd spells a run of 128 KiB in four.
const (
	lz4Expansion  = 256
	zstdExpansion = 32 << 10
)

// allocator gives arrow-go the blocks of an account. It refuses by panicking, which is the only way there is.
type allocator struct {
	account   *memory.Account
	fileSize  int64
	expansion int64 // set once a message has used Zstd
	blocks    map[*byte][]byte
	refusal   error
}

func (a *allocator) Allocate(size int) []byte {
	if size < 0 || int64(size)/max(a.expansion, lz4Expansion) > a.fileSize {
		panic(fmt.Sprintf("a buffer claims %d bytes", size))
	}
	if a.refusal = a.account.Require(size); a.refusal != nil {
		panic(a.refusal)
	}
	block := a.account.Alloc(max(size, 1))
	clear(block)
	a.blocks[&block[0]] = block
	return block[:size:max(size, 1)]
}

func (a *allocator) Reallocate(size int, old []byte) []byte {
	block := a.Allocate(size)
	copy(block, old)
	a.Free(old)
	return block
}

func (a *allocator) Free(block []byte) {
	if cap(block) > 0 {
		key := &block[:1][0]
		a.account.Free(a.blocks[key])
		delete(a.blocks, key)
	}
}

// freeAll frees the blocks that are left, of which there may be some after a panic.
func (a *allocator) freeAll() {
	for _, block := range a.blocks {
		a.Free(block)
	}
}
