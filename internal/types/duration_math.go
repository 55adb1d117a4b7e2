package types

import "math"

// DaysPerMonth is the length of a month that has no place in the calendar.
const DaysPerMonth = 30

func narrowDuration(months, days, nanos Int128) (Duration, bool) {
	least, greatest := Int128From(math.MinInt32), Int128From(math.MaxInt32)
	return Duration{int32(months.Lo), int32(days.Lo), int64(nanos.Lo)},
		months.Between(least, greatest) && days.Between(least, greatest) && nanos.IsInt64()
}

// Add returns d+o, part by part, and whether that is in range.
func (d Duration) Add(o Duration) (Duration, bool) {
	return narrowDuration(Int128From(int64(d.Months)+int64(o.Months)), Int128From(int64(d.Days)+int64(o.Days)),
		Int128From(d.Nanos).Add(Int128From(o.Nanos)))
}

// Times returns d*n, part by part, and whether that is in range.
func (d Duration) Times(n int64) (Duration, bool) {
	return narrowDuration(Mul64(int64(d.Months), n), Mul64(int64(d.Days), n), Mul64(d.Nanos, n))
}

// Scale returns d*factor/divisor, and whether that is in range. As in PostgreSQL, a fraction of a month
// becomes days and a fraction of a day becomes time. The time is rounded to microseconds, unless d is finer.
func (d Duration) Scale(factor, divisor float64) (Duration, bool) {
	const micro = 1e6
	months, monthPart := math.Modf(float64(d.Months) * factor / divisor)
	days, dayPart := math.Modf(float64(d.Days) * factor / divisor)
	monthDays, monthDayPart := math.Modf(math.Round(monthPart*DaysPerMonth*micro) / micro)
	carry, dayPart := math.Modf(dayPart + monthDayPart)
	days += monthDays + carry
	grain := Micro.Nanos()
	if d.Nanos%grain != 0 {
		grain = 1
	}
	grains := math.RoundToEven(float64(d.Nanos/grain)*factor/divisor + float64(dayPart*float64(NanosPerDay/grain)))
	if !(max(math.Abs(months), math.Abs(days), math.Abs(grains)) < math.MaxInt64) { // also when one is NaN
		return Duration{}, false
	}
	return narrowDuration(Int128From(int64(months)), Int128From(int64(days)), Mul64(int64(grains), grain))
}
