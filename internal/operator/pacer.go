package operator

import (
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Pacer gives an operator as many rows at a time as keep the results of its expressions within the size of a
// batch. It cannot know that size beforehand, so it starts with one row, and goes by the results so far.
type Pacer struct {
	pipeline.Stream
	large    []int // the expressions whose results may be
	rows     int
	narrower vector.Narrower
}

// NewPacer returns a pacer for a program. It leaves alone a call that waits, whose stage chooses its batches.
func NewPacer(exprs []*expr.Expr) *Pacer {
	p := &Pacer{rows: 1}
	if slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Any(func(e *expr.Expr) bool { return e.Properties.Waits }) }) {
		return p
	}
	for i, e := range exprs {
		if e.Op != expr.OpColumn && e.Op != expr.OpLiteral && e.Type.Layout() >= types.LayoutView {
			p.large = append(p.large, i)
		}
	}
	return p
}

// Before returns the stream that paces the operator's own.
func (p *Pacer) Before(own pipeline.Stream) pipeline.Stream {
	if p.Stream = own; p.large == nil {
		return own
	}
	return p
}

// Push implements [pipeline.Stream].
func (p *Pacer) Push(b *vector.Batch) (err error) {
	if b.Len <= p.rows {
		return p.Stream.Push(b)
	}
	for from, to := 0, 0; from < b.Len && err == nil; from = to {
		to = min(from+p.rows, b.Len)
		err = p.Stream.Push(p.narrower.Narrow(b, vector.Sequence(from, to)))
	}
	return err
}

// Note takes the program's results.
func (p *Pacer) Note(results *vector.Batch) {
	const growth = 16
	size := 0
	for _, i := range p.large {
		size += results.Columns[i].Size(0, results.Len)
	}
	p.rows = vector.RowsWithin(min(growth*p.rows, math.MaxInt32/growth), size/results.Len)
}
