package sqltest

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/oracle"
)

const tpchQueries = 22

// withoutCrossProducts are the queries that finish without the optimizer, which turns FROM a, b into joins.
var withoutCrossProducts = []int{1, 4, 6, 13, 15, 22}

func readTPCH(t *testing.T, dir, pattern string) []string {
	texts := make([]string, tpchQueries)
	for i := range texts {
		texts[i] = readFile(t, dir, fmt.Sprintf(pattern, i+1))
	}
	return texts
}

func TestTPCH(t *testing.T) {
	dir := oracle.TPCH(t, "0.01")
	queries := readTPCH(t, dir, "queries/q%02d.sql")
	wants := askDuckDB(t, viewsOver(t, dir), "", queries...)
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) {
			s := v.open(t, viewsOver(t, dir))
			for i, query := range queries {
				if v.settings.NoOptimizer && !slices.Contains(withoutCrossProducts, i+1) {
					continue
				}
				if diff := wants[i].Error + difference(s.run(t, query), wants[i], true); diff != "" {
					t.Errorf("query %d: %s", i+1, diff)
				}
			}
		})
	}
}

func TestTPCHReferenceAnswers(t *testing.T) {
	oracle.Long(t)
	dir := oracle.TPCH(t, "1")
	references := readTPCH(t, dir, "answers/q%02d.csv")
	s := variants[0].open(t, viewsOver(t, dir))
	for i, query := range readTPCH(t, dir, "queries/q%02d.sql") {
		got := s.run(t, query)
		if got.Error != "" {
			t.Errorf("query %d: %s", i+1, got.Error)
		} else if diff := difference(got, parseReference(t, references[i], got.Types), true); diff != "" {
			t.Errorf("query %d: %s", i+1, diff)
		}
	}
}

func parseReference(t *testing.T, text string, columnTypes []string) answer {
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = len(columnTypes)
	records, err := reader.ReadAll()
	must(t, err)
	reference := answer{Types: columnTypes}
	for _, record := range records[1:] {
		row := make([]*string, len(record))
		for i := range record {
			if record[i] != "" {
				row[i] = &record[i]
			}
		}
		reference.Rows = append(reference.Rows, row)
	}
	return reference
}
