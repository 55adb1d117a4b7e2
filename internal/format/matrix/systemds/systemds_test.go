package systemds

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formattest"
	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/vectortest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

// newEnv returns an environment whose pool must be empty when the test ends.
func newEnv(t testing.TB) *format.Env {
	pool := memory.NewPool(32 << 20)
	t.Cleanup(func() {
		if pool.Used() != 0 {
			t.Errorf("the pool still has %d bytes out", pool.Used())
		}
	})
	return &format.Env{Storage: storage.NewClient(storage.Config{}), Pool: pool, BadRows: &format.BadRows{}}
}

// save makes a file, with a sidecar unless that is empty.
func save(t testing.TB, name, text, sidecar string) string {
	path := formattest.Write(t, name, []byte(text))
	if sidecar != "" {
		formattest.Replace(t, path+".mtd", []byte(sidecar))
	}
	return path
}

func load(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

// readCells spells a matrix as its shape and its cells.
func readCells(t testing.TB, path string) (string, error) {
	env := newEnv(t)
	m, err := ReadMatrix(t.Context(), env, path, "", env.Pool.Account("test"), 0)
	if err != nil {
		return "", err
	}
	defer m.Close()
	if float64(m.Rows)*float64(m.Columns) > 1e5 {
		return "large", nil
	}
	cells, err := m.Dense()
	return fmt.Sprintf("%dx%d %v", m.Rows, m.Columns, cells), err
}

func readRows(t testing.TB, path string) (types.Schema, [][]types.Value, error) {
	env := newEnv(t)
	s, err := newSource(t.Context(), env, path, "", kindFrame)
	if err != nil {
		return nil, nil, err
	}
	table, err := s.openFrame()
	if err != nil {
		return nil, nil, err
	}
	request := format.Request{Context: t.Context(), Account: env.Pool.Account("test")}
	for i := range table.Schema() {
		request.Columns = append(request.Columns, i)
	}
	var rows [][]types.Value
	for batch, err := range format.Batches(table, request) {
		if err != nil || len(rows) > 1e4 {
			return nil, nil, err
		}
		rows = append(rows, vectortest.Rows(batch)...)
	}
	return table.Schema(), rows, nil
}

func writeCells(t testing.TB, formatName string, blockSize, rows, columns int, cells []float64) string {
	env, path := newEnv(t), filepath.Join(t.TempDir(), "m")
	builder, err := matrix.NewBuilder(env.Pool.Account("test"), blockSize)
	check(t, err)
	w := builder.NewCellWriter()
	for i, cell := range cells {
		check(t, w.Set(int64(i/columns), int64(i%columns), cell))
	}
	check(t, w.Flush())
	m, err := builder.Finish(t.Context(), int64(rows), int64(columns))
	check(t, err)
	defer m.Close()
	check(t, WriteMatrix(t.Context(), env.Storage, Target{Path: path, Format: formatName}, m))
	return path
}

func writeRows(t testing.TB, formatName string, schema types.Schema, rows [][]types.Value) (string, error) {
	batch, path := &vector.Batch{Len: len(rows)}, filepath.Join(t.TempDir(), "f")
	for i, field := range schema {
		column := vector.New(field.Type)
		column.Reset(len(rows))
		for row := range rows {
			column.SetValue(row, rows[row][i])
		}
		batch.Columns = append(batch.Columns, column)
	}
	return path, WriteFrame(t.Context(), newEnv(t).Storage, Target{Path: path, Format: formatName}, schema, func(yield func(*vector.Batch, error) bool) {
		yield(batch, nil)
	})
}

func randomCells(r *rand.Rand, n int, density float64) []float64 {
	cells := make([]float64, n)
	for i := range cells {
		if r.Float64() < density {
			cells[i] = []float64{r.NormFloat64(), float64(1 + r.IntN(9)), math.NaN(), math.Inf(-1), 5e-324}[r.IntN(5)]
		}
	}
	return cells
}

func TestMatricesComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for i := range 60 {
		rows, columns, formatName := r.IntN(20), 1+r.IntN(12), matrixFormats[i%len(matrixFormats)]
		cells := randomCells(r, rows*columns, []float64{0, 0.05, 0.3, 1}[r.IntN(4)])
		got, err := readCells(t, writeCells(t, formatName, []int{0, 1, 7}[r.IntN(3)], rows, columns, cells))
		if want := fmt.Sprintf("%dx%d %v", rows, columns, cells); err != nil || got != want {
			t.Errorf("%s: got %s and %v, want %s", formatName, got, err, want)
		}
	}
}

var everyType = types.Schema{
	{Name: "a, b", Type: types.String}, {Name: "é", Type: types.Bool}, {Name: "i", Type: types.Int32}, {Name: "l", Type: types.Int64},
	{Name: "f", Type: types.Float32}, {Name: "d", Type: types.Float64},
}

func randomRows(r *rand.Rand, schema types.Schema, n int, texts ...string) (rows [][]types.Value) {
	for range n {
		var row []types.Value
		for _, field := range schema {
			value := vectortest.Value(r, field.Type)
			if field.Type.Kind == types.KindString && !value.Null {
				value = types.StringValue(texts[r.IntN(len(texts))])
			}
			row = append(row, value)
		}
		rows = append(rows, row)
	}
	return rows
}

func TestFramesComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	texts := []string{"a", " padded ", "é😀\x00", `"quoted"`, `5" disk`, "x,y", "two\nlines", "NA", "null", "#Meta·MV", "007", "sep=;"}
	for i, n := range []int{0, 0, 1, 1, 3, 3, 40, 40, 2100, 2100} {
		for _, schema := range []types.Schema{everyType, everyType[:1]} {
			formatName, own := frameFormats[i%2], texts
			if formatName == CSV {
				own = append(own, "")
			}
			want := randomRows(r, schema, n, own...)
			path, err := writeRows(t, formatName, schema, want)
			check(t, err)
			gotSchema, got, err := readRows(t, path)
			check(t, err)
			same := func(a, b types.Value) bool { return a.Compare(b) == 0 }
			if !types.Struct(gotSchema...).Equal(types.Struct(schema...)) || !slices.EqualFunc(got, want, func(a, b []types.Value) bool { return slices.EqualFunc(a, b, same) }) {
				t.Errorf("%d rows of %s: got %v %.400s\nwant %.400s", n, formatName, gotSchema, fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
			}
		}
	}
}

func TestWhatAFormatCannotHoldIsRefused(t *testing.T) {
	for _, c := range []struct {
		format string
		value  types.Value
		want   string
	}{
		{Binary, types.StringValue(""), `column "x", row 0: SystemDS takes empty text for NULL`},
		{Binary, types.StringValue(strings.Repeat("😀", 11000)), `column "x", row 0: the text takes 66000 bytes`},
		{Text, types.StringValue("a b"), `column "x", row 0: a triple cannot hold a space`},
		{Text, types.NullValue(types.Int64), `column "x", row 0: among triples a missing number is 0`},
		{CSV, types.NullValue(types.List(types.Int8)), `column "x" is of type TINYINT[]`},
		{LIBSVM, types.StringValue("a"), `the format must be one of binary, csv, text, but is "libsvm"`},
	} {
		path, err := writeRows(t, c.format, types.Schema{{Name: "x", Type: c.value.Type}}, [][]types.Value{{c.value}})
		expectError(t, err, c.want)
		if left, _ := os.ReadDir(filepath.Dir(path)); len(left) > 0 {
			t.Errorf("a failed write left %v", left)
		}
	}
}

// The expected cells follow from the Matrix Market and LIBSVM specifications.
func TestMatricesAsPeopleSaveThem(t *testing.T) {
	const market = "%%MatrixMarket matrix "
	for _, c := range []struct{ name, text, sidecar, want string }{
		{"a", "\uFEFF" + market + "coordinate real general\r\n% note\r\n\r\n  2 2\t2\r\n2 1  1.5\r\n1\t2 -1E1", "", "2x2 [0 -10 1.5 0]"},
		{"a", market + "Coordinate Pattern Symmetric\n2 2 2\n1 1\n2 1\n", "", "2x2 [1 1 1 0]"},
		{"a", market + "array integer general\n2 2\n1\n2\n3\n4\n", "", "2x2 [1 3 2 4]"},
		{"a", market + "array real symmetric\n2 2\n1\n2\n3\n", "", "2x2 [1 2 2 3]"},
		{"a", market + "array real skew-symmetric\n3 3\n1\n2\n3\n", "", "3x3 [0 -1 -2 1 0 -3 2 3 0]"},
		{"a", market + "coordinate complex general\n", "", "line 1: a matrix that is 'coordinate complex general' is not supported"},
		{"a", market + "coordinate real general\n2 2 2\n1 1 1\n", "", "it should have 2 entries, but has 1"},
		{"a", market + "coordinate real general\n2 2 1\n3 1 1\n", "", "line 3: the row must be a number from 1 to 2, but is '3'"},
		{"a", market + "coordinate real general\n2 2 2\n2 1 1\n2 1 5\n", "", "the cell in row 2, column 1 is given twice"},
		{"a", market + "coordinate real general\n2 99999999999 0\n", "", "a matrix cannot be 2 by 99999999999"},
		{"a.libsvm", "# note\n+1 1:0.5 3:2 # more\n-1\n", "", "2x4 [0.5 0 2 1 0 0 0 -1]"},
		{"a", "1,2=7\n", `{"format": "libsvm", "indSep": "=", "cols": 3}`, "1x4 [0 7 0 1]"},
		{"a.svm", "1 0:5\n", "", "line 1: the index must be a number from 1 to"},
		{"a.csv", "x,y\n1, 2\n\"3\",\n", "", "2x2 [1 2 3 0]"},
		{"a", "x::y\nNA::\n", `{"format": "csv", "header": "true", "sep": "::", "default": 7, "naStrings": ["NA"], }`, "1x2 [NaN 7]"},
		{"a", "1,\n", `{"format": "csv", "fill": false}`, "line 1: column 2: '' is not a number"},
		{"a.csv", "1,2\n3,four\n", "", "line 2: column 2: 'four' is not a number"},
		{"a.csv", "1,2\n3\n", "", "line 2: the row has 1 fields, but the matrix has 2 columns"},
		{"a", "1,2\n", `{"format": "csv", "rows": 2}`, "it should have 2 rows, but has 1"},
		{"a", "2 2 5\n", `{"rows": 3, "cols": 2}`, "3x2 [0 0 0 5 0 0]"},
		{"a", "2 2 5\n", `{"rows": 3, "cols": 2, "nnz": 2}`, "it should have 2 cells that are not zero, but has 1"},
		{"a.ijv", "2 2 5\n", "", "2x2 [0 0 0 5]"},
		{"a", "2 2 5\n", "", "there is no .mtd sidecar"},
		{"a", "1", `{"format": "hdf5"}`, `the format must be one of binary, csv, text, mm, libsvm, but is "hdf5"`},
		{"a", "1", `{"format": `, "a.mtd: the sidecar is not a JSON object"},
		{"a", "1", `{"data_type": "frame", "format": "csv"}`, "it is a frame"},
		{"a", "1,2", `{"format": "binary", "rows": 1, "cols": 2}`, "it is not in SystemDS's binary format"},
	} {
		got, err := readCells(t, save(t, c.name, c.text, c.sidecar))
		if got != c.want {
			expectError(t, err, c.want)
		}
	}
}

func TestFramesAsPeopleSaveThem(t *testing.T) {
	const frame = `{"data_type": "frame", `
	for _, c := range []struct{ text, sidecar, want string }{
		{"\uFEFFa;b\r\n 1 ;NA\r\n\r\n;x\r\n", frame + `"format": "csv", "header": true, "sep": ";", "naStrings": ["NA"], "schema": "int,str,",}`,
			`STRUCT(a BIGINT, b VARCHAR) [[1 NULL] [NULL x]]`},
		{"01,2\n", frame + `"format": "csv"}`, `STRUCT(C1 VARCHAR, C2 VARCHAR) [[01 2]]`},
		{"a,b\n#Meta·MV,1,null\n#Meta·ND,-1,2\nx,y\n", "", `STRUCT(a VARCHAR, b VARCHAR) [[x y]]`},
		{"a,b", "", `STRUCT(a VARCHAR, b VARCHAR) []`},
		{"-1 1 5\n2 2 7\n1 1 x\n", frame + `"rows": 2, "cols": 2, "schema": "STRING,INT32"}`, `STRUCT(C1 VARCHAR, C2 INTEGER) [[x 0] [NULL 7]]`},
		{"1\nx\n", frame + `"format": "csv", "schema": "FP64"}`, `line 2, column "C1"`},
		{"1,2\n", frame + `"format": "csv", "schema": "FP64"}`, "the sidecar's schema has 1 types for 2 columns"},
		{"1 1 x\n", frame + `"rows": 60000000000, "cols": 9}`, "the memory limit is 32 MiB"},
	} {
		schema, rows, err := readRows(t, save(t, "f", c.text, c.sidecar))
		if got := fmt.Sprint(types.Struct(schema...), rows); strings.ReplaceAll(got, `"`, "") != c.want {
			t.Log(got)
			expectError(t, err, c.want)
		}
	}
}

func TestOnlyTheFirstPartHasAHeader(t *testing.T) {
	directory := t.TempDir()
	for name, text := range map[string]string{"part-0": "a,b\n1,2\n", "part-1": "", "part-2": "3,4\n", "_SUCCESS": "", "part-0.mtd": "{}"} {
		formattest.Replace(t, filepath.Join(directory, name), []byte(text))
	}
	if _, rows, err := readRows(t, directory+"/"); fmt.Sprint(rows) != "[[1 2] [3 4]]" {
		t.Errorf("got %v and %v", rows, err)
	}
}

func TestTextFrames(t *testing.T) {
	want := &TextFrame{
		Names:      []string{"price", "a,b", "none"},
		Attributes: []Attributes{{-1, "40.0"}, {3, ""}, {-1, "x;y"}},
		Columns:    [][]string{{"", "1·2"}, {"red·1", `"x"·2`, " two\nlines·3"}, {}},
	}
	client := newEnv(t).Storage
	for _, formatName := range []string{Binary, CSV} {
		path := filepath.Join(t.TempDir(), "meta")
		check(t, WriteTextFrame(t.Context(), client, path, formatName, want))
		if got, err := ReadTextFrame(t.Context(), client, path); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v", formatName, got, err)
		}
	}
	// SystemDS keeps a value's quotes in its token.
	got, err := ReadTextFrame(t.Context(), client, save(t, "meta", "a,b\n\"x,y\"·1,z·1\n", ""))
	if err != nil || got.Columns[0][0] != `"x,y"·1` {
		t.Errorf("got %+v and %v", got, err)
	}
}

// binarySamples returns the paths of a small frame, and of a matrix with every kind of block.
func binarySamples(t testing.TB) (framePath, matrixPath string) {
	r := rand.New(rand.NewPCG(1, 0))
	framePath, err := writeRows(t, Binary, everyType, randomRows(r, everyType, 3, "é😀", "a long enough text"))
	check(t, err)
	cells := slices.Concat(randomCells(r, 20, 1), randomCells(r, 20, 0.3), randomCells(r, 20, 0.05))
	return framePath, writeCells(t, Binary, 4, 12, 5, append(cells[:59], 1))
}

func TestATruncatedFileIsRefused(t *testing.T) {
	framePath, matrixPath := binarySamples(t)
	for path, read := range map[string]func() error{
		framePath:  func() error { _, _, err := readRows(t, framePath); return err },
		matrixPath: func() error { _, err := readCells(t, matrixPath); return err },
	} {
		whole := load(t, path)
		for size := range len(whole) {
			formattest.Replace(t, path, []byte(whole[:size]))
			expectError(t, read(), path)
		}
	}
}

// blockFile returns a binary frame of blocks, each a key and a value.
func blockFile(t *testing.T, records ...[]byte) string {
	var file bytes.Buffer
	w := bufio.NewWriter(&file)
	q := newSequenceWriter(w, frameKeyClass, frameClass)
	for _, record := range records {
		check(t, q.add(record, frameKeyBytes))
	}
	check(t, w.Flush())
	return save(t, "f", file.String(), "")
}

func TestBlocksThatOnlySystemDSWrites(t *testing.T) {
	block := func(first int64, rows int, column string) []byte {
		return append(append(appendInt32(appendInt32(appendInt64(nil, first), rows), 1), 1), column...)
	}
	const (
		bitset = "\x07\x02\x00\x00\x00\x03\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x05"
		ragged = "\x07\x08\x00\x00\x00\x02\x00\x00\x00\x01\x01\x01"
		noData = "\xf9"
	)
	if _, rows, err := readRows(t, blockFile(t, block(6, 1, noData), block(1, 3, bitset), block(4, 2, ragged))); fmt.Sprint(rows) != "[[true] [false] [true] [true] [NULL] [NULL]]" {
		t.Errorf("got %v and %v", rows, err)
	}
	for want, records := range map[string][][]byte{
		"a block should begin at row 4, but the next begins at row 5": {block(1, 3, bitset), block(5, 2, ragged)},
		"a column is compressed":                             {block(1, 1, "\x08\x0a")},
		"the memory limit is 32 MiB":                         {block(1, math.MaxInt32, noData)},
		"it is VARCHAR here, but BOOLEAN in the first block": {block(1, 3, bitset), block(4, 1, "\x0c\x07\x00a")},
	} {
		_, _, err := readRows(t, blockFile(t, records...))
		expectError(t, err, want)
	}
}

// fuzzFiles runs read on a file and its sidecar. Any error will do, as long as nothing panics, hangs or keeps memory.
func fuzzFiles(f *testing.F, read func(t *testing.T, path string), seeds ...string) {
	for _, path := range seeds {
		f.Add(load(f, path), load(f, path+".mtd"))
	}
	path := filepath.Join(f.TempDir(), "file")
	f.Fuzz(func(t *testing.T, data, sidecar string) {
		formattest.Replace(t, path, []byte(data))
		formattest.Replace(t, path+".mtd", []byte(sidecar))
		read(t, path)
	})
}

func FuzzFrame(f *testing.F) {
	binary, _ := binarySamples(f)
	fuzzFiles(f, func(t *testing.T, path string) {
		if schema, rows, _ := readRows(t, path); len(rows) > 0 && len(rows[0]) != len(schema) {
			t.Errorf("got %d values for %d columns", len(rows[0]), len(schema))
		}
	}, binary,
		save(f, "f", "a,b\n#Meta·ND,1,2\n\"x\",1\n", `{"data_type":"frame","format":"csv","header":true,"schema":"STRING,INT32"}`),
		save(f, "f", "1 1 x\n2 2 7\n", `{"data_type":"frame","rows":2,"cols":2}`))
}

func FuzzMatrix(f *testing.F) {
	_, binary := binarySamples(f)
	seeds := []string{binary, save(f, "m", "%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3\n", `{"format":"mm"}`)}
	for _, formatName := range matrixFormats[1:] {
		seeds = append(seeds, writeCells(f, formatName, 0, 2, 2, []float64{1, 0, 0.5, -3}))
	}
	fuzzFiles(f, func(t *testing.T, path string) { _, _ = readCells(t, path) }, seeds...)
}

// FuzzBlock reaches the decoders without a file, and so far more often.
func FuzzBlock(f *testing.F) {
	framePath, _ := binarySamples(f)
	_, afterHeader, _ := strings.Cut(load(f, framePath), frameClass)
	f.Add([]byte(afterHeader[6+syncBytes+8+frameKeyBytes:]))
	for _, cells := range [][]matrix.Cell{{1}, {0, 1, matrix.At(1, 2)}} {
		f.Add(appendBlock(nil, matrix.Block{Rows: 2, Columns: 3, Sparse: true, Cells: cells, Values: []float64{1, 2, 3}[:len(cells)]}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		block := matrix.Block{Rows: 2, Columns: 3}
		if decodeBlock(&decoder{data: data}, &block) == nil && !block.Sparse && len(block.Values) != 6 {
			t.Errorf("a dense block of 6 cells has %d", len(block.Values))
		}
		var columns []*vector.Vector
		rows := (&decoder{data: data}).int32()
		err := eachColumn(data, func(_ int, field types.Field, _ Attributes) *vector.Vector {
			if rows > 1<<12 { // a reader would have asked the pool first
				return nil
			}
			columns = append(columns, vector.New(field.Type))
			return columns[len(columns)-1]
		})
		for _, column := range columns {
			if err == nil && len(vectortest.Rows(&vector.Batch{Len: column.Len, Columns: []*vector.Vector{column}})) != rows {
				t.Errorf("a column has %d rows of %d", column.Len, rows)
			}
		}
	})
}
