// Package records reads the formats that are a series of binary records, which can be read only from the start of
// a file: WARC, WebDataset and MCAP. A file is one split, and a format is a function that turns its bytes into rows.
package records

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	readBytes = 1 << 20
	// usualRecordBytes gives an estimate of the rows without reading any.
	usualRecordBytes = 16 << 10
)

// errEnough ends a decoder whose rows are no longer wanted.
var errEnough = errors.New("no more rows are wanted")

// A decoder calls emit with each row of a file.
type decoder func(in *input, emit func(row []types.Value) error) error

// input is the bytes of a file, decompressed.
type input struct {
	*bufio.Reader
	reserve func(bytes int) error
	// offset returns how far reading has come in the file. It is nil if that is compressed.
	offset func() int64
}

// take reads a value whose length the file states. Memory grows only as its bytes arrive, since that may be a lie.
func (in *input) take(from io.Reader, length int64) ([]byte, error) {
	if length < 0 || length > vector.MaxValueLen {
		return nil, fmt.Errorf("a record has a length of %d bytes, and the limit is 2 GiB", length)
	}
	var value []byte
	for int64(len(value)) < length {
		more := int(min(length-int64(len(value)), max(readBytes, int64(len(value)))))
		if err := in.reserve(more); err != nil {
			return nil, err
		}
		value = append(value, make([]byte, more)...)
		if _, err := io.ReadFull(from, value[len(value)-more:]); err != nil {
			return nil, cutShort(err)
		}
	}
	return value, nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file ends within a record: it may not have been copied whole")
	}
	return err
}

func text(s string) types.Value { return types.StringValue(strings.ToValidUTF8(s, "\uFFFD")) }

type table struct {
	client *storage.Client
	file   storage.File
	schema types.Schema
	decode decoder
}

func (t *table) Schema() types.Schema { return t.schema }
func (t *table) Splits() int          { return 1 }
func (t *table) Rows(int) int64       { return 1 + t.file.Size/usualRecordBytes }
func (t *table) Exact() bool          { return false }

func (t *table) Stats(int, int) format.Stats {
	return format.Stats{Nulls: -1, Bytes: t.file.Size / int64(len(t.schema))}
}

// run decodes the file. What the decoder takes is charged to the request's account, and added to charged.
func (t *table) run(request format.Request, charged *int, emit func(row []types.Value) error) error {
	stored, err := t.client.Open(request.Context, t.file)
	if err != nil {
		return err
	}
	defer stored.Close() //nolint:errcheck // nothing was written
	section := io.NewSectionReader(stored, 0, t.file.Size)
	in := &input{Reader: bufio.NewReaderSize(section, int(min(readBytes, t.file.Size))), reserve: func(bytes int) error {
		if err := errors.Join(request.Context.Err(), request.Account.Require(bytes)); err != nil {
			return err
		}
		request.Account.Charge(bytes)
		*charged += bytes
		return nil
	}}
	switch head, _ := in.Peek(4); {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		plain, err := gzip.NewReader(in.Reader)
		if err != nil {
			return cutShort(err)
		}
		in.Reader = bufio.NewReader(plain)
	case string(head) == "\x28\xb5\x2f\xfd":
		plain, _ := zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1)) // only a wrong option could fail
		defer plain.Close()
		in.Reader = bufio.NewReader(plain)
	default:
		in.offset = func() int64 {
			taken, _ := section.Seek(0, io.SeekCurrent) // only a wrong offset could fail
			return taken - int64(in.Buffered())
		}
	}
	return errors.Join(cutShort(t.decode(in, emit)), stored.Verify())
}

func (t *table) NewReader(request format.Request) format.Reader {
	return &reader{table: t, request: request, stop: func() {}}
}

type reader struct {
	*table
	request format.Request
	next    func() ([]types.Value, bool)
	stop    func()
	err     error

	rows    [][]types.Value // the window
	charged int
}

func (r *reader) Seek(int) error {
	r.Close()
	r.next, r.stop = iter.Pull(func(yield func([]types.Value) bool) {
		count := 0
		err := r.run(r.request, &r.charged, func(row []types.Value) error {
			if count++; !yield(row) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			r.err = fmt.Errorf("%s: record %d: %w", r.file.Path, count+1, err)
		}
	})
	return nil
}

func (r *reader) Next(maxRows int) (int, error) {
	r.dropWindow()
	for len(r.rows) < maxRows && (r.charged < vector.BatchBytes || r.rows == nil) {
		row, ok := r.next()
		if !ok {
			break
		}
		r.rows = append(r.rows, row)
	}
	return len(r.rows), r.err
}

func (r *reader) Column(i int, sel []uint32) (*vector.Vector, error) {
	if sel == nil {
		sel = vector.Sequence(0, len(r.rows))
	}
	column, values := r.request.Columns[i], make([]types.Value, len(sel))
	for j, row := range sel {
		values[j] = r.rows[row][column]
	}
	return vector.FromValues(r.schema[column].Type, values...), nil
}

func (r *reader) dropWindow() {
	if r.charged > 0 {
		r.request.Account.Charge(-r.charged)
	}
	r.rows, r.charged = nil, 0
}

func (r *reader) Close() {
	r.stop()
	r.dropWindow()
}

func nulls(schema types.Schema) []types.Value {
	row := make([]types.Value, len(schema))
	for i, f := range schema {
		row[i] = types.NullValue(f.Type)
	}
	return row
}
