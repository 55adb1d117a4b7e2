package sqltest

import (
	"flag"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

const corpusDir = "testdata/corpus"

func TestCorpus(t *testing.T) {
	tables := readFile(t, "testdata/tables.sql")
	if flag.Lookup("rewrite").Value.String() == "true" {
		datadriven.Walk(t, corpusDir, func(t *testing.T, path string) { rewrite(t, path, tables) })
		return
	}
	dir := t.TempDir()
	askDuckDB(t, tables, dir)
	datadriven.Walk(t, corpusDir, func(t *testing.T, path string) {
		cases := readCases(t, path)
		for _, v := range variants {
			t.Run(v.name, func(t *testing.T) {
				s := v.open(t, viewsOver(t, dir))
				for _, c := range cases {
					c.check(t, s)
				}
			})
		}
	})
}

// corpusCase is one command of a file, with a run for each combination of the variables that it mentions.
type corpusCase struct {
	datadriven.TestData
	runs []run
}

type run struct{ label, text string }

func readCases(t *testing.T, path string) []*corpusCase {
	var cases []*corpusCase
	variables := map[string][]string{}
	datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
		switch d.Cmd {
		case "let":
			var name string
			d.ScanArgs(t, "name", &name)
			variables[name] = strings.Split(d.Input, "\n")
		case "exec", "query", "error":
			cases = append(cases, &corpusCase{*d, expand(d.Input, variables)})
		default:
			d.Fatalf(t, "unknown command %q", d.Cmd)
		}
		return d.Expected
	})
	return cases
}

func expand(text string, variables map[string][]string) []run {
	runs := []run{{text: text}}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		mention := regexp.MustCompile(`\$` + name + `\b`)
		if !mention.MatchString(text) {
			continue
		}
		var expanded []run
		for _, r := range runs {
			for _, value := range variables[name] {
				expanded = append(expanded, run{r.label + value + " => ", mention.ReplaceAllLiteralString(r.text, value)})
			}
		}
		runs = expanded
	}
	return runs
}

// print spells the answer to a run as the file does.
func (c *corpusCase) print(r run, a answer) string {
	var lines []string
	switch {
	case a.Error != "" && c.HasArg("may-fail"):
		return r.label + "error\n"
	case a.Error != "":
		return r.label + "unexpected error: " + a.Error + "\n"
	case c.Cmd == "exec":
		return ""
	case c.HasArg("names"):
		lines = append(lines, strings.Join(a.Names, " | "))
	}
	for _, row := range a.cells(c.HasArg("ordered")) {
		lines = append(lines, strings.Join(row, " | "))
	}
	if len(a.Rows) == 0 {
		lines = append(lines, "no rows")
	}
	if r.label != "" {
		return r.label + strings.Join(lines, "; ") + "\n"
	}
	return strings.Join(lines, "\n") + "\n"
}

func (c *corpusCase) check(t *testing.T, s *session) {
	wants := []string{c.Expected}
	if c.Cmd == "error" {
		wants = slices.Repeat(wants, len(c.runs))
	} else if c.runs[0].label != "" {
		wants = slices.Collect(strings.Lines(c.Expected))
	}
	if len(wants) != len(c.runs) {
		t.Fatalf("%s: %d answers for %d runs", c.Pos, len(wants), len(c.runs))
	}
	for i, r := range c.runs {
		a := s.run(t, r.text)
		if c.Cmd == "error" {
			if !holdsEachLine(a.Error, wants[i]) {
				t.Errorf("%s: %s\ngot the error %q, want one with:\n%s", c.Pos, r.text, a.Error, wants[i])
			}
		} else if got := c.print(r, a); got != wants[i] {
			t.Errorf("%s: %s\ngot:\n%swant:\n%s", c.Pos, r.text, got, wants[i])
		}
	}
}

func holdsEachLine(message, lines string) bool {
	return message != "" && lines != "" && !slices.ContainsFunc(strings.Split(lines, "\n"), func(line string) bool {
		return !strings.Contains(message, line)
	})
}

// rewrite replaces the answers in a file by DuckDB's.
func rewrite(t *testing.T, path, tables string) {
	cases := slices.DeleteFunc(readCases(t, path), func(c *corpusCase) bool { return c.Cmd == "error" || c.HasArg("spec") })
	var statements []string
	for _, c := range cases {
		for _, r := range c.runs {
			statements = append(statements, r.text)
		}
	}
	answers := askDuckDB(t, tables, "", statements...)
	printed := map[string]string{}
	for _, c := range cases {
		for _, r := range c.runs {
			if answers[0].Error != "" && !c.HasArg("may-fail") {
				t.Errorf("%s: %s\nfails in DuckDB: %s", c.Pos, r.text, answers[0].Error)
				answers[0] = answer{}
			}
			printed[c.Pos] += c.print(r, answers[0])
			answers = answers[1:]
		}
	}
	if t.Failed() {
		return
	}
	datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) string {
		if text, ok := printed[d.Pos]; ok {
			return text
		}
		return d.Expected
	})
}
