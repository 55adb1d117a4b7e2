package main

import (
	"os"
	"strings"
	"testing"
)

func TestStandardInput(t *testing.T) {
	spill := t.TempDir()
	const twice = "SELECT sum(n) AS s FROM read_csv('-'); SELECT count(*) AS c FROM read_text('/dev/stdin')"
	if _, stdout, stderr := runWith(t, "n\n1\n2\n", "sql", twice, "--format", "csv", "--spill-dir", spill); stdout != "s\n3\nc\n3\n" {
		t.Errorf("got %q and %q", stdout, stderr)
	}
	if left, err := os.ReadDir(spill); err != nil || len(left) > 0 {
		t.Errorf("the copy of standard input is left: %v, %v", left, err)
	}
	if status, _, stderr := runWith(t, "n\n1\n", "sql", "SELECT * FROM '-'"); status != exitFailure || !strings.Contains(stderr, "read_csv('-')") {
		t.Errorf("got status %d and %q", status, stderr)
	}
}

func TestBadRowsAreReportedOnStandardError(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("t.jsonl", []byte("{\"n\":1}\n{\"n\":\n{\"n\":2}\noops\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	status, stdout, stderr := runWith(t, "", "sql", "SELECT * FROM read_json('t.jsonl', format = 'lines', on_error = 'skip')", "--format", "csv")
	if status != 0 || stdout != "n\n1\n2\n" || !strings.HasPrefix(stderr, "tailrace: skipped 2 bad rows\n  t.jsonl: line 2") {
		t.Errorf("got status %d, %q and %q", status, stdout, stderr)
	}
	if status, _, stderr = runWith(t, "", "sql", "SELECT * FROM t", "--table", "t=t.jsonl"); status != exitFailure || !strings.Contains(stderr, "t.jsonl: line") {
		t.Errorf("got status %d and %q", status, stderr)
	}
}

func TestDoubtfulRowsAreReportedUnlessAnOptionSettlesThem(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ text, options, rows, report string }{
		{"a,b\n1,2\n,\n\n,\n", "", "1", "tailrace: skipped 2 blank or title rows\n  t.csv: line 3: the row has only separators: set keep_blank_rows = true"},
		{",\n1,2\n", "", "1", "tailrace: skipped 1 blank or title row\n  t.csv: line 1:"},
		{"a,b\n,\n1,2\n3\n4,5\n", ", on_error = 'skip'", "2", `t.csv: line 4: "3" has 1 field`},
		{"a,b\n,\n1,2\n3\n4,5\n", ", on_error = 'skip'", "2", "tailrace: skipped 1 blank or title row\n  t.csv: line 2:"},
		{"a,b\n1,2\n,\n", ", keep_blank_rows = true", "2", ""},
		{"a,b\n1,2\n,\n", ", keep_blank_rows = false", "1", ""},
		{"by,me\n\na,b\nx,1\n", "", "1", `t.csv: line 1: "by,me" is taken for a title`},
		{"by,me\n\na,b\nx,1\n", ", skip = 2", "1", ""},
		{"by,me\n\na,b\nx,1\n", ", skip = 0", "2", ""},
		{"Title,\n,\na,b\n\n1,2\n", "", "1", ""},
	} {
		if err := os.WriteFile("t.csv", []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		status, stdout, stderr := runWith(t, "", "sql", "SELECT count(*) AS n FROM read_csv('t.csv'"+c.options+")", "--format", "csv")
		if status != 0 || stdout != "n\n"+c.rows+"\n" || !strings.Contains(stderr, c.report) || c.report == "" && stderr != "" {
			t.Errorf("%q%s: got status %d, %q and %q", c.text, c.options, status, stdout, stderr)
		}
	}
}

func TestErrorsDoNotQuoteSecrets(t *testing.T) {
	url := "'https://127.0.0.1:1/" + strings.Repeat("long/", 30) + "t.csv?signature=hunter2'"
	for _, query := range []string{
		"SELECT " + url + " FROM FROM", "SELECT 1 x " + url, "SELECT 'http://127.0.0.1:1/?hunter2'::INT",
		"PIVOT (SELECT ('http://127.0.0.1:1/?hunter' || i)::INT AS k FROM range(2, 3) t(i)) ON k",
	} {
		if status, _, stderr := runWith(t, "", "sql", query); status != exitFailure || strings.Contains(stderr, "hunter2") {
			t.Errorf("got status %d and %q", status, stderr)
		}
	}
}
