package aggregate

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// choice says which of a group's values to keep. It is the sign of the order that a value must have,
// against the one that is kept, to replace it.
type choice int

const (
	least    choice = -1
	earliest choice = 0
	greatest choice = 1
)

func (c choice) prefers(order int) bool { return order*int(c) > 0 }

// chooser keeps one value for each group.
type chooser interface {
	Resize(groups int)
	Release()
	Finalize(first int, result *vector.Vector) error
	offer(groups []uint32, values *vector.Vector)
}

// choosing is the accumulator of a chooser: its exported state is the value so far, and merging offers it again.
type choosing struct{ chooser }

func (c choosing) Update(groups []uint32, _ int, args []*vector.Vector) error {
	return c.Merge(groups, args)
}

func (c choosing) Merge(groups []uint32, state []*vector.Vector) error {
	c.offer(groups, state[0])
	return nil
}

func (c choosing) Export(first int, state []*vector.Vector) error { return c.Finalize(first, state[0]) }

func (c choice) bind(t types.Type) (function.BoundAggregate, error) {
	call := bound(t, t, []types.Type{t}, func(account *memory.Account) function.Accumulator {
		return choosing{c.newChooser(t, account)}
	})
	call.IgnoresRepeats = true
	return call, nil
}

func (c choice) bindBool(t types.Type) (function.BoundAggregate, error) {
	if orIfNull(t, types.Bool).Kind != types.KindBool {
		return function.BoundAggregate{}, fmt.Errorf("takes booleans, not %s", t)
	}
	return c.bind(types.Bool)
}

func (c choice) newChooser(t types.Type, account *memory.Account) chooser {
	switch layout := t.Layout(); {
	case t.IsNested():
		return &nestedChooser{account: account, choice: c}
	case layout == types.LayoutView:
		return &textChooser{states: states[vector.View]{account: account}, choice: c}
	case layout == types.LayoutInt128:
		return newFixedChooser(c, account, types.Int128.Compare)
	case layout == types.LayoutInterval:
		return newFixedChooser(c, account, types.Duration.Compare)
	case layout.Width() == 1:
		return newNumberChooser[uint8](c, t, account)
	case layout.Width() == 2:
		return newNumberChooser[uint16](c, t, account)
	case layout.Width() == 4:
		return newNumberChooser[uint32](c, t, account)
	}
	return newNumberChooser[uint64](c, t, account)
}

// chosen is a group's value, if it has one.
type chosen[T any] struct {
	value T
	seen  bool
}

// fixedChooser chooses among values of a fixed width by calling a comparison, which earliest does not need.
type fixedChooser[T any] struct {
	states[chosen[T]]
	nonNull nonNull[T]
	choice  choice
	compare func(a, b T) int
}

func newFixedChooser[T any](c choice, account *memory.Account, compare func(a, b T) int) *fixedChooser[T] {
	return &fixedChooser[T]{states: states[chosen[T]]{account: account}, choice: c, compare: compare}
}

func (c *fixedChooser[T]) offer(groups []uint32, v *vector.Vector) {
	groups, values := c.nonNull.rows(groups, v)
	items := c.array.Items
	for row, value := range values {
		kept := &items[groupOf(groups, row)]
		if !kept.seen || c.choice != earliest && c.choice.prefers(c.compare(value, kept.value)) {
			*kept = chosen[T]{value, true}
		}
	}
}

func (c *fixedChooser[T]) Finalize(first int, result *vector.Vector) error {
	out := elements[T](result)
	for row, kept := range c.window(first, result) {
		out[row] = kept.value
		if !kept.seen {
			result.SetNull(row)
		}
	}
	return nil
}
