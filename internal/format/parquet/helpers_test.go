package parquet

import (
	_ "embed"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

var (
	//go:embed testdata/expect.py
	expectScript string
	//go:embed testdata/samples.py
	samplesScript string

	sampleDir    string
	writeSamples sync.Once
)

func TestMain(m *testing.M) {
	var err error
	if sampleDir, err = os.MkdirTemp("", "parquet"); err != nil {
		panic(err)
	}
	m.Run()
	if err := os.RemoveAll(sampleDir); err != nil {
		panic(err)
	}
}

// samples returns the sample files whose names, without the extension, match a pattern.
func samples(t testing.TB, pattern string) []string {
	t.Helper()
	writeSamples.Do(func() { oracle.Run(t, samplesScript, sampleDir) })
	paths, err := filepath.Glob(filepath.Join(sampleDir, pattern+".parquet"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples match %s: %v", pattern, err)
	}
	return paths
}

func sample(t *testing.T, name string) string {
	t.Helper()
	return samples(t, name)[0]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func tryOpen(t testing.TB, path string) (format.Table, error) {
	env := &format.Env{Storage: storage.NewClient(storage.Config{})}
	files, err := env.Storage.List(t.Context(), path)
	must(t, err)
	return Open(t.Context(), env, files[0], nil)
}

func open(t testing.TB, path string) format.Table {
	t.Helper()
	table, err := tryOpen(t, path)
	must(t, err)
	return table
}

// expectedColumn is a column as PyArrow reads it.
type expectedColumn struct {
	Name, Type string
	Rows       []string
}

// text spells a value as expect.py does.
func text(v types.Value) string {
	switch {
	case v.Null:
		return "NULL"
	case v.Type.IsNested():
		items := make([]string, len(v.Items))
		for i, item := range v.Items {
			items[i] = text(item)
		}
		return "[" + strings.Join(items, " ") + "]"
	case v.Type.Layout() == types.LayoutView:
		return fmt.Sprintf("x%x", v.Bytes)
	case v.Type.IsFloat() && math.IsNaN(v.Float()):
		return "NaN"
	case v.Type.IsFloat():
		return fmt.Sprintf("%016x", v.Bits.Lo)
	}
	n := new(big.Int).Lsh(big.NewInt(v.Bits.Hi), 64)
	return n.Add(n, new(big.Int).SetUint64(v.Bits.Lo)).String()
}

// scan is a way to read a table.
type scan struct {
	columns  []int // all if nil
	mayMatch func(func(int) format.Stats) bool
	random   *rand.Rand // if set, it picks the windows, and the columns and rows that are read of each
	// visit gets a vector and the numbers in the table of its rows.
	visit func(column int, v *vector.Vector, rows []int)
}

// run returns the number of rows, and checks that the reader gives back its memory.
func (s scan) run(t testing.TB, table format.Table) (total int, err error) {
	if s.columns == nil {
		s.columns = allColumns(table)
	}
	pool := memory.NewPool(1 << 30)
	reader := table.NewReader(format.Request{Context: t.Context(), Account: pool.Account("scan"), Columns: s.columns, MayMatch: s.mayMatch})
	defer func() {
		if reader.Close(); pool.Used() != 0 {
			t.Errorf("%d bytes are held after Close", pool.Used())
		}
	}()
	for split := range table.Splits() {
		if err := reader.Seek(split); err != nil {
			return 0, err
		}
		for n := -1; n != 0; total += n {
			if n, err = s.window(reader, total); err != nil {
				return 0, err
			}
		}
	}
	return total, nil
}

func (s scan) window(reader format.Reader, first int) (int, error) {
	maxRows := vector.BatchRows
	if s.random != nil {
		maxRows = 1 + s.random.IntN([]int{3, 40, 400, 3000}[s.random.IntN(4)])
	}
	n, err := reader.Next(maxRows)
	if n > maxRows {
		return 0, fmt.Errorf("a window of %d rows, where %d were asked for", n, maxRows)
	}
	var visits []func() // put off, because a vector must survive the reading of other columns
	for i := 0; i < len(s.columns) && n > 0 && err == nil; i++ {
		sel, rows := s.selection(first, n)
		if len(rows) == 0 {
			continue
		}
		var v *vector.Vector
		v, err = reader.Column(i, sel)
		clear(sel)
		visits = append(visits, func() { s.visit(s.columns[i], v, rows) })
	}
	for i := 0; i < len(visits) && err == nil && s.visit != nil; i++ {
		visits[i]()
	}
	return n, err
}

func (s scan) selection(first, n int) (sel []uint32, rows []int) {
	chance := 1.0
	if s.random != nil {
		chance = []float64{0, 0, 0.03, 0.5, 0.99, 1}[s.random.IntN(6)]
	}
	for row := range n {
		if chance == 1 {
			rows = append(rows, first+row)
		} else if s.random.Float64() < chance {
			sel, rows = append(sel, uint32(row)), append(rows, first+row)
		}
	}
	return sel, rows
}

func readAll(t *testing.T, table format.Table, column int) (values []types.Value) {
	t.Helper()
	_, err := scan{columns: []int{column}, visit: func(_ int, v *vector.Vector, _ []int) {
		for row := range v.Len {
			values = append(values, v.Value(row))
		}
	}}.run(t, table)
	must(t, err)
	return values
}
