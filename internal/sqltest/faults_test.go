package sqltest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// everyOperator has each operator, and each way in which one spills, over the table $t. All its answers are ordered.
var everyOperator = []string{
	"SELECT id + 1, unnest([few, spread]) FROM $t WHERE id % 900 < 3 UNION ALL VALUES (1, 2) LIMIT 9 OFFSET 2",
	"SELECT few, id % 2, count(*), max(label) FROM $t GROUP BY ROLLUP (few, id % 2) ORDER BY 1, 2, 3",
	"SELECT id % 3, count(DISTINCT spread), median(id), len(list(label)) FROM $t GROUP BY 1 ORDER BY 1",
	"SELECT id FROM $t ORDER BY label DESC, id LIMIT 3 OFFSET 20",
	"SELECT sum(n * id) FROM (SELECT id, row_number() OVER () AS n FROM (FROM $t ORDER BY label, id))",
	"SELECT sum(s), sum(n) FROM (SELECT sum(id) OVER (PARTITION BY few ORDER BY id) AS s, ntile(3) OVER (ORDER BY id) * id AS n FROM $t)",
	"SELECT count(*), sum(a.id + b.id), max(b.label) FROM $t a FULL JOIN $t b ON a.id + a.few = b.id + b.few % 2",
	"SELECT count(*), sum(id) FROM $t a WHERE id + few NOT IN (SELECT spread FROM $t) AND EXISTS (FROM $t b WHERE b.spread = a.spread)",
	"SELECT count(*), count(b.id), max(b.label) FROM $t a LEFT JOIN $t b ON a.id BETWEEN b.spread AND b.spread + 1",
	"SELECT count(*), sum(b.id), max(b.label) FROM $t a ASOF JOIN $t b ON a.spread >= b.id",
	"SELECT sum(n * n) FROM (SELECT count(*) AS n FROM (SELECT few, max(id) AS id FROM $t GROUP BY few) a LEFT JOIN $t b ON a.id >= b.id GROUP BY a.few)",
	"SELECT count(*) FROM (SELECT id % 9 FROM $t EXCEPT ALL (SELECT few FROM $t INTERSECT SELECT id % 4 FROM $t))",
	"WITH kept AS MATERIALIZED (SELECT id, label FROM $t) SELECT count(*), (SELECT max(label) FROM kept) FROM kept",
	"WITH RECURSIVE r(n) AS (SELECT id % 4 FROM $t UNION SELECT (n * 3 + 1) % 11 FROM r) SELECT count(*), sum(n) FROM r",
}

func queriesOver(table string) []string {
	queries := slices.Clone(everyOperator)
	for i, query := range queries {
		queries[i] = strings.ReplaceAll(query, "$t", table)
	}
	return queries
}

var errInjected = errors.New("an injected fault")

// fault fails the steps that it is asked about when their turn comes.
type fault struct {
	at, asked atomic.Int64 // no step fails while at is 0
	lasting   bool         // every later step fails too, as on a full disk
}

func (f *fault) step() error {
	if turn, at := f.asked.Add(1), f.at.Load(); at > 0 && (turn == at || f.lasting && turn > at) {
		return errInjected
	}
	return nil
}

// inTurn runs a statement with the fault at each of its steps in turn, and passes what came of it to check. Besides
// what every run checks, no disk space or open file may be left.
func (f *fault) inTurn(t *testing.T, s *session, statement string, check func(answer) string) (steps int64) {
	t.Helper()
	for at := int64(1); ; at++ {
		open := openFiles()
		f.asked.Store(0)
		f.at.Store(at)
		got := s.run(t, statement)
		f.at.Store(0)
		struck := f.asked.Load() >= at
		if disk := s.engine.Pool().DiskUsed(); disk != 0 || openFiles() > open {
			t.Fatalf("%s\nwith a fault at step %d left %d bytes of disk and %d open files", statement, at, disk, openFiles()-open)
		}
		if problem := check(got); problem != "" || !struck && got.Error != "" || t.Failed() {
			t.Fatalf("%s\nwith a fault at step %d: %s (%s)", statement, at, problem, got.Error)
		}
		if !struck {
			return at - 1
		}
	}
}

// openFiles is 0 on a system that does not list them.
func openFiles() int {
	files, _ := os.ReadDir("/dev/fd")
	return len(files)
}

// rightOrSays accepts the wanted answer, or an error that has all of some words.
func rightOrSays(want answer, words ...string) func(answer) string {
	return func(got answer) string {
		if got.Error != "" && holdsEachLine(got.Error, strings.Join(words, "\n")) {
			return ""
		}
		return want.Error + difference(got, want, true)
	}
}

const faultTables = "CREATE TABLE fair AS FROM many WHERE id < 2200; CREATE TABLE few AS FROM many WHERE id < 16"

func TestFaults(t *testing.T) {
	dir := t.TempDir()
	fair, few := queriesOver("fair"), queriesOver("few")
	wants := askDuckDB(t, readFile(t, "testdata/tables.sql")+";"+faultTables, dir, slices.Concat(fair, few)...)
	wantsOfFew := wants[len(fair):]
	for _, c := range []struct {
		name     string
		settings engine.Settings
		steps    []memory.Step // or else those of files
		queries  []string
		wants    []answer
		words    []string
	}{
		{"request", engine.Settings{MemoryLimit: 2 << 20}, []memory.Step{memory.Request}, fair, wants, []string{"needs at least", "--memory-limit"}},
		{"spill", engine.Settings{ForceSpill: true}, []memory.Step{memory.SpillWrite, memory.SpillRead}, few, wantsOfFew, []string{errInjected.Error(), "--spill-dir"}},
		{"file", engine.Settings{ForceSpill: true}, nil, few, wantsOfFew, []string{errInjected.Error(), "few.parquet"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := &fault{}
			if c.settings.Threads = 2; c.steps == nil {
				c.settings.Storage.Faults = func(string) error { return f.step() }
			}
			s := variant{settings: c.settings}.open(t, viewsOver(t, dir))
			s.engine.Pool().InjectFaults(func(step memory.Step) error {
				if slices.Contains(c.steps, step) {
					return f.step()
				}
				return nil
			})
			total := int64(0)
			for i, query := range c.queries {
				total += f.inTurn(t, s, query, rightOrSays(c.wants[i], c.words...))
			}
			if total < int64(len(c.queries)) {
				t.Errorf("only %d steps could fail", total)
			}
		})
	}
}

// Whichever step of a COPY fails, the target has all its old rows or all the new, and the next write leaves nothing stray.
func TestFaultsInCopy(t *testing.T) {
	tables := t.TempDir()
	const summary = "SELECT count(*), sum(id), max(team) FROM %s"
	const old, fresh = "(FROM staff WHERE id < 4)", "(SELECT a.* FROM staff a JOIN staff b ON a.boss = b.id ORDER BY a.id)"
	wants := askDuckDB(t, readFile(t, "testdata/tables.sql"), tables, fmt.Sprintf(summary, old), fmt.Sprintf(summary, fresh))
	for _, c := range []struct{ target, options string }{
		{"one.parquet", ""}, {"one.csv.gz", ""}, {"one.jsonl", ""}, {"one.arrow", ""}, {"directory", ", PARTITION_BY (team)"},
	} {
		for _, lasting := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/lasting=%t", c.target, lasting), func(t *testing.T) {
				f, dir := &fault{lasting: lasting}, t.TempDir()
				settings := engine.Settings{ForceSpill: true, Storage: storage.Config{Faults: func(string) error { return f.step() }}}
				s := variant{settings: settings}.open(t, viewsOver(t, tables))
				s.engine.Pool().InjectFaults(func(memory.Step) error { return f.step() })
				target := "'" + filepath.Join(dir, c.target) + "'"
				copyFrom := func(rows string) string {
					return "COPY " + rows + " TO " + target + " (MODE overwrite" + c.options + ")"
				}
				reset := func() int {
					if a := s.run(t, copyFrom(old)); a.Error != "" {
						t.Fatal(a.Error)
					}
					return countFiles(t, dir)
				}
				clean := reset()
				f.inTurn(t, s, copyFrom(fresh), func(got answer) string {
					if got.Error != "" && !strings.Contains(got.Error, errInjected.Error()) && !strings.Contains(got.Error, "--memory-limit") {
						return "the error does not give its cause"
					}
					rows := s.run(t, fmt.Sprintf(summary, target))
					if got.Error != "" && difference(rows, wants[0], true) == "" && countFiles(t, dir) == clean {
						return ""
					}
					problem := difference(rows, wants[1], true)
					if files := reset(); files != clean {
						return fmt.Sprintf("the next write leaves %d files, and a clean one %d", files, clean)
					}
					return problem
				})
			})
		}
	}
}

func countFiles(t *testing.T, dir string) (files int) {
	must(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files++
		}
		return err
	}))
	return files
}
