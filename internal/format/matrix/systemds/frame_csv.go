package systemds

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/csv"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Two lines between the header and the rows may give the columns' attributes. Each has its mark for a first field.
const (
	missingMark  = "#Meta·MV"
	distinctMark = "#Meta·ND"
	noMissing    = "null"
)

// cutRecord returns the fields of the first record of text, and what follows it. A field that only begins with a quoted
// stretch keeps its quotes, as SystemDS leaves them in the values that it builds on.
func cutRecord(text, separator string) (fields []string, rest string) {
	for {
		text = strings.TrimLeft(text, " ")
		quoted := quotedLength(text)
		end := quoted
		for end < len(text) && text[end] != '\n' && !strings.HasPrefix(text[end:], separator) {
			end++
		}
		field := strings.TrimRight(text[:end], " \r")
		if quoted > 0 && quoted == len(field) {
			field = strings.ReplaceAll(field[1:quoted-1], `""`, `"`)
		}
		if fields = append(fields, field); end == len(text) || text[end] == '\n' {
			return fields, text[min(end+1, len(text)):]
		}
		text = text[end+len(separator):]
	}
}

// quotedLength returns the length of the quoted stretch that begins text, or 0.
func quotedLength(text string) int {
	if !strings.HasPrefix(text, `"`) {
		return 0
	}
	for at := 1; at < len(text); at++ {
		if text[at] == '"' {
			if at++; at == len(text) || text[at] != '"' {
				return at
			}
		}
	}
	return 0
}

// csvHead is what comes before a frame's rows.
type csvHead struct {
	schema     types.Schema
	attributes []Attributes
	length     int
}

func (c *sidecar) parseHead(text string) (h csvHead, err error) {
	fields, rest := cutRecord(text, c.Separator)
	names, width := fields, len(fields)
	if !c.Header {
		if names, rest = nil, text; fields[0] == missingMark || fields[0] == distinctMark {
			width--
		}
		width = int(max(int64(width), c.Columns)) // the first row may be short
	}
	if h.schema, err = c.schema(names, int64(width)); err != nil {
		return h, err
	}
	h.attributes = slices.Repeat([]Attributes{noAttributes}, width)
	for strings.HasPrefix(rest, missingMark+c.Separator) || strings.HasPrefix(rest, distinctMark+c.Separator) {
		if fields, rest = cutRecord(rest, c.Separator); len(fields) != width+1 {
			return h, fmt.Errorf("the line %s has %d fields for %d columns", fields[0], len(fields)-1, width)
		}
		for i, field := range fields[1:] {
			if fields[0] == missingMark && field != noMissing {
				h.attributes[i].Missing = strings.Clone(field)
			} else if fields[0] == distinctMark {
				if h.attributes[i].Distinct, err = strconv.ParseInt(field, 10, 64); err != nil {
					return h, fmt.Errorf("the line %s has %s for a count", distinctMark, function.Brief(field))
				}
			}
		}
	}
	h.length = len(text) - len(rest)
	return h, nil
}

// openCSVFrame leaves the rows to the engine's own reader, with nothing for it to infer.
func (s *source) openCSVFrame() (format.Table, error) {
	if len(s.Separator) != 1 || s.fills && s.fallback != 0 {
		return nil, s.named(errors.New("a CSV frame needs a sep of one character, and no default: read it with read_csv, or change the sidecar"))
	}
	if files := slices.DeleteFunc(slices.Clone(s.files), func(f storage.File) bool { return f.Size == 0 }); len(files) > 0 {
		s.files = files
	}
	var head csvHead
	var lines int
	err := s.withText(s.files[0], func(buffer *textfile.Buffer) (err error) {
		for err == nil && !buffer.AtEnd() && (len(buffer.Bytes()) < 64<<10 || bytes.Count(buffer.Bytes(), []byte("\n")) < 4) {
			err = buffer.Fill()
		}
		if text := string(buffer.Bytes()); err == nil {
			head, err = s.parseHead(text)
			lines = strings.Count(strings.TrimSuffix(text[:head.length], "\n"), "\n") + min(head.length, 1)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	nulls := types.Value{Type: types.List(types.String), Items: []types.Value{types.StringValue("")}}
	for _, null := range s.nulls {
		nulls.Items = append(nulls.Items, types.StringValue(null))
	}
	t := &parts{}
	for _, file := range s.files {
		options := format.Options{
			"delim": types.StringValue(s.Separator), "quote": types.StringValue(`"`), "escape": types.StringValue(`"`), "nullstr": nulls,
			"header": types.BoolValue(false), "skip": types.IntValue(types.Int64, int64(lines)), "columns": {Type: types.Struct(head.schema...)},
			"trim": types.BoolValue(true), "keep_blank_rows": types.BoolValue(true), "decimal_separator": types.StringValue("."),
		}
		maps.Copy(options, s.options)
		table, err := csv.Format().Open(s.ctx, s.env, file, options)
		if err != nil {
			return nil, err
		}
		for split := range table.Splits() {
			*t = append(*t, part{table, split})
		}
		lines = 0
	}
	return t, nil
}

// parts is the splits of some tables of one schema, one after another.
type parts []part

type part struct {
	format.Table
	split int
}

func (t parts) Schema() types.Schema { return t[0].Schema() }
func (t parts) Splits() int          { return len(t) }
func (t parts) Exact() bool          { return false }
func (t parts) Rows(i int) int64     { return t[i].Rows(t[i].split) }

func (t parts) Stats(i, column int) format.Stats { return t[i].Stats(t[i].split, column) }

func (t parts) Extents(i int, request format.Request) []format.Extent {
	return format.ExtentsOf(t[i].Table, t[i].split, request)
}

func (t parts) NewReader(request format.Request) format.Reader {
	return &partsReader{t[0].NewReader(request), t[0].Table, t, request}
}

type partsReader struct {
	format.Reader
	table   format.Table // that the reader is of
	parts   parts
	request format.Request
}

func (r *partsReader) Seek(i int) error {
	if p := r.parts[i]; p.Table != r.table {
		r.Close()
		r.Reader, r.table = p.NewReader(r.request), p.Table
	}
	return r.Reader.Seek(r.parts[i].split)
}

func (r *partsReader) Close() { r.Reader.Close() }

// beginCSV writes the header, and the attributes if there are any.
func (w *frameWriter) beginCSV() (write func(*vector.Batch) error, end func() error) {
	w.Header, w.Separator = true, cmp.Or(w.Separator, ",")
	names, missing, distinct := []byte(nil), []byte(missingMark), []byte(distinctMark)
	for i, a := range w.attributes {
		names = append(w.appendField(names, []byte(w.schema[i].Name)), w.Separator...)
		missing = w.appendField(append(missing, w.Separator...), []byte(cmp.Or(a.Missing, noMissing)))
		distinct = strconv.AppendInt(append(distinct, w.Separator...), a.Distinct, 10)
	}
	names[len(names)-1] = '\n'
	if slices.ContainsFunc(w.attributes, func(a Attributes) bool { return a != noAttributes }) {
		names = fmt.Appendf(names, "%s\n%s\n", missing, distinct)
	}
	_, _ = w.Write(names) // a later call repeats an error
	var text []byte
	return func(b *vector.Batch) error {
		text = text[:0]
		for row := range b.Len {
			for _, column := range b.Columns {
				if !column.IsNull(row) {
					text = w.appendField(text, column.Bytes(row))
				}
				text = append(text, w.Separator...)
			}
			text[len(text)-1] = '\n'
		}
		w.Rows += int64(b.Len)
		_, err := w.Write(text)
		return err
	}, func() error { return nil }
}

// appendField quotes only what could not be read back otherwise, because SystemDS keeps the quotes in the value.
func (w *frameWriter) appendField(dst, text []byte) []byte {
	if len(text) > 0 && text[0] != '"' && len(bytes.Trim(text, " \t")) == len(text) && !bytes.HasPrefix(text, []byte("#Meta·")) &&
		bytes.IndexByte(text, w.Separator[0]) < 0 && !bytes.ContainsAny(text, "\r\n") {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...), '"')
}
