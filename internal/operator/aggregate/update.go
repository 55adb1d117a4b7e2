package aggregate

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// updater adds input rows to a table.
type updater struct {
	table   *table
	program *eval.Program // the keys, then each distinct argument and filter
	pacer   *operator.Pacer
	inputs  []callInput
	flat    []*vector.Vector

	values, args []*vector.Vector
	sel, groups  []uint32
}

// callInput says where among the program's results a call finds its arguments and its filter.
type callInput struct {
	args     []int
	filter   int // -1 if there is none
	filtered []*vector.Vector
}

func newUpdater(compiler eval.Compiler, a *Aggregate, t *table) (*updater, error) {
	exprs := expr.Exprs(a.Keys)
	place := func(e *expr.Expr) int {
		for i := len(a.Keys); i < len(exprs); i++ {
			if exprs[i].Equal(e) && !e.Volatile() {
				return i
			}
		}
		exprs = append(exprs, e)
		return len(exprs) - 1
	}
	u := &updater{table: t}
	for _, call := range a.Calls {
		input := callInput{filter: -1}
		if call.Filter != nil {
			input.filter, input.filtered = place(call.Filter), vector.NewBatch(expr.TypesOf(call.Args)).Columns
		}
		for _, arg := range call.Args {
			input.args = append(input.args, place(arg))
		}
		u.inputs = append(u.inputs, input)
	}
	var err error
	u.program, err = compiler.Program(exprs...)
	u.flat, u.values = vector.NewBatch(expr.TypesOf(exprs)).Columns, make([]*vector.Vector, len(exprs))
	u.pacer = operator.NewPacer(exprs)
	return u, err
}

func (u *updater) update(b *vector.Batch) error {
	results, err := u.program.Run(b)
	if err != nil {
		return err
	}
	u.pacer.Note(results)
	groups, keys := u.table.find(results), len(u.table.keyTypes)
	for i := keys; i < len(u.values); i++ {
		u.values[i] = u.flat[i].Flatten(results.Columns[i])
	}
	u.table.noteSize(u.values[keys:])
	for i, input := range u.inputs {
		u.args = u.args[:0]
		for _, at := range input.args {
			u.args = append(u.args, u.values[at])
		}
		callGroups, rows := groups, b.Len
		if input.filter >= 0 {
			callGroups, rows = u.applyFilter(input, groups)
		}
		if rows == 0 {
			continue
		}
		if err := u.table.calls[i].Update(callGroups, rows, u.args); err != nil {
			return err
		}
	}
	return nil
}

// applyFilter narrows the current arguments to the rows that a call's filter accepts, and returns their groups.
func (u *updater) applyFilter(input callInput, groups []uint32) ([]uint32, int) {
	filter := u.values[input.filter]
	u.sel = vector.Resize(u.sel, filter.Len+kernel.Slack)
	u.sel = eval.DropNulls(kernel.SelectFlag(u.sel, vector.Values[bool](filter), true), filter)
	for i, arg := range u.args {
		input.filtered[i].Gather(arg, u.sel)
		u.args[i] = input.filtered[i]
	}
	if groups == nil {
		return nil, len(u.sel)
	}
	u.groups = vector.Resize(u.groups, len(u.sel))
	kernel.Gather(u.groups, groups, u.sel)
	return u.groups, len(u.sel)
}
