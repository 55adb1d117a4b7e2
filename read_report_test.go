package tailrace

import (
	"strings"
	"testing"
)

func TestBlankRowsAreReported(t *testing.T) {
	s := inFiles(t, "t.csv", "a,b\n1,2\n,\n,\n")
	var reports []SkippedRows
	ctx := WithSkippedRows(t.Context(), func(r SkippedRows) { reports = append(reports, r) })
	rows, err := Collect[int](ctx, Read("t.csv").In(s).Select("a"))
	check(t, err)
	if len(rows) != 1 || len(reports) != 1 || reports[0].Rows != 2 || reports[0].Line != 3 || !strings.Contains(reports[0].Reason, "keep_blank_rows") {
		t.Errorf("got the rows %v and the reports %+v", rows, reports)
	}
}

func TestAFunctionOfAPartitionKeyPrunes(t *testing.T) {
	s := inFiles(t, "t/day=2023-12-31/f.csv", "v\n1\n", "t/day=2024-01-01/f.csv", "v\n2\n")
	df := s.SQL("SELECT v FROM 't' WHERE month(day) = 1")
	expect(t, df, 2)
	expectPlan(t, df, "splits: 1 of 2")
}
