package frame

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/inmemory"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/vectortest"
)

// strict is a table with splits and windows of any size. It counts its holders and the rows that it passes over, and
// fails whoever reads a column twice in a window.
type strict struct {
	format.Table
	splits          []format.Table
	holders, passed atomic.Int64
}

func (t *strict) Splits() int          { return len(t.splits) }
func (t *strict) Rows(split int) int64 { return t.splits[split].Rows(0) }
func (t *strict) Hold() bool           { return t.holders.Add(1) > 0 }
func (t *strict) Release()             { t.holders.Add(-1) }

func (t *strict) Stats(split, column int) format.Stats { return t.splits[split].Stats(0, column) }

func (t *strict) NewReader(request format.Request) format.Reader {
	return &strictReader{table: t, request: request, random: rand.New(rand.NewPCG(1, 2))}
}

type strictReader struct {
	format.Reader
	table   *strict
	request format.Request
	random  *rand.Rand
	read    map[int]bool
}

func (r *strictReader) Seek(split int) error {
	r.Reader = r.table.splits[split].NewReader(r.request)
	return r.Reader.Seek(0)
}

func (r *strictReader) Next(maxRows int) (int, error) {
	r.read = map[int]bool{}
	rows, err := r.Reader.Next(1 + r.random.IntN(maxRows))
	r.table.passed.Add(int64(rows))
	return rows, err
}

func (r *strictReader) Column(i int, sel []uint32) (*vector.Vector, error) {
	if r.read[i] {
		return nil, errors.New("a column was read twice in one window")
	}
	r.read[i] = true
	return r.Reader.Column(i, sel)
}

func (r *strictReader) Close() {}

// model is a frame, and the same table as plain rows.
type model struct {
	*Frame
	rows [][]types.Value
}

type world struct {
	*testing.T
	*rand.Rand
	names  int
	tables []*strict
	frames []*Frame
}

func (w *world) must(f *Frame, err error) *Frame {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
	w.frames = append(w.frames, f)
	return f
}

func (w *world) newNames(n int) (names []string) {
	for range n {
		w.names++
		names = append(names, fmt.Sprint("c", w.names))
	}
	return names
}

// table returns random rows in splits of at most a height.
func (w *world) table(columns []types.Type, rows, height int) (m model) {
	var schema types.Schema
	for i, name := range w.newNames(len(columns)) {
		schema = append(schema, types.Field{Name: name, Type: columns[i]})
	}
	t := &strict{Table: inmemory.New(schema, nil)}
	for len(m.rows) < rows {
		given, values := vectortest.Batch(w.Rand, columns, min(1+w.IntN(height), rows-len(m.rows)))
		flat := vector.NewBatch(columns)
		flat.Append(given, 0, given.Len)
		t.splits, m.rows = append(t.splits, inmemory.New(schema, []*vector.Batch{flat})), append(m.rows, values...)
	}
	w.tables, m.Frame = append(w.tables, t), w.must(New(Exactly(t)))
	return m
}

func (w *world) someTypes() (columns []types.Type) {
	for range 1 + w.IntN(3) {
		columns = append(columns, vectortest.Types[w.IntN(len(vectortest.Types))])
	}
	return columns
}

// like returns rows for some columns, a few of them in a narrower type, and the rows as the columns' own types.
func (w *world) like(schema types.Schema, rows int) model {
	columns := make([]types.Type, len(schema))
	for i, field := range schema {
		if columns[i] = field.Type; (field.Type.IsSigned() || field.Type.Equal(types.Float64)) && w.IntN(2) == 0 {
			columns[i] = types.Int8
		}
	}
	m := w.table(columns, rows, 9)
	for _, row := range m.rows {
		for i := range row {
			row[i], _ = cast.Value(row[i], schema[i].Type)
		}
	}
	return m
}

func (w *world) rangeOf(m model, rows, columns int) Range {
	top, left := w.IntN(len(m.rows)-rows+1), w.IntN(len(m.schema)-columns+1)
	return Range{int64(top), int64(top + rows), left, left + columns}
}

func (w *world) slice(m model, r Range) (cut model) {
	for _, row := range m.rows[r.Top:r.Bottom] {
		cut.rows = append(cut.rows, slices.Clone(row[r.Left:r.Right]))
	}
	cut.Frame = w.must(m.Slice(r))
	return cut
}

func (w *world) step(m model) model {
	r := w.rangeOf(m, w.IntN(len(m.rows)+1), 1+w.IntN(len(m.schema)))
	next, height := w.slice(m, Range{0, m.Len(), 0, len(m.schema)}), int(r.Bottom-r.Top)
	switch w.IntN(5) {
	case 0:
		return w.slice(m, r)
	case 1:
		values := w.like(m.schema[r.Left:r.Right], height)
		if w.IntN(2) == 0 { // other rows of the frame itself
			from := w.rangeOf(m, height, 1)
			values = w.slice(m, Range{from.Top, from.Bottom, r.Left, r.Right})
		}
		for i, row := range values.rows {
			copy(next.rows[int(r.Top)+i][r.Left:], row)
		}
		next.Frame = w.must(m.Assign(r, values.Frame))
	case 2:
		more := w.like(m.schema, w.IntN(20))
		next.Frame, next.rows = w.must(Rbind(m.Frame, more.Frame, m.Frame)), slices.Concat(m.rows, more.rows, m.rows)
	case 3:
		more := w.table(w.someTypes(), len(m.rows), 15)
		for i := range next.rows {
			next.rows[i] = append(next.rows[i], more.rows[i]...)
		}
		next.Frame = w.must(Cbind(m.Frame, more.Frame))
	default:
		places := []int{w.IntN(len(m.schema)), w.IntN(len(m.schema)), w.IntN(len(m.schema))}
		for i, row := range m.rows {
			next.rows[i] = []types.Value{row[places[0]], row[places[1]], row[places[2]]}
		}
		next.Frame = w.must(m.Pick(places, w.newNames(len(places))))
	}
	return next
}

func request(t *testing.T, columns ...int) format.Request {
	return format.Request{Context: t.Context(), Account: memory.NewPool(1 << 20).Account("test"), Columns: columns}
}

// verify reads some columns as a scan may: blocks in any order, windows of any size, and each column under a selection.
func (w *world) verify(m model) {
	columns := w.Perm(len(m.schema))[:w.IntN(len(m.schema)+1)]
	reader, total := m.NewReader(request(w.T, columns...)), 0
	defer reader.Close()
	for _, block := range w.Perm(m.Splits()) {
		err, at := reader.Seek(block), int(m.Offset(block))
		for rows := 1; err == nil && rows > 0; at, total = at+rows, total+rows {
			if rows, err = reader.Next(1 + w.IntN(12)); rows == 0 {
				break
			}
			for i, column := range columns {
				w.verifyColumn(reader, i, m.rows[at:at+rows], column)
			}
		}
		if err != nil {
			w.Fatal(err)
		}
		for column := range m.schema {
			nulls := len(slices.DeleteFunc(slices.Clone(m.rows[m.Offset(block):at]), func(row []types.Value) bool { return !row[column].Null }))
			if claimed := m.Stats(block, column).Nulls; claimed >= 0 && claimed != int64(nulls) {
				w.Fatalf("block %d claims %d NULLs and has %d", block, claimed, nulls)
			}
		}
	}
	if total != len(m.rows) || m.Len() != int64(total) {
		w.Fatalf("read %d of %d rows, want %d", total, m.Len(), len(m.rows))
	}
}

func (w *world) verifyColumn(reader format.Reader, i int, want [][]types.Value, column int) {
	var sel []uint32
	rows := vector.Sequence(0, len(want))
	if w.IntN(2) == 0 {
		sel = slices.DeleteFunc(slices.Clone(rows), func(row uint32) bool { return int(row) < len(want)-1 && w.IntN(2) == 0 })
		rows = sel
	}
	v, err := reader.Column(i, sel)
	if err != nil || v.Len != len(rows) {
		w.Fatalf("got %v and %v for %d rows", v, err, len(rows))
	}
	for at, row := range rows {
		if got := v.Value(at); !got.Identical(want[row][column]) {
			w.Fatalf("column %d: got %s, want %s", column, got.SQL(), want[row][column].SQL())
		}
	}
}

func TestFramesAgreeWithPlainTables(t *testing.T) {
	for seed := range uint64(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := &world{T: t, Rand: rand.New(rand.NewPCG(seed, 0))}
			m := w.table(w.someTypes(), w.IntN(60), 1+w.IntN(40))
			for range 6 {
				m = w.step(m)
				w.verify(m)
			}
			for _, f := range w.frames {
				f.Close()
				f.Close()
			}
			for _, table := range w.tables {
				if n := table.holders.Load(); n != 0 {
					t.Errorf("a table has %d holders after all frames are closed", n)
				}
			}
		})
	}
}

func newWorld(t *testing.T) *world { return &world{T: t, Rand: rand.New(rand.NewPCG(1, 1))} }

func (w *world) readAll(f *Frame, columns ...int) error {
	for _, err := range format.Batches(f, request(w.T, columns...)) {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestASliceReadsOnlyWhatItOverlaps(t *testing.T) {
	w := newWorld(t)
	m := w.table([]types.Type{types.Int64}, 5000, 50)
	if err := w.readAll(w.slice(m, Range{3000, 3010, 0, 1}).Frame, 0); err != nil || w.tables[0].passed.Load() >= 60 {
		t.Errorf("passed over %d rows for 10, with the error %v", w.tables[0].passed.Load(), err)
	}
}

func TestManyAssignmentsToOneSplitReadItOnce(t *testing.T) {
	w := newWorld(t)
	columns := []types.Type{types.Int64, types.Int64, types.Int64}
	f := w.table(columns, 2000, 1<<30).Frame
	for row := range int64(200) {
		left := int(row % 3)
		f = w.must(f.Assign(Range{10 * row, 10*row + 1, left, left + 1}, w.table(columns[:1], 1, 1).Frame))
	}
	if err := w.readAll(f, 0, 1, 2); err != nil || w.tables[0].passed.Load() > 2*2000 {
		t.Errorf("passed over %d rows of 2000, with the error %v", w.tables[0].passed.Load(), err)
	}
}

func TestClosingOneFrameSparesTheOthers(t *testing.T) {
	w := newWorld(t)
	m := w.table([]types.Type{types.String}, 30, 7)
	part := w.slice(m, Range{5, 25, 0, 1})
	m.Close()
	w.verify(part)
	_, err := m.Slice(Range{0, 1, 0, 1})
	if !errors.Is(err, ErrClosed) || !errors.Is(w.readAll(m.Frame, 0), ErrClosed) {
		t.Errorf("a closed frame could be used: %v", err)
	}
}

func TestADroppedFrameLetsGo(t *testing.T) {
	w := newWorld(t)
	w.table([]types.Type{types.Int8}, 3, 3)
	w.frames = nil
	for cycles := 0; w.tables[0].holders.Load() > 0; cycles++ {
		if cycles == 10_000 {
			t.Fatal("the table is still held")
		}
		runtime.GC()
		runtime.Gosched()
	}
}

func TestMistakes(t *testing.T) {
	w := newWorld(t)
	f, other := w.table([]types.Type{types.Int64, types.Binary}, 4, 2), w.table([]types.Type{types.List(types.Int8), types.Int8}, 2, 1)
	for want, call := range map[string]func() (*Frame, error){
		"rows 2:5 are out of range: the frame has rows 0:4":       func() (*Frame, error) { return f.Slice(Range{2, 5, 0, 1}) },
		"rows 3:2 are out of range":                               func() (*Frame, error) { return f.Slice(Range{3, 2, 0, 1}) },
		"columns -1:1 are out of range":                           func() (*Frame, error) { return f.Slice(Range{0, 1, -1, 1}) },
		"at least one column":                                     func() (*Frame, error) { return f.Slice(Range{0, 1, 1, 1}) },
		`no column "C1": its columns are "c1", "c2"`:              func() (*Frame, error) { return f.Select([]string{"C1"}) },
		"1 names were given for 2 columns":                        func() (*Frame, error) { return f.Rename([]string{"a"}) },
		"cannot assign 2 by 2 values to rows 0:3 and columns 0:2": func() (*Frame, error) { return f.Assign(Range{0, 3, 0, 2}, other.Frame) },
		`column "c1": cannot cast TINYINT[] to BIGINT`:            func() (*Frame, error) { return f.Assign(Range{0, 2, 0, 2}, other.Frame) },
		`column "c1" is of type BIGINT, but in frame 1 of type`:   func() (*Frame, error) { return Rbind(f.Frame, other.Frame) },
		"frame 0 has 4 and frame 1 has 2":                         func() (*Frame, error) { return Cbind(f.Frame, other.Frame) },
		`two columns named "c1"`:                                  func() (*Frame, error) { return Cbind(f.Frame, f.Frame) },
	} {
		if _, err := call(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
