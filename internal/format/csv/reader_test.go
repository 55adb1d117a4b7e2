package csv

import (
	stdcsv "encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func TestSpectrum(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(oracle.Shared(t, "data/csv-spectrum"), "*.csv"))
	if len(paths) == 0 {
		t.Fatal("csv-spectrum has no CSV files")
	}
	for _, path := range paths {
		var got, want []map[string]string
		expected, err := os.ReadFile(strings.TrimSuffix(path, "csv") + "json")
		if err != nil || json.Unmarshal(expected, &want) != nil {
			t.Fatalf("%s: cannot read what is expected: %v", path, err)
		}
		if text, _ := os.ReadFile(path); !strings.Contains(string(text), "\r") { // a copy whose line ends were converted
			for _, cells := range want {
				for name := range cells {
					cells[name] = strings.ReplaceAll(cells[name], "\r\n", "\n")
				}
			}
		}
		r, err := scan{options: with("all_varchar", true), splitBytes: 7}.read(t, path)
		for _, row := range r.rows {
			cells := map[string]string{}
			for i, v := range row {
				cells[r.schema[i].Name] = v.String()
			}
			got = append(got, cells)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v; want %q", path, got, err, want)
		}
	}
}

func texts(r result) (rows [][]string) {
	for _, row := range r.rows {
		cells := make([]string, len(row))
		for i, v := range row {
			cells[i] = string(v.Bytes)
		}
		rows = append(rows, cells)
	}
	return rows
}

// The fields are made to mislead a reader that starts among them: quoted ones hold what looks like rows,
// and plain ones hold quotes.
func TestEverySplitSizeGivesTheSameRows(t *testing.T) {
	dir := t.TempDir()
	field := rapid.OneOf(rapid.StringMatching(`"(a|,|\n|""| |é){0,6}"`), rapid.StringMatching(`( ?a[a" ]{0,3})?`))
	rapid.Check(t, func(rt *rapid.T) {
		var text string
		for _, row := range rapid.SliceOfN(rapid.SliceOfN(field, 3, 3), 1, 6).Draw(rt, "rows") {
			text += strings.Join(row, ",") + rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(rt, "line end")
		}
		text = "x,y,z\n" + text
		if rapid.Bool().Draw(rt, "cut") {
			text = strings.TrimRight(text, "\r\n")
		}
		oracle := stdcsv.NewReader(strings.NewReader(text))
		oracle.LazyQuotes = true
		want, err := oracle.ReadAll()
		if err != nil {
			rt.Fatal(err)
		}
		path := save(t, dir, text)
		for size := range int64(len(text)) {
			s := scan{options: with("all_varchar", true, "keep_blank_rows", true), splitBytes: size + 1, windowRows: int(size % 3), backwards: size%4 != 3}
			if got, err := s.read(t, path); err != nil || !reflect.DeepEqual(texts(got), want[1:]) {
				rt.Fatalf("%q in splits of %d: got %q, %v; want %q", text, size+1, texts(got), err, want[1:])
			}
		}
	})
}

// splitsAgree checks that, whatever a file holds, the rows and the rows skipped do not depend on its splits.
func splitsAgree(t testing.TB, path string, options format.Options, size int64) error {
	whole, wholeErr := scan{options: options}.read(t, path)
	cut, cutErr := scan{options: options, splitBytes: size, windowRows: 2, backwards: size%4 != 3}.read(t, path)
	if (wholeErr == nil) != (cutErr == nil) || wholeErr == nil && (whole.String() != cut.String() || whole.skipped != cut.skipped) {
		return fmt.Errorf("whole: %q, %d skipped, %v\nin splits of %d: %q, %d skipped, %v",
			whole, whole.skipped, fmt.Sprint(wholeErr), size, cut, cut.skipped, fmt.Sprint(cutErr))
	}
	return nil
}

func TestSplitsAgreeOnMalformedText(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		path := save(t, dir, "x,y\n"+rapid.StringMatching(`[a1,," "\\\r\n\n]{10,60}`).Draw(rt, "text"))
		for _, escape := range []string{`"`, `\`} {
			for size := range int64(8) {
				if err := splitsAgree(t, path, with("on_error", "skip", "escape", escape, "null_padding", true), size+1); err != nil {
					rt.Fatal(err)
				}
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,\"x\ny\"\r\n2.5,\"\"\"\"\n", "sep=;\nTitle\n\nx;y;\n1.234,5;05.03.2024 1:02 PM;\n", "a\tb\n\"x\\\"\t1e5\n", "\xff\xfea\x00",
		"d,t\n5 Mar 24,2024-03-05T01:02:03.5+01:00\n", "'a'|b\n 007 |TRUE\r",
	} {
		f.Add(seed, uint8(2))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		options := with("on_error", "skip", "sample_size", int(size%4)-1)
		if err := splitsAgree(t, save(t, dir, text), options, int64(int(size)+1+len(text)/64)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestLongValues(t *testing.T) {
	// Inside its quotes, this value has nothing to tell it from rows.
	value := strings.Repeat("1,not a row\n", 10<<20/12)
	path := save(t, t.TempDir(), "id,text\n1,\""+value+"\"\n2,"+strings.Repeat("x", 1<<20)+"\n3,end\n")
	for _, backwards := range []bool{false, true} {
		got, err := scan{splitBytes: 1 << 20, backwards: backwards}.read(t, path)
		if rows := texts(got); err != nil || len(rows) != 3 || rows[0][1] != value || len(rows[1][1]) != 1<<20 || rows[2][1] != "end" {
			t.Errorf("got %d rows, %v", len(rows), err)
		}
	}
}

func TestSkippingDoesNotDependOnTheColumnsRead(t *testing.T) {
	path := save(t, t.TempDir(), "id,n,day\n1,1,2024-01-31\n2,x,x\n3,3\n4,4,\xff\n5,5,\n6,\"6\"6,\n7,7,2024-02-30\n8,8,\"2024")
	for _, columns := range [][]int{{}, {0}, {2, 0}} {
		got, err := scan{options: with("on_error", "skip", "sample_size", 1), columns: columns}.read(t, path)
		if err != nil || len(got.rows) != 2 || got.skipped != 6 {
			t.Errorf("columns %v: got %s with %d skipped, %v; want rows 1 and 5", columns, got, got.skipped, err)
		}
	}
}

func TestOnlySelectedRowsAreParsed(t *testing.T) {
	table, env, err := scan{options: with("sample_size", 1)}.open(t, save(t, t.TempDir(), "n\n1\nx\n3\n"))
	if err != nil {
		t.Fatal(err)
	}
	reader := table.NewReader(format.Request{Context: t.Context(), Account: env.Pool.Account("test"), Columns: []int{0}})
	defer reader.Close()
	if err := reader.Seek(0); err != nil {
		t.Fatal(err)
	}
	if n, err := reader.Next(vector.BatchRows); n != 3 || err != nil {
		t.Fatalf("got %d rows, %v", n, err)
	}
	if got, err := reader.Column(0, []uint32{0, 2}); err != nil || !reflect.DeepEqual(vector.Values[int64](got), []int64{1, 3}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func BenchmarkRead(b *testing.B) {
	var text strings.Builder
	for row := range 100_000 {
		fmt.Fprintf(&text, "%d,%d,%d.%02d,0.0%d,N,19%d-%02d-%02d,DELIVER IN PERSON,\"a comment, %d\"\n",
			row, row*7919%200_000, row*31%90_000, row%97, row%7, 92+row%7, 1+row%12, 1+row%28, row)
	}
	table, env, err := scan{splitBytes: 1 << 30}.open(b, save(b, b.TempDir(), text.String()))
	if err != nil {
		b.Fatal(err)
	}
	columns := []int{0, 1, 2, 3, 4, 5, 6, 7}
	reader := table.NewReader(format.Request{Context: b.Context(), Account: env.Pool.Account("test"), Columns: columns})
	defer reader.Close()
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		err := reader.Seek(0)
		for rows := 1; rows > 0 && err == nil; {
			rows, err = reader.Next(vector.BatchRows)
			for i := 0; i < len(columns) && rows > 0 && err == nil; i++ {
				_, err = reader.Column(i, nil)
			}
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
