package write_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/series"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/storage/storagetest"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const splitRows = 10

var errStop = errors.New("stopped on purpose")

// makeInput writes the ids from 0 to in.parquet.
func (s session) makeInput(splits int) {
	s.do(fmt.Sprintf("COPY (FROM range(%d) t(id)) TO 'in.parquet' (ROW_GROUP_SIZE %d, MODE overwrite)", splits*splitRows, splitRows))
}

// defineModel registers model(id), a function that waits, shows each id to see, and doubles it.
func (s session) defineModel(see func(ctx context.Context, id int64) error) {
	kernel := func(ctx context.Context) function.Kernel {
		return func(result *vector.Vector, args []*vector.Vector) error {
			for row := range result.Len {
				id := args[0].Value(row).Int()
				if err := see(ctx, id); err != nil {
					return err
				}
				result.SetValue(row, types.IntValue(types.Int64, 2*id))
			}
			return nil
		}
	}
	err := s.RegisterFunction(function.Scalar{Name: "model", Bind: func([]function.Arg) (function.Bound, error) {
		properties := function.Properties{CanFail: true, Expensive: true, Waits: true}
		return function.Bound{Args: []types.Type{types.Int64}, Result: types.Int64, Properties: properties, NewKernel: kernel}, nil
	}})
	if err != nil {
		s.Fatal(err)
	}
}

// stopAt makes model fail at an id, once the split before it is recorded.
func (s session) stopAt(stop int64) {
	s.defineModel(func(ctx context.Context, id int64) error {
		if id != stop {
			return nil
		}
		for !recorded()[int(id/splitRows)-1] && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		return errStop
	})
}

func recorded() map[int]bool {
	splits := map[int]bool{}
	entries, _ := os.ReadDir("ck/splits")
	for _, entry := range entries {
		var split int
		if _, err := fmt.Sscan(entry.Name(), &split); err == nil {
			splits[split] = true
		}
	}
	return splits
}

// mapped has two stages, an explode, and a split that gives no rows.
const mapped = "(SELECT id, id % 2 AS k, unnest([m, model(m + 1000)]) AS v FROM (SELECT id, model(id) AS m FROM 'in.parquet') WHERE m // 20 <> 1)"

const plainJob = "COPY (SELECT id, model(id) AS v FROM 'in.parquet') TO 'out' (CHECKPOINT 'ck')"

func TestResumeKeepsTheMeaningOfModes(t *testing.T) {
	for _, options := range []string{"MODE append", "MODE overwrite", "MODE append, PARTITION_BY (k)", "MODE overwrite_partitions, PARTITION_BY (k), FORMAT csv"} {
		t.Run(options, func(t *testing.T) {
			s := newSession(t, engine.Settings{Threads: 2, BatchRows: 3})
			s.makeInput(8)
			for _, target := range []string{"out", "unbroken"} {
				s.do(fmt.Sprintf("COPY (SELECT -i AS id, i AS k, i AS v FROM range(1, 3) t(i)) TO '%s' (%s)", target, options))
			}
			old, job := s.do("FROM 'out'"), fmt.Sprintf("COPY %s TO 'out' (%s, CHECKPOINT 'ck')", mapped, options)
			s.stopAt(45)
			s.expectError(job, errStop.Error())
			s.expect("FROM 'out'", old)

			done := recorded()
			s.defineModel(func(_ context.Context, id int64) error {
				if id < 1000 && done[int(id/splitRows)] {
					t.Errorf("row %d is seen again", id)
				}
				return nil
			})
			var said []string
			ctx := write.WithProgress(t.Context(), func(p write.Progress) { said = append(said, p.String()) })
			files, err := s.run(ctx, job)
			again, _ := s.run(ctx, job)
			if want := fmt.Sprintf("%d of 8 splits are done", len(done)); err != nil || again != files || len(said) != 2 ||
				!strings.Contains(said[0], want) || !strings.Contains(said[1], "finished already") {
				t.Fatalf("error %v, said %q, files %s and then %s", err, said, files, again)
			}
			s.defineModel(func(context.Context, int64) error { return nil })
			s.do(fmt.Sprintf("COPY %s TO 'unbroken' (%s)", mapped, options))
			s.expect("FROM 'out'", s.do("FROM 'unbroken'"))
			s.expectNothingStaged("out")
		})
	}
}

func (s session) expectNothingStaged(target string) {
	s.Helper()
	if left, _ := filepath.Glob(target + "/.tailrace/job*"); len(left) > 0 {
		s.Errorf("left %s", s.tree())
	}
}

func TestResumeOtherSources(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.makeInput(2)
	for i, query := range []string{
		"FROM 'in.parquet' WHERE id < 0", "FROM 'in.parquet' WHERE id % 50 = 49", "FROM range(300000) t(id) WHERE id % 99999 = 0",
		"FROM 'in.parquet' UNION ALL VALUES (7) UNION ALL SELECT -id FROM 'in.parquet'", "WITH t AS (FROM 'in.parquet') FROM t",
	} {
		job := fmt.Sprintf("COPY (%s) TO 'out%d' (CHECKPOINT 'out%[2]d/_ck');", query, i)
		s.expect(job+job+fmt.Sprintf("FROM 'out%d'", i), s.do(query))
	}
	job := "COPY (FROM 'in.parquet' WHERE id < 0) TO 'out2' (CHECKPOINT 'ck', MODE append);"
	s.expect(job+job+"SELECT count(*) FROM 'out2'", "4")
	s.expectNothingStaged("out2")
}

func TestResumeRefusals(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.makeInput(3)
	s.do("COPY 'in.parquet' TO 'full'")
	held, _ := series.Open(t.Context(), format.Source{Args: slices.Repeat([]types.Value{types.IntValue(types.Int64, 1)}, 3)})
	relation, attachment := engine.AttachTable("kept", held)
	s.Register("kept", relation, attachment)
	before := s.tree()
	for query, want := range map[string]string{
		"FROM 'in.parquet' ORDER BY -id":                         "the step `Sort",
		"FROM 'in.parquet' LIMIT 15":                             "the step `Limit",
		"SELECT id % 2, count(*) FROM 'in.parquet' GROUP BY 1":   "ggregate",
		"FROM 'in.parquet' a JOIN 'in.parquet' b USING (id)":     "oin",
		"SELECT id, row_number() OVER () AS n FROM 'in.parquet'": "needs rows of other splits",
		"FROM kept": "reads rows in memory",
	} {
		s.expectError("COPY ("+query+") TO 'out' (CHECKPOINT 'ck')", want)
	}
	s.expectError("COPY 'in.parquet' TO 'out.csv' (CHECKPOINT 'ck')", "need a directory")
	s.expectError("COPY 'in.parquet' TO 'out' (CHECKPOINT '')", "takes the path")
	s.expectError("COPY 'in.parquet' TO 'out' (CHECKPOINT 'out/ck')", "among the data")
	s.expectError("COPY 'in.parquet' TO 'out' (CHECKPOINT './out/')", "among the data")
	s.expectError("COPY 'in.parquet' TO 'out' (CHECKPOINT 'in.parquet')", "in.parquet")
	s.expectError("COPY 'in.parquet' TO 'full' (CHECKPOINT 'ck')", "the directory has data")
	if after := s.tree(); after != before {
		t.Errorf("had %s, and has %s", before, after)
	}
}

func TestResumeExplainsChanges(t *testing.T) {
	edit := func(path, old, fresh string) func(session) {
		return func(s session) {
			_ = os.WriteFile(path, []byte(strings.Replace(s.contents(path), old, fresh, 1)), 0o600)
		}
	}
	other := func(old, fresh string) string { return strings.Replace(plainJob, old, fresh, 1) }
	for _, c := range []struct {
		change    func(session)
		job, want string
	}{
		{nil, other("model(id)", "model(id + 1)"), "the plan has changed: the step `Wait"},
		{nil, other("AS v", "AS w"), "the plan has changed"},
		{nil, other("'out' (", "'out' (COMPRESSION zstd, "), "has other options"},
		{nil, other("'out'", "'elsewhere'"), "is now `Write elsewhere"},
		{func(s session) { s.makeInput(5) }, plainJob, "in.parquet has been modified"},
		{func(s session) { s.do("COPY 'in.parquet' TO 'in2.parquet'") }, other("in.parquet", "in*.parquet"), "in2.parquet is new"},
		{func(session) { _ = os.RemoveAll("out") }, plainJob, "holds finished rows, has been removed"},
		{edit("ck/job", `"Version":1`, `"Version":2`), plainJob, "is of version 2"},
		{edit("ck/job", "}", ""), plainJob, "job is damaged"},
		{edit("ck/splits/1", `"Rows":10`, `"Rows":11`), plainJob, "1 is damaged"},
		{func(session) { _ = os.Remove("ck/job") }, plainJob, "is damaged"},
	} {
		s := newSession(t, engine.Settings{Threads: 2})
		s.makeInput(4)
		s.stopAt(25)
		s.expectError(plainJob, errStop.Error())
		s.stopAt(-1)
		if c.change != nil {
			c.change(s)
		}
		s.expectError(c.job, c.want)
		s.expectError(c.job, "remove ck to start the job over")
		_ = os.RemoveAll("ck")
		s.do(plainJob)
		s.expect("FROM 'out'", s.do("SELECT id, 2 * id FROM 'in.parquet'"))
		s.expectNothingStaged("out")
	}
}

func TestResumeKeepsBadRows(t *testing.T) {
	s := newSession(t, engine.Settings{Threads: 2})
	for i := range 4 {
		_ = os.MkdirAll(fmt.Sprintf("in/p=%d", i), 0o700)
		_ = os.WriteFile(fmt.Sprintf("in/p=%d/a.csv", i), fmt.Appendf(nil, "id\n%d\nbad\xff\n%d\n", i*splitRows, i*splitRows+5), 0o600)
	}
	model := func(stop int64) {
		s.defineModel(func(ctx context.Context, id int64) error {
			for id == stop && !recorded()[1] {
				time.Sleep(time.Millisecond)
			}
			if id == stop {
				return errStop
			}
			return function.BadValuesOf(ctx).Null(function.BadValue{Function: "model", Arguments: fmt.Sprint(id), Reason: "no"}, "nulls.jsonl")
		})
	}
	outcome := func(target, options string) string {
		var rows int64
		ctx := engine.WithBadRows(t.Context(), func(file format.Skipped) { rows += file.Rows })
		const query = "COPY (SELECT model(id) AS v FROM read_csv('in', header = true, types = {'id': 'BIGINT'}, rejects = 'rejects.jsonl')) TO "
		if _, err := s.run(ctx, query+target+options); err != nil {
			return err.Error()
		}
		return fmt.Sprint(rows, " ", s.do("SELECT list(text ORDER BY text) FROM 'nulls.jsonl'"), s.contents("rejects.jsonl"))
	}
	model(25)
	failure := outcome("'out'", "(CHECKPOINT 'ck')")
	model(-1)
	resumed, again, want := outcome("'out'", "(CHECKPOINT 'ck')"), outcome("'out'", "(CHECKPOINT 'ck')"), outcome("'unbroken'", "")
	if !strings.Contains(failure, errStop.Error()) || !strings.HasPrefix(want, "12 ") || resumed != want || again != want {
		t.Errorf("failed with %s\nresumed: %s\nagain: %s\nunbroken: %s", failure, resumed, again, want)
	}
}

func TestResumeKeepsToConcurrency(t *testing.T) {
	s := newSession(t, engine.Settings{Threads: 3, BatchRows: 2})
	s.makeInput(12)
	var running atomic.Int64
	s.defineModel(func(context.Context, int64) error {
		defer running.Add(-1)
		if running.Add(1) > 3 {
			return errors.New("more calls than threads")
		}
		time.Sleep(time.Millisecond)
		return nil
	})
	s.do(plainJob)
}

// The last row of a split waits until a row of the next has been seen.
func TestResumeOverlapsSplits(t *testing.T) {
	s := newSession(t, engine.Settings{Threads: 2, BatchRows: 1})
	s.makeInput(2)
	next := make(chan struct{})
	s.defineModel(func(ctx context.Context, id int64) error {
		switch id {
		case splitRows:
			close(next)
		case splitRows - 1:
			select {
			case <-next:
			case <-ctx.Done():
			}
		}
		return nil
	})
	s.do(plainJob)
}

func TestResumeAfterAFaultAtEachStep(t *testing.T) {
	for _, lasting := range []bool{false, true} {
		var at, asked atomic.Int64
		faults := func(string) error {
			if turn, at := asked.Add(1), at.Load(); at > 0 && (turn == at || lasting && turn > at) {
				return errStop
			}
			return nil
		}
		s := newSession(t, engine.Settings{Threads: 2, Storage: storage.Config{Faults: faults}})
		s.makeInput(2)
		const job = "COPY (SELECT id, id // 15 AS k FROM 'in.parquet') TO 'out' (CHECKPOINT 'ck', MODE append, PARTITION_BY (k))"
		fresh := "-1,0 " + s.do("SELECT id, id // 15 FROM 'in.parquet'")
		for step := int64(1); !t.Failed(); step++ {
			_, _ = os.RemoveAll("out"), os.RemoveAll("ck")
			s.do("COPY (SELECT -1::BIGINT AS id, 0 AS k) TO 'out' (PARTITION_BY (k))")
			asked.Store(0)
			at.Store(step)
			_, err := s.run(t.Context(), job)
			at.Store(0)
			struck, rows := asked.Load() >= step, s.do("FROM 'out'")
			if err != nil && !errors.Is(err, errStop) || rows != fresh && (err == nil || rows != "-1,0") {
				t.Fatalf("a fault at step %d gives %v, and the rows %s", step, err, rows)
			}
			s.expect(job+"; FROM 'out'", fresh)
			if s.expectNothingStaged("out"); !struck {
				break
			}
		}
	}
}

// runTogether runs a job several times at once.
func (s session) runTogether(job string) {
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() {
			own := session{s.T, engine.NewSession(engine.Settings{Threads: 2})}
			defer own.Close()
			if _, err := own.run(s.Context(), job); err != nil {
				s.Error(err)
			}
		})
	}
	runs.Wait()
}

func TestResumeFromSeveralRunsAtOnce(t *testing.T) {
	s := newSession(t, engine.Settings{})
	s.makeInput(5)
	for i := range 15 {
		s.runTogether(fmt.Sprintf("COPY 'in.parquet' TO 'out%d' (CHECKPOINT 'ck%[1]d', MODE %s)", i, []string{"append", "error", "overwrite"}[i%3]))
		s.expect(fmt.Sprintf("FROM 'out%d'", i), s.do("FROM 'in.parquet'"))
	}
}

func TestResumeOnS3Server(t *testing.T) {
	bucket := storagetest.S3(t)
	for name, value := range bucket.Environment() {
		t.Setenv(name, value)
	}
	s := newSession(t, engine.Settings{Threads: 2, Storage: bucket.Config})
	defer s.Close()
	remote := strings.NewReplacer("'in", "'"+bucket.URL+"/in", "'out", "'"+bucket.URL+"/out", "'ck", "'"+bucket.URL+"/ck").Replace
	s.makeInput(12)
	s.do("COPY 'in.parquet' TO " + remote("'in.parquet' (ROW_GROUP_SIZE 10); COPY (SELECT -1 AS id) TO 'out'"))
	job := remote("COPY " + mapped + " TO 'out' (CHECKPOINT 'ck', MODE overwrite, PARTITION_BY (k))")

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.defineModel(func(_ context.Context, id int64) error {
		if id == 85 {
			interrupt()
		}
		return nil
	})
	if _, err := s.run(ctx, job); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	s.expect(remote("FROM 'out'"), "-1")

	var seen atomic.Int64
	s.defineModel(func(_ context.Context, id int64) error {
		if id < 1000 {
			seen.Add(1)
		}
		return nil
	})
	var found write.Progress
	_, err := s.run(write.WithProgress(t.Context(), func(p write.Progress) { found = p }), job)
	if s.do(job); err != nil || found.Done < 6 || seen.Load() != int64((12-found.Done)*splitRows) {
		t.Fatalf("error %v; %s; saw %d rows", err, found, seen.Load())
	}
	s.expect(remote("FROM 'out'"), s.do("COPY "+mapped+" TO 'unbroken' (PARTITION_BY (k)); FROM 'unbroken'"))

	s.runTogether(remote("COPY 'in.parquet' TO 'out2' (CHECKPOINT 'ck2', MODE append)"))
	s.expect(remote("FROM 'out2'"), s.do("FROM 'in.parquet'"))
	s.do("COPY (FROM 'in.parquet' WHERE id > 0) TO " + remote("'in.parquet' (MODE overwrite)"))
	s.expectError(job, "in.parquet has been modified")
}
