// Package engine takes a query from an unbound plan to its rows.
//
// A [Session] owns what outlives a query: the settings, the memory pool, and the catalog of views, tables and
// functions. Each query works on a snapshot of the catalog and opens its tables afresh, so queries may run
// at the same time, and nothing that one has read is remembered for the next.
//
// Plans hold only names. What a name cannot lead to, such as rows in memory or a Go function, travels
// beside the plan as an [Attachment].
package engine

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"math"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Settings say how queries run. None of them changes an answer, and zero values are the defaults.
type Settings struct {
	Threads     int    // by default, one for each CPU
	MemoryLimit int64  // in bytes; by default 80% of the cgroup's or the machine's memory
	SpillDir    string // by default, the system's temporary directory
	SpillLimit  int64  // how many bytes all spill files may take; by default, any number
	Storage     storage.Config
	// NoScaledDecode has images decoded in full before they are resized, which changes their pixels a little.
	NoScaledDecode bool

	// Queries is where the session lists its queries. By default it has a list of its own.
	Queries *profile.Registry
	// NoProfile has queries record nothing, and so be neither listed nor watched, except under EXPLAIN ANALYZE.
	NoProfile bool

	// The rest let tests reach paths that small data would not.
	BatchRows       int
	NoOptimizer     bool
	ForceSpill      bool
	PlanThroughJSON bool
	// Transit is applied to each batch that enters an exchange, as a network would be.
	Transit func(*vector.Batch) (*vector.Batch, error)

	chosen Limits // before the defaults were filled in
}

// Session runs queries. It is safe for concurrent use.
type Session struct {
	initial Settings // what RESET goes back to
	pool    *memory.Pool
	tables  *memory.Account // of the rows that CREATE TABLE keeps
	storage *storage.Client

	exchanged atomic.Int64 // bytes that have gone from one partition to another

	catalog  atomic.Pointer[catalog]
	changing sync.Mutex // held from reading the catalog to storing its successor
}

// NewSession returns a session with an empty catalog.
func NewSession(settings Settings) *Session {
	settings.chosen = Limits{Threads: settings.Threads, MemoryLimit: settings.MemoryLimit, SpillDir: settings.SpillDir}
	settings.Threads = cmp.Or(settings.Threads, runtime.GOMAXPROCS(0))
	settings.BatchRows = cmp.Or(settings.BatchRows, vector.BatchRows)
	settings.SpillDir = cmp.Or(settings.SpillDir, os.TempDir())
	if settings.MemoryLimit == 0 {
		settings.MemoryLimit = defaultMemoryLimit(memlimit.FromCgroup, memlimit.FromSystem)
	}
	settings.Queries = cmp.Or(settings.Queries, new(profile.Registry))
	s := &Session{initial: settings, pool: memory.NewPool(settings.MemoryLimit)}
	settings.Storage.Uploads = s.pool.Account("upload")
	s.storage = storage.NewClient(settings.Storage)
	s.pool.SetDisk(settings.SpillDir, settings.SpillLimit)
	s.tables = s.pool.Account("CREATE TABLE")
	s.catalog.Store(newCatalog(settings))
	return s
}

// MaxThreads is the most threads that a front end should accept. Each costs buffers whether or not it has a CPU.
const MaxThreads = 1024

// unknownMemory stands in for the machine's memory where the system does not tell.
const unknownMemory = 2 << 30

func defaultMemoryLimit(providers ...memlimit.Provider) int64 {
	available := uint64(math.MaxInt64)
	for _, provider := range providers {
		if size, err := provider(); err == nil {
			available = min(available, size)
		}
	}
	if available == math.MaxInt64 {
		available = unknownMemory
	}
	return int64(available / 5 * 4)
}

// Close frees the session's tables and what its storage holds, such as a copy of standard input.
func (s *Session) Close() {
	_ = s.change(func(c *catalog) error {
		maps.DeleteFunc(c.views, func(_ string, v view) bool { return v.rows != nil })
		return nil
	})
	s.storage.Close()
}

// Pool returns the memory that the session's queries share.
func (s *Session) Pool() *memory.Pool { return s.pool }

// Queries returns the session's running and recent queries.
func (s *Session) Queries() *profile.Registry { return s.initial.Queries }

// Result is a statement that is planned and ready to run.
type Result struct {
	Schema types.Schema
	// Batches runs the query. Each batch is valid until the next, an error ends the sequence, and stopping
	// early cleans up. It is nil for a statement that gives no table.
	Batches iter.Seq2[*vector.Batch, error]
	// IsPlan marks the lines of text that EXPLAIN gives.
	IsPlan bool
}

// Execute plans a query, or carries out a statement that changes the catalog or a setting.
func (s *Session) Execute(ctx context.Context, statement sql.Statement) (*Result, error) {
	var err error
	ctx = WithText(ctx, statement.Text())
	switch statement := statement.(type) {
	case *sql.Query:
		return s.Query(ctx, statement.Relation)
	case *sql.Explain:
		return s.explainStatement(ctx, statement)
	case *sql.Create:
		err = s.create(ctx, statement)
	case *sql.Drop:
		err = s.drop(statement)
	case *sql.Set:
		err = s.set(ctx, statement)
	case *sql.ShowTables:
		return textResult("name", s.catalog.Load().Names()), nil
	default:
		err = fmt.Errorf("internal error: unknown statement %T", statement)
	}
	if err != nil {
		return nil, err
	}
	return &Result{}, nil
}

// Path returns the table in a file, directory or glob, whose extension picks the format.
func Path(path string) unbound.Relation {
	return &unbound.TableCall{Function: "read", Args: []unbound.Expr{&unbound.Literal{Value: types.StringValue(path)}}}
}
