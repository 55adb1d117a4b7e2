package matrix

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newBuilder returns a builder whose pool must be empty when the test ends.
func newBuilder(t *testing.T, limit int64, blockSize int) *Builder {
	pool := memory.NewPool(limit)
	pool.SetDisk(t.TempDir(), 0)
	b := must(NewBuilder(pool.Account("test"), blockSize))
	t.Cleanup(func() {
		if b.Abort(); pool.Used() != 0 {
			t.Errorf("the pool still has %d bytes out", pool.Used())
		}
	})
	return b
}

// grid is a matrix as plain cells, row after row.
type grid struct {
	rows, columns int
	cells         []float64
}

// randomGrid has a density of its own in each quarter.
func randomGrid(r *rand.Rand, rows, columns int) grid {
	g, densities := grid{rows, columns, make([]float64, rows*columns)}, []float64{0, 0.02, 0.4, 1}
	r.Shuffle(4, func(i, j int) { densities[i], densities[j] = densities[j], densities[i] })
	for i := range g.cells {
		if r.Float64() < densities[2*(2*(i/columns)/rows)+2*(i%columns)/columns] {
			g.cells[i] = r.NormFloat64()
		}
	}
	return g
}

// batch returns some rows as columns of the given types.
func (g grid) batch(schema types.Schema, from, to int) *vector.Batch {
	b, left := &vector.Batch{Len: to - from}, 0
	for _, field := range schema {
		var values []types.Value
		width, sparse := SparseSize(field.Type)
		if !sparse {
			width = max(1, int(field.Type.Size))
		}
		for row := from; row < to; row++ {
			var indices, numbers []types.Value
			for i, cell := range g.cells[row*g.columns+left:][:width] {
				if cell != 0 || !sparse {
					indices, numbers = append(indices, types.IntValue(types.Int32, int64(i))), append(numbers, types.FloatValue(types.Float64, cell))
				}
			}
			switch {
			case sparse:
				values = append(values, types.Value{Items: []types.Value{{Items: indices}, {Items: numbers}}})
			case field.Type.IsNested():
				values = append(values, types.Value{Items: numbers})
			default:
				values = append(values, numbers[0])
			}
		}
		b.Columns, left = append(b.Columns, vector.FromValues(field.Type, values...)), left+width
	}
	return b
}

// writeRows writes partitions of random heights, in a random order, in columns of random kinds.
func (g grid) writeRows(t *testing.T, r *rand.Rand, b *Builder) {
	var schema types.Schema
	for left, kinds := 0, 2+r.IntN(2); left < g.columns; {
		width := 1 + r.IntN(g.columns-left)
		t := []types.Type{types.Float64, types.FixedList(types.Float64, width), types.SparseVector(width)}[r.IntN(kinds)]
		if schema = append(schema, types.Field{Type: t}); !t.IsNested() {
			width = 1
		}
		left += width
	}
	borders := []int{0, r.IntN(g.rows + 1), r.IntN(g.rows + 1), g.rows}
	slices.Sort(borders)
	for _, part := range r.Perm(3) {
		w, top, bottom := must(b.NewRowWriter(schema)), borders[part], borders[part+1]
		w.MoveTo(int64(top))
		for from := top; from < bottom; from = int(w.Row()) {
			check(t, w.Write(g.batch(schema, from, from+1+r.IntN(bottom-from))))
		}
		check(t, w.Flush())
		if straddles := top%int(b.size) != 0 && top < bottom; straddles != (w.Moved > 0) {
			t.Errorf("rows %d:%d moved %d bytes in blocks of %d", top, bottom, w.Moved, b.size)
		}
	}
}

func (g grid) writeCells(t *testing.T, r *rand.Rand, b *Builder) {
	w := b.NewCellWriter()
	for _, i := range r.Perm(len(g.cells)) {
		check(t, w.Set(int64(i/g.columns), int64(i%g.columns), g.cells[i]))
	}
	check(t, w.Flush())
}

// census counts the dense and sparse blocks that the cells should make.
func (g grid) census(size int) (dense, sparse int) {
	for top := 0; top < g.rows; top += size {
		for left := 0; left < g.columns; left += size {
			cells, nonZeros := 0, 0
			for row := top; row < min(top+size, g.rows); row++ {
				part := g.cells[row*g.columns:][left:min(left+size, g.columns)]
				cells, nonZeros = cells+len(part), nonZeros+(&Block{Values: part}).countNonZeros()
			}
			if float64(nonZeros) >= 0.4*float64(cells) {
				dense++
			} else if nonZeros > 0 {
				sparse++
			}
		}
	}
	return dense, sparse
}

func (g grid) verify(t *testing.T, m *Matrix) {
	cells := make([]float64, len(g.cells))
	for b, err := range m.Blocks() {
		check(t, err)
		b.scatter(cells, corner{}, g.columns)
	}
	if !slices.Equal(cells, g.cells) {
		t.Fatal("the blocks have other cells")
	}
	wantDense, wantSparse := g.census(m.BlockSize)
	if dense, sparse := m.Census(); dense != wantDense || sparse != wantSparse {
		t.Errorf("got %d dense and %d sparse blocks, want %d and %d", dense, sparse, wantDense, wantSparse)
	}
	for _, table := range []format.Table{must(m.AsColumns()), must(m.AsVectors("v", false)), must(m.AsVectors("v", true))} {
		request, row := format.Request{Context: t.Context()}, 0
		for i := range table.Schema() {
			request.Columns = append(request.Columns, i)
		}
		for got, err := range format.Batches(table, request) {
			check(t, err)
			for i, want := range g.batch(table.Schema(), row, row+got.Len).Columns {
				for at := range got.Len {
					if !got.Columns[i].Value(at).Identical(want.Value(at)) {
						t.Fatalf("row %d, column %d: got %s, want %s", row+at, i, got.Columns[i].Value(at), want.Value(at))
					}
				}
			}
			row += got.Len
		}
		if row != g.rows {
			t.Errorf("got %d rows of %d", row, g.rows)
		}
	}
}

func TestMatricesAgreeWithPlainCells(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, side := rand.New(rand.NewPCG(seed, 0)), 30
			if seed < 4 { // large enough for a spilled block to have several chunks
				side = 400
			}
			g := randomGrid(r, side/2+r.IntN(side), 1+r.IntN(side))
			b := newBuilder(t, []int64{1 << 30, 4 << 10}[seed%2], 1+side/10+r.IntN(side))
			[]func(*testing.T, *rand.Rand, *Builder){g.writeRows, g.writeCells}[r.IntN(2)](t, r, b)
			m := must(b.Finish(t.Context(), int64(g.rows), int64(g.columns)))
			defer m.Close()
			g.verify(t, m)
		})
	}
}

func TestAWideStripIsReadAFewRowsAtATime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	g, b := randomGrid(r, 250, 2300), newBuilder(t, 1<<20, 0)
	g.writeRows(t, r, b)
	m := must(b.Finish(t.Context(), int64(g.rows), int64(g.columns)))
	defer m.Close()
	g.verify(t, m)
	if _, err := m.Dense(); err == nil || !strings.Contains(err.Error(), "over the memory limit") {
		t.Errorf("a copy of 4 MiB under a limit of 1 MiB gave %v", err)
	}
}

func TestAHugeEmptyMatrixCostsNothing(t *testing.T) {
	b := newBuilder(t, 1<<20, 0)
	w := b.NewCellWriter()
	check(t, errors.Join(w.Set(MaxRows-1, MaxColumns-1, 7), w.Flush()))
	m := must(b.Finish(t.Context(), MaxRows, MaxColumns))
	defer m.Close()
	if _, err := m.AsColumns(); m.NonZeros != 1 || err == nil {
		t.Errorf("got %d cells, and %v for a table of its columns", m.NonZeros, err)
	}
}

func TestACellCannotBeGivenTwice(t *testing.T) {
	for _, flushBetween := range []bool{false, true} {
		b := newBuilder(t, 1<<20, 10)
		w := b.NewCellWriter()
		if check(t, w.Set(12, 3, 1)); flushBetween {
			check(t, w.Flush())
		}
		err := errors.Join(w.Set(12, 3, 2), w.Flush())
		if err == nil {
			_, err = b.Finish(t.Context(), 20, 20)
		}
		if repeat, ok := errors.AsType[*RepeatError](err); !ok || *repeat != (RepeatError{12, 3}) {
			t.Errorf("got the error %v", err)
		}
	}
}

func TestMalformedSparseVectorsAreRefused(t *testing.T) {
	index := func(n int64) types.Value { return types.IntValue(types.Int32, n) }
	one := types.FloatValue(types.Float64, math.Pi)
	for _, row := range [][2][]types.Value{
		{{index(3)}, {one}}, {{index(-1)}, {one}}, {{index(1), index(1)}, {one, one}}, {{index(0)}, {}}, {{types.NullValue(types.Int32)}, {one}},
	} {
		kind := types.SparseVector(3)
		w := must(newBuilder(t, 1<<20, 0).NewRowWriter(types.Schema{{Name: "v", Type: kind}}))
		column := vector.FromValues(kind, types.Value{Items: []types.Value{{Items: row[0]}, {Items: row[1]}}})
		if err := w.Write(&vector.Batch{Len: 1, Columns: []*vector.Vector{column}}); err == nil || !strings.HasPrefix(err.Error(), `column "v", row 0`) {
			t.Errorf("%v gave the error %v", row, err)
		}
	}
}
