package tailrace

import (
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Aggregation says how to aggregate values of type In to a result of type Out, through a State. All three
// follow the package's mapping of Go values, because a state is written out as a value whenever workers
// combine their results or spill. So a State's unexported fields are lost.
//
// A group starts with the zero State. Its rows come in no promised order, and may be shared among several
// states. The functions are called from several goroutines, but never for one state at once. They should
// not block, and their panic fails the query.
type Aggregation[In, State, Out any] struct {
	// Add adds a value. It is not called for NULL unless In is a pointer. For several columns, use a struct.
	Add func(state *State, value In)
	// Merge adds what another state has seen.
	Merge func(state *State, other State)
	// Result is also called for a group to which nothing was added.
	Result func(state State) Out
}

// AggregateFunc is an aggregate written in Go, which queries can call through [AggregateFunc.Call], or by name
// after [Session.RegisterAggregate]. It works with FILTER and DISTINCT, and over windows.
type AggregateFunc struct {
	aggregate  function.Aggregate
	uniqueName string
	baggage
}

// NewAggregate returns the aggregate that a defines.
func NewAggregate[In, State, Out any](name string, a Aggregation[In, State, Out]) *AggregateFunc {
	f := &AggregateFunc{}
	defined, err := defineAggregation(name, a)
	if err != nil {
		f.fail(fmt.Errorf("aggregate %q: %w", name, err))
	}
	f.aggregate = function.Aggregate{Name: name, Foreign: onWorkers(f, name), Bind: defined.bind}
	uniqueName, attachment := engine.AttachAggregate(f.aggregate)
	f.uniqueName, f.attachments = uniqueName, []*engine.Attachment{attachment}
	return f
}

// Call is a call of f, which need not be registered. It names its column after the aggregate.
func (f *AggregateFunc) Call(arg any) Expr {
	call := Call(f.uniqueName, column(arg))
	call.add(f.baggage)
	call.alias = f.aggregate.Name
	return call
}

// RegisterAggregate is [Session.RegisterFunc] for an aggregate.
func (s *Session) RegisterAggregate(f *AggregateFunc) error {
	if f.err != nil {
		return f.err
	}
	return s.engine.RegisterAggregate(f.aggregate)
}

// aggregation is an [Aggregation], and the way between its Go values and vectors.
type aggregation[In, State, Out any] struct {
	Aggregation[In, State, Out]
	name          string
	state, result encoder
	decodeState   decoder
	decodeValue   decoder // set when it is bound
}

func defineAggregation[In, State, Out any](name string, a Aggregation[In, State, Out]) (d aggregation[In, State, Out], err error) {
	d.Aggregation, d.name = a, name
	if name == "" || a.Add == nil || a.Merge == nil || a.Result == nil {
		return d, errors.New("it needs a name, and Add, Merge and Result")
	}
	if d.result, err = newEncoder(reflect.TypeFor[Out]()); err != nil {
		return d, fmt.Errorf("its result: %w", err)
	}
	if d.state, err = newEncoder(reflect.TypeFor[State]()); err == nil {
		d.decodeState, err = newDecoder(d.state.t, reflect.TypeFor[State]())
	}
	if err != nil {
		return d, fmt.Errorf("its state: %w", err)
	}
	return d, nil
}

func (d aggregation[In, State, Out]) bind(args []function.Arg) (_ function.BoundAggregate, err error) {
	if len(args) != 1 {
		return function.BoundAggregate{}, fmt.Errorf("takes 1 argument, not %d", len(args))
	}
	d.decodeValue, err = newDecoder(args[0].Type, reflect.TypeFor[In]())
	return function.BoundAggregate{
		Args: function.Types(args), Result: d.result.t, State: []types.Type{d.state.t},
		New: func(account *memory.Account) function.Accumulator {
			return &goAccumulator[In, State, Out]{aggregation: d, account: account}
		},
	}, err
}

// goAccumulator keeps its states on Go's heap. It counts their own size, and cannot see what they point to.
type goAccumulator[In, State, Out any] struct {
	aggregation[In, State, Out]
	account *memory.Account
	states  []State
}

func (a *goAccumulator[In, State, Out]) Resize(groups int) {
	before := cap(a.states)
	if groups == 0 {
		a.states = nil
	}
	a.states = slices.Grow(a.states, groups-len(a.states))[:groups]
	a.account.Charge((cap(a.states) - before) * int(reflect.TypeFor[State]().Size()))
}

func (a *goAccumulator[In, State, Out]) Release() { a.Resize(0) }

func (a *goAccumulator[In, State, Out]) Update(groups []uint32, _ int, args []*vector.Vector) error {
	return a.blame(func() error { return feed(a.states, groups, args[0], a.decodeValue, a.Add) })
}

func (a *goAccumulator[In, State, Out]) Merge(groups []uint32, state []*vector.Vector) error {
	return a.blame(func() error { return feed(a.states, groups, state[0], a.decodeState, a.Aggregation.Merge) })
}

// feed passes each row of v, as a Go value, to take with its group's state.
func feed[State, T any](states []State, groups []uint32, v *vector.Vector, decode decoder, take func(*State, T)) error {
	var value T
	dst, takesNull := reflect.ValueOf(&value).Elem(), holdsNull(reflect.TypeFor[T]())
	for row := range v.Len {
		if v.IsNull(row) && !takesNull {
			continue
		}
		if err := decode(dst, v, row); err != nil {
			return err
		}
		if groups == nil {
			take(&states[0], value)
		} else {
			take(&states[groups[row]], value)
		}
	}
	return nil
}

func (a *goAccumulator[In, State, Out]) Export(first int, state []*vector.Vector) error {
	return a.blame(func() error { return a.state.encodeAll(state[0], 0, reflect.ValueOf(a.states[first:][:state[0].Len])) })
}

func (a *goAccumulator[In, State, Out]) Finalize(first int, result *vector.Vector) error {
	return a.blame(func() error {
		results := make([]Out, result.Len)
		for i := range results {
			results[i] = a.Result(a.states[first+i])
		}
		return a.result.encodeAll(result, 0, reflect.ValueOf(results))
	})
}

// blame runs work, and says that its error or panic is the aggregate's.
func (a *goAccumulator[In, State, Out]) blame(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n\n%s", p, debug.Stack())
		}
		if err != nil {
			err = fmt.Errorf("aggregate %q: %w", a.name, err)
		}
	}()
	return work()
}
