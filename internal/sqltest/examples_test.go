package sqltest

import (
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/function/builtin"
)

// documented returns the entries of the function reference.
func documented() (entries []builtin.Entry) {
	for _, family := range builtin.Families() {
		entries = append(entries, family.Entries()...)
	}
	return entries
}

func TestExamplesExist(t *testing.T) {
	for _, entry := range documented() {
		if entry.Usage == "" || entry.Summary == "" || entry.Example == "" || entry.Result == "" {
			t.Errorf("the declaration of %s needs a whole Doc", entry.Name)
		}
	}
}

// mistake says how an answer is not the result of an example, or returns "".
func mistake(got answer, result string) string {
	message, wantsError := strings.CutPrefix(result, "error: ")
	switch {
	case wantsError && strings.Contains(got.Error, message):
		return ""
	case got.Error == "" && len(got.Types) != 1:
		return "does not give one column"
	}
	cell := &result
	if result == "NULL" {
		cell = nil
	}
	return difference(got, answer{Types: got.Types, Rows: [][]*string{{cell}}}, true)
}

func TestExamples(t *testing.T) {
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) {
			s := v.open(t, "SELECT 1")
			for _, entry := range documented() {
				if problem := mistake(s.run(t, "SELECT "+entry.Example), entry.Result); problem != "" {
					t.Errorf("%s: %s", entry.Example, problem)
				}
			}
		})
		if t.Failed() {
			break // the other variants would say the same
		}
	}
}

// TestExamplesInDuckDB holds that DuckDB agrees with each example that it has the functions for, unless the
// entry says how it differs, and then that it does differ.
func TestExamplesInDuckDB(t *testing.T) {
	entries := documented()
	queries := make([]string, len(entries))
	for i, entry := range entries {
		queries[i] = "SELECT " + entry.Example
	}
	for i, got := range askDuckDB(t, "SELECT 1", "", queries...) {
		entry := entries[i]
		lacksFunction := strings.Contains(got.Error, "Function with name") || strings.Contains(got.Error, "the required extension")
		switch problem := mistake(got, entry.Result); {
		case problem == "" && entry.Difference != "":
			t.Errorf("%s: DuckDB agrees, so the example does not show that %s", entry.Example, entry.Difference)
		case problem != "" && entry.Difference == "" && !lacksFunction:
			t.Errorf("%s: in DuckDB: %s", entry.Example, problem)
		}
	}
}
