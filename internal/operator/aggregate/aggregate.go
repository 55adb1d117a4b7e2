// Package aggregate groups rows and applies aggregate functions to the groups.
//
// An aggregation is usually two operators around a hash exchange. Each worker of the partial one fills a
// table that is small enough to stay in cache, and exports its states as ordinary rows whenever the table
// is full. The exchange partitions those rows, and spills them if it must. The final one merges each
// partition by itself. If a partition does not fit in memory, its states are exported and partitioned
// again, one level down. So parallel merging and spilling are the same mechanism.
//
// Only the state of an aggregate that keeps all its rows can be too large by itself. Cutting goes on until such a
// group is alone in its partition, and then the accumulator spills.
package aggregate

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
)

// Mode says which part of an aggregation an operator does.
type Mode uint8

// The modes. A state row is the keys, and then the state columns of each call.
const (
	Partial  Mode = iota // rows to states, with any number of states for a group
	Final                // states to results, where no group is in two splits
	Complete             // rows to results, likewise
)

// Aggregate is the operator that groups and aggregates. Its results are the keys, and then the calls.
type Aggregate struct {
	Mode  Mode
	Keys  []expr.Named
	Calls []expr.AggregateCall // none is DISTINCT; arguments are evaluated whatever the filter says
}

func (a *Aggregate) String() string {
	text := "Aggregate " + [...]string{"partial", "final", "complete"}[a.Mode]
	if len(a.Keys) > 0 {
		text += "; keys: " + expr.Join(a.Keys)
	}
	if len(a.Calls) > 0 {
		text += "; " + expr.Join(a.Calls)
	}
	return text
}

// Bind prepares a call's function.
func Bind(functions *function.Registry, call expr.AggregateCall) (function.BoundAggregate, error) {
	f := functions.Aggregate(call.Function)
	if f == nil {
		return function.BoundAggregate{}, fmt.Errorf("the plan calls the aggregate %s, which is not registered", call.Function)
	}
	bound, _, err := expr.BindAggregate(f, call.Args)
	return bound, err
}

// Flow implements [operator.Operator].
func (a *Aggregate) Flow(q *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	account := q.Pool.Account("aggregate")
	return inputs[0].Flow.Through(func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		t, err := newTable(w.Context, q, a, account)
		if err != nil {
			return nil, err
		}
		add, pacer := t.merge, operator.NewPacer(nil)
		if a.Mode != Final {
			u, err := newUpdater(q.Compiler(w, inputs[0].Columns), a, t)
			if err != nil {
				return nil, err
			}
			add, pacer = u.update, u.pacer
		}
		if a.Mode == Partial {
			return pacer.Before(newPartial(t, add, next)), nil
		}
		return pacer.Before(&final{ctx: w.Context, table: t, add: add, next: next, takesStates: a.Mode == Final, oneGroup: len(a.Keys) == 0}), nil
	})
}
