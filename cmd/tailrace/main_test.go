package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// asCommand, in the environment, makes the test binary act as the command, for tests that need a real process.
const asCommand = "TAILRACE_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

const orders = "../../examples/orders.parquet"

func runWith(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Setenv("GOMEMLIMIT", "off") // leaves this process's own limit alone
	var out, errs strings.Builder
	status = run(args, strings.NewReader(stdin), &out, &errs)
	return status, out.String(), errs.String()
}

func TestResults(t *testing.T) {
	const row = `SELECT 1.50 AS n, NULL::VARCHAR AS none, '' AS empty, 'a,"b"' AS text, TIMESTAMP '2024-02-29 01:02:03' AS "at"`
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{row, "--format", "csv"}, "n,none,empty,text,at\n1.50,,\"\",\"a,\"\"b\"\"\",2024-02-29 01:02:03\n"},
		{[]string{row, "--format=jsonl"}, `{"n":1.50,"none":null,"empty":"","text":"a,\"b\"","at":"2024-02-29T01:02:03"}` + "\n"},
		{[]string{"SELECT 'x' AS a"}, " a\n VARCHAR\n─────────\n x\n(1 row)\n"},
		{[]string{"SELECT 1 AS a WHERE false", "--format", "csv"}, "a\n"},
		{[]string{"CREATE VIEW v AS SELECT 1 AS a; SELECT * FROM v; DROP VIEW v; SELECT 2 AS b;", "--format", "csv"}, "a\n1\nb\n2\n"},
		{[]string{"-f", "-", "--format", "csv"}, "piped\ntrue\n"},
		{[]string{"-- only a comment\nSELECT 1 AS a", "--format", "csv"}, "a\n1\n"},
		{[]string{"--format", "csv", "--table", "a=" + orders, "--table", "b=../../examples", "--threads", "3", "--memory-limit", "64MiB",
			"--spill-dir", filepath.Join(t.TempDir(), "new"), "SELECT count(*) AS n FROM a JOIN B USING (id)"}, "n\n300\n"},
	} {
		status, stdout, stderr := runWith(t, "\ufeffSELECT true AS piped", append([]string{"sql"}, c.args...)...)
		if status != 0 || stdout != c.want || stderr != "" {
			t.Errorf("%q: status %d, output %q, errors %q; want %q", c.args, status, stdout, stderr, c.want)
		}
	}
	if status, stdout, _ := runWith(t, "", "version"); status != 0 || !strings.HasPrefix(stdout, "tailrace ") {
		t.Errorf("version: status %d, output %q", status, stdout)
	}
	if _, stdout, _ := runWith(t, "", "sql", "EXPLAIN SELECT 1"); !strings.HasPrefix(stdout, "== Plan as written ==\n") {
		t.Errorf("EXPLAIN printed %q", stdout)
	}
}

// The answer is DuckDB's.
func TestTheBundledExample(t *testing.T) {
	t.Chdir("../..")
	want := "city,orders,revenue\nAccra,77,2314.09\nOslo,60,1793.91\nPune,59,1717.61\nLima,54,1596.60\nKyoto,50,1444.51\n"
	if _, stdout, stderr := runWith(t, "", "sql", "-f", "examples/top_cities.sql", "--format", "csv"); stdout != want {
		t.Errorf("got %s%s", stdout, stderr)
	}
}

func TestErrors(t *testing.T) {
	whole, err := os.ReadFile(orders)
	truncated := filepath.Join(t.TempDir(), "truncated.parquet")
	if err != nil || os.WriteFile(truncated, whole[:len(whole)/2], 0o600) != nil {
		t.Fatal("cannot copy the sample", err)
	}
	for status, cases := range map[int]map[string][]string{
		exitUsage: {
			"no command":          {},
			`unknown command "x"`: {"x"},
			`"extra"`:             {"version", "extra"},
			"give a query":        {"sql"},
			"not both":            {"sql", "SELECT 1", "-f", "-"},
			"put quotes":          {"sql", "SELECT", "1"},
			"unknown flag":        {"sql", "SELECT 1", "--colour"},
			"use table, csv":      {"sql", "SELECT 1", "--format", "xml"},
			"--threads 0":         {"sql", "SELECT 1", "--threads", "0"},
			"--threads 1000000":   {"sql", "SELECT 1", "--threads", "1000000"},
			`"two"`:               {"sql", "SELECT 1", "--threads", "two"},
			`"lots"`:              {"sql", "SELECT 1", "--memory-limit", "lots"},
			`"-1GB"`:              {"sql", "SELECT 1", "--memory-limit=-1GB"},
			`"0"`:                 {"sql", "SELECT 1", "--memory-limit", "0"},
			`"15EiB"`:             {"sql", "SELECT 1", "--memory-limit", "15EiB"},
			"--spill-dir":         {"sql", "SELECT 1", "--spill-dir", truncated},
			"NAME=PATH":           {"sql", "SELECT 1", "--table", "t"},
			"twice":               {"sql", "SELECT 1", "--table", "t=a", "--table", "t=b"},
		},
		exitFailure: {
			"missing.sql":             {"sql", "-f", "missing.sql"},
			"missing.parquet":         {"sql", "SELECT * FROM t", "--table", "t=missing.parquet"},
			"truncated.parquet":       {"sql", "SELECT * FROM '" + truncated + "'"},
			"line 1, column":          {"sql", "-f", orders},
			"by zero":                 {"sql", "SELECT 1 // range FROM range(3)", "--format", "csv"},
			"levels deep":             {"sql", "SELECT " + strings.Repeat("(", 1<<20)},
			"cannot save the profile": {"sql", "CREATE TABLE t AS SELECT 1", "--profile", truncated + "/p.json"},
			"\n  SELECT 1; SELEC\n":   {"sql", "SELECT 1; SELEC"},
			"did you mean \"city\"?\n   '日本', ciy\n           ^\n": {"sql", "SELECT\n\t'日本', ciy\r\nFROM '" + orders + "'"},
			"\n  ..." + strings.Repeat("1, ", 20) + "x" + strings.Repeat(", 1", 20)[:59] + "...\n" + strings.Repeat(" ", 65) + "^\n": {
				"sql", "SELECT " + strings.Repeat("1, ", 99) + "x" + strings.Repeat(", 1", 99)},
		},
	} {
		for want, args := range cases {
			if got, stdout, stderr := runWith(t, "", args...); got != status || stdout != "" || !strings.Contains(stderr, want) {
				t.Errorf("%.80q: status %d, output %q, errors %q; want status %d and %q", args, got, stdout, stderr, status, want)
			}
		}
	}
}
