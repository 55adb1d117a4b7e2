package pyworker

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Aggregate returns the declaration of a function of that kind. Its steps are "aggregate", from the rows of each
// group to a state; "combine", from the states of each group to one; and "finalize", from a state to a result. The
// first column of the first two is the group, and they answer in the order of the groups' numbers.
func (f *Function) Aggregate() function.Aggregate {
	return function.Aggregate{Name: f.Name, Foreign: f.foreign(), Bind: func(args []function.Arg) (function.BoundAggregate, error) {
		argTypes, state := typesOf(args), []types.Type{f.State.Type}
		return function.BoundAggregate{Args: argTypes, Result: f.Result.Type, State: state, New: func(account *memory.Account) function.Accumulator {
			return &accumulator{
				f: f, ctx: context.Background(), account: account, argTypes: argTypes, rows: newLog(argTypes), states: newLog(state),
			}
		}}, nil
	}}
}

// accumulator gathers rows and states, as a call to Python is worth making only for many.
type accumulator struct {
	f        *Function
	ctx      context.Context
	account  *memory.Account
	argTypes []types.Type

	rows, states *log
	// The first so many states, of so many bytes, are of different groups and in their order.
	combined, combinedBytes int
	charged                 int
}

// log is rows, each with its group as a first column.
type log struct {
	*vector.Batch
	bytes int
}

func newLog(columns []types.Type) *log {
	return &log{Batch: vector.NewBatch(append([]types.Type{types.Uint32}, columns...))}
}

func (l *log) groups() []uint32 { return vector.Values[uint32](l.Columns[0])[:l.Len] }

// add appends the rows [from, to) of the columns. Nil groups are all zero.
func (l *log) add(groups []uint32, columns []*vector.Vector, from, to int) {
	l.Columns[0].Grow(to - from)
	for i, column := range columns {
		l.Columns[1+i].Append(column, from, to)
	}
	first := l.Len
	l.Len += to - from
	if added := l.groups()[first:]; groups == nil {
		clear(added)
	} else {
		copy(added, groups[from:to])
	}
	l.bytes += l.Size(first, l.Len)
}

// WaitUnder implements [function.Waiter].
func (a *accumulator) WaitUnder(ctx context.Context) { a.ctx = ctx }

func (a *accumulator) Resize(groups int) {
	if groups == 0 {
		a.rows, a.states, a.combined, a.combinedBytes = newLog(a.argTypes), newLog([]types.Type{a.f.State.Type}), 0, 0
		a.recharge()
	}
}

func (a *accumulator) Release() { a.Resize(0) }

func (a *accumulator) recharge() {
	held := a.rows.bytes + a.states.bytes
	a.account.Charge(held - a.charged)
	a.charged = held
}

func (a *accumulator) Update(groups []uint32, rows int, args []*vector.Vector) error {
	a.rows.add(groups, args, 0, rows)
	return a.settle(false)
}

// Merge passes over a NULL state, which is that of a group with no rows.
func (a *accumulator) Merge(groups []uint32, state []*vector.Vector) error {
	for from := 0; from < state[0].Len; {
		to := from
		for to < state[0].Len && !state[0].IsNull(to) {
			to++
		}
		a.states.add(groups, state, from, to)
		from = to + 1
	}
	return a.settle(false)
}

// settle turns rows to states and combines those, if enough have gathered or else if all are asked for.
func (a *accumulator) settle(all bool) error {
	defer a.recharge()
	if a.rows.Len > 0 && (all || a.rows.bytes >= vector.BatchBytes) {
		if err := a.reduce("aggregate", a.rows, a.states); err != nil {
			return err
		}
		a.rows = newLog(a.argTypes)
	}
	// Waiting until the states have doubled keeps the work in proportion to them.
	if a.states.Len > a.combined && (all || a.states.bytes >= 2*a.combinedBytes+vector.BatchBytes) {
		states := newLog([]types.Type{a.f.State.Type})
		if err := a.reduce("combine", a.states, states); err != nil {
			return err
		}
		a.states, a.combined, a.combinedBytes = states, states.Len, states.bytes
	}
	return nil
}

// reduce adds a state to one log for each group of another.
func (a *accumulator) reduce(step string, from, to *log) error {
	groups := slices.Compact(slices.Sorted(slices.Values(from.groups())))
	states := from.Columns[len(from.Columns)-1]
	if step != "combine" || !slices.Equal(groups, from.groups()) {
		states = vector.New(a.f.State.Type)
		if err := a.run(step, from.Batch, states, len(groups)); err != nil {
			return err
		}
	}
	to.add(groups, []*vector.Vector{states}, 0, len(groups))
	return nil
}

func (a *accumulator) Export(first int, state []*vector.Vector) error {
	if err := a.settle(true); err != nil {
		return err
	}
	out, n, groups := state[0], state[0].Len, a.states.groups()
	none := vector.NewConstant(types.NullValue(out.Type))
	none.Len = 1
	out.Reset(0)
	at, _ := slices.BinarySearch(groups, uint32(first))
	for group := first; group < first+n; group++ {
		if at < len(groups) && int(groups[at]) == group {
			out.Append(a.states.Columns[1], at, at+1)
			at++
		} else {
			out.Append(none, 0, 1)
		}
	}
	return nil
}

// Finalize sends NULL arguments with the states, so that the worker can aggregate no rows for a group without any.
func (a *accumulator) Finalize(first int, result *vector.Vector) error {
	rows := &vector.Batch{Len: result.Len, Columns: []*vector.Vector{vector.New(a.f.State.Type)}}
	rows.Reset(rows.Len)
	if err := a.Export(first, rows.Columns); err != nil {
		return err
	}
	for _, t := range a.argTypes {
		column := vector.NewConstant(types.NullValue(t))
		column.Len = rows.Len
		rows.Columns = append(rows.Columns, column)
	}
	return a.run("finalize", rows, result, rows.Len)
}

func (a *accumulator) run(step string, rows *vector.Batch, result *vector.Vector, results int) error {
	columns := make([]types.Type, len(rows.Columns))
	for i, column := range rows.Columns {
		columns[i] = column.Type
	}
	_, err := a.f.newStep(step, columns, result.Type).run(a.ctx, rows, result, results)
	return err
}
