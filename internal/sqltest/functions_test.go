package sqltest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// sampleText draws from few characters, so that two texts have much in common.
func sampleText(r *rand.Rand, alphabet string) string {
	characters := []rune(alphabet)
	text := make([]rune, 1+r.IntN(12))
	for i := range text {
		text[i] = characters[r.IntN(len(characters))]
	}
	return string(text)
}

func sampleDocument(r *rand.Rand, depth int) any {
	switch kind := r.IntN(3 + 2*depth); {
	case kind == 0:
		return []any{nil, true, false, 0.75}[r.IntN(4)]
	case kind == 1:
		return r.IntN(200) - 100
	case kind == 2:
		return sampleText(r, `a"\ é]}`)
	case kind%2 == 0:
		array := make([]any, r.IntN(4))
		for i := range array {
			array[i] = sampleDocument(r, depth-1)
		}
		return array
	}
	object := map[string]any{}
	for range r.IntN(4) {
		object[[]string{"a", "b", "0", "a/b"}[r.IntN(4)]] = sampleDocument(r, depth-1)
	}
	return object
}

func sampleView(t *testing.T, r *rand.Rand) string {
	const awkward = "aB é́ö,'\\\"[]{}=:%+/_한"
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
	rows := make([]string, 400)
	for id := range rows {
		document, err := json.MarshalIndent(sampleDocument(r, 3), "", " ")
		must(t, err)
		rows[id] = fmt.Sprintf("(%d, %s, %s, %s, %s, %d, %d, %e)", id, quote(sampleText(r, "abcd")), quote(sampleText(r, "abcd")),
			quote(sampleText(r, awkward)), quote(string(document)), int32(r.Uint32())>>(1+r.IntN(31)), r.IntN(9), r.NormFloat64())
	}
	return "CREATE VIEW sample AS FROM (VALUES " + strings.Join(rows, ", ") + ") t(id, a, b, odd, doc, n, small, x)"
}

// TestFunctionsOnRandomValues compares the calls in a file, one to a line, with DuckDB's.
func TestFunctionsOnRandomValues(t *testing.T) {
	view := sampleView(t, rand.New(rand.NewPCG(4, 1)))
	var queries []string
	for call := range strings.Lines(readFile(t, "testdata/random_calls.txt")) {
		queries = append(queries, "SELECT id, "+strings.TrimSpace(call)+" FROM sample ORDER BY id")
	}
	s := variants[0].open(t, view)
	for i, want := range askDuckDB(t, view, "", queries...) {
		if want.Error != "" {
			t.Errorf("%s: in DuckDB: %s", queries[i], want.Error)
		} else if problem := difference(s.run(t, queries[i]), want, true); problem != "" {
			t.Errorf("%s: %s", queries[i], problem)
		}
	}
}
