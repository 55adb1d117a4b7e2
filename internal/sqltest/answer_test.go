package sqltest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/oracle"
)

// answer is what either engine made of a statement. A cell is its value cast to text, or nil for NULL.
type answer struct {
	Names, Types []string
	Rows         [][]*string
	Error        string
}

//go:embed testdata/duckdb_answers.py
var duckDBScript string

// askDuckDB runs setup, which must succeed, and answers each statement. If parquetDir is not empty, it also
// writes the tables that setup made there.
func askDuckDB(t *testing.T, setup, parquetDir string, statements ...string) []answer {
	t.Helper()
	request, err := json.Marshal(append([]string{setup}, statements...))
	must(t, err)
	path := filepath.Join(t.TempDir(), "statements.json")
	must(t, os.WriteFile(path, request, 0o600))
	var answers []answer
	must(t, json.Unmarshal(oracle.Run(t, duckDBScript, path, parquetDir), &answers))
	if answers[0].Error != "" {
		t.Fatalf("DuckDB could not make the tables: %s", answers[0].Error)
	}
	return answers[1:]
}

// viewsOver returns statements that name each Parquet file in dir as a view.
func viewsOver(t *testing.T, dir string) string {
	paths, err := filepath.Glob(filepath.Join(dir, "*.parquet"))
	must(t, err)
	var views strings.Builder
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".parquet")
		fmt.Fprintf(&views, "CREATE VIEW %s AS FROM '%s';", name, strings.ReplaceAll(path, "'", "''"))
	}
	return views.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func (a answer) isFloat(column int) bool {
	return a.Types[column] == "DOUBLE" || a.Types[column] == "FLOAT"
}

// cells spells the rows in a way that both engines agree on.
func (a answer) cells(ordered bool) [][]string {
	rows := make([][]string, len(a.Rows))
	for i, row := range a.Rows {
		for column, cell := range row {
			rows[i] = append(rows[i], a.spell(column, cell))
		}
	}
	if !ordered {
		slices.SortFunc(rows, slices.Compare)
	}
	return rows
}

func (a answer) spell(column int, cell *string) string {
	if cell == nil {
		return "NULL"
	}
	text := *cell
	switch {
	case a.isFloat(column):
		// The last digits depend on the order of a sum, and the sign of zero on which row stands for a group.
		f, _ := strconv.ParseFloat(strings.Replace(text, "-nan", "nan", 1), 64)
		return strconv.FormatFloat(f+0, 'g', 12, 64)
	case strings.HasPrefix(a.Types[column], "DECIMAL"):
		if digits := strings.TrimPrefix(text, "-"); digits[0] == '.' {
			return text[:len(text)-len(digits)] + "0" + digits
		}
	case text == "" || text == "NULL" || strings.TrimSpace(text) != text || strings.ContainsAny(text, "\n|;"):
		return strconv.Quote(text)
	}
	return text
}

// difference describes the first way in which got is not want, or returns "".
func difference(got, want answer, ordered bool) string {
	if got.Error != "" {
		return "failed: " + got.Error
	}
	gotRows, wantRows := got.cells(ordered), want.cells(ordered)
	for i := range min(len(gotRows), len(wantRows)) {
		if !sameRow(got, gotRows[i], wantRows[i]) {
			return fmt.Sprintf("got %d rows, want %d; row %d is %q, want %q", len(gotRows), len(wantRows), i, gotRows[i], wantRows[i])
		}
	}
	if len(gotRows) != len(wantRows) {
		return fmt.Sprintf("got %d rows, want %d", len(gotRows), len(wantRows))
	}
	return ""
}

// sameRow compares floats within their last digit, and decimals whatever their scale.
func sameRow(a answer, got, want []string) bool {
	if len(got) != len(want) {
		return false
	}
	for i := range got {
		switch {
		case got[i] == want[i]:
		case a.isFloat(i) && near(got[i], want[i]):
		case strings.HasPrefix(a.Types[i], "DECIMAL") && trimZeros(got[i]) == trimZeros(want[i]):
		default:
			return false
		}
	}
	return true
}

func near(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= 2e-11*min(math.Abs(x), math.Abs(y))
}

func trimZeros(decimal string) string {
	if !strings.Contains(decimal, ".") {
		return decimal
	}
	return strings.TrimSuffix(strings.TrimRight(decimal, "0"), ".")
}
