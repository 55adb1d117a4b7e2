package engine

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/matrix/systemds"
	"github.com/tailrace-engine/tailrace/internal/frame"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// ScanFrame returns a relation of a frame's rows, and the attachment that it needs.
func ScanFrame(f *frame.Frame) (unbound.Relation, *Attachment) {
	relation, attachment := AttachTable("frame", f)
	if files := f.Files(); slices.ContainsFunc(files, storage.File.Remote) {
		relation.(*unbound.Source).Source.Files = files // a scan fetches ahead if it knows of remote files
	}
	return relation, attachment
}

// Frame numbers the rows of a relation. Those of a plain scan stay where they are, and any others are computed once and stored.
func (s *Session) Frame(ctx context.Context, relation unbound.Relation, attachments ...*Attachment) (*frame.Frame, error) {
	f, result, err := s.scanOrQuery(ctx, relation, attachments)
	if f != nil || err != nil {
		return f, err
	}
	return s.storedFrame(result)
}

func (s *Session) storedFrame(result *Result) (*frame.Frame, error) {
	if err := frame.CheckNames(result.Schema); err != nil {
		return nil, err
	}
	rows, err := s.Store(result.Schema, result.Batches)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	return frame.New(frame.Exactly(rows))
}

// scanOrQuery returns the frame of a relation that is a plain scan, and the planned query of any other.
func (s *Session) scanOrQuery(ctx context.Context, relation unbound.Relation, attachments []*Attachment) (*frame.Frame, *Result, error) {
	q := s.newQuery(ctx, s.catalog.Load(), attachments) // with ctx itself, as a frame of a scan outlives it
	plans, err := q.plan(relation)
	if err != nil {
		return nil, nil, err
	}
	q.id = s.Queries().NextID()
	result := &Result{Schema: schemaOf(plans.written), Batches: q.holding(q.recorded(plans.physical))}
	scan, places := plainScan(plans.optimized)
	if scan == nil {
		return nil, result, nil
	}
	whole, err := q.frameOf(scan.Source)
	if whole == nil {
		return nil, result, redact(err)
	}
	defer whole.Close()
	names := make([]string, len(places))
	for i, field := range result.Schema {
		names[i] = field.Name
	}
	f, err := whole.Pick(places, names)
	return f, nil, err
}

// plainScan returns the scan of a plan that only picks and names its columns, and their places in its table.
func plainScan(node *logical.Node) (scan *logical.Scan, places []int) {
	switch op := node.Op.(type) {
	case *logical.Scan:
		for _, column := range op.Columns {
			places = append(places, column.Field)
		}
		if len(op.Filters) == 0 && op.Limit == logical.NoLimit && len(places) == len(node.Columns) {
			return op, places
		}
	case *logical.Project:
		scan, below := plainScan(node.Inputs[0])
		for _, item := range op.Items {
			if scan == nil || item.Expr.Op != expr.OpColumn {
				return nil, nil
			}
			places = append(places, below[expr.IndexOf(node.Inputs[0].Columns, item.Expr.Column)])
		}
		return scan, places
	}
	return nil, nil
}

// frameOf returns the frame of a whole table, or nil if that cannot be relied on to give the same rows again.
func (q *query) frameOf(source format.Source) (*frame.Frame, error) {
	ctx := q.env.Context
	table, err := q.env.Tables.Open(ctx, source)
	if f, ok := table.(*frame.Frame); ok {
		return f.Slice(frame.Range{Bottom: f.Len(), Right: len(f.Schema())})
	}
	if err != nil || source.Options.SkipsBadRows() || !table.Exact() && len(source.Files) == 0 {
		return nil, err
	}
	origin := frame.Exactly(table)
	if origin.Files = source.Files; !table.Exact() {
		clear(origin.Rows)
		err := q.session.eachSplit(ctx, table, 0, table.Splits(), nil, func(ctx context.Context, split int, reader format.Reader) error {
			for {
				rows, err := reader.Next(vector.BatchRows)
				if origin.Rows[split] += int64(rows); rows == 0 || ctx.Err() != nil {
					return cmp.Or(err, ctx.Err())
				}
			}
		})
		if err != nil {
			return nil, err
		}
		reportSkipped(ctx, q.env.Tables.Env.BadRows.Skipped())
	}
	return frame.New(origin)
}

// Assign is [frame.Frame.Assign], but reads the values that are cast, so that one which cannot be fails now.
func (s *Session) Assign(ctx context.Context, f *frame.Frame, r frame.Range, values *frame.Frame) (*frame.Frame, error) {
	assigned, err := f.Assign(r, values)
	if err != nil {
		return nil, err
	}
	var cast []int
	for i, field := range values.Schema() {
		if !field.Type.Equal(f.Schema()[r.Left+i].Type) {
			cast = append(cast, r.Left+i)
		}
	}
	if len(cast) == 0 {
		return assigned, nil
	}
	first, end := assigned.Overlapping(r.Top, r.Bottom)
	err = s.eachSplit(ctx, assigned, first, end, cast, func(ctx context.Context, _ int, reader format.Reader) error {
		for batch := (&vector.Batch{Columns: make([]*vector.Vector, len(cast))}); ; {
			if err := cmp.Or(ctx.Err(), format.ReadWindow(reader, vector.BatchRows, batch)); err != nil || batch.Len == 0 {
				return err
			}
		}
	})
	if err != nil {
		assigned.Close()
		return nil, err
	}
	return assigned, nil
}

// eachSplit visits the splits [first, end) in parallel, each with a reader that is at its start. Its error is that of the
// first split that has one, however the work was timed.
func (s *Session) eachSplit(ctx context.Context, table format.Table, first, end int, columns []int, visit func(context.Context, int, format.Reader) error) error {
	pool, err := s.pool.Enter(ctx)
	if err != nil {
		return err
	}
	defer pool.Leave()
	var next atomic.Int64
	errs := make([]error, end-first)
	err = pipeline.Parallel(ctx, min(s.catalog.Load().settings.Threads, len(errs)), func(ctx context.Context) error {
		reader := table.NewReader(format.Request{Context: ctx, Account: pool.Account("scan"), Columns: columns})
		defer reader.Close()
		for i := int(next.Add(1) - 1); i < len(errs); i = int(next.Add(1) - 1) {
			if errs[i] = reader.Seek(first + i); errs[i] == nil {
				errs[i] = visit(ctx, first+i, reader)
			}
			if errs[i] != nil {
				next.Store(int64(len(errs)))
			}
		}
		return nil
	})
	return redact(cmp.Or(err, cmp.Or(errs...)))
}

func (s *Session) queryFrame(ctx context.Context, f *frame.Frame) (*Result, error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	relation, attachment := ScanFrame(f)
	return s.Query(ctx, relation, attachment)
}

// WriteFrame writes a frame in one of SystemDS's formats.
func (s *Session) WriteFrame(ctx context.Context, f *frame.Frame, to systemds.Target) error {
	result, err := s.queryFrame(ctx, f)
	if err != nil {
		return err
	}
	return systemds.WriteFrame(ctx, s.storage, to, result.Schema, result.Batches)
}

// allPlaces returns the places of all of a table's columns.
func allPlaces(table format.Table) []int {
	places := make([]int, len(table.Schema()))
	for i := range places {
		places[i] = i
	}
	return places
}
