// Package formattest lets tests read one file through a format, as a scan would.
package formattest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const memoryLimit = 512 << 20

// Write makes a file that lasts as long as the test, and returns its path.
func Write(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Replace(t, path, content)
	return path
}

// Replace gives a file new content. It makes a new file, because truncating one may wait for the disk.
func Replace(t testing.TB, path string, content []byte) {
	t.Helper()
	if err := errors.Join(os.RemoveAll(path), os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
}

// File is an opened file, with an environment of its own.
type File struct {
	format.Table
	Env *format.Env
	// WindowRows is the most rows that are asked for at once.
	WindowRows int

	t testing.TB
}

// Open opens a file. The test fails if at its end any memory is still held.
func Open(t testing.TB, f format.Format, path string, options format.Options) (*File, error) {
	t.Helper()
	env := &format.Env{
		Storage: storage.NewClient(storage.Config{}), Pool: memory.NewPool(memoryLimit), Threads: 1, BadRows: &format.BadRows{},
	}
	t.Cleanup(func() {
		env.Storage.Close()
		if env.Pool.Trim(); env.Pool.Used() != 0 {
			t.Errorf("%d bytes are still held", env.Pool.Used())
		}
	})
	files, err := env.Storage.List(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	table, err := f.Open(t.Context(), env, files[0], options)
	return &File{Table: table, Env: env, WindowRows: vector.BatchRows, t: t}, err
}

// Columns spells the schema, as in "a BIGINT, b VARCHAR".
func (f *File) Columns() string {
	return strings.TrimSuffix(strings.TrimPrefix(types.Struct(f.Schema()...).String(), "STRUCT("), ")")
}

// Scan calls visit for each window of every split, with a reader of some columns.
func (f *File) Scan(columns []int, visit func(reader format.Reader, rows int) error) error {
	reader := f.NewReader(format.Request{Context: f.t.Context(), Account: f.Env.Pool.Account("the test"), Columns: columns})
	defer reader.Close()
	for split := range f.Splits() {
		err := reader.Seek(split)
		for rows := 1; err == nil && rows > 0; {
			if rows, err = reader.Next(f.WindowRows); err == nil && rows > 0 {
				err = visit(reader, rows)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Values returns each row as a struct of some columns, or of all if that is nil. Every other column is
// read under a selection.
func (f *File) Values(columns []int) (values []types.Value, err error) {
	if columns == nil {
		for place := range f.Schema() {
			columns = append(columns, place)
		}
	}
	rowType := types.Struct()
	for _, place := range columns {
		rowType.Fields = append(rowType.Fields, f.Schema()[place])
	}
	err = f.Scan(columns, func(reader format.Reader, rows int) error {
		window := &vector.Vector{Type: rowType, Len: rows}
		for i := range columns {
			column, err := reader.Column(i, [][]uint32{nil, vector.Sequence(0, rows)}[i%2])
			if err != nil {
				return err
			}
			window.Children = append(window.Children, column)
		}
		for row := range rows {
			values = append(values, window.Value(row))
		}
		return nil
	})
	return values, err
}

// JSON is like Values, and spells each row as JSON.
func (f *File) JSON(columns []int) (lines []string, err error) {
	values, err := f.Values(columns)
	for _, value := range values {
		lines = append(lines, string(value.AppendJSON(nil)))
	}
	return lines, err
}
