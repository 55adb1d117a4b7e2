package aggregate

import (
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// floatTotal is a count of floats and their sum, whose last digits depend on the order of the additions.
type floatTotal struct {
	value float64
	count int64
}

func (t *floatTotal) add(value float64, count int64) { t.value, t.count = t.value+value, t.count+count }

func (t floatTotal) sum() float64     { return t.value }
func (t floatTotal) average() float64 { return t.value / float64(t.count) }

func bindFloats(arg types.Type, result func(floatTotal) float64) function.BoundAggregate {
	narrow := arg.Kind == types.KindFloat32
	return bound(arg, types.Float64, []types.Type{types.Float64, types.Int64}, func(account *memory.Account) function.Accumulator {
		base := states[floatTotal]{account: account}
		if narrow {
			return &floatTotals[float32]{states: base, result: result}
		}
		return &floatTotals[float64]{states: base, result: result}
	})
}

type floatTotals[T types.Float] struct {
	states[floatTotal]
	nonNull nonNull[T]
	result  func(floatTotal) float64
}

func (a *floatTotals[T]) Update(groups []uint32, _ int, args []*vector.Vector) error {
	groups, values := a.nonNull.rows(groups, args[0])
	items := a.array.Items
	switch {
	case groups == nil:
		items[0].add(sumFloats(values), int64(len(values)))
	case lanesPay(len(items), len(values)):
		addFloatsInLanes(items, groups, values)
	default:
		groups = groups[:len(values)]
		for row, value := range values {
			items[groups[row]].add(float64(value), 1)
		}
	}
	return nil
}

// sumFloats keeps four sums, because each addition takes several cycles.
func sumFloats[T types.Float](values []T) float64 {
	var a, b, c, d float64
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+float64(values[0]), b+float64(values[1]), c+float64(values[2]), d+float64(values[3])
	}
	for _, value := range values {
		a += float64(value)
	}
	return (a + b) + (c + d)
}

func addFloatsInLanes[T types.Float](items []floatTotal, groups []uint32, values []T) {
	var partial lanes[floatTotal]
	groups = groups[:len(values)]
	for row, value := range values {
		partial.at(groups[row], row).add(float64(value), 1)
	}
	for group := range items {
		for _, lane := range partial.of(group) {
			items[group].add(lane.value, lane.count)
		}
	}
}

func (a *floatTotals[T]) Merge(groups []uint32, state []*vector.Vector) error {
	counts := elements[int64](state[1])
	for row, value := range elements[float64](state[0]) {
		a.array.Items[groupOf(groups, row)].add(value, counts[row])
	}
	return nil
}

func (a *floatTotals[T]) Export(first int, state []*vector.Vector) error {
	values, counts := elements[float64](state[0]), elements[int64](state[1])
	for row, t := range a.window(first, state[0]) {
		values[row], counts[row] = t.value, t.count
	}
	return nil
}

func (a *floatTotals[T]) Finalize(first int, result *vector.Vector) error {
	out := elements[float64](result)
	for row, t := range a.window(first, result) {
		out[row] = a.result(t)
		if t.count == 0 {
			result.SetNull(row)
		}
	}
	return nil
}
