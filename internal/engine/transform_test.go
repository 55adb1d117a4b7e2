package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tailrace-engine/tailrace/internal/format/inmemory"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func queryOf(t *testing.T, text string) unbound.Relation {
	statements, err := sql.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return statements[0].(*sql.Query).Relation
}

func specOf(t *testing.T, text string) transform.Spec {
	spec, err := transform.ParseSpec(text)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

// plainColumn is the steps done the slow and obvious way, on cells of which 0 is missing.
func plainColumn(cells []int, step string, bins int, dummy bool) (features [][]float64) {
	present := slices.DeleteFunc(slices.Clone(cells), func(x int) bool { return x == 0 })
	sorted, levels := slices.Sorted(slices.Values(present)), bins
	low, high := float64(sorted[0]), float64(sorted[len(sorted)-1])
	var seen []int
	for _, x := range present {
		if !slices.Contains(seen, x) {
			seen = append(seen, x)
		}
	}
	if step == "recode" {
		levels = len(seen)
	} else if step == "equi-width" && low == high {
		levels = 1
	}
	for _, x := range cells {
		code := 1
		switch {
		case x == 0:
			code = 0
		case step == "recode":
			code += slices.Index(seen, x)
		case step == "equi-height":
			for x > sorted[(len(sorted)*code+bins-1)/bins-1] {
				code++
			}
		case low < high:
			code = max(1, int(math.Ceil((float64(x)-low)/(high-low)*float64(bins))))
		}
		row := []float64{cmp.Or(float64(code), math.NaN())}
		if dummy {
			if row = make([]float64, levels); code > 0 {
				row[code-1] = 1
			}
		}
		features = append(features, row)
	}
	return features
}

func denseRow(v types.Value, width int) []float64 {
	row := make([]float64, width)
	for i, item := range v.Items {
		if v.Type.Kind != types.KindStruct {
			row[i] = item.Float()
		} else if i == 0 {
			for j, index := range item.Items {
				row[index.Int()] = v.Items[1].Items[j].Float()
			}
		}
	}
	return row
}

func TestEncodingEqualsThePlainWayUnderAnySettings(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		rows := rapid.IntRange(1, 60).Draw(r, "rows")
		var spec transform.Spec
		var schema types.Schema
		var columns []*vector.Vector
		want := make([][]float64, rows)
		for i := range rapid.IntRange(1, 4).Draw(r, "columns") {
			cells := rapid.SliceOfN(rapid.IntRange(-9, 30), rows, rows).Filter(func(c []int) bool { return slices.Max(c) > 0 }).Draw(r, "cells")
			step := rapid.SampledFrom([]string{"recode", "equi-width", "equi-height"}).Draw(r, "step")
			bins, dummy := rapid.IntRange(1, 12).Draw(r, "bins"), rapid.Bool().Draw(r, "dummy")
			f := types.Field{Name: fmt.Sprint("c", i), Type: rapid.SampledFrom([]types.Type{types.Int16, types.Float64, types.String, types.Decimal(9, 2)}).Draw(r, "type")}
			values := make([]types.Value, rows)
			for row, features := range plainColumn(cells, step, bins, dummy) {
				want[row] = append(want[row], features...)
				if values[row], _ = types.Parse(fmt.Sprintf("%0*d", 11+cells[row]&3, cells[row]), f.Type); cells[row] == 0 {
					values[row] = types.NullValue(f.Type)
				}
			}
			schema, columns = append(schema, f), append(columns, vector.FromValues(f.Type, values...))
			rule := transform.Rule{Step: transform.Bin, Name: f.Name, Method: step, Bins: bins}
			if step == "recode" {
				rule = transform.Rule{Step: step, Name: f.Name}
			}
			if spec.Rules = append(spec.Rules, rule); dummy {
				spec.Rules = append(spec.Rules, transform.Rule{Step: transform.Dummycode, Name: f.Name})
			}
		}
		table, attachment := AttachTable("t", inmemory.New(schema, []*vector.Batch{{Len: rows, Columns: columns}}))
		cut := &unbound.Literal{Value: types.IntValue(types.Int64, int64(rapid.IntRange(0, rows).Draw(r, "cut")))}
		table = &unbound.SetOp{All: true, Left: &unbound.Limit{Input: table, Count: cut}, Right: &unbound.Limit{Input: table, Offset: cut}}
		s := NewSession(Settings{
			Threads: rapid.IntRange(1, 4).Draw(r, "threads"), BatchRows: rapid.IntRange(1, 40).Draw(r, "batch"),
			ForceSpill: rapid.Bool().Draw(r, "spill"), PlanThroughJSON: rapid.Bool().Draw(r, "json"), NoOptimizer: rapid.Bool().Draw(r, "unoptimized"),
		})
		model, err := s.Fit(t.Context(), spec, table, attachment)
		if err != nil {
			r.Fatal(err)
		}
		stage := transform.Stage{Kind: transform.Encode, Model: model, Layout: rapid.SampledFrom([]transform.Layout{transform.Dense, transform.Sparse}).Draw(r, "layout")}
		result, err := s.Query(t.Context(), &unbound.Transform{Input: table, Stage: stage}, attachment)
		if err != nil {
			r.Fatal(err)
		}
		var got [][]float64
		for b, err := range result.Batches {
			if err != nil {
				r.Fatal(err)
			}
			for row := range b.Len {
				got = append(got, denseRow(b.Columns[0].Value(row), model.Width()))
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) || s.Pool().Used() != 0 {
			r.Fatalf("got  %v\nwant %v\nwith %d bytes held", got, want, s.Pool().Used())
		}
	})
}

// Parquet keeps its dictionaries, and the series has other splits and none.
func TestFittingGivesOneFileHoweverItIsRun(t *testing.T) {
	const rows = `SELECT 'category ' || hash(n) % 20000 AS wide, (hash(n) % 7)::VARCHAR AS few, sin(n) * 1e6 AS x, (hash(n + 1) % 999)::INTEGER AS y,
		'w' || chr((97 + n // 9000)::INTEGER) || ' the' AS text FROM range(150000) AS t(n)`
	spec := specOf(t, `{recode:[wide], dummycode:[few], bag_of_words:[text], bin:[{name:y, method:equi-height, numbins:50}],
		impute:[{name:x, method:global_mean}, {name:few, method:global_mode}], scale:[{name:x, method:z-score}, {name:few, method:z-score}]}`)
	dir := filepath.ToSlash(t.TempDir())
	run(t, NewSession(Settings{}), "COPY ("+rows+") TO '"+dir+"/parts' (file_size '200KiB')")
	var first []byte
	for i, settings := range []Settings{{Threads: 1}, {Threads: 4, BatchRows: 700}, {Threads: 3, MemoryLimit: 8 << 20}, {Threads: 2}} {
		query := []string{"FROM '" + dir + "/parts'", rows}[i%2]
		model, err := NewSession(settings).Fit(t.Context(), spec, queryOf(t, query))
		if err != nil {
			t.Fatal(err)
		}
		if file, _ := model.MarshalJSON(); first == nil {
			first = file
		} else if !bytes.Equal(file, first) {
			t.Errorf("%+v gives another model", settings)
		}
	}
	want := run(t, NewSession(Settings{}), "SELECT wide FROM (SELECT wide, row_number() OVER () AS n FROM ("+rows+")) GROUP BY wide ORDER BY min(n)")
	if !bytes.Contains(first, []byte(`["`+strings.ReplaceAll(want, "\n", `","`)+`"]`)) {
		t.Error("the categories are not in the order of their first rows")
	}
}

func TestFittingSpillsAndAModelMustFit(t *testing.T) {
	s := NewSession(Settings{Threads: 2, MemoryLimit: 8 << 20})
	table := queryOf(t, "SELECT n * 7919 % 400000 AS n FROM range(400000) AS t(n)")
	model, err := s.Fit(t.Context(), specOf(t, "{bin:[{name:n, method:equi-height, numbins:4}]}"), table)
	if err != nil || fmt.Sprint(model.Columns[0].Edges) != "[0 99999 199999 299999 399999]" {
		t.Fatalf("got %v and %v", model, err)
	}
	if pool := s.Pool(); pool.Spilled() == 0 || pool.Peak() > pool.Limit()*5/4 {
		t.Errorf("it spilled %d bytes, and held %d at most", pool.Spilled(), pool.Peak())
	}
	_, err = s.Fit(t.Context(), specOf(t, "{recode:[n]}"), table)
	if _, isLimit := errors.AsType[*memory.LimitError](err); !isLimit || !strings.Contains(err.Error(), `column "n": the fitted transform needs`) || s.Pool().Used() != 0 {
		t.Errorf("got %v, with %d bytes held", err, s.Pool().Used())
	}
}

func TestTheFirstBadCellIsNamedByItsRowInTheTable(t *testing.T) {
	table := queryOf(t, "SELECT CASE WHEN n IN (262100, 262200, 400000) THEN 'row ' || (n + 1) ELSE '1' END AS x FROM range(500000) AS t(n)")
	for _, threads := range []int{1, 4} {
		_, err := NewSession(Settings{Threads: threads}).Fit(t.Context(), specOf(t, "{impute:[{name:x, method:global_mean}]}"), table)
		if err == nil || !strings.Contains(err.Error(), `column "x", row 262101: "row 262101" is not a number`) {
			t.Errorf("%d threads: %v", threads, err)
		}
	}
}

func TestWideOutputComesInBoundedBatches(t *testing.T) {
	s, table := NewSession(Settings{}), queryOf(t, "FROM range(100) AS t(n)")
	model, err := s.Fit(t.Context(), specOf(t, "{hash:[n], K:100000, dummycode:[n]}"), table)
	if err != nil {
		t.Fatal(err)
	}
	for layout, want := range map[transform.Layout]types.Type{"": types.SparseVector(100000), transform.Dense: types.FixedList(types.Float64, 100000)} {
		result, err := s.Query(t.Context(), &unbound.Transform{Input: table, Stage: transform.Stage{Kind: transform.Encode, Model: model, Layout: layout}, Keep: []string{"n"}})
		if err != nil || !result.Schema[1].Type.Equal(want) {
			t.Fatalf("%q: got %v and %v", layout, result, err)
		}
		rows := 0
		for b, err := range result.Batches {
			if err != nil || b.Size(0, b.Len) > vector.BatchBytes || b.Columns[0].Value(0).Int() != int64(rows) || denseRow(b.Columns[1].Value(0), 100000)[rows] != 1 {
				t.Fatalf("%q: the batch at row %d is wrong or too large, with the error %v", layout, rows, err)
			}
			rows += b.Len
		}
		if rows != 100 {
			t.Errorf("%q: got %d rows", layout, rows)
		}
	}
}
