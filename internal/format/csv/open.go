package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// opener holds what is needed only while a file is being opened.
type opener struct {
	*table
	ctx     context.Context
	buffer  *textfile.Buffer
	scanner *scanner

	top        []string // the cells of the table's first row
	topOffset  int64
	dataOffset int64      // where the rows start if that one is not a header
	topWidth   int        // without the empty cells at its end
	evidence   []evidence // for each of those cells, of the rows below
	typesGiven bool
	whole      bool // the sample is the whole file
}

func open(ctx context.Context, env *format.Env, stored storage.File, options format.Options) (format.Table, error) {
	file, err := textfile.Open(ctx, env, stored, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", stored.Path, err)
	}
	if mark := options.String("comment", ""); len(mark) > 1 {
		return nil, fmt.Errorf("option comment takes one ASCII character, not %q", mark)
	} else if mark != "" {
		first := func(text string) byte { return (text + "\x00")[0] }
		file.Comments = textfile.Comments{Mark: mark[0], Quote: first(options.String("quote", `"`)), Escape: first(options.String("escape", ""))}
	}
	return openText(ctx, env, file, options)
}

func openText(ctx context.Context, env *format.Env, file *textfile.File, options format.Options) (format.Table, error) {
	account := env.Pool.Account("reading CSV")
	o := &opener{
		table: &table{file: file, options: options, badRows: env.BadRows, asDaft: options.Has(format.AsDaft)},
		ctx:   ctx, buffer: file.NewBuffer(ctx, account), scanner: &scanner{account: account},
		typesGiven: options.Has("types") || options.Has("columns"),
	}
	defer o.buffer.Close()
	defer o.scanner.release()
	if err := o.open(env.Storage); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Stored.Path, err)
	}
	return o.table, nil
}

func (o *opener) open(client *storage.Client) (err error) {
	if o.spelling, err = spellingOf(o.options); err != nil {
		return err
	}
	release, err := o.prefetchSamples(client)
	if err != nil {
		return err
	}
	defer release()
	if err := o.findTable(); err != nil {
		return err
	}
	start := o.buffer.Offset()
	if err := o.sample(); err != nil {
		return err
	}
	names := o.givenNames()
	header := o.top != nil && o.options.Bool("header", isHeader(o.spelling, o.top, o.evidence, names))
	if !header && o.top != nil {
		start, o.sampledRows = o.dataOffset, o.sampledRows+1
		for i, cell := range o.top {
			o.evidence[i].add(o.spelling, []byte(cell), o.topOffset)
			o.evidence[i].addAsDaft([]byte(cell))
		}
	}
	o.boundaries = &boundaries{dialect: o.scanner.dialect, file: o.file, start: start, edges: make([]edge, o.file.Splits())}
	if err := o.nameColumns(header, names); err != nil {
		return err
	}
	return o.typeColumns()
}

// findTable settles the dialect, and leaves the buffer after the table's first row, if there is one.
func (o *opener) findTable() error {
	if err := o.skipLines(); err != nil {
		return err
	}
	if err := o.fillHead(); err != nil {
		return err
	}
	declared, length := declaredSeparator(o.buffer.Bytes())
	o.buffer.Discard(length)
	start := o.buffer.Offset()
	s := sniffer{scanner: o.scanner, spelling: o.spelling, options: o.options}
	s.head, s.whole = o.buffer.Bytes(), o.buffer.AtEnd()
	if err := s.chooseDialect(declared); err != nil {
		return err
	}
	if len(s.rows) == 0 { // the head is blank, or shorter than its first record
		found, err := o.skipBlankRows()
		if err != nil || !found {
			return err
		}
		first := s.dialect
		s.head, s.whole = o.buffer.Bytes(), o.buffer.AtEnd()
		if err := s.chooseDialect(declared); err != nil {
			return err
		}
		if len(s.rows) == 0 {
			s.try(first)
		}
	}
	return o.takeTop(&s, start)
}

// skipBlankRows moves to the first record that is not blank, and has all of it in the buffer.
func (o *opener) skipBlankRows() (found bool, err error) {
	s := o.scanner
	for {
		if err := o.nextRecords(math.MaxInt64, vector.BatchRows); err != nil || len(s.records) == 0 {
			return false, err
		}
		if i := slices.IndexFunc(s.records, func(r record) bool { return !s.blank(r) }); i >= 0 {
			o.buffer.Discard(s.start(s.records[i]) - s.consumed)
			return true, o.fillHead()
		}
	}
}

func (o *opener) nextRecords(end int64, maxRecords int) error {
	err := o.scanner.next(o.buffer, end, maxRecords)
	if errors.Is(err, textfile.ErrLineTooLong) {
		return o.at(o.buffer.Offset(), o.scanner.tooLong())
	}
	return err
}

func (o *opener) skipLines() error {
	skip := o.options.Int("skip", 0)
	if skip < 0 {
		return errors.New("option skip cannot be negative")
	}
	for ; skip > 0 && (!o.buffer.AtEnd() || len(o.buffer.Bytes()) > 0); skip-- {
		if err := (dialect{',', noQuote, noQuote}).skipRecord(o.buffer, atFieldStart, math.MaxInt64); err != nil {
			return err
		}
	}
	return nil
}

// fillHead reads enough to judge the file by: some kilobytes, and more than a line.
func (o *opener) fillHead() error {
	for !o.buffer.AtEnd() {
		head := o.buffer.Bytes()
		if end := bytes.IndexAny(head, "\r\n"); end >= 0 && len(head)-end > sampleBytes {
			break
		}
		if err := o.buffer.Fill(); err != nil {
			return o.at(o.buffer.Offset(), err)
		}
	}
	return nil
}

// takeTop reads the table's first row, and notes the shape that the others must have.
func (o *opener) takeTop(s *sniffer, start int64) error {
	titles := s.tableStart()
	rows := s.rows[titles:]
	top := rows[0]
	o.topOffset, o.topWidth = o.buffer.Offset()+int64(s.start(top)), s.width(top)
	switch line := s.line(top); {
	case !utf8.Valid(line) || bytes.Count(line, []byte{0}) > len(line)/3:
		return o.at(o.topOffset, fmt.Errorf("%s: %w", brief(line), textfile.ErrNotUTF8))
	case top.flaw != flawless:
		return o.at(o.topOffset, errors.New(top.flaw.reason()))
	}
	for column := range int(top.fields) {
		text, quoted := s.inQuotes(s.field(top, column))
		if quoted {
			text = s.appendUnescaped(nil, text)
		}
		if !o.asDaft {
			text = trimSpaces(text)
		}
		o.top = append(o.top, string(text))
	}
	if err := o.countTitles(s, s.rows[:titles]); err != nil {
		return err
	}
	o.evidence = make([]evidence, len(o.top))
	o.maxFields = max(len(o.top), s.usual)
	o.padding = s.paddingOf(rows)
	o.keepBlank = o.options.Bool("keep_blank_rows", len(o.top) == 1 || isPart(o.file.Stored.Path))
	if o.dataOffset = o.topOffset; titles == 0 && (len(o.top) > 1 || !o.options.Bool("header", true)) {
		o.dataOffset = start // blank rows above it may be NULLs
	}
	end := s.start(top) + len(s.line(top))
	if end < len(s.head) {
		end += breakLength(s.head[end:])
	}
	o.buffer.Discard(end)
	return nil
}

// isPart reports whether a file is named as engines name the parts of a dataset. Those leave no gaps between rows.
func isPart(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "part-") || strings.Contains(filepath.Base(filepath.Dir(path)), "=")
}

func (o *opener) givenNames() []string {
	names := o.options.Strings("names")
	if names == nil {
		for _, column := range o.options.Schema("columns") {
			names = append(names, column.Name)
		}
	}
	return names
}

// nameColumns makes the columns. Those at the end that have neither a name nor a value are left out.
func (o *opener) nameColumns(header bool, given []string) (err error) {
	count := len(o.top)
	for !o.asDaft && count > max(o.topWidth, len(given), 1) && o.evidence[count-1].kinds == 0 && (header || o.whole) {
		count--
	}
	if len(given) > count && (o.top == nil || o.options.Bool("null_padding", false)) {
		o.evidence = append(o.evidence, make([]evidence, len(given)-count)...)
		count, o.maxFields = len(given), max(o.maxFields, len(given))
	}
	if len(given) > count || o.options.Has("columns") && len(given) != count {
		return o.at(o.topOffset, fmt.Errorf("the row has %s, but the options name %s: check them, or set delim or skip",
			counted(count, "field"), counted(len(given), "column")))
	}
	names := make([]string, count)
	if header {
		copy(names, o.top)
	}
	copy(names, given)
	o.numbered = count > 0 && !header && len(given) == 0
	if !o.asDaft || o.numbered {
		names = distinctNames(names)
	} else if names, err = exactNames(names); err != nil {
		return err
	}
	for i, name := range names {
		o.columns = append(o.columns, column{name: name, place: i, sampledBytes: o.evidence[i].bytes})
	}
	o.evidence = slices.Clip(o.evidence[:count])
	return nil
}

// at adds to err the line that holds an offset.
func (o *opener) at(offset int64, err error) error {
	line, lineErr := o.lineAt(offset)
	if lineErr != nil {
		return err
	}
	return fmt.Errorf("line %d: %w", line, err)
}

func (o *opener) lineAt(offset int64) (int64, error) {
	if err := o.buffer.Move(offset, offset); err != nil {
		return 0, err
	}
	if err := o.buffer.Fill(); err != nil {
		return 0, err
	}
	return o.buffer.Line(offset)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
