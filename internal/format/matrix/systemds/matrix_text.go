package systemds

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/function"
)

const marketBanner = "%%MatrixMarket"

// borrow returns text as a string that is valid only as long as it is.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// lines visits the lines of all files. The first is left out if it is a header.
func (s *source) lines(visit func(line string) error) error {
	skip := s.Header
	for _, file := range s.files {
		err := s.eachLine(file, func(line []byte) error {
			if skip {
				skip = false
				return nil
			}
			return visit(borrow(line))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// word cuts the first word off a line.
func word(line string) (first, rest string) {
	end := strings.IndexAny(line, " \t")
	if end < 0 {
		return line, ""
	}
	return line[:end], strings.TrimLeft(line[end:], " \t")
}

// place reads the number of a row or a column, which counts from 1 up to a limit, and returns it counted from 0.
func place(what, text string, limit int64) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 || n > limit {
		return 0, fmt.Errorf("the %s must be a number from 1 to %d, but is %s", what, limit, function.Brief(text))
	}
	return n - 1, nil
}

// cellOf reads the row and column that begin a line.
func (c *sidecar) cellOf(line string) (row, column int64, rest string, err error) {
	first, rest := word(strings.TrimLeft(line, "\t"))
	second, rest := word(rest)
	row, rowErr := place("row", first, orLimit(c.Rows, matrix.MaxRows))
	column, columnErr := place("column", second, orLimit(c.Columns, matrix.MaxColumns))
	return row, column, rest, cmp.Or(rowErr, columnErr)
}

func orLimit(count, limit int64) int64 {
	if count == unknown {
		return limit
	}
	return count
}

// noCells is the line that stands for a matrix of zeros, since Hadoop takes no empty file.
const noCells = "0 0 0"

func (r *matrixReader) readTriples() error {
	var rows, columns int64
	err := r.lines(func(line string) error {
		if line == noCells || line[0] == '%' {
			return nil
		}
		row, column, text, err := r.cellOf(line)
		value, valueErr := matrix.ParseNumber(text)
		if err = cmp.Or(err, valueErr); err != nil {
			return err
		}
		rows, columns = max(rows, row+1), max(columns, column+1)
		return r.cells.Set(row, column, value)
	})
	r.Rows, r.Columns = max(r.Rows, rows), max(r.Columns, columns)
	return err
}

// market is the state of reading a Matrix Market file.
type market struct {
	*matrixReader
	isArray, isPattern bool
	mirror             float64 // what a cell is multiplied by to give the one across the diagonal
	entries, found     int64
	row, column        int64 // of an array's next entry
}

func (r *matrixReader) readMarket() error {
	m := &market{matrixReader: r, entries: unknown}
	started := false
	err := r.lines(func(line string) error {
		switch {
		case !started:
			started = true
			return m.banner(line)
		case line[0] == '%':
			return nil
		case m.entries == unknown:
			return m.shape(line)
		}
		return m.entry(line)
	})
	if err == nil && m.entries == unknown {
		return r.named(errors.New("the file ends before the line that gives its shape"))
	}
	return cmp.Or(err, r.named(agree("entries", m.entries, m.found)))
}

func (m *market) banner(line string) error {
	words := strings.Fields(strings.ToLower(line))
	if len(words) != 5 || !strings.EqualFold(words[0], marketBanner) || words[1] != "matrix" {
		return fmt.Errorf("a Matrix Market file must begin as in %q", marketBanner+" matrix coordinate real general")
	}
	mirror, known := map[string]float64{"general": 0, "symmetric": 1, "skew-symmetric": -1}[words[4]]
	m.isArray, m.isPattern, m.mirror = words[2] == "array", words[3] == "pattern", mirror
	if !known || !m.isArray && words[2] != "coordinate" || !slices.Contains([]string{"real", "double", "integer", "pattern"}, words[3]) {
		return fmt.Errorf("a matrix that is %s is not supported", function.Brief(strings.Join(words[2:], " ")))
	}
	return nil
}

func (m *market) shape(line string) error {
	var rows, columns, entries int64
	counts := []any{&rows, &columns, &entries}
	if m.isArray {
		counts = counts[:2]
	}
	if _, err := fmt.Sscanln(line, counts...); err != nil || entries < 0 || m.mirror != 0 && rows != columns {
		return fmt.Errorf("%s is not a shape that suits the first line", function.Brief(line))
	}
	if err := cmp.Or(matrix.CheckShape(rows, columns), agree("rows", m.Rows, rows), agree("columns", m.Columns, columns)); err != nil {
		return err
	}
	if m.Rows, m.Columns, m.entries = rows, columns, entries; m.isArray {
		m.entries, m.row = max(0, rows*columns), m.topOf(0)
		if m.mirror != 0 {
			m.entries = rows * (rows + int64(m.mirror)) / 2
		}
	}
	return nil
}

// topOf returns the first row that an array lists of a column.
func (m *market) topOf(column int64) int64 {
	return map[float64]int64{0: 0, 1: column, -1: column + 1}[m.mirror]
}

func (m *market) entry(line string) (err error) {
	if line == noCells && m.entries == 0 {
		return nil
	}
	if m.found++; m.found > m.entries {
		return fmt.Errorf("there are more entries than the %d that the file declares", m.entries)
	}
	row, column, value := m.row, m.column, 1.0
	if !m.isArray {
		row, column, line, err = m.cellOf(line)
	} else if m.row++; m.row == m.Rows {
		m.row, m.column = m.topOf(column+1), column+1
	}
	if err == nil && !m.isPattern {
		value, err = matrix.ParseNumber(line)
	}
	if err == nil && m.mirror != 0 && row != column {
		err = m.cells.Set(column, row, m.mirror*value)
	}
	if err != nil {
		return err
	}
	return m.cells.Set(row, column, value)
}

func (r *matrixReader) readCSV() error {
	var row int64
	mayBeHeader := r.guessed
	err := r.lines(func(line string) error {
		isHeader := mayBeHeader && !slices.ContainsFunc(strings.Split(line, r.Separator), isNumber) && strings.Trim(line, r.Separator) != ""
		if mayBeHeader = false; isHeader {
			return nil
		}
		fields := int64(strings.Count(line, r.Separator) + 1)
		if r.Columns = orLimit(r.Columns, fields); fields != r.Columns {
			return fmt.Errorf("the row has %d fields, but the matrix has %d columns", fields, r.Columns)
		}
		var column int64
		for field := range strings.SplitSeq(line, r.Separator) {
			value, err := r.field(strings.Trim(field, " \t\""))
			if err == nil {
				err = r.cells.Set(row, column, value)
			}
			if column++; err != nil {
				return fmt.Errorf("column %d: %w", column, err)
			}
		}
		row++
		return nil
	})
	err = cmp.Or(err, r.named(agree("rows", r.Rows, row)))
	r.Rows, r.Columns = row, max(r.Columns, 0)
	return err
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(strings.Trim(text, " \t\""), 64)
	return err == nil
}

func (c *sidecar) field(text string) (float64, error) {
	switch {
	case text == "" && c.fills:
		return c.fallback, nil
	case slices.Contains(c.nulls, text):
		return math.NaN(), nil
	}
	return matrix.ParseNumber(text)
}

// readLIBSVM puts each line's label in the last column. It takes a pass to find that if no sidecar tells.
func (r *matrixReader) readLIBSVM() error {
	if r.Columns == unknown {
		var widest int64
		if _, err := r.eachPair(func(_, column int64, _ float64) error { widest = max(widest, column+1); return nil }); err != nil {
			return err
		}
		r.Columns = widest + 1
	}
	rows, err := r.eachPair(r.cells.Set)
	err = cmp.Or(err, r.named(agree("rows", r.Rows, rows)))
	r.Rows = rows
	return err
}

// eachPair visits the features, and the labels too if their column is known.
func (r *matrixReader) eachPair(visit func(row, column int64, value float64) error) (rows int64, err error) {
	if r.Columns == 0 {
		return 0, r.named(errors.New("a LIBSVM matrix needs a column for its labels"))
	}
	err = r.lines(func(line string) error {
		line, _, _ = strings.Cut(line, "#")
		if !r.guessed && r.Separator != " " {
			line = strings.ReplaceAll(line, r.Separator, " ")
		}
		text, line := word(strings.TrimSpace(line))
		if text == "" {
			return nil
		}
		label, err := matrix.ParseNumber(text)
		for err == nil && line != "" {
			text, line = word(line)
			index, text, _ := strings.Cut(text, r.IndexMark)
			column, indexErr := place("index", index, orLimit(r.Columns, matrix.MaxColumns)-1)
			value, valueErr := matrix.ParseNumber(text)
			if err = cmp.Or(indexErr, valueErr); err == nil {
				err = visit(rows, column, value)
			}
		}
		if err == nil && r.Columns != unknown {
			err = visit(rows, r.Columns-1, label)
		}
		rows++
		return err
	})
	return rows, err
}

// appendNumber spells a number so that Java reads it.
func appendNumber(dst []byte, f float64) []byte {
	switch {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	return strconv.AppendFloat(dst, f, 'g', -1, 64)
}

func appendPlace(dst []byte, place int64, after byte) []byte {
	return append(strconv.AppendInt(dst, place+1, 10), after)
}

// writeLines writes a matrix in one of the text formats.
func writeLines(ctx context.Context, w *bufio.Writer, c *sidecar, m *matrix.Matrix) error {
	appendRow, text := appendTriples, []byte(nil)
	switch {
	case m.Columns == 0 && (c.Format == CSV || c.Format == LIBSVM):
		return errors.New("a matrix with no columns has no rows to write in this format")
	case c.Format == CSV:
		appendRow, c.Separator = appendFields, ","
	case c.Format == LIBSVM:
		appendRow, c.Separator, c.IndexMark, c.Columns = appendPairs, " ", ":", m.Columns-1
	case c.Format == MatrixMarket:
		text = fmt.Appendf(nil, "%s matrix coordinate real general\n%d %d %d\n", marketBanner, m.Rows, m.Columns, m.NonZeros)
	case m.NonZeros == 0:
		text = []byte(noCells + "\n")
	}
	_, _ = w.Write(text) // a later call repeats an error
	for rows, err := range m.Compress() {
		for i := 0; err == nil && i < rows.Len(); i++ {
			columns, values := rows.Row(i)
			text = appendRow(text[:0], rows.Top+int64(i), int32(m.Columns), columns, values)
			_, err = w.Write(text)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func appendTriples(dst []byte, row int64, _ int32, columns []int32, values []float64) []byte {
	for i, column := range columns {
		dst = append(appendNumber(appendPlace(appendPlace(dst, row, ' '), int64(column), ' '), values[i]), '\n')
	}
	return dst
}

func appendFields(dst []byte, _ int64, width int32, columns []int32, values []float64) []byte {
	for column := range width {
		if len(columns) > 0 && columns[0] == column {
			dst, columns, values = append(appendNumber(dst, values[0]), ','), columns[1:], values[1:]
		} else {
			dst = append(dst, "0,"...)
		}
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), '\n')
}

func appendPairs(dst []byte, _ int64, width int32, columns []int32, values []float64) []byte {
	label := 0.0
	if last := len(columns) - 1; last >= 0 && columns[last] == width-1 {
		label, columns = values[last], columns[:last]
	}
	dst = appendNumber(dst, label)
	for i, column := range columns {
		dst = appendNumber(appendPlace(append(dst, ' '), int64(column), ':'), values[i])
	}
	return append(dst, '\n')
}
