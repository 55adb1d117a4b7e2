// Package operator is what all physical operators have in common. Each is in a subpackage.
//
// An [Operator] is plain data that is part of a plan. Asked for its flow, it wires itself between its
// inputs and whatever reads it. All of its state lives in that flow and ends with it.
package operator

import (
	"cmp"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// NoLimit stands for a row count that is not limited.
const NoLimit = -1

// Operator is a step of a physical plan.
type Operator interface {
	// Flow returns the operator's rows, with the given columns.
	Flow(q *Query, output []expr.Column, inputs []Input) pipeline.Flow
	// String describes the operator in one line.
	String() string
}

// Input is the rows that an operator reads.
type Input struct {
	Flow    pipeline.Flow
	Columns []expr.Column
}

// Runtime is what a plan needs from the process that runs it.
type Runtime struct {
	Threads    int
	BatchRows  int
	Pool       *memory.Pool // as this query sees it
	ForceSpill bool         // spill at every chance, to test that it changes no answer
	Functions  *function.Registry
	Tables     *format.Tables
	Recorder   *profile.Recorder // or nil
	// Transit, if set, carries each batch into an exchange, as a network would.
	Transit func(*vector.Batch) (*vector.Batch, error)
}

// Query is one run of a plan.
type Query struct {
	Runtime
	Meter *profile.Meter // of the operator that was given this view of the query, or nil

	whole  *Query // in a view
	shared sync.Map
}

// For returns the query as one operator sees it, so that the memory and disk that it takes are charged to its meter.
func (q *Query) For(meter *profile.Meter) *Query {
	if meter == nil {
		return q
	}
	view := &Query{Runtime: q.Runtime, Meter: meter, whole: cmp.Or(q.whole, q)}
	usage := new(memory.Usage)
	view.Pool = q.Pool.Counting(usage)
	meter.Probe(func() profile.Counters {
		return profile.Counters{PeakMemory: usage.Peak(), BytesSpilled: usage.Spilled()}
	})
	return view
}

// sharedID keeps the ids of different types apart.
type sharedID[T any] int

// Shared returns the query's one T with the given id, through which operators in different parts of the
// plan reach each other.
func Shared[T any](q *Query, id int) *T {
	value, _ := cmp.Or(q.whole, q).shared.LoadOrStore(sharedID[T](id), new(T))
	return value.(*T)
}

// Compiler returns a compiler for one worker's expressions over the given columns.
func (q *Query) Compiler(w *pipeline.Worker, input []expr.Column) eval.Compiler {
	return eval.Compiler{Context: w.Context, Functions: q.Functions, Input: input}
}

// Link returns a queue's description.
func (q *Query) Link(name string, columns []expr.Column) pipeline.Link {
	return pipeline.Link{Columns: expr.Types(columns), Account: q.Pool.Account(name)}
}

// SortKeys takes sort keys apart into their expressions and their orders.
func SortKeys(keys []expr.SortKey) (exprs []*expr.Expr, orders []row.Order) {
	for _, key := range keys {
		exprs, orders = append(exprs, key.Expr), append(orders, row.Order{Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return exprs, orders
}

// MustSpill reports whether a worker that holds so many bytes has to give them up before it takes more.
func (q *Query) MustSpill(account *memory.Account, held, more int) bool {
	return q.ForceSpill || account.Short(q.Threads, held, more)
}
