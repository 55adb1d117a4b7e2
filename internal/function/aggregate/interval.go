package aggregate

import (
	"errors"
	"math"
	"math/big"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// intervalTotal is a count of intervals and the sums of their months, days and nanoseconds.
type intervalTotal struct {
	parts [3]types.Int128
	count int64
}

var errIntervalOverflow = errors.New("the result is too long for an INTERVAL")

func (t *intervalTotal) add(o intervalTotal) {
	for i, part := range o.parts {
		t.parts[i] = t.parts[i].Add(part)
	}
	t.count += o.count
}

func (t intervalTotal) sum() (types.Duration, error)     { return t.dividedBy(1) }
func (t intervalTotal) average() (types.Duration, error) { return t.dividedBy(t.count) }

// dividedBy passes what is left of each part down to the next, as PostgreSQL does.
func (t intervalTotal) dividedBy(n int64) (types.Duration, error) {
	var parts [3]big.Int
	var rest big.Int
	for i, perLarger := range [...]int64{0, 30, types.NanosPerDay} {
		part := parts[i].Add(t.parts[i].Big(), rest.Mul(&rest, big.NewInt(perLarger)))
		part.QuoRem(part, big.NewInt(n), &rest)
	}
	months, days, nanos := &parts[0], &parts[1], &parts[2]
	if !nanos.IsInt64() { // only 292 years, so an equal interval in days is better than an error
		wholeDays, _ := new(big.Int).QuoRem(nanos, big.NewInt(types.NanosPerDay), &rest)
		days, nanos = days.Add(days, wholeDays), &rest
	}
	if !isInt32(months) || !isInt32(days) {
		return types.Duration{}, errIntervalOverflow
	}
	return types.Duration{Months: int32(months.Int64()), Days: int32(days.Int64()), Nanos: nanos.Int64()}, nil
}

func isInt32(n *big.Int) bool {
	return n.IsInt64() && math.MinInt32 <= n.Int64() && n.Int64() <= math.MaxInt32
}

func bindIntervals(arg types.Type, result func(intervalTotal) (types.Duration, error)) function.BoundAggregate {
	part := types.Decimal(types.MaxPrecision, 0)
	return bound(arg, types.Interval, []types.Type{part, part, part, types.Int64}, func(account *memory.Account) function.Accumulator {
		return &intervalTotals{states: states[intervalTotal]{account: account}, result: result}
	})
}

type intervalTotals struct {
	states[intervalTotal]
	nonNull nonNull[types.Duration]
	result  func(intervalTotal) (types.Duration, error)
}

func (a *intervalTotals) Update(groups []uint32, _ int, args []*vector.Vector) error {
	groups, values := a.nonNull.rows(groups, args[0])
	for row, d := range values {
		a.array.Items[groupOf(groups, row)].add(intervalTotal{[3]types.Int128{widen(d.Months), widen(d.Days), widen(d.Nanos)}, 1})
	}
	return nil
}

func (a *intervalTotals) Merge(groups []uint32, state []*vector.Vector) error {
	for row, count := range elements[int64](state[3]) {
		t := intervalTotal{count: count}
		for i := range t.parts {
			t.parts[i] = elements[types.Int128](state[i])[row]
		}
		a.array.Items[groupOf(groups, row)].add(t)
	}
	return nil
}

func (a *intervalTotals) Export(first int, state []*vector.Vector) error {
	for row, t := range a.window(first, state[0]) {
		for i, part := range t.parts {
			elements[types.Int128](state[i])[row] = part
		}
		elements[int64](state[3])[row] = t.count
	}
	return nil
}

func (a *intervalTotals) Finalize(first int, result *vector.Vector) (err error) {
	out := elements[types.Duration](result)
	for row, t := range a.window(first, result) {
		if t.count == 0 {
			result.SetNull(row)
		} else if out[row], err = a.result(t); err != nil {
			return err
		}
	}
	return nil
}
