package compatibility

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// complaints stands in for a test that is meant to fail.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestOnlyAnAdditionIsRewritten(t *testing.T) {
	for _, c := range []struct{ rewrite, facts, complaint, after string }{
		{"", "b a", "", "a\nb\n"},
		{"", "a b c", "make pins", "a\nb\n"},
		{"1", "c b a", "", "a\nb\nc\n"},
		{"", "a", "no longer hold:\nb", "a\nb\n"},
		{"1", "a c", "no longer hold:\nb", "a\nb\n"},
	} {
		t.Setenv(rewriteVariable, c.rewrite)
		file, got := filepath.Join(t.TempDir(), "pins"), &complaints{TB: t}
		check(t, os.WriteFile(file, []byte("a\nb\n"), 0o600))
		Pin(got, file, strings.Fields(c.facts))
		if after := read(t, file); after != c.after || !strings.Contains(got.text, c.complaint) || (got.text == "") != (c.complaint == "") {
			t.Errorf("%+v: the complaint is %q, and the file %q", c, got.text, after)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	check(t, err)
	return string(data)
}
