package cast

import (
	"errors"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// planTemporal converts among dates, times, timestamps and intervals. Between two zones a timestamp keeps
// its instant. Otherwise it keeps what the clock in its type's zone shows.
func planTemporal(from, to types.Type) (conversion, error) {
	source, errFrom := from.Clock()
	target, errTo := to.Clock()
	if err := errors.Join(errFrom, errTo); err != nil {
		return conversion{}, err
	}
	type kinds = [2]types.Kind
	switch (kinds{from.Kind, to.Kind}) {
	case kinds{types.KindDate, types.KindTimestamp}:
		return dateToTimestamp(target), nil
	case kinds{types.KindTimestamp, types.KindDate}:
		return conversion{canFail: from.Unit < types.Micro, run: each(func(t int64) (int32, bool) {
			days := source.Wall(t).Days
			return int32(days), int64(int32(days)) == days
		})}, nil
	case kinds{types.KindTimestamp, types.KindTimestamp}, kinds{types.KindTime, types.KindTime}:
		if from.Zone != "" && to.Zone != "" {
			source, target = types.Clock{Unit: from.Unit}, types.Clock{Unit: to.Unit}
		}
		return changeClock(source, target, from.Kind), nil
	case kinds{types.KindTimestamp, types.KindTime}:
		return conversion{run: each(func(t int64) (int64, bool) {
			return target.Timestamp(types.Wall{Nanos: source.Wall(t).Nanos})
		})}, nil
	case kinds{types.KindTime, types.KindInterval}:
		return conversion{lossless: true, run: each(func(t int64) (types.Duration, bool) {
			return types.Duration{Nanos: t * from.Unit.Nanos()}, true
		})}, nil
	case kinds{types.KindInterval, types.KindTime}:
		return conversion{run: each(func(d types.Duration) (int64, bool) {
			_, nanos := d.Length()
			return target.Timestamp(types.Wall{Nanos: nanos})
		})}, nil
	}
	return conversion{}, errNoCast
}

func dateToTimestamp(target types.Clock) conversion {
	c := conversion{canFail: target.Unit >= types.Micro, lossless: target.IsUTC()}
	if !target.IsUTC() {
		c.run = each(func(days int32) (int64, bool) { return target.Timestamp(types.Wall{Days: int64(days)}) })
		return c
	}
	perDay := types.SecondsPerDay * target.Unit.PerSecond()
	c.run = func(dst, src *vector.Vector) {
		in := vector.Values[int32](src)
		out := vector.Values[int64](dst)[:len(in)]
		for i, days := range in {
			t := types.Mul64(int64(days), perDay)
			if out[i] = int64(t.Lo); !t.IsInt64() {
				dst.SetNull(i)
			}
		}
	}
	return c
}

func changeClock(source, target types.Clock, kind types.Kind) conversion {
	if source == target {
		return conversion{run: relabel, lossless: true}
	}
	shifts := !source.IsUTC() || !target.IsUTC()
	return conversion{
		run:      each(func(t int64) (int64, bool) { return target.Timestamp(source.Wall(t)) }),
		canFail:  kind == types.KindTimestamp && (target.Unit > source.Unit || shifts && target.Unit == source.Unit),
		lossless: !shifts && target.Unit > source.Unit,
	}
}
