// Package textfile opens a file as UTF-8 text, for the formats that are made of lines.
//
// Offsets count bytes of the text: after decompression and decoding, and without a byte-order mark. A
// plain UTF-8 [File] can be read from any offset, so it is cut into splits by size alone, and a record
// belongs to the split in which it starts. Any other file is one split that is streamed. A [Buffer]
// holds the stretch of text that one goroutine is working on, and knows line numbers on demand.
package textfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const (
	// DefaultSplitBytes makes a split long enough to pay for a request, and short enough to share out evenly.
	DefaultSplitBytes = 8 << 20
	// usualRatio is about how much text shrinks when it is compressed.
	usualRatio = 5
	// streamBytes is how much of a compressed or encoded file is fetched at once.
	streamBytes = 4 << 20
)

const (
	utf8Mark  = "\xef\xbb\xbf"
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// ReadOptions returns the options that [Open] takes, followed by a format's own.
func ReadOptions(own ...format.Option) []format.Option {
	return append([]format.Option{
		{Name: "compression", Type: types.String, Doc: "auto, none, gzip or zstd"},
		{Name: "encoding", Type: types.String, Doc: "the character encoding, such as windows-1252; UTF-8 by default"},
	}, own...)
}

// File is a file seen as text. It holds nothing open, and is safe for concurrent use.
type File struct {
	// Stored is the file as it was listed.
	Stored storage.File
	// SplitBytes is the length of a split. It may be changed until the first split is read.
	SplitBytes int64
	// Comments may be set until the first buffer is made. Lines are numbered without them.
	Comments Comments

	client      *storage.Client
	compression string            // "gzip", "zstd" or empty
	encoding    encoding.Encoding // nil for UTF-8
	markBytes   int64             // the length of a plain file's byte-order mark
	lines       lineIndex
}

// Open finds out how a file is compressed and encoded. Its errors, and those of a [Buffer], leave it to
// the caller to name the file.
func Open(ctx context.Context, env *format.Env, stored storage.File, options format.Options) (*File, error) {
	f := &File{Stored: stored, SplitBytes: DefaultSplitBytes, client: env.Storage}
	head, err := f.head(ctx)
	if err != nil {
		return nil, err
	}
	if f.compression, err = compressionOf(stored, head, options.String("compression", "auto")); err != nil {
		return nil, err
	}
	if f.encoding, err = encodingNamed(options.String("encoding", "utf-8")); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(head, []byte(utf8Mark)) {
		f.markBytes, f.encoding = int64(len(utf8Mark)), nil
	} else if f.encoding == nil && hasUTF16Mark(head) {
		f.encoding = unicode.UTF8 // the mark overrides it
	}
	return f, nil
}

func (f *File) head(ctx context.Context) ([]byte, error) {
	reader, err := f.client.Open(ctx, f.Stored)
	if err != nil {
		return nil, err
	}
	defer reader.Close() //nolint:errcheck // nothing was written
	head := make([]byte, min(int64(len(zstdMagic)), f.Stored.Size))
	_, err = io.ReadFull(io.NewSectionReader(reader, 0, f.Stored.Size), head)
	return head, err
}

func compressionOf(stored storage.File, head []byte, name string) (string, error) {
	switch name = strings.ToLower(name); name {
	case "gzip", "zstd":
		return name, nil
	case "none", "uncompressed":
		return "", nil
	case "auto", "auto_detect":
		switch {
		case bytes.HasPrefix(head, []byte(gzipMagic)):
			return "gzip", nil
		case bytes.HasPrefix(head, []byte(zstdMagic)), len(head) > 0 && stored.HasExtension(".zst"):
			return "zstd", nil // a Zstd file may also begin with a skippable frame
		}
		return "", nil
	}
	return "", fmt.Errorf("unknown compression %q: use auto, none, gzip or zstd", name)
}

func encodingNamed(name string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(strings.Replace(strings.ToLower(name), "latin-", "latin", 1))
	if err != nil {
		return nil, fmt.Errorf("unknown encoding %q: use a name such as utf-8, utf-16, windows-1252 or shift_jis", name)
	}
	if found == unicode.UTF8 {
		return nil, nil
	}
	return found, nil
}

func hasUTF16Mark(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// Seekable reports whether reading may start at any offset without passing over all that is before it.
func (f *File) Seekable() bool {
	return f.compression == "" && f.encoding == nil && f.Comments.Mark == 0
}

// Size returns the length of the text, which is an estimate unless the file is seekable.
func (f *File) Size() int64 {
	if f.compression != "" {
		return f.Stored.Size * usualRatio
	}
	return f.Stored.Size - f.markBytes
}

// Splits returns how many splits the file has, which is at least one.
func (f *File) Splits() int {
	if !f.Seekable() {
		return 1
	}
	return int(max(1, (f.Size()+f.SplitBytes-1)/f.SplitBytes))
}

// Bounds returns the offsets [from, to) at which the records of a split start. The last split has no end.
func (f *File) Bounds(split int) (from, to int64) {
	from = int64(split) * f.SplitBytes
	if split == f.Splits()-1 {
		return from, math.MaxInt64
	}
	return from, from + f.SplitBytes
}

// SplitSize returns about how many bytes of text a split has.
func (f *File) SplitSize(split int) int64 {
	from, to := f.Bounds(split)
	return min(to, f.Size()) - from
}

// Ranges returns the stored bytes that reading a split usually takes, or none if they are streamed.
func (f *File) Ranges(split int) (storage.File, []storage.Range) {
	if !f.Seekable() {
		return f.Stored, nil
	}
	from, to := f.Bounds(split)
	return f.Stored, []storage.Range{f.Range(max(0, from-1), to)}
}

// Range returns the stored bytes that a [Buffer] usually reads of a seekable file between two offsets.
func (f *File) Range(from, to int64) storage.Range {
	return storage.Range{Offset: from + f.markBytes, Length: min(min(to, f.Size())+overrunBytes, f.Size()) - from}
}

// stream returns the text of a file that is not seekable, and a function to call when done with it.
func (f *File) stream(stored io.ReaderAt) (text io.Reader, done func(), err error) {
	text = bufio.NewReaderSize(io.NewSectionReader(stored, 0, f.Stored.Size), int(min(streamBytes, f.Stored.Size)))
	done = func() {}
	switch f.compression {
	case "gzip":
		if text, err = gzip.NewReader(text); err != nil {
			return nil, nil, f.describe(err)
		}
	case "zstd":
		decoder, err := zstd.NewReader(text, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, nil, f.describe(err)
		}
		text, done = decoder, decoder.Close
	}
	fallback := encoding.Nop
	if f.encoding != nil {
		fallback = f.encoding
	}
	return f.Comments.without(withoutMark(bufio.NewReader(text), fallback)), done, nil
}

// withoutMark decodes text as its byte-order mark says, or else as fallback. UTF-8 passes untouched,
// so that the format sees bytes that are invalid and can say where they are.
func withoutMark(text *bufio.Reader, fallback encoding.Encoding) io.Reader {
	head, err := text.Peek(len(utf8Mark))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return failingReader{err}
	case string(head) == utf8Mark:
		_, _ = text.Discard(len(utf8Mark)) // they are buffered, so this cannot fail
		return text
	case fallback == encoding.Nop && !hasUTF16Mark(head):
		return text
	}
	return transform.NewReader(text, unicode.BOMOverride(fallback.NewDecoder()))
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// describe says of an error in reading that it may have come from the decompressor.
func (f *File) describe(err error) error {
	if f.compression == "" {
		return err
	}
	return fmt.Errorf("reading %s data: %w", f.compression, err)
}
