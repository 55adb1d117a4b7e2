package sqltest

import (
	"context"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/cluster/clustertest"
	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

// variant is a way to run queries that must not change their answers.
type variant struct {
	name       string
	settings   engine.Settings
	noAssembly bool // applies to the whole process, so these tests never run in parallel
	workers    int  // of a cluster in this process, which cuts even the smallest tables into tasks
	onRay      bool
}

var variants = []variant{
	{name: "default"},
	{name: "no-optimizer", settings: engine.Settings{NoOptimizer: true}},
	{name: "one-thread", settings: engine.Settings{Threads: 1}},
	{name: "four-threads", settings: engine.Settings{Threads: 4}},
	{name: "tiny-batches", settings: engine.Settings{BatchRows: 3}},
	{name: "no-assembly", noAssembly: true},
	{name: "forced-spill", settings: engine.Settings{ForceSpill: true}},
	{name: "plan-through-json", settings: engine.Settings{PlanThroughJSON: true}},
	{name: "states-through-ipc", settings: engine.Settings{Transit: arrowconv.ThroughIPC}},
	{name: "three-workers", workers: 3},
}

// patience turns a hang into a failure that names its query.
const patience = 2 * time.Minute

// session is an engine session that checks what each statement leaves behind.
type session struct {
	engine     *engine.Session
	spillDir   string
	goroutines int
	known      goleak.Option
	fleet      *clustertest.Fleet // or nil
	onRay      bool
}

// open starts a session for the rest of t, and runs setup in it.
func (v variant) open(t *testing.T, setup string) *session {
	if v.noAssembly {
		kernel.SetAssembly(false)
		t.Cleanup(func() { kernel.SetAssembly(true) })
	}
	v.settings.SpillDir = t.TempDir()
	s := &session{engine: engine.NewSession(v.settings), spillDir: v.settings.SpillDir, goroutines: runtime.NumGoroutine(), known: goleak.IgnoreCurrent()}
	if v.workers > 0 {
		s.fleet = clustertest.New(t, v.workers, worker.Config{Settings: v.settings})
		s.engine.SetCluster(s.fleet.Runner(cluster.Options{Fine: true}))
	}
	if s.onRay = v.onRay; v.onRay {
		s.engine.SetCluster(onRay)
	}
	if a := s.run(t, setup); a.Error != "" {
		t.Fatalf("making the tables: %s", a.Error)
	}
	return s
}

// run returns the answer to the last statement of text, or the first error.
func (s *session) run(t *testing.T, text string) answer {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	before := s.engine.Pool().Used()
	a, err := s.execute(ctx, text)
	if err != nil {
		a = answer{Error: err.Error()}
	}
	if ctx.Err() != nil || strings.Contains(a.Error, "internal error") || strings.Contains(a.Error, "runtime error") {
		t.Errorf("%s\nbroke the engine: %s", text, a.Error)
	}
	if used := s.engine.Pool().Used(); used != before {
		t.Errorf("%s\nleft the pool at %d bytes", text, used)
	}
	if files, err := os.ReadDir(s.spillDir); err != nil || len(files) > 0 {
		t.Fatalf("%s\nleft spill files: %v, %v", text, files, err)
	}
	if s.fleet != nil { // whose connections have goroutines
		if memory, disk := s.fleet.Held(); memory+disk != 0 {
			t.Errorf("%s\nleft the workers with %d bytes of memory and %d of disk", text, memory, disk)
		}
	} else if !s.onRay && runtime.NumGoroutine() > s.goroutines { // counting is much cheaper than reading stacks
		if err := goleak.Find(s.known); err != nil {
			t.Fatalf("%s\nleft goroutines: %v", text, err)
		}
	}
	return a
}

func (s *session) execute(ctx context.Context, text string) (a answer, err error) {
	statements, err := sql.Parse(text)
	if err != nil {
		return a, err
	}
	for _, statement := range statements {
		result, err := s.engine.Execute(ctx, statement)
		if err != nil {
			return a, err
		}
		if a = (answer{}); result == nil || result.Batches == nil {
			continue
		}
		for _, field := range result.Schema {
			a.Names, a.Types = append(a.Names, field.Name), append(a.Types, field.Type.String())
		}
		for batch, err := range result.Batches {
			if err != nil {
				return a, err
			}
			a.Rows = appendRows(a.Rows, batch)
		}
	}
	return a, nil
}

func appendRows(rows [][]*string, batch *vector.Batch) [][]*string {
	for i := range batch.Len {
		row := make([]*string, len(batch.Columns))
		for j, column := range batch.Columns {
			if value := column.Value(i); !value.Null {
				row[j] = new(value.String())
			}
		}
		rows = append(rows, row)
	}
	return rows
}
