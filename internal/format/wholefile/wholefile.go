// Package wholefile reads a file of any kind as one row: its path, size and time of change, and its content.
//
// All but the content come from the listing, and serve as exact statistics. The file is opened only when
// the content of its row is asked for, which a scan does after its other filters have passed.
package wholefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// contentColumn comes after those that the listing gives.
const contentColumn = 3

// Listing returns the format whose rows have no content.
func Listing() format.Format { return newFormat("glob", nil) }

// Binary returns the format whose content is the file's bytes as they are.
func Binary() format.Format {
	orNull := format.Option{Name: "null_if_unreadable", Type: types.Bool, Doc: "whether a file that cannot be read is counted, and has NULL as its content"}
	return newFormat("blob", []format.Option{orNull}, types.Field{Name: "content", Type: types.Binary})
}

// Text returns the format whose content is the file's text, decompressed and decoded.
func Text() format.Format {
	return newFormat("text", textfile.ReadOptions(), types.Field{Name: "content", Type: types.String})
}

func newFormat(name string, options []format.Option, content ...types.Field) format.Format {
	schema := append(types.Schema{
		{Name: "path", Type: types.String}, {Name: "size", Type: types.Int64}, {Name: "modified", Type: types.TimestampTZ},
	}, content...)
	open := func(_ context.Context, env *format.Env, file storage.File, options format.Options) (format.Table, error) {
		return &table{env, file, options, schema}, nil
	}
	return format.Format{Name: name, ReadOptions: options, Open: open}
}

type table struct {
	env     *format.Env
	file    storage.File
	options format.Options
	schema  types.Schema
}

func (t *table) Schema() types.Schema { return t.schema }
func (t *table) Splits() int          { return 1 }
func (t *table) Rows(int) int64       { return 1 }
func (t *table) Exact() bool          { return !t.mayBeSkipped() }

func (t *table) isText() bool {
	return len(t.schema) > contentColumn && t.schema[contentColumn].Type.Kind == types.KindString
}

// mayBeSkipped reports whether only the content can tell if there is a row.
func (t *table) mayBeSkipped() bool { return t.isText() && t.options.SkipsBadRows() }

func (t *table) Stats(_, column int) format.Stats {
	if column == contentColumn {
		return format.Stats{Nulls: -1, Bytes: t.file.Size}
	}
	value := t.listed(column)
	if value.Null {
		return format.Stats{Nulls: 1}
	}
	return format.Stats{Min: &value, Max: &value, Distinct: 1, Bytes: int64(8 + len(value.Bytes))}
}

// listed returns the value of a column other than the content.
func (t *table) listed(column int) types.Value {
	modified := types.IntValue(types.TimestampTZ, t.file.Modified.UnixMicro())
	if t.file.Modified.IsZero() { // a web server need not say
		modified = types.NullValue(types.TimestampTZ)
	}
	path := bytes.ToValidUTF8([]byte(t.file.Path), []byte(string(utf8.RuneError)))
	return [...]types.Value{{Type: types.String, Bytes: path}, types.IntValue(types.Int64, t.file.Size), modified}[column]
}

func (t *table) NewReader(request format.Request) format.Reader {
	return &reader{table: t, request: request}
}

type reader struct {
	table   *table
	request format.Request
	done    bool

	content []byte
	release func() // frees the content; nil until that has been read
}

func (r *reader) Seek(int) error {
	r.Close()
	r.done = false
	return nil
}

func (r *reader) Next(int) (int, error) {
	if r.done {
		return 0, nil
	}
	if r.done = true; r.table.mayBeSkipped() {
		if good, err := r.load(); !good {
			return 0, err
		}
	}
	return 1, nil
}

func (r *reader) Column(i int, _ []uint32) (*vector.Vector, error) {
	column := r.request.Columns[i]
	t := r.table.schema[column].Type
	if column != contentColumn {
		return vector.FromValues(t, r.table.listed(column)), nil
	}
	if r.release == nil {
		if _, err := r.load(); err != nil {
			if !r.table.options.Bool("null_if_unreadable", false) || r.request.Context.Err() != nil {
				return nil, err
			}
			return vector.FromValues(t, types.NullValue(t)), r.badValues().Null(function.BadValue{Function: "read_blob", Reason: err.Error()}, "")
		}
	}
	views := []vector.View{vector.NewView(r.content, 0, 0)}
	return &vector.Vector{Type: t, Len: 1, Data: vector.BytesOf(views), Buffers: [][]byte{r.content}}, nil
}

// load reads the content, and reports whether it makes a good row.
func (r *reader) load() (good bool, err error) {
	t, read := r.table, r.readBytes
	if t.isText() {
		read = r.readText
	}
	if err := read(); err != nil {
		return false, fmt.Errorf("%s: %w", t.file.Path, err)
	}
	if !t.isText() || utf8.Valid(r.content) {
		return true, nil
	}
	bad := format.BadRow{File: t.file.Path, Column: "content", Reason: textfile.ErrNotUTF8.Error()}
	for line := range bytes.Lines(r.content) {
		if bad.Line++; !utf8.Valid(line) {
			break
		}
	}
	return false, t.env.BadRows.Reject(bad, t.options)
}

func (r *reader) readBytes() error {
	file, account := r.table.file, r.request.Account
	if file.Size > vector.MaxValueLen {
		return errors.New("the file is longer than the limit of 2 GiB for one value: filter on size to leave it out")
	}
	if err := account.Require(int(file.Size)); err != nil {
		return err
	}
	stored, err := r.table.env.Storage.Open(r.request.Context, file)
	if err != nil {
		return err
	}
	defer stored.Close() //nolint:errcheck // nothing was written
	r.content, r.release = account.Alloc(int(file.Size)), func() { account.Free(r.content) }
	_, err = io.ReadFull(io.NewSectionReader(stored, 0, file.Size), r.content)
	return errors.Join(stored.Verify(), err)
}

func (r *reader) readText() error {
	file, err := textfile.Open(r.request.Context, r.table.env, r.table.file, r.table.options)
	if err != nil {
		return err
	}
	buffer := file.NewBuffer(r.request.Context, r.request.Account)
	for r.release = buffer.Close; err == nil && !buffer.AtEnd(); {
		err = buffer.Fill()
	}
	if r.content = buffer.Bytes(); errors.Is(err, textfile.ErrLineTooLong) {
		return fmt.Errorf("the text is longer than the limit of %d MiB: use read_lines or read_blob", textfile.MaxLineBytes>>20)
	}
	return err
}

func (r *reader) Close() {
	if r.release != nil {
		r.release()
	}
	r.content, r.release = nil, nil
}

// badValues is the query's, unless the split has a place of its own for them.
func (r *reader) badValues() function.BadValues {
	if own := function.BadValuesOf(r.request.Context); own != nil {
		return own
	}
	return r.table.env.BadRows
}
