package logical

import (
	"math"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// EmptyResult returns what an aggregate gives for no rows, by asking an accumulator that has seen none.
func (e *Env) EmptyResult(call expr.AggregateCall) (types.Value, error) {
	bound, _, err := expr.BindAggregate(e.Functions.Aggregate(call.Function), call.Args)
	if err != nil {
		return types.Value{}, err
	}
	accumulator := bound.New(memory.NewPool(math.MaxInt64).Account(call.Function))
	defer accumulator.Release()
	accumulator.Resize(1)
	result := vector.New(bound.Result)
	result.Reset(1)
	if err := accumulator.Finalize(0, result); err != nil {
		return types.Value{}, err
	}
	return result.Value(0), nil
}
