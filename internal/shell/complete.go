package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// choice is a way to go on.
type choice struct{ text, kind string }

// patience is how long a Tab waits for the columns of slow tables. Keys do nothing meanwhile.
const patience = 5 * time.Second

const keywords = `ALL ANALYZE AND AS ASC BETWEEN BY CASE CAST COPY CREATE CROSS DESC DESCRIBE DISTINCT DROP ELSE END EXCEPT EXCLUDE
	EXISTS EXPLAIN FALSE FILTER FROM FULL GROUP HAVING ILIKE IN INNER INTERSECT INTERVAL IS JOIN LEFT LIKE LIMIT NOT NULL OFFSET ON OR
	ORDER OVER PARTITION PIVOT QUALIFY REPLACE RESET RIGHT SELECT SET SHOW TABLE TABLES THEN TO TRUE UNION UNPIVOT USING VALUES VIEW
	WHEN WHERE WINDOW WITH`

// complete returns the end of the text before the cursor that is being typed, and what could replace it.
func complete(session *engine.Session, commands []string, before, after string) (typed string, choices []choice) {
	offer := func(kind string, spell func(string) string, names ...string) {
		for _, name := range names {
			c := choice{spell(name), kind}
			if strings.HasPrefix(strings.ToLower(c.text), strings.ToLower(typed)) && printer.Harmless(name) == name && !strings.ContainsAny(name, "\n\t") {
				choices = append(choices, c)
			}
		}
	}
	asIs, spell := func(name string) string { return name }, sql.Spell
	if typed = strings.TrimSpace(before); strings.HasPrefix(typed, ".") {
		offer("commands", asIs, commands...)
		return typed, choices
	}
	typed = before[len(strings.TrimRightFunc(before, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })):]
	switch open := sql.ReadDraft(before).Unclosed; {
	case strings.HasPrefix(open, "'"):
		typed = open
		offer("files", asIs, files(open[1:])...)
		return typed, choices
	case strings.HasPrefix(open, `"`):
		typed, spell = open, func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	case open != "":
		return "", nil
	}
	before = strings.TrimSuffix(before, typed)
	names := session.Names()
	switch sql.ReadDraft(before).Last {
	case "FROM", "JOIN", "DESCRIBE", "TABLE", "VIEW":
		if offer("tables", spell, names.Tables...); typed != "" {
			offer("functions", asIs, "range", "read_csv", "read_json", "read_parquet")
		}
	case "SET", "RESET":
		offer("settings", asIs, names.Settings...)
	case ".":
		offer("columns", spell, columns(session, names.Tables, before+" "+after)...)
	default:
		if offer("columns", spell, columns(session, names.Tables, before+" "+after)...); typed != "" { // else hundreds of functions would bury them
			offer("tables", spell, names.Tables...)
			offer("keywords", asIs, strings.Fields(keywords)...)
			offer("functions", asIs, names.Functions...)
		}
	}
	return typed, choices
}

// columns lists those of the tables and files that text names, or of every table if it names none yet.
func columns(session *engine.Session, tables []string, text string) (names []string) {
	draft := sql.ReadDraft(text)
	named := slices.DeleteFunc(slices.Clone(tables), func(table string) bool {
		return !slices.ContainsFunc(draft.Names, func(name string) bool { return strings.EqualFold(name, table) })
	})
	if len(named)+len(draft.Paths) == 0 {
		named = tables
	}
	var relations []unbound.Relation
	for _, table := range named {
		relations = append(relations, &unbound.Table{Name: unbound.Name{Text: table, Exact: true}})
	}
	for _, path := range draft.Paths {
		relations = append(relations, engine.Path(path))
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for _, relation := range relations {
		schema, _ := session.Schema(ctx, relation) // running the statement will say what is wrong
		for _, column := range schema {
			names = append(names, column.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// files lists, as SQL strings, what is in the local directory that a path has reached. A directory's string is left open.
func files(path string) (quoted []string) {
	dir, start := filepath.Split(strings.ReplaceAll(path, "''", "'"))
	entries, _ := os.ReadDir(filepath.Clean(dir))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") && start == "" {
			continue
		}
		end := "'"
		if info, err := os.Stat(dir + entry.Name()); err == nil && info.IsDir() {
			end = "/"
		}
		quoted = append(quoted, "'"+strings.ReplaceAll(dir+entry.Name(), "'", "''")+end)
	}
	return quoted
}
