package aggregate

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func bindCount(args []function.Arg) (function.BoundAggregate, error) {
	if len(args) > 1 {
		return function.BoundAggregate{}, fmt.Errorf("takes 1 argument or *, not %d arguments", len(args))
	}
	call := function.BoundAggregate{Result: types.Int64, State: []types.Type{types.Int64}, New: newCounter}
	for _, arg := range args {
		call.Args = append(call.Args, arg.Type)
	}
	return call, nil
}

// counter counts rows, or with an argument those where it is not NULL.
type counter struct {
	states[int64]
	nonNull nonNull[struct{}]
}

func newCounter(account *memory.Account) function.Accumulator {
	return &counter{states: states[int64]{account: account}}
}

func (c *counter) Update(groups []uint32, rows int, args []*vector.Vector) error {
	if len(args) > 0 {
		groups, rows = c.nonNull.groupsOf(groups, args[0])
	}
	counts := c.array.Items
	switch {
	case groups == nil:
		counts[0] += int64(rows)
	case lanesPay(len(counts), rows):
		countInLanes(counts, groups[:rows])
	default:
		for _, group := range groups[:rows] {
			counts[group]++
		}
	}
	return nil
}

func countInLanes(counts []int64, groups []uint32) {
	var partial lanes[int64]
	for row := 0; row < len(groups)-3; row += laneCount {
		*partial.at(groups[row], 0)++
		*partial.at(groups[row+1], 1)++
		*partial.at(groups[row+2], 2)++
		*partial.at(groups[row+3], 3)++
	}
	for _, group := range groups[len(groups)&^3:] {
		counts[group]++
	}
	for group := range counts {
		for _, n := range partial.of(group) {
			counts[group] += n
		}
	}
}

func (c *counter) Merge(groups []uint32, state []*vector.Vector) error {
	counts := c.array.Items
	for row, n := range elements[int64](state[0]) {
		counts[groupOf(groups, row)] += n
	}
	return nil
}

func (c *counter) Export(first int, state []*vector.Vector) error { return c.Finalize(first, state[0]) }

func (c *counter) Finalize(first int, result *vector.Vector) error {
	copy(elements[int64](result), c.window(first, result))
	return nil
}
