package types

import "cmp"

// Duration is a value of the interval type, laid out as Arrow's month-day-nanosecond intervals are.
// Its parts stay apart because the lengths of months and days depend on where they are added.
type Duration struct {
	Months, Days int32
	Nanos        int64
}

// NanosPerDay is the length of a day without a clock change.
const NanosPerDay = 24 * 60 * 60 * 1_000_000_000

// Length gives the duration as whole days and a remainder that is never negative, taking a month as
// 30 days. As in PostgreSQL, intervals of the same length are equal.
func (d Duration) Length() (days, nanos int64) {
	days, nanos = int64(d.Months)*30+int64(d.Days)+d.Nanos/NanosPerDay, d.Nanos%NanosPerDay
	if nanos < 0 {
		return days - 1, nanos + NanosPerDay
	}
	return days, nanos
}

// Compare orders durations by their [Duration.Length].
func (d Duration) Compare(o Duration) int {
	days, nanos := d.Length()
	otherDays, otherNanos := o.Length()
	return cmp.Or(cmp.Compare(days, otherDays), cmp.Compare(nanos, otherNanos))
}
