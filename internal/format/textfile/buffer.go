package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

const (
	// MaxLineBytes is the length of the longest line or record that can be read.
	MaxLineBytes = 128 << 20
	// Padding is how many bytes past the end of [Buffer.Bytes] may be read or written by reslicing, so
	// that a parser can work in whole words. Their contents are arbitrary.
	Padding = 64
	// blockBytes keeps the text in the L2 cache from the time it is read until it has been parsed.
	blockBytes = 256 << 10
	// overrunBytes is how far a read goes past the end of a split, in the hope of finishing its last record.
	overrunBytes = 16 << 10
)

// ErrLineTooLong is what [Buffer.Fill] returns rather than hold more than [MaxLineBytes].
var ErrLineTooLong = fmt.Errorf("the line is longer than the limit of %d MiB", MaxLineBytes>>20)

// ErrNotUTF8 is the reason that a format gives for text that is not valid.
var ErrNotUTF8 = errors.New("the text is not UTF-8: set the encoding option, for example encoding = 'windows-1252'")

// Buffer is a moving stretch of a file's text, for one goroutine. A parser looks at [Buffer.Bytes],
// discards the records that it has dealt with, and fills the buffer when no whole record is left.
type Buffer struct {
	ctx     context.Context
	file    *File
	account *memory.Account

	stored     storage.Reader // nil until the first read
	stream     io.Reader      // nil for a seekable file
	stopStream func()

	block      []byte
	base       int64 // the offset of block[0]
	start, end int   // the bytes of block that have been read and not discarded
	stop       int64 // where the caller expects to stop
	atEnd      bool

	// The line at block[0] and at the last place that was asked about; zero while nobody has asked.
	baseLine, lastLine lineMark
}

// NewBuffer returns an empty buffer at the start of the text. It must be closed.
func (f *File) NewBuffer(ctx context.Context, account *memory.Account) *Buffer {
	return &Buffer{ctx: ctx, file: f, account: account, stop: math.MaxInt64}
}

// Bytes returns the text that has been read and not discarded. It stays where it is, even once
// discarded, until the next call to Fill, Move or Close.
func (b *Buffer) Bytes() []byte { return b.block[b.start:b.end] }

// Offset returns the offset of the first of [Buffer.Bytes].
func (b *Buffer) Offset() int64 { return b.base + int64(b.start) }

// AtEnd reports whether no text follows [Buffer.Bytes].
func (b *Buffer) AtEnd() bool { return b.atEnd }

// Discard drops the first n of [Buffer.Bytes]. A negative n takes back bytes dropped since the last Fill.
func (b *Buffer) Discard(n int) { b.start += n }

// Move empties the buffer and puts it at the offset from. Reads go little further than the offset to,
// until more is asked for. A file that is not seekable is read again from its start.
func (b *Buffer) Move(from, to int64) error {
	b.closeStream()
	b.base, b.start, b.end, b.stop, b.atEnd = from, 0, 0, to, false
	b.baseLine, b.lastLine = lineMark{}, lineMark{}
	if b.file.Seekable() {
		return nil
	}
	for b.base = 0; b.Offset() < from && !b.atEnd; {
		if err := b.Fill(); err != nil {
			return err
		}
		b.Discard(int(min(int64(len(b.Bytes())), from-b.Offset())))
	}
	return nil
}

// MoveToLines moves to the first line of a split, for a format in which every line feed ends a record.
// The split's lines are those that start before the offset that is returned.
func (b *Buffer) MoveToLines(split int) (end int64, err error) {
	from, to := b.file.Bounds(split)
	if err := b.Move(max(0, from-1), to); err != nil || from == 0 {
		return to, err
	}
	for b.Offset() < to && !b.atEnd {
		if err := b.Fill(); err != nil {
			return to, err
		}
		if at := bytes.IndexByte(b.Bytes(), '\n'); at >= 0 {
			b.Discard(at + 1)
			break
		}
		b.Discard(len(b.Bytes()))
	}
	return to, nil
}

// Fill adds text to the end of [Buffer.Bytes], or else reaches the end of the file. A full buffer
// doubles, so parsing a long record afresh after each call takes linear time.
func (b *Buffer) Fill() error {
	if err := b.ctx.Err(); err != nil || b.atEnd {
		return err
	}
	if err := b.makeRoom(); err != nil {
		return err
	}
	if err := b.open(); err != nil {
		return err
	}
	room := b.block[b.end : len(b.block)-Padding]
	if b.stream != nil {
		return b.readStream(room)
	}
	at := b.base + int64(b.end)
	wanted := max(int64(b.end), overrunBytes)
	if at < b.stop {
		wanted = min(b.stop, b.file.Size()) - at + overrunBytes
	}
	room = room[:max(0, min(int64(len(room)), wanted, b.file.Size()-at))]
	if n, err := b.stored.ReadAt(room, at+b.file.markBytes); n < len(room) {
		return errors.Join(b.stored.Verify(), err)
	}
	b.end += len(room)
	b.atEnd = at+int64(len(room)) >= b.file.Size()
	if b.atEnd || at+int64(len(room)) >= b.stop {
		return b.stored.Verify()
	}
	return nil
}

// readStream does not use io.ReadFull, which would hide a truncated stream's io.ErrUnexpectedEOF.
func (b *Buffer) readStream(room []byte) error {
	for len(room) > 0 {
		n, err := b.stream.Read(room)
		room, b.end = room[n:], b.end+n
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			b.atEnd = true
			return b.stored.Verify()
		} else if err != nil {
			return errors.Join(b.stored.Verify(), b.file.describe(err))
		}
	}
	return nil
}

// makeRoom moves the bytes that are kept to the start of a block that they fill at most half of.
func (b *Buffer) makeRoom() error {
	kept := b.Bytes()
	if len(kept) > MaxLineBytes {
		return ErrLineTooLong
	}
	if b.baseLine.line > 0 {
		b.baseLine = b.markAt(b.Offset())
	}
	old := b.block
	if len(old) == 0 || 2*len(kept) > len(old) && len(old) < MaxLineBytes+blockBytes {
		size := min(max(blockBytes, 2*len(old)), MaxLineBytes+blockBytes)
		if len(old) > 0 {
			if err := b.account.Require(size); err != nil {
				return err
			}
		}
		b.block = b.account.Alloc(size)
		defer b.account.Free(old)
	}
	b.base, b.start, b.end = b.Offset(), 0, copy(b.block, kept)
	return nil
}

func (b *Buffer) open() (err error) {
	if b.stored == nil {
		if b.stored, err = b.file.client.Open(b.ctx, b.file.Stored); err != nil {
			return err
		}
	}
	if b.stream == nil && !b.file.Seekable() {
		b.baseLine = lineMark{line: 1} // counting as it passes is cheaper than streaming it twice
		b.stream, b.stopStream, err = b.file.stream(b.stored)
	}
	return err
}

func (b *Buffer) closeStream() {
	if b.stream != nil {
		b.stopStream()
		b.stream = nil
	}
}

// Close frees the buffer's memory and closes its file. After [Buffer.Move] it may be used again.
func (b *Buffer) Close() {
	b.closeStream()
	if b.stored != nil {
		_ = b.stored.Close() // nothing was written
	}
	b.account.Free(b.block)
	b.stored, b.block, b.start, b.end = nil, nil, 0, 0
}
