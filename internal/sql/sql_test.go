package sql

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const cases = "testdata/cases"

// parsers are the commands of the text files.
var parsers = map[string]func(string) (any, error){
	"statement": func(text string) (any, error) { return Parse(text) },
	"expr":      func(text string) (any, error) { return ParseExpr(text) },
	"type":      func(text string) (any, error) { return ParseType(text) },
}

// TestFiles parses each line of a case, and prints its tree or error. With the argument "same", a line
// is several spellings separated by " <=> ", which must give one tree.
func TestFiles(t *testing.T) {
	datadriven.Walk(t, cases, func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.SplitSeq(d.Input, "\n") {
				if d.HasArg("same") {
					checkSame(t, parsers[d.Cmd], strings.Split(line, " <=> "))
				} else if tree, err := parsers[d.Cmd](line); err != nil {
					fmt.Fprintln(&out, err)
				} else {
					fmt.Fprintln(&out, describe(tree))
				}
			}
			return out.String()
		})
	})
}

func checkSame(t *testing.T, parse func(string) (any, error), spellings []string) {
	if len(spellings) < 2 {
		t.Errorf("%q has nothing to compare with", spellings)
	}
	var want string
	for i, spelling := range spellings {
		tree, err := parse(spelling)
		if err != nil {
			t.Errorf("%s: %v", spelling, err)
		} else if got := describe(tree); i == 0 {
			want = got
		} else if got != want {
			t.Errorf("%s is\n%s\nbut %s is\n%s", spelling, got, spellings[0], want)
		}
	}
}

func TestPositions(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFFSELECT )":                     "line 1, column 8: ",
		"SELECT 'größe', )":                  "line 1, column 17: ",
		"SELECT 1 -- note\r\n\t+ )":          "line 2, column 4: ",
		"SELECT /* a\n/* b */\n*/ 'x\ny' ||": "line 4, column 6: ",
		"SELECT 1;\nSELECT 'a\xff'":          "line 2, column 10: the text is not valid UTF-8",
		"SELECT \x00":                        `line 1, column 8: unexpected character '\x00'`,
	} {
		if _, err := Parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// shape is a statement that grows by repeating what is before and after its middle.
type shape struct{ start, before, middle, after string }

func (s shape) grow(n int) string {
	return s.start + strings.Repeat(s.before, n) + s.middle + strings.Repeat(s.after, n)
}

func TestDepthLimit(t *testing.T) {
	for _, s := range []shape{
		{"SELECT ", "(", "1", ")"},
		{"SELECT ", "NOT ", "x", ""},
		{"SELECT ", "- ", "x", ""},
		{"SELECT ", "f(", "1", ")"},
		{"SELECT ", "[", "1", "]"},
		{"SELECT ", "CASE WHEN x THEN ", "1", " END"},
		{"SELECT ", "(SELECT ", "1", ")"},
		{"SELECT ", "((SELECT ", "1", ") + 1)"},
		{"SELECT ", "", "1", "+1"},
		{"SELECT ", "", "x", " IS NULL"},
		{"SELECT ", "", "x", "::INT"},
		{"SELECT ", "", "x", ".y"},
		{"SELECT ", "", "x::INT", "[]"},
		{"SELECT x::", "STRUCT(a ", "INT", ")"},
		{"", "(", "SELECT 1", ")"},
		{"", "", "SELECT 1", " UNION SELECT 1"},
		{"", "", "SELECT 1", " INTERSECT SELECT 1"},
		{"", "WITH t AS (", "SELECT 1", ") FROM t"},
		{"", "FROM (", "FROM t", ")"},
		{"FROM ", "(", "t", ")"},
		{"FROM ", "", "t", ", t"},
		{"FROM ", "", "t", " JOIN t ON x"},
		{"FROM ", "t JOIN ", "t", " ON x"},
		{"FROM ", "", "t", " TABLESAMPLE 1"},
		{"FROM ", "", "t", " USING SHUFFLE"},
		{"FROM ", "", "t", " PIVOT (f() FOR x IN (1))"},
		{"", "DESCRIBE ", "FROM t", ""},
		{"", "PIVOT (", "FROM t", ") ON x"},
		{"FROM t GROUP BY ", "GROUPING SETS (", "x", ")"},
		{"SELECT ", "list_transform(l, x -> ", "x", ")"},
		{"SELECT ", "[x FOR x IN ", "l", "]"},
		{"SELECT ", "f() OVER (ORDER BY ", "x", ")"},
		{"SELECT ", "~ ", "x", ""},
	} {
		if _, err := Parse(s.grow(MaxDepth / 5)); err != nil {
			t.Errorf("%s: %v", s.grow(2), err)
		}
		for _, n := range []int{MaxDepth, 20 * MaxDepth} {
			if _, err := Parse(s.grow(n)); err == nil || !strings.Contains(err.Error(), "more than 1000 levels") {
				t.Errorf("%s, grown to %d: got %v, want the limit", s.grow(2), n, err)
			}
		}
	}
}

func TestDeepTextIsNotAllLexed(t *testing.T) {
	for _, opener := range []string{"(", "[", "NOT ", "- ", "f(", "DECIMAL(", "1+"} {
		if _, err := Parse("SELECT " + strings.Repeat(opener, 2*MaxDepth) + "`"); err == nil || strings.Contains(err.Error(), "`") {
			t.Errorf("%s: got %v, want an error from before the last character", opener, err)
		}
	}
}

func TestParameters(t *testing.T) {
	one, quote := Argument{Value: types.IntValue(types.Int32, 1)}, Argument{Value: types.StringValue("'; --")}
	named := Argument{"Path", types.StringValue("a.csv")}
	for _, c := range []struct {
		text      string
		arguments []Argument
		want      string // the same statement with literals, or the end of an error
	}{
		{"SELECT ?, ? LIMIT 1", []Argument{one, quote}, "SELECT 1, '''; --' LIMIT 1"},
		{"SELECT $2; SELECT $1 + $1, '$3?'", []Argument{one, quote}, "SELECT '''; --'; SELECT 1 + 1, '$3?'"},
		{"COPY (FROM $path USING SAMPLE ?%) TO $PATH", []Argument{named, one}, "COPY (FROM 'a.csv' USING SAMPLE 1%) TO 'a.csv'"},
		{"SELECT INTERVAL ? DAY", []Argument{one}, "SELECT to_days(1)"},
		{"SELECT ?, ?", []Argument{one}, "column 11: parameter $2 is given no value"},
		{"SELECT $2", []Argument{one, one}, "a value is given for $1, but there is no such parameter"},
		{"SELECT $1, ?", []Argument{one}, "both as ? and as $1"},
		{"SELECT $path", []Argument{named, named}, "$path is given two values"},
		{"COPY t TO ?", []Argument{one}, "a path must be text, but is 1"},
	} {
		got, err := Parse(c.text, c.arguments...)
		if err != nil {
			if !strings.HasSuffix(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %s", c.text, err, c.want)
			}
		} else if want, _ := Parse(c.want); describe(got) != describe(want) {
			t.Errorf("%s is %s, want %s", c.text, describe(got), c.want)
		}
	}
}

func TestChainsAddUp(t *testing.T) {
	chain := strings.Repeat("+1", MaxDepth*2/3)
	if _, err := ParseExpr("f(1" + chain + ", 1" + chain + ")"); err != nil {
		t.Errorf("side by side: %v", err)
	}
	if _, err := ParseExpr("(1" + chain + ")" + chain); err == nil {
		t.Error("one chain on top of another passed the limit")
	}
}

func TestListsHaveNoLimit(t *testing.T) {
	for _, s := range []shape{
		{"SELECT ", "x = 1 AND ", "y", ""},
		{"SELECT ", "x = 1 AND y OR ", "y", ""},
		{"SELECT x IN (", "1, ", "1)", ""},
		{"SELECT CASE ", "WHEN x THEN 1 ", "END", ""},
		{"VALUES ", "(1, 'a'), ", "(1, 'a')", ""},
		{"", "SELECT 1;", "", ""},
		{"FROM t GROUP BY ", "x, ", "ROLLUP (y)", ""},
	} {
		if _, err := Parse(s.grow(20 * MaxDepth)); err != nil {
			t.Errorf("%s: %v", s.grow(2), err)
		}
	}
}

// FuzzParse checks that no text panics, and that every error has a place.
func FuzzParse(f *testing.F) {
	paths, _ := filepath.Glob(cases + "/*")
	for _, path := range paths {
		seeds, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(seeds)) {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range parsers {
			tree, err := parse(text)
			if e, ok := tree.(unbound.Expr); ok && err == nil {
				unbound.Label(e)
			}
			if placed, ok := errors.AsType[*unbound.Error](err); err != nil && (!ok || placed.Pos == unbound.Pos{}) {
				t.Errorf("%q: the error has no place: %v", text, err)
			}
		}
	})
}
