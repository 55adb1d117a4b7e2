package aggregate

import (
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// numberChooser finds the least or greatest of values that fit a word. It turns each into an unsigned key
// of the same width, such that the greatest key wins. One loop then serves every type and both
// directions, and a new state's zero key loses to all others.
type numberChooser[U types.Unsigned] struct {
	*fixedChooser[U]
	flip     U   // the bits of a value to invert: the sign, and all of them again for least
	infinity U   // as bits, if the values are floats
	ordered  []U // scratch: floats as signed integers of the same order
}

func newNumberChooser[U types.Unsigned](c choice, t types.Type, account *memory.Account) chooser {
	fixed := newFixedChooser[U](c, account, nil)
	if c == earliest {
		return fixed
	}
	n := &numberChooser[U]{fixedChooser: fixed}
	if !t.IsUnsigned() {
		n.flip = signBit[U]()
	}
	if c == least {
		n.flip = ^n.flip
	}
	switch t.Kind {
	case types.KindFloat32:
		n.infinity = U(math.Float32bits(float32(math.Inf(1))))
	case types.KindFloat64:
		n.infinity = U(math.Float64bits(math.Inf(1)))
	}
	return n
}

func signBit[U types.Unsigned]() U { return ^(^U(0) >> 1) }

// mirror turns the bits of a float into a signed integer of the same order, and back.
func mirror[U types.Unsigned](word U) U { return word ^ -(word/signBit[U]())>>1 }

func (c *numberChooser[U]) orderFloats(values []U) []U {
	c.ordered = slices.Grow(c.ordered[:0], len(values))[:len(values)]
	ordered, infinity := c.ordered, c.infinity
	for row, value := range values {
		if magnitude := value &^ signBit[U](); magnitude > infinity {
			value = magnitude // NaN is greatest whatever its sign
		}
		ordered[row] = mirror(value)
	}
	return ordered
}

func (c *numberChooser[U]) offer(groups []uint32, v *vector.Vector) {
	groups, values := c.nonNull.rows(groups, v)
	if c.infinity != 0 {
		values = c.orderFloats(values)
	}
	items, flip := c.array.Items, c.flip
	switch {
	case len(values) == 0:
	case groups == nil:
		items[0] = chosen[U]{greatestKey(items[0].value, values, flip), true}
	case len(items) <= laneGroups: // a new winner is soon rare, and not storing beats waiting for stores
		groups = groups[:len(values)]
		for row, value := range values {
			if kept := &items[groups[row]]; value^flip > kept.value || !kept.seen {
				*kept = chosen[U]{value ^ flip, true}
			}
		}
	default:
		raiseKeys(items, groups, values, flip)
	}
}

// Keys are compared as uint64 because bytes have no conditional move.

func greatestKey[U types.Unsigned](key U, values []U, flip U) U {
	if words, ok := any(values).([]uint32); ok {
		return max(key, U(kernel.MaxFlipped(words, uint32(flip))))
	}
	even, odd := uint64(key), uint64(values[0]^flip)
	for values = values[len(values)%2:]; len(values) >= 2; values = values[2:] {
		even, odd = max(even, uint64(values[0]^flip)), max(odd, uint64(values[1]^flip))
	}
	return U(max(even, odd))
}

func raiseKeys[U types.Unsigned](items []chosen[U], groups []uint32, values []U, flip U) {
	groups = groups[:len(values)]
	for row, value := range values {
		kept := &items[groups[row]]
		kept.value, kept.seen = U(max(uint64(kept.value), uint64(value^flip))), true
	}
}

func (c *numberChooser[U]) Finalize(first int, result *vector.Vector) error {
	err := c.fixedChooser.Finalize(first, result)
	out := elements[U](result)
	for row := range out {
		out[row] ^= c.flip
		if c.infinity != 0 {
			out[row] = mirror(out[row])
		}
		if result.IsNull(row) {
			out[row] = 0 // a flipped zero is no valid boolean
		}
	}
	return err
}
