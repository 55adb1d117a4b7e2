package sql

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDraftsEndAtASemicolonOutsideQuotes(t *testing.T) {
	for ended, texts := range map[bool][]string{
		true:  {"", " -- note", "SELECT 1;", "SELECT ';' ; -- done", "SELECT 1; /* a */", "SELECT `a`;", "SELECT 1x;", `SELECT "";`, "SELECT E'a';", "SELECT $ ;", "\xff;"},
		false: {"SELECT 1", "SELECT 1 -- ;", "SELECT ';", `SELECT "a;`, "SELECT 1; /* ;", "SELECT $a$ ;", "SELECT 1; SELECT", "SELECT x';", "SELECT 'it''s;"},
	} {
		for _, text := range texts {
			if ReadDraft(text).Ended != ended {
				t.Errorf("%q: Ended is not %v", text, ended)
			}
		}
	}
	draft := ReadDraft(`SELECT 'a', "b c" FROM t JOIN 'p.csv' JOIN read_csv('q.csv') JOIN 'da`)
	if !slices.Equal(draft.Names, []string{"b c", "t", "read_csv"}) || !slices.Equal(draft.Paths, []string{"p.csv", "q.csv"}) || draft.Unclosed != "'da" || draft.Last != "JOIN" {
		t.Errorf("got %+v", draft)
	}
}

func TestSpelledNamesReadBack(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "from", " ", `"`, "'", "$", "1", "é", "/*", "*/", ";", "x", "`", "--", "\n"}), 1, 8)
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(pieces.Draw(t, "name"), "")
		if got := ReadDraft(Spell(name)).Names; !slices.Equal(got, []string{name}) {
			t.Fatalf("%q came back as %q", name, got)
		}
		if _, err := Parse("SELECT " + name + "\n;"); err == nil && !ReadDraft("SELECT "+name+"\n;").Ended {
			t.Fatalf("%q parses, and has not ended", name)
		}
	})
}
