package physical

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator/aggregate"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// aggregate plans a partial and a final aggregate around an exchange, or one complete aggregate if each
// group is in one split already.
func (p *planner) aggregate(n *logical.Node, op *logical.Aggregate, input *Node) *Node {
	half := func(mode aggregate.Mode, columns []expr.Column, input *Node) *Node {
		result := node(&aggregate.Aggregate{Mode: mode, Keys: op.Keys, Calls: op.Calls}, columns, input)
		result.Estimate = p.estimator.Of(n)
		return result
	}
	regroup := &exchange.Exchange{Count: 1}
	states := slices.Clone(n.Columns[:len(op.Keys)])
	for _, key := range states {
		regroup.Keys, regroup.Count = append(regroup.Keys, key.Ref()), 0
	}
	if len(op.Keys) > 0 {
		regroup.Count = p.partitionsFor(p.estimator.Of(n).Bytes)
	}
	collects, ordered := false, false
	for _, call := range op.Calls {
		bound, err := aggregate.Bind(p.env.Functions, call)
		if err != nil {
			p.fail(err)
		}
		if collects = collects || bound.Collects; bound.OrderMatters { // one worker then sees all rows, in order
			input, ordered = inOneSplit(input), true
		}
		for i, t := range bound.State {
			states = append(states, p.env.NewColumn(fmt.Sprintf("%s.%d", call.Column.Name, i), t))
		}
	}
	if len(op.Keys) > 0 && input.properties.keepsTogether(expr.Exprs(op.Keys)) {
		return half(aggregate.Complete, n.Columns, input)
	}
	if collects && !ordered && p.estimator.Of(n).Rows >= manyGroups && readsColumnsAsTheyAre(op) {
		regroup.Keys, regroup.Count = expr.Exprs(op.Keys), p.partitionsFor(input.Estimate.Bytes)
		return half(aggregate.Complete, n.Columns, node(regroup, input.Columns, input))
	}
	return half(aggregate.Final, n.Columns, node(regroup, states, half(aggregate.Partial, states, input)))
}

// With manyGroups, the states of a call that keeps all its rows are such short lists that the rows are cheaper to exchange.
const manyGroups = 1000

func readsColumnsAsTheyAre(op *logical.Aggregate) bool {
	isComputed := func(e *expr.Expr) bool { return e.Op != expr.OpColumn && e.Op != expr.OpLiteral && e.Op != expr.OpCast }
	return !slices.ContainsFunc(op.Keys, func(key expr.Named) bool { return key.Expr.Op != expr.OpColumn }) &&
		!slices.ContainsFunc(op.Calls, func(call expr.AggregateCall) bool {
			return slices.ContainsFunc(call.Args, func(arg *expr.Expr) bool { return arg.Any(isComputed) })
		})
}

// partitionsFor returns how many partitions let groups of about so many bytes be merged without being cut up
// again, or 0 if the usual number does.
func (p *planner) partitionsFor(size float64) int {
	const (
		growth    = 8        // a table takes about this many times the size of its groups from the pool's half, as it doubles
		eachTakes = 64 << 10 // the least that a worker should hold of a partition between spills
	)
	env := p.env.Tables.Env
	if env == nil || env.Pool == nil {
		return 0
	}
	share := float64(env.Pool.Limit()) / float64(max(env.Threads, 1))
	if count := int(min(growth*size/share, share/2/eachTakes, 1<<12)); count > max(exchange.DefaultPartitions, 4*env.Threads) {
		return count
	}
	return 0
}

// guardArguments keeps each argument from the rows that its call's filter rejects, if seeing them could matter.
func guardArguments(op logical.Operator) logical.Operator {
	switch op := op.(type) {
	case *logical.Aggregate:
		guarded := &logical.Aggregate{Keys: op.Keys, Calls: slices.Clone(op.Calls)}
		for i := range guarded.Calls {
			guard(&guarded.Calls[i])
		}
		return guarded
	case *logical.Window:
		guarded := *op
		guarded.Calls = slices.Clone(op.Calls)
		for i := range guarded.Calls {
			guard(&guarded.Calls[i].AggregateCall)
		}
		return &guarded
	}
	return op
}

func guard(call *expr.AggregateCall) {
	call.Args = slices.Clone(call.Args)
	for i, arg := range call.Args {
		if call.Filter != nil && (arg.CanFail() || arg.Expensive()) {
			call.Args[i] = expr.Case(call.Filter, arg, expr.Literal(types.NullValue(arg.Type)))
		}
	}
}
