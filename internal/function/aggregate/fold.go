package aggregate

import (
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// fold is an aggregate whose state S is a small value without pointers, which is exported as its bytes.
type fold[S, R any] struct {
	// adder returns the function that adds a row of args to a state. It is not called for a row with a NULL.
	adder  func(args []*vector.Vector) func(state *S, row int)
	merge  func(state, other *S)
	result func(state *S) (value R, ok bool)
}

func (f fold[S, R]) bind(result types.Type, args ...types.Type) function.BoundAggregate {
	return function.BoundAggregate{Args: args, Result: result, State: []types.Type{types.Binary}, New: func(account *memory.Account) function.Accumulator {
		return &folding[S, R]{fold: f, states: states[S]{account: account}}
	}}
}

type folding[S, R any] struct {
	fold[S, R]
	states[S]
}

func (f *folding[S, R]) Update(groups []uint32, rows int, args []*vector.Vector) error {
	add, items := f.adder(args), f.array.Items
	for row := range rows {
		if !anyNull(args, row) {
			add(&items[groupOf(groups, row)], row)
		}
	}
	return nil
}

func anyNull(args []*vector.Vector, row int) bool {
	for _, v := range args {
		if v.Nulls != nil && v.Nulls[row] {
			return true
		}
	}
	return false
}

func bytesOf[S any](state *S) []byte { return vector.BytesOf(unsafe.Slice(state, 1)) }

func (f *folding[S, R]) Export(first int, state []*vector.Vector) error {
	for row, items := 0, f.window(first, state[0]); row < len(items); row++ {
		state[0].SetBytes(row, bytesOf(&items[row]))
	}
	return nil
}

func (f *folding[S, R]) Merge(groups []uint32, state []*vector.Vector) error {
	other := new(S)
	for row := range state[0].Len {
		copy(bytesOf(other), state[0].Bytes(row))
		f.merge(&f.array.Items[groupOf(groups, row)], other)
	}
	return nil
}

func (f *folding[S, R]) Finalize(first int, result *vector.Vector) error {
	out, items := elements[R](result), f.window(first, result)
	for row := range items {
		var ok bool
		if out[row], ok = f.result(&items[row]); !ok {
			result.SetNull(row)
		}
	}
	return nil
}

// reduction is the fold that combines values with one associative operator.
func reduction[T any](combine func(a, b T) T) fold[chosen[T], T] {
	add := func(state *chosen[T], value T) {
		if state.seen {
			value = combine(state.value, value)
		}
		*state = chosen[T]{value, true}
	}
	return fold[chosen[T], T]{
		adder: func(args []*vector.Vector) func(*chosen[T], int) {
			values := elements[T](args[0])
			return func(state *chosen[T], row int) { add(state, values[row]) }
		},
		merge: func(state, other *chosen[T]) {
			if other.seen {
				add(state, other.value)
			}
		},
		result: func(state *chosen[T]) (T, bool) { return state.value, state.seen },
	}
}
