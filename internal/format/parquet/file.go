package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8 // the footer's length, then the magic
	maxFooterSize  = 1 << 30
	maxGroupRows   = 1 << 40
)

// file is a Parquet file's footer.
type file struct {
	storage.File
	columns []*node // in the order of the table's schema
	groups  []rowGroup
}

// corrupt returns an error for bytes that break the format.
func corrupt(format string, args ...any) error {
	return fmt.Errorf("corrupt Parquet data: "+format, args...)
}

func openFile(ctx context.Context, client *storage.Client, listed storage.File) (*file, error) {
	reader, err := client.Open(ctx, listed)
	if err != nil {
		return nil, err
	}
	data, err := readFooter(reader, listed.Size)
	if err := errors.Join(err, reader.Close()); err != nil {
		return nil, err
	}
	var meta footer
	if _, err := new(thriftReader).decode(data, &meta); err != nil {
		return nil, corrupt("footer: %w", err)
	}
	root, err := parseSchema(meta.Schema)
	if err != nil {
		return nil, err
	}
	for i := range meta.RowGroups {
		if err := meta.RowGroups[i].check(root.leaves); err != nil {
			return nil, fmt.Errorf("row group %d: %w", i, err)
		}
	}
	return &file{File: listed, columns: root.children, groups: meta.RowGroups}, nil
}

func readFooter(reader io.ReaderAt, size int64) ([]byte, error) {
	room := size - trailerSize - int64(len(magic))
	if room < 0 {
		return nil, fmt.Errorf("not a Parquet file: it has only %d bytes", size)
	}
	var trailer [trailerSize]byte
	if _, err := reader.ReadAt(trailer[:], size-trailerSize); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(trailer[:]))
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return nil, errors.New("encrypted Parquet is not supported")
	case string(trailer[4:]) != magic:
		return nil, errors.New("not a Parquet file, or a truncated one: it does not end in " + magic)
	case length > min(room, maxFooterSize):
		return nil, corrupt("the footer claims %d bytes", length)
	}
	data := make([]byte, length)
	_, err := reader.ReadAt(data, size-trailerSize-length)
	return data, err
}

// check holds a row group against the schema. Even a scan of no columns relies on its number of rows.
func (g *rowGroup) check(leaves []*node) error {
	if len(g.Columns) != len(leaves) || g.Rows < 0 || g.Rows > maxGroupRows {
		return corrupt("%d rows of %d columns, where the schema has %d", g.Rows, len(g.Columns), len(leaves))
	}
	for i, leaf := range leaves {
		switch meta := &g.Columns[i].Meta; {
		case g.Columns[i].OtherFile != "":
			return fmt.Errorf("column %s is kept in another file: read the data files themselves", leaf.path())
		case meta.Type != leaf.physical:
			return corrupt("column %s is %s, where the schema has %s", leaf.path(), meta.Type, leaf.physical)
		case meta.Entries < g.Rows || leaf.repetition == 0 && meta.Entries != g.Rows:
			return corrupt("column %s has %d values for %d rows", leaf.path(), meta.Entries, g.Rows)
		}
	}
	return nil
}
