package engine

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/format/series"
	"github.com/tailrace-engine/tailrace/internal/format/stored"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/bind"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/optimize"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Query plans a relation. Nothing runs until the result's batches are read, under ctx.
func (s *Session) Query(ctx context.Context, relation unbound.Relation, attachments ...*Attachment) (*Result, error) {
	result, err := s.newListedQuery(ctx, attachments).prepare(relation)
	if err != nil {
		return nil, err
	}
	return s.replanning(ctx, result, relation, attachments), nil
}

// newListedQuery returns a query that can be cancelled through the session's list.
func (s *Session) newListedQuery(ctx context.Context, attachments []*Attachment) *query {
	ctx, cancel := context.WithCancelCause(ctx)
	q := s.newQuery(ctx, s.catalog.Load(), attachments)
	q.id, q.cancel = s.Queries().NextID(), func() { cancel(errCancelled) }
	// A result may be run at any time, or never, so only the collector can tell when ctx's parent may forget it.
	runtime.AddCleanup(q, func(cancel context.CancelCauseFunc) { cancel(nil) }, cancel)
	return q
}

// prepare plans a relation, and is listed while it does so.
func (q *query) prepare(relation unbound.Relation) (*Result, error) {
	start, w := time.Now(), q.startWatch(profile.Query{})
	plans, err := q.plan(relation)
	if q.planning = time.Since(start); err != nil {
		err = q.blameCancel(err)
		w.end(redact(err))
		return nil, err
	}
	w.planned()
	return &Result{Schema: schemaOf(plans.written), Batches: q.holding(q.recorded(plans.physical))}, nil
}

// Schema returns the columns that a relation would give.
func (s *Session) Schema(ctx context.Context, relation unbound.Relation, attachments ...*Attachment) (types.Schema, error) {
	root, err := s.newQuery(ctx, s.catalog.Load(), attachments).bind(relation)
	if err != nil {
		return nil, err
	}
	return schemaOf(root), nil
}

func schemaOf(root *logical.Node) types.Schema {
	schema := make(types.Schema, len(root.Columns))
	for i, column := range root.Columns {
		schema[i] = types.Field{Name: column.Name, Type: column.Type}
	}
	return schema
}

// query is what the steps of one query share.
type query struct {
	session *Session
	catalog *catalog
	env     *logical.Env

	reads       []*stored.Table
	evaluations int

	id       int64
	cancel   func()
	planning time.Duration
	analyzed bool // it is recorded whatever the settings say
}

func (s *Session) newQuery(ctx context.Context, c *catalog, attachments []*Attachment) *query {
	all := attached{}
	all.add(attachments)
	for _, v := range c.views {
		all.add(v.attachments)
	}
	q := &query{session: s, catalog: c}
	tables := s.newTables(s.storage, c.settings.Threads, q.noting(all.open))
	ctx = storage.WithClient(function.WithBadValues(ctx, tables.Env.BadRows), s.storage)
	q.env = &logical.Env{Context: function.WithStartTime(ctx, time.Now()), Functions: all.extend(c.functions), Tables: tables, NoScaledDecode: c.settings.NoScaledDecode}
	return q
}

func (s *Session) newTables(client *storage.Client, threads int, attached format.Opener) *format.Tables {
	env := &format.Env{
		Storage: client, Pool: s.pool, Threads: threads,
		BadRows: &format.BadRows{Account: s.pool.Account("the rejects file")}, ParseType: sql.ParseType,
	}
	return formats.NewTables(env, map[string]format.Opener{"series": series.Open, attachedFormat: attached})
}

// plans is a query at each step of its way.
type plans struct {
	written, optimized *logical.Node
	physical           *physical.Node
}

func (q *query) bind(relation unbound.Relation) (root *logical.Node, err error) {
	defer recoverBug(&err)
	if err := q.env.Context.Err(); err != nil {
		return nil, err
	}
	root, err = bind.Bind(q.env, q, relation)
	if q.evaluations > maxEvaluations {
		return nil, errEvaluations
	}
	return root, redact(err)
}

func (q *query) plan(relation unbound.Relation) (p plans, err error) {
	defer recoverBug(&err)
	if p.written, err = q.bind(relation); err != nil {
		return p, err
	}
	if p.optimized, err = q.optimize(p.written); err != nil {
		return p, err
	}
	if p.physical, err = physical.Plan(q.env, p.optimized); err != nil {
		return p, err
	}
	if q.catalog.settings.PlanThroughJSON {
		p.physical, err = throughJSON(p.physical)
	}
	return p, err
}

func (q *query) optimize(root *logical.Node) (_ *logical.Node, err error) {
	if !q.catalog.settings.NoOptimizer {
		if root, err = optimize.Optimize(q.env, root); err != nil {
			return nil, err
		}
	}
	return optimize.Lower(q.env, root)
}

func throughJSON(plan *physical.Node) (*physical.Node, error) {
	encoded, err := physical.Encode(plan)
	if err != nil {
		return nil, err
	}
	return physical.Decode(encoded)
}

// recoverBug is deferred, and turns a panic into an error so that a bug in planning fails only its query.
func recoverBug(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("internal error while planning: %v\n%s", p, debug.Stack())
	}
}

// ThreadsWithin returns how many of so many threads a pool can afford.
func ThreadsWithin(pool *memory.Pool, threads int) int {
	const limitPerThread = 4 << 20 // about what each takes that cannot be spilled: its vectors and its open blocks
	return int(min(max(pool.Limit()/limitPerThread, 2), int64(threads)))
}

func (q *query) run(plan *physical.Node, recorder *profile.Recorder) iter.Seq2[*vector.Batch, error] {
	s, settings := q.session, q.catalog.settings
	runtime := physical.Runtime{
		Threads:    settings.Threads,
		BatchRows:  settings.BatchRows,
		ForceSpill: settings.ForceSpill,
		Transit:    s.counting(settings.Transit),
		Functions:  q.env.Functions,
		Recorder:   recorder,
		Tables:     q.env.Tables,
	}
	return func(yield func(*vector.Batch, error) bool) {
		pool, err := s.pool.Enter(q.env.Context)
		if err != nil {
			yield(nil, err)
			return
		}
		defer pool.Leave()
		runtime := runtime
		runtime.Pool, runtime.Threads = pool, ThreadsWithin(pool, runtime.Threads)
		q.execute(q.env.Context, plan, runtime)(yield)
	}
}
