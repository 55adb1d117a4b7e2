package csv

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// with makes options of names and their values.
func with(pairs ...any) format.Options {
	options := format.Options{}
	for i := 0; i < len(pairs); i += 2 {
		var value types.Value
		switch v := pairs[i+1].(type) {
		case string:
			value = types.StringValue(v)
		case bool:
			value = types.BoolValue(v)
		case int:
			value = types.IntValue(types.Int64, int64(v))
		case []string:
			for _, text := range v {
				value.Items = append(value.Items, types.StringValue(text))
			}
		case types.Schema:
			value.Type = types.Struct(v...)
		}
		options[pairs[i].(string)] = value
	}
	return options
}

func typed(name string, t types.Type) types.Schema { return types.Schema{{Name: name, Type: t}} }

// scan is one way to read a file. Its zero value reads all of it as a query would.
type scan struct {
	options    format.Options
	splitBytes int64
	windowRows int
	backwards  bool  // so that no split learns its start from the reader of the one before
	columns    []int // nil for all
}

type result struct {
	schema  types.Schema
	rows    [][]types.Value
	skipped int64
}

// String gives the columns and then each row, with text in quotes.
func (r result) String() string {
	var lines, cells []string
	for _, column := range r.schema {
		cells = append(cells, column.Name+" "+column.Type.String())
	}
	lines = append(lines, strings.Join(cells, ", "))
	for _, row := range r.rows {
		cells = cells[:0]
		for _, v := range row {
			if cells = append(cells, v.String()); v.Type.Kind == types.KindString && !v.Null {
				cells[len(cells)-1] = "'" + v.String() + "'"
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return strings.Join(lines, " | ")
}

func save(t testing.TB, dir, text string) string {
	path := filepath.Join(dir, "data.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (s scan) open(t testing.TB, path string) (format.Table, *format.Env, error) {
	env := &format.Env{Storage: storage.NewClient(storage.Config{}), Pool: memory.NewPool(1 << 30), BadRows: &format.BadRows{}}
	files, err := env.Storage.List(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	file, err := textfile.Open(t.Context(), env, files[0], s.options)
	if err != nil {
		return nil, env, err
	}
	file.SplitBytes = cmp.Or(s.splitBytes, file.SplitBytes)
	table, err := openText(t.Context(), env, file, s.options)
	return table, env, err
}

func (s scan) read(t testing.TB, path string) (r result, err error) {
	table, env, err := s.open(t, path)
	defer func() {
		if used := env.Pool.Used(); used != 0 {
			t.Errorf("%d bytes were not freed", used)
		}
	}()
	if err != nil {
		return r, err
	}
	r.schema = table.Schema()
	for i := 0; s.columns == nil && i < len(r.schema); i++ {
		if r.schema[i].Type.Kind == types.KindNull {
			r.schema[i].Type = types.String
		}
	}
	if table, err = table.(format.Retyper).WithSchema(r.schema); err != nil {
		t.Fatal(err)
	}
	if s.columns == nil {
		for i := range r.schema {
			s.columns = append(s.columns, i)
		}
	}
	reader := table.NewReader(format.Request{Context: t.Context(), Account: env.Pool.Account("test"), Columns: s.columns})
	defer reader.Close()
	splits := make([][][]types.Value, table.Splits())
	for split := range splits {
		if s.backwards {
			split = len(splits) - 1 - split
		}
		if splits[split], err = s.readSplit(reader, split); err != nil {
			return r, err
		}
	}
	for _, rows := range splits {
		r.rows = append(r.rows, rows...)
	}
	r.skipped = env.BadRows.Count()
	return r, nil
}

func (s scan) readSplit(reader format.Reader, split int) (rows [][]types.Value, err error) {
	if err := reader.Seek(split); err != nil {
		return nil, err
	}
	for {
		n, err := reader.Next(cmp.Or(s.windowRows, vector.BatchRows))
		if err != nil || n == 0 {
			return rows, err
		}
		first := len(rows)
		rows = append(rows, make([][]types.Value, n)...)
		for i := range s.columns {
			values, err := reader.Column(i, nil)
			if err != nil {
				return nil, err
			}
			for row := range n {
				rows[first+row] = append(rows[first+row], values.Value(row))
			}
		}
	}
}

// example is a file and what it reads as, or a part of its error after "error: ".
type example struct {
	text    string
	options format.Options
	want    string
}

func check(t *testing.T, examples map[string]example) {
	dir := t.TempDir()
	for name, e := range examples {
		path := save(t, dir, e.text)
		for _, s := range []scan{{options: e.options}, {options: e.options, splitBytes: int64(3 + len(e.text)/5), windowRows: 2}} {
			got, err := s.read(t, path)
			if message, fails := strings.CutPrefix(e.want, "error: "); err != nil && (!fails || !strings.Contains(err.Error(), message)) {
				t.Errorf("%s:\n got error: %v\nwant %s", name, err, e.want)
				break
			} else if err == nil && got.String() != e.want {
				t.Errorf("%s:\n got %.500s\nwant %.500s", name, got, e.want)
				break
			}
		}
	}
}
