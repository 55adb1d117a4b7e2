// Package lines reads a text file as a table with a row for each line.
//
// A line ends at a line feed, which is left out along with a carriage return just before it. Values are
// views into the buffer that the text was read into.
package lines

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// usualLineBytes gives an estimate of the rows without reading any.
const usualLineBytes = 80

// Format returns the format of text lines.
func Format() format.Format {
	return format.Format{
		Name: "lines", Extensions: []string{".txt", ".log"}, Compressible: true, Open: open,
		ReadOptions: textfile.ReadOptions(format.Option{
			Name: "skip_blank_lines", Type: types.Bool, Doc: "leave out the lines that are empty or all spaces",
		}),
	}
}

type table struct {
	*textfile.File
	badRows *format.BadRows
	options format.Options
}

func open(ctx context.Context, env *format.Env, stored storage.File, options format.Options) (format.Table, error) {
	file, err := textfile.Open(ctx, env, stored, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", stored.Path, err)
	}
	return &table{file, env.BadRows, options}, nil
}

func (t *table) Schema() types.Schema { return types.Schema{{Name: "line", Type: types.String}} }
func (t *table) Rows(split int) int64 { return 1 + t.SplitSize(split)/usualLineBytes }
func (t *table) Exact() bool          { return false }

func (t *table) Stats(split, _ int) format.Stats { return format.Stats{Bytes: t.SplitSize(split)} }

// Ranges implements [format.Ranger].
func (t *table) Ranges(split int, _ format.Request) (storage.File, []storage.Range) {
	return t.File.Ranges(split)
}

func (t *table) NewReader(request format.Request) format.Reader {
	return &reader{
		table: t, buffer: t.NewBuffer(request.Context, request.Account), skipBlank: t.options.Bool("skip_blank_lines", false),
		selected: vector.New(types.String),
	}
}

type reader struct {
	table     *table
	buffer    *textfile.Buffer
	skipBlank bool
	end       int64 // lines that start here or later belong to another split

	text     []byte // what the views point into
	views    []vector.View
	selected *vector.Vector
}

func (r *reader) Seek(split int) (err error) {
	r.end, err = r.buffer.MoveToLines(split)
	return r.named(err)
}

func (r *reader) named(err error) error {
	if errors.Is(err, textfile.ErrLineTooLong) {
		if line, lineErr := r.buffer.Line(r.buffer.Offset()); lineErr == nil {
			err = fmt.Errorf("line %d: %w", line, err)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.table.Stored.Path, err)
	}
	return nil
}

func (r *reader) Next(maxRows int) (int, error) {
	r.text, r.views = r.buffer.Bytes(), r.views[:0]
	for len(r.views) < maxRows && r.buffer.Offset() < r.end {
		rest := r.buffer.Bytes()
		line, _, whole := bytes.Cut(rest, []byte("\n"))
		switch {
		case whole || r.buffer.AtEnd() && len(line) > 0:
			if err := r.add(bytes.TrimSuffix(line, []byte("\r")), len(r.text)-len(rest)); err != nil {
				return 0, err
			}
			r.buffer.Discard(min(len(line)+1, len(rest)))
		case r.buffer.AtEnd() || len(r.views) > 0: // filling would move the text from under the views
			return len(r.views), nil
		default:
			if err := r.buffer.Fill(); err != nil {
				return 0, r.named(err)
			}
			r.text = r.buffer.Bytes()
		}
	}
	return len(r.views), nil
}

// add takes the line that starts the buffer, and is at offset in the window's text.
func (r *reader) add(line []byte, offset int) error {
	if utf8.Valid(line) {
		if !r.skipBlank || len(bytes.TrimSpace(line)) > 0 {
			r.views = append(r.views, vector.NewView(line, 0, offset))
		}
		return nil
	}
	number, err := r.buffer.Line(r.buffer.Offset())
	if err != nil {
		return r.named(err)
	}
	bad := format.BadRow{File: r.table.Stored.Path, Line: number, Text: string(line), Reason: textfile.ErrNotUTF8.Error()}
	return r.table.badRows.Reject(bad, r.table.options)
}

func (r *reader) Column(_ int, sel []uint32) (*vector.Vector, error) {
	all := &vector.Vector{Type: types.String, Len: len(r.views), Data: vector.BytesOf(r.views), Buffers: [][]byte{r.text}}
	if sel == nil {
		return all, nil
	}
	r.selected.Gather(all, sel)
	return r.selected, nil
}

func (r *reader) Close() { r.buffer.Close() }
