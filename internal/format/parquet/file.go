package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/arrowschema"
	"github.com/tailrace-engine/tailrace/internal/format/parquet/encode"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const (
	magic          = encode.Magic
	encryptedMagic = "PARE"
	trailerSize    = 8       // the footer's length, then the magic
	usualFooter    = 8 << 10 // for a remote file, the storage turns this into one generous request
	maxFooterSize  = 256 << 20
	maxGroupRows   = 1 << 40
)

// corrupt returns an error for bytes that break the format.
func corrupt(format string, args ...any) error {
	return fmt.Errorf("corrupt Parquet data: "+format, args...)
}

func (t *table) readMetadata(ctx context.Context, options format.Options) error {
	file := lazyFile{ctx: ctx, table: t}
	defer file.close()
	data, err := readFooter(&file, t.Size)
	if err != nil {
		return err
	}
	meta, err := decodeFooter(data)
	if err != nil {
		return err
	}
	if err := arrowschema.CheckVersion(string(storedValue(meta.metadata, arrowschema.VersionKey))); err != nil {
		return err
	}
	root := meta.root
	for i, order := range meta.orders[:min(len(meta.orders), len(root.leaves))] {
		root.leaves[i].unordered = !order.OfType.Valid && !order.IEEE754Total.Valid
	}
	if options.Has(format.Int96Unit) {
		root.askInt96(types.Unit(options.Int(format.Int96Unit, 0)))
	}
	root.restoreChildren(storedSchema(meta.metadata))
	t.columns, t.schema, t.rows, t.chunks = root.children, root.typ.Fields, meta.rows, meta.chunks
	return nil
}

func readFooter(reader io.ReaderAt, size int64) ([]byte, error) {
	room := size - trailerSize - int64(len(magic))
	if room < 0 {
		return nil, fmt.Errorf("not a Parquet file: it has only %d bytes", size)
	}
	tail := make([]byte, min(usualFooter, size))
	if _, err := reader.ReadAt(tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return nil, errors.New("encrypted Parquet is not supported")
	case string(trailer[4:]) != magic:
		return nil, errors.New("not a Parquet file, or a truncated one: it does not end in " + magic)
	case length > room:
		return nil, corrupt("the footer claims %d bytes", length)
	case length > maxFooterSize:
		return nil, fmt.Errorf("the footer has %d bytes, over the limit of %d: rewrite the file with larger row groups", length, maxFooterSize)
	}
	data := make([]byte, length)
	missing := max(len(data)-len(tail), 0)
	if copy(data[missing:], tail[max(len(tail)-len(data), 0):]); missing == 0 {
		return data, nil
	}
	_, err := reader.ReadAt(data[:missing], size-trailerSize-length)
	return data, err
}

// check holds a row group against the schema. Even a scan of no columns relies on its number of rows.
func (g *rowGroup) check(leaves []*node) error {
	if len(g.Columns) != len(leaves) || g.Rows < 0 || g.Rows > maxGroupRows {
		return corrupt("%d rows of %d columns, where the schema has %d", g.Rows, len(g.Columns), len(leaves))
	}
	for i, leaf := range leaves {
		switch meta := &g.Columns[i].Meta; {
		case g.Columns[i].InOtherFile:
			return fmt.Errorf("column %s is kept in another file: read the data files themselves", leaf.path())
		case meta.Type != leaf.physical:
			return corrupt("column %s is %s, where the schema has %s", leaf.path(), meta.Type, leaf.physical)
		case meta.Entries < g.Rows || leaf.repetition == 0 && meta.Entries != g.Rows:
			return corrupt("column %s has %d values for %d rows", leaf.path(), meta.Entries, g.Rows)
		}
	}
	return nil
}

// lazyFile opens a table's file when it is first read, which for a count of rows it never is.
type lazyFile struct {
	ctx    context.Context
	table  *table
	reader storage.Reader
}

func (f *lazyFile) ReadAt(into []byte, offset int64) (n int, err error) {
	if f.reader == nil {
		reader, err := f.table.storage.Open(f.ctx, f.table.File)
		if err != nil {
			return 0, err
		}
		f.reader = reader
	}
	return f.reader.ReadAt(into, offset)
}

// verify fails if the file was read, and has changed since it was listed.
func (f *lazyFile) verify() error {
	if f.reader == nil {
		return nil
	}
	return f.reader.Verify()
}

func (f *lazyFile) close() {
	if f.reader != nil {
		_ = f.reader.Close() // nothing was written, so nothing can be lost
	}
	f.reader = nil
}
