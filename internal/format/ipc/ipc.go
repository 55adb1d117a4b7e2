// Package ipc reads and writes Arrow's IPC formats: the stream, and the file that is also known as Feather.
//
// A stream is a schema followed by dictionaries and record batches, and is one split. A file adds a
// footer that lists them, so each record batch is a split.
//
// arrow-go decodes the messages, but it believes the counts and lengths in them. So this package finds
// the messages itself, checks what would make arrow-go allocate, gives it a bounded allocator, and
// validates each array before it becomes a vector.
package ipc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/arrowschema"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

const (
	fileMagic      = "ARROW1"
	streamMagic    = "\xff\xff\xff\xff"
	featherV1Magic = "FEA1"
)

// Format returns the format that writes Arrow files. It reads files and streams alike.
func Format() format.Format { return newFormat("arrow", false, ".arrow", ".feather", ".ipc") }

// StreamFormat returns the format that writes Arrow streams. It reads as [Format] does.
func StreamFormat() format.Format { return newFormat("arrows", true, ".arrows") }

func newFormat(name string, stream bool, extensions ...string) format.Format {
	return format.Format{
		Name: name, Extensions: extensions, Open: open,
		WriteOptions: []format.Option{{
			Name: "compression", Aliases: []string{"codec"}, Type: types.String,
			Choices: []string{"none", "uncompressed", "lz4", "zstd"}, Doc: "how buffers are compressed; they are not by default",
		}},
		NewEncoder: func(schema types.Schema, options format.Options) (format.Encoder, error) {
			return newEncoder(schema, options, stream), nil
		},
	}
}

type table struct {
	client *storage.Client
	file   storage.File
	schema types.Schema

	schemaMessage []byte
	stream        bool
	dictionaries  []storage.Range
	splits        []storage.Range // the record batches of a file, or all that follows a stream's schema
	rowsPerByte   float64         // in the first record batch
}

func open(ctx context.Context, env *format.Env, file storage.File, _ format.Options) (format.Table, error) {
	t := &table{client: env.Storage, file: file}
	if err := t.guard(func() error { return t.describe(ctx) }); err != nil {
		return nil, err
	}
	return t, nil
}

// guard runs code that reads what the file says, and names the file in its error. Both flatbuffers and
// arrow-go panic on offsets that are out of bounds.
func (t *table) guard(read func() error) error {
	err := recovering(read)
	if err != nil {
		return fmt.Errorf("%s: %w", t.file.Path, err)
	}
	return nil
}

func recovering(read func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = damaged("%v", p)
		}
	}()
	return read()
}

func damaged(reason string, args ...any) error {
	return fmt.Errorf("not valid Arrow data: "+reason, args...)
}

// describe reads the schema, and finds the record batches.
func (t *table) describe(ctx context.Context) error {
	stored, err := t.client.Open(ctx, t.file)
	if err != nil {
		return err
	}
	defer stored.Close() //nolint:errcheck // nothing was written
	in := newCursor(stored, storage.Range{Length: t.file.Size}, peekBytes)
	switch head, _ := in.Peek(len(fileMagic)); { // a failure to read comes again
	case string(head) == fileMagic:
		err = t.readFooter(stored)
	case strings.HasPrefix(string(head), featherV1Magic):
		err = errors.New("this is Feather version 1, which is not Arrow IPC: write it again as version 2")
	case strings.HasPrefix(string(head), streamMagic):
		err = t.readStreamSchema(in)
	default: // only a stream from before Arrow 0.15 has no mark
		if recovering(func() error { return t.readStreamSchema(in) }) != nil {
			err = errors.New("this is neither an Arrow file nor an Arrow stream")
		}
	}
	if err != nil {
		return err
	}
	schema, err := decodeSchema(t.schemaMessage)
	if err != nil {
		return err
	}
	version, _ := schema.Metadata().GetValue(arrowschema.VersionKey)
	if err := arrowschema.CheckVersion(version); err != nil {
		return err
	}
	if t.schema, err = arrowconv.SchemaFromArrow(schema); err != nil || len(t.splits) == 0 {
		return err
	}
	return t.estimateRows(newCursor(stored, t.splits[0], peekBytes))
}

func (t *table) readStreamSchema(in *cursor) error {
	first, err := in.header()
	if errors.Is(err, io.EOF) {
		return damaged("there is no schema")
	}
	t.stream, t.schemaMessage = true, first.metadata
	t.splits = []storage.Range{{Offset: t.file.Size - in.left, Length: in.left}}
	return err
}

func (t *table) readFooter(stored io.ReaderAt) error {
	var tail [4 + len(fileMagic)]byte
	end := t.file.Size - int64(len(tail))
	if _, err := io.ReadFull(io.NewSectionReader(stored, max(end, 0), t.file.Size), tail[:min(int64(len(tail)), t.file.Size)]); err != nil {
		return err
	}
	if string(tail[4:]) != fileMagic {
		return damaged("the file has no footer, so it may have been cut short")
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if err := checkMetadataLength(length, end); err != nil {
		return err
	}
	footer := make([]byte, length)
	if _, err := io.ReadFull(io.NewSectionReader(stored, end-length, length), footer); err != nil {
		return err
	}
	t.schemaMessage, t.dictionaries, t.splits = parseFooter(footer, end-length)
	return nil
}

func (t *table) estimateRows(in *cursor) error {
	first, err := in.header()
	if errors.Is(err, io.EOF) {
		return nil
	}
	t.rowsPerByte = float64(first.rows) / float64(int64(len(first.metadata))+first.bodyLength+1)
	return err
}

func (t *table) Schema() types.Schema { return t.schema }
func (t *table) Splits() int          { return len(t.splits) }
func (t *table) Exact() bool          { return false }

func (t *table) Rows(split int) int64 {
	return 1 + int64(min(t.rowsPerByte*float64(t.splits[split].Length), 1<<50))
}

func (t *table) Stats(split, _ int) format.Stats {
	return format.Stats{Nulls: -1, Bytes: t.splits[split].Length / int64(len(t.schema))}
}

// Ranges implements [format.Ranger]. A stream may be of any length, and is not fetched ahead.
func (t *table) Ranges(split int, request format.Request) (storage.File, []storage.Range) {
	if t.stream || len(request.Columns) == 0 {
		return t.file, nil
	}
	return t.file, t.splits[split : split+1]
}
