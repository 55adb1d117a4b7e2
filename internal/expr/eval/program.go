// Package eval compiles expressions for one goroutine to run over batches.
//
// Each node of a compiled tree evaluates some rows of the input and gives a vector with one row for each,
// in a buffer that it reuses. Conditionals and logic pass their operands only the rows that are still
// undecided, so a branch that is not taken never runs. Kernels see dense arrays: a selection is applied
// where a column is read, and nowhere else.
//
// Two things save work. A subexpression that has been evaluated for the rows in question is not
// evaluated again. And one that reads a single dictionary-coded column runs once per dictionary entry.
package eval

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Compiler compiles expressions over batches with the given columns.
type Compiler struct {
	Context   context.Context // the query's, for functions that wait
	Functions *function.Registry
	Input     []expr.Column
}

// Program computes a column for each of some expressions.
type Program struct {
	nodes  []node
	output vector.Batch
}

// Program compiles expressions that are all evaluated for every row.
func (c Compiler) Program(exprs ...*expr.Expr) (*Program, error) {
	nodes, err := newScope(c).compileAll(exprs)
	return &Program{nodes, vector.Batch{Columns: make([]*vector.Vector, len(exprs))}}, err
}

// Run returns the results for a batch. They may borrow from it, and are valid until the next call.
func (p *Program) Run(b *vector.Batch) (_ *vector.Batch, err error) {
	p.output.Len = b.Len
	for i, n := range p.nodes {
		if p.output.Columns[i], err = n.evaluate(rows{batch: b}); err != nil {
			return nil, err
		}
	}
	return &p.output, nil
}

// Predicate finds the rows that meet some conditions.
type Predicate struct{ filter filter }

// Predicate compiles conditions, each of which sees only the rows that met those before it.
func (c Compiler) Predicate(conditions ...*expr.Expr) (*Predicate, error) {
	n, err := newScope(c).compile(expr.And(conditions...))
	return &Predicate{filterOf(n)}, err
}

// Select returns the rows for which all conditions are TRUE, in order. They are valid until the next call.
func (p *Predicate) Select(b *vector.Batch) ([]uint32, error) {
	return p.filter.selectTrue(rows{batch: b})
}

// Constant evaluates an expression that reads no columns.
func Constant(ctx context.Context, functions *function.Registry, e *expr.Expr) (types.Value, error) {
	program, err := Compiler{Context: ctx, Functions: functions}.Program(e)
	if err != nil {
		return types.Value{}, err
	}
	result, err := program.Run(&vector.Batch{Len: 1})
	if err != nil {
		return types.Value{}, err
	}
	value := result.Columns[0].Value(0)
	value.Type = e.Type
	return value, nil
}

// rows is the part of a batch that a node evaluates. It is never empty.
type rows struct {
	batch *vector.Batch
	sel   []uint32 // ascending; nil for every row
}

func (r rows) len() int {
	if r.sel == nil {
		return r.batch.Len
	}
	return len(r.sel)
}

// only returns the part of the same batch at sel.
func (r rows) only(sel []uint32) rows {
	if len(sel) == r.batch.Len {
		sel = nil
	}
	return rows{r.batch, sel}
}

// numbers returns the batch's number for each row.
func (r rows) numbers() []uint32 {
	if r.sel == nil {
		return vector.Sequence(0, r.batch.Len)
	}
	return r.sel
}

// toNumbers turns places among r into the batch's row numbers, in place.
func (r rows) toNumbers(places []uint32) []uint32 {
	if r.sel != nil {
		for i, place := range places {
			places[i] = r.sel[place]
		}
	}
	return places
}

// placesOf returns the places among r of some of its rows, in dst unless they need no work.
func (r rows) placesOf(dst *[]uint32, numbers []uint32) []uint32 {
	if r.sel == nil {
		return numbers
	}
	places, place := slices.Grow((*dst)[:0], len(numbers)), uint32(0)
	for _, number := range numbers {
		for r.sel[place] != number {
			place++
		}
		places = append(places, place)
	}
	*dst = places
	return places
}

// node is a compiled expression.
type node interface {
	// evaluate returns a vector in any form, which is valid until the next call.
	evaluate(in rows) (*vector.Vector, error)
}

// filter is a compiled condition. Nodes that can select rows without making booleans first implement it.
type filter interface {
	// selectTrue returns the batch's numbers for the rows that are TRUE, valid until the next call.
	selectTrue(in rows) ([]uint32, error)
}
