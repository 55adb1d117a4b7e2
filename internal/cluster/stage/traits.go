package stage

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/aggregate"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/features"
	"github.com/tailrace-engine/tailrace/internal/operator/join"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/operator/window"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// traits is what a fragment's operators say of its tasks.
type traits struct {
	repeats, varies bool // see [Stage]
	inherits        bool // it reads a stage that varies, or one that does so in turn
	costly          bool // its time goes by its calls, and not by its bytes
	cpus, gpus      float64
}

func (t *traits) join(o traits) {
	*t = traits{t.repeats && o.repeats, t.varies || o.varies, t.inherits || o.inherits, t.costly || o.costly, max(t.cpus, o.cpus), max(t.gpus, o.gpus)}
}

// note adds an operator to the traits of what is beneath it.
func (p *planner) note(t *traits, op operator.Operator) {
	// A server, a model or a user's function may answer otherwise a second time, though it does not say so.
	for _, e := range exprsOf(op) {
		t.join(traits{repeats: true, varies: e.Volatile() || e.Any(waits), costly: e.Expensive() || e.Any(waits)})
	}
	eachCall(op, func(name string, isAggregate bool) {
		if foreign := foreignOf(p.env.Functions, name, isAggregate); foreign != nil {
			t.join(traits{repeats: true, varies: true, costly: true, cpus: foreign.CPUs, gpus: foreign.GPUs})
		}
	})
	goesByOrder := false
	switch op := op.(type) {
	case *stream.Limit, *window.Number, *window.Window:
		goesByOrder = true
	case *sort.Sort:
		goesByOrder = op.Count != operator.NoLimit
	case *aggregate.Aggregate:
		goesByOrder = slices.ContainsFunc(op.Calls, func(call expr.AggregateCall) bool { return p.showsOrder(call, op.Mode) })
	}
	t.varies = t.varies || goesByOrder && !t.repeats
	switch op.(type) {
	case *join.Join, *aggregate.Aggregate, *exchange.Exchange, *exchange.Recursive, *features.Tally, *write.Part:
		t.repeats = false
	case *stream.Limit, *stream.Union:
	default:
		t.repeats = t.repeats && (keepsEachRow(op) || !t.varies && !t.inherits)
	}
}

func waits(e *expr.Expr) bool { return e.Properties.Waits }

// showsOrder reports whether a call's result can depend on the order of its rows. Last digits, sketches and the
// choice among ties count too, once they are final, as they could send a row to another partition.
func (p *planner) showsOrder(call expr.AggregateCall, mode aggregate.Mode) bool {
	bound, err := aggregate.Bind(p.env.Functions, call)
	p.fail(err)
	isInexact := func(t types.Type) bool { return t.IsFloat() || t.IsNested() || t.Kind == types.KindBinary }
	return bound.OrderMatters || mode != aggregate.Partial && (len(call.Args) > 1 || slices.ContainsFunc(bound.State, isInexact))
}

func keepsEachRow(op operator.Operator) bool {
	switch op.(type) {
	case *stream.Project, *stream.Wait, *stream.Batches, *exchange.Gather, *window.Number:
		return true
	}
	return false
}

// hashedAfter restates lists of keys in the columns of an operator's output.
func hashedAfter(op operator.Operator, hashed [][]*expr.Expr) (after [][]*expr.Expr) {
	var items []expr.Named
	switch op := op.(type) {
	case *stream.Project:
		items = op.Items
	case *aggregate.Aggregate:
		if items = op.Keys; op.Mode == aggregate.Final {
			return hashed
		}
	case *stream.Expand, *stream.Union, *features.Tally:
		return nil
	default:
		return hashed
	}
	for _, keys := range hashed {
		var restated []*expr.Expr
		for _, key := range keys {
			if at := slices.IndexFunc(items, func(item expr.Named) bool { return item.Expr.Equal(key) }); at >= 0 && !key.Volatile() {
				restated = append(restated, items[at].Column.Ref())
			}
		}
		if len(restated) == len(keys) {
			after = append(after, restated)
		}
	}
	return after
}

// exprsOf returns all the expressions that an operator evaluates.
func exprsOf(op operator.Operator) (exprs []*expr.Expr) {
	switch op := op.(type) {
	case *scan.Scan:
		exprs = op.Filters
	case *write.Split:
		if op.Scan != nil {
			exprs = op.Scan.Filters
		}
	case *stream.Project:
		exprs = expr.Exprs(op.Items)
	case *stream.Wait:
		exprs = append(exprs, op.Item.Expr)
	case *stream.Filter:
		exprs = op.Conditions
	case operator.RowWise:
		exprs = expr.Mapped(op.MapExprs)
	case *stream.Expand:
		exprs = slices.Concat(op.Projections...)
	case *exchange.Exchange:
		exprs = op.Keys
	case *aggregate.Aggregate:
		if op.Mode != aggregate.Final {
			exprs = append(expr.Exprs(op.Keys), argumentsOf(op.Calls)...)
		}
	case *join.Join:
		probe, build := sidesOf(op.Keys)
		exprs = slices.Concat(probe, build, op.Residual, []*expr.Expr{op.Test})
	case *sort.Sort:
		exprs, _ = operator.SortKeys(op.Keys)
	case *window.Window:
		exprs, _ = operator.SortKeys(op.Order)
		exprs = slices.Concat(exprs, op.Partition, argumentsOf(aggregatesOf(op)))
	case *features.Tally:
		exprs = op.Args
	case *features.Transform:
		exprs = op.Args
	}
	return slices.DeleteFunc(slices.Clone(exprs), func(e *expr.Expr) bool { return e == nil })
}

func aggregatesOf(op operator.Operator) (calls []expr.AggregateCall) {
	switch op := op.(type) {
	case *aggregate.Aggregate:
		return op.Calls
	case *window.Window:
		for _, call := range op.Calls {
			calls = append(calls, call.AggregateCall)
		}
	}
	return calls
}

func argumentsOf(calls []expr.AggregateCall) (exprs []*expr.Expr) {
	for _, call := range calls {
		exprs = append(append(exprs, call.Args...), call.Filter)
	}
	return exprs
}

// eachCall visits the name of each function that an operator calls.
func eachCall(op operator.Operator, visit func(name string, isAggregate bool)) {
	var within func(e *expr.Expr) bool
	within = func(e *expr.Expr) bool {
		if e.Op == expr.OpCall {
			visit(e.Name, false)
		}
		return e.Lambda != nil && e.Lambda.Body.Any(within)
	}
	for _, e := range exprsOf(op) {
		e.Any(within)
	}
	for _, call := range aggregatesOf(op) {
		visit(call.Function, true)
	}
}

// foreignOf returns nil for a built-in function. A user's Go function has nothing to pack.
func foreignOf(functions *function.Registry, name string, isAggregate bool) *function.Foreign {
	var foreign *function.Foreign
	if f := functions.Aggregate(name); isAggregate && f != builtin.Registry().Aggregate(name) {
		foreign = f.Foreign
	} else if f := functions.Scalar(name); !isAggregate && f != builtin.Registry().Scalar(name) {
		foreign = f.Foreign
	} else {
		return nil
	}
	if foreign == nil {
		return &function.Foreign{Pack: func() ([]byte, error) { return nil, nil }}
	}
	return foreign
}

// Parcels returns the functions that a plan calls and that are not built in.
func Parcels(functions *function.Registry, plan *physical.Node) (parcels []task.Parcel, err error) {
	plan.Each(func(n *physical.Node) {
		eachCall(n.Op, func(name string, isAggregate bool) {
			foreign := foreignOf(functions, name, isAggregate)
			if foreign != nil && err == nil && !slices.ContainsFunc(parcels, func(p task.Parcel) bool { return p.Name == name }) {
				parcel := task.Parcel{Name: name, Aggregate: isAggregate}
				parcel.Data, err = foreign.Pack()
				parcels = append(parcels, parcel)
			}
		})
	})
	return parcels, err
}
