package systemds

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// TextFrame is a frame of texts in memory, with its attributes. SystemDS keeps a transform's metadata in one.
type TextFrame struct {
	Names      []string
	Attributes []Attributes
	// Columns has an empty text for NULL. Writing pads them to one length, and reading drops the NULLs at their ends.
	Columns [][]string
}

// maxTextFrameBytes is far above the metadata that SystemDS, which holds it all in one block, can work with.
const maxTextFrameBytes = 4 << 30

// ReadTextFrame reads a binary or CSV frame. Without a sidecar, CSV has commas and a header.
func ReadTextFrame(ctx context.Context, client *storage.Client, path string) (*TextFrame, error) {
	s, err := newSource(ctx, &format.Env{Storage: client, Pool: memory.NewPool(maxTextFrameBytes)}, path, "", kindFrame)
	f := &TextFrame{}
	switch {
	case err != nil:
	case s.Kind != kindFrame || s.Format == Text:
		err = s.named(errors.New("it is not a frame in the binary or CSV format"))
	case s.Format == Binary:
		err = f.readBinary(s)
	default:
		err = f.readCSV(s)
	}
	if err != nil {
		return nil, err
	}
	for i, column := range f.Columns {
		for len(column) > 0 && column[len(column)-1] == "" {
			column = column[:len(column)-1]
		}
		f.Columns[i] = column
	}
	return f, nil
}

func (f *TextFrame) describe(schema types.Schema, attributes []Attributes) {
	f.Attributes, f.Columns = attributes, make([][]string, len(schema))
	for _, field := range schema {
		f.Names = append(f.Names, field.Name)
	}
}

func (f *TextFrame) readBinary(s *source) error {
	t, err := s.openBinaryFrame()
	if err != nil {
		return err
	}
	f.describe(t.schema, t.attributes)
	request := format.Request{Context: s.ctx, Account: s.env.Pool.Account("reading a frame")}
	for i := range t.schema {
		request.Columns = append(request.Columns, i)
	}
	for batch, err := range format.Batches(t, request) {
		if err != nil {
			return err
		}
		for i, column := range batch.Columns {
			f.Columns[i] = append(f.Columns[i], make([]string, batch.Len)...)
			for row := range batch.Len {
				if !column.IsNull(row) {
					f.Columns[i][len(f.Columns[i])-batch.Len+row] = column.Value(row).String()
				}
			}
		}
		request.Account.Charge(16 * batch.Len * len(batch.Columns)) // so that a frame of endless NULLs meets the limit
	}
	return nil
}

func (f *TextFrame) readCSV(s *source) error {
	for _, file := range s.files {
		err := s.withText(file, func(buffer *textfile.Buffer) (err error) {
			var text strings.Builder
			for err == nil && !buffer.AtEnd() {
				if err = buffer.Fill(); text.Len() > maxTextFrameBytes/2 {
					return errors.New("it is too large to hold in memory")
				}
				text.Write(buffer.Bytes())
				buffer.Discard(len(buffer.Bytes()))
			}
			if err != nil {
				return err
			}
			return f.parseCSV(text.String(), &s.sidecar)
		})
		if err != nil {
			return err
		}
	}
	if f.Names == nil {
		return s.named(errors.New("the file is empty"))
	}
	return s.named(agree("rows", s.Rows, int64(len(f.Columns[0]))))
}

func (f *TextFrame) parseCSV(text string, c *sidecar) error {
	if !utf8.ValidString(text) {
		return errors.New("the text is not UTF-8")
	}
	rest := text
	if f.Names == nil && text != "" {
		head, err := c.parseHead(text)
		if err != nil {
			return err
		}
		f.describe(head.schema, head.attributes)
		rest = text[head.length:]
	}
	for rest != "" {
		fields, after := cutRecord(rest, c.Separator)
		if len(fields) == len(f.Names) {
			for i, field := range fields {
				f.Columns[i] = append(f.Columns[i], field)
			}
		} else if len(fields) > 1 || fields[0] != "" {
			line := 1 + strings.Count(text[:len(text)-len(rest)], "\n")
			return fmt.Errorf("line %d has %d fields for %d columns: if a value holds the separator, write the frame as binary", line, len(fields), len(f.Names))
		}
		rest = after
	}
	return nil
}

// WriteTextFrame writes a frame as Binary or CSV, with its sidecar, in place of any that is there.
func WriteTextFrame(ctx context.Context, client *storage.Client, path, formatName string, f *TextFrame) error {
	batch := &vector.Batch{}
	for _, column := range f.Columns {
		batch.Len = max(batch.Len, len(column))
	}
	schema := make(types.Schema, len(f.Names))
	for i, name := range f.Names {
		v := vector.New(types.String)
		padWithNulls(v, batch.Len)
		for row, text := range f.Columns[i] {
			if text != "" {
				v.SetValue(row, types.StringValue(text))
			}
		}
		schema[i], batch.Columns = types.Field{Name: name, Type: types.String}, append(batch.Columns, v)
	}
	return Target{path, formatName, storage.Overwrite}.write(ctx, client, frameFormats[:2], func(w *bufio.Writer, c *sidecar) error {
		if len(schema) == 0 {
			return errors.New("a frame needs at least one column")
		}
		if c.Format == CSV {
			c.Separator = f.unusedSeparator()
		}
		return writeFrame(w, c, schema, f.Attributes, func(yield func(*vector.Batch, error) bool) { yield(batch, nil) })
	})
}

// unusedSeparator spares the texts their quotes, which SystemDS would take for a part of them.
func (f *TextFrame) unusedSeparator() string {
	for _, separator := range []string{",", ";", "|", "~", "\x1f"} {
		isIn := func(texts []string) bool {
			return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, separator) })
		}
		inMissing := slices.ContainsFunc(f.Attributes, func(a Attributes) bool { return strings.Contains(a.Missing, separator) })
		if !isIn(f.Names) && !slices.ContainsFunc(f.Columns, isIn) && !inMissing {
			return separator
		}
	}
	return ","
}
