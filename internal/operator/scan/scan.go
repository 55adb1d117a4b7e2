// Package scan reads tables, and filters their rows before it decodes them.
//
// For each window of a split it runs the filters one after another, the most useful first. Each reads
// only its own columns, and only the rows that are left. The other columns are read last, and not at all
// if no row is left. The bytes of remote files are fetched ahead of all this, by a stage of its own.
package scan

import (
	"context"
	"fmt"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
)

// Scan is the operator that reads a table.
type Scan struct {
	Source    format.Source
	Columns   []expr.Column // those that are read, for the output or for filters
	Fields    []int         // the place of each in the table's schema
	Subfields [][][]string  `json:",omitempty"` // for each, the only struct fields that are used, or nil
	Filters   []*expr.Expr
	Hints     []Hint
	Top       *Top  `json:",omitempty"`
	Limit     int64 // only so many of the first rows are needed, unless it is operator.NoLimit

	Splits      []int // those that the filters do not rule out
	TotalSplits int
}

// Hint says that the slot with this ID may come to hold a filter on a column.
type Hint struct {
	ID     int
	Column expr.Column
}

func (h Hint) String() string { return fmt.Sprintf("#%d on %s", h.ID, h.Column) }

func (s *Scan) String() string {
	parts := []string{fmt.Sprintf("Scan %s [%s]", s.Source.Name, expr.Join(s.Columns))}
	if fields := s.fieldNames(); len(fields) > 0 {
		parts = append(parts, "fields: "+strings.Join(fields, ", "))
	}
	if len(s.Filters) > 0 {
		parts = append(parts, "filter: "+expr.And(s.Filters...).String())
	}
	if len(s.Hints) > 0 {
		parts = append(parts, "run-time filters: "+expr.Join(s.Hints))
	}
	if s.Top != nil {
		parts = append(parts, fmt.Sprintf("first finds the top %d by %s", s.Top.Rows, expr.Join(s.Top.Keys)))
	}
	if s.Limit != operator.NoLimit {
		parts = append(parts, fmt.Sprintf("limit: %d", s.Limit))
	}
	return strings.Join(append(parts, fmt.Sprintf("splits: %d of %d", len(s.Splits), s.TotalSplits)), "; ")
}

// Flow implements [operator.Operator].
func (s *Scan) Flow(q *operator.Query, output []expr.Column, _ []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		table, err := q.Tables.Open(ctx, s.Source)
		if err != nil {
			return err
		}
		rows := &source{Scan: s, query: q, table: table, output: expr.Places(s.Columns, output)}
		if s.Top != nil {
			if rows.Scan, err = s.ofTopSplits(ctx, q); err != nil {
				return err
			}
		}
		return rows.drain(ctx, to)
	}
}

type source struct {
	*Scan
	query  *operator.Query
	table  format.Table
	output []int
}

func (s *source) Splits() int { return len(s.Scan.Splits) }

// workers returns how many workers half of the query's memory can give their current page of each column. The
// first split stands for all. Two are always allowed, since the guess errs on the large side.
func (s *source) workers() int {
	const mostPerColumn = 4 << 20 // a page of the usual size, a dictionary, and the room to decompress them
	share, each := s.query.Pool.Share()/2, int64(1)
	if s.Splits() == 0 || int64(s.query.Threads*len(s.Fields)*mostPerColumn) <= share {
		return s.query.Threads
	}
	for _, field := range s.Fields {
		each += min(s.table.Stats(s.Scan.Splits[0], field).Bytes, mostPerColumn)
	}
	return int(min(max(share/each, 2), int64(s.query.Threads)))
}

func (s *source) Open(w *pipeline.Worker) (pipeline.Reader, error) {
	sieves, err := s.newSieves(w)
	if err != nil {
		return nil, err
	}
	return &reader{
		source: s, worker: w, sieves: sieves,
		window: newWindow(s.table.NewReader(s.request(w.Context)), len(s.Columns)),
	}, nil
}
