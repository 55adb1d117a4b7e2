// Package compatibility holds Tailrace to the promises of docs/releasing.md. Only tests may import it.
//
// The files under api in the checkout list what programs rely on, one fact to a line, and [Pin] compares them with what
// is true now. The files under testdata were written by a release, and are never written again: each must open and
// give what was put in it.
package compatibility

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// rewriteVariable has [Pin] add new facts to its file. `make pins` sets it.
const rewriteVariable = "TAILRACE_PIN"

// Pin fails if a line of the file is not among the facts, or a fact is not in the file. Only the second can be
// mended by a command, so that no break passes unread.
func Pin(t testing.TB, file string, facts []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	pinned := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	facts = slices.Compact(slices.Sorted(slices.Values(facts)))
	switch lost, added := without(pinned, facts), without(facts, pinned); {
	case len(lost) > 0:
		t.Errorf("programs rely on these lines of %s, which no longer hold:\n%s", file, strings.Join(lost, "\n"))
	case len(added) == 0:
	case os.Getenv(rewriteVariable) == "":
		t.Errorf("these are new: run `make pins` to add them to %s\n%s", file, strings.Join(added, "\n"))
	default:
		if err := os.WriteFile(file, []byte(strings.Join(facts, "\n")+"\n"), 0o644); err != nil {
			t.Error(err)
		}
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
