package types

// Lengths of time that never vary.
const (
	NanosPerSecond = 1_000_000_000
	NanosPerMinute = 60 * NanosPerSecond
	NanosPerHour   = 60 * NanosPerMinute
	SecondsPerDay  = 24 * 60 * 60
)

// The Gregorian calendar repeats every era of 400 years. Its arithmetic is simplest in years that begin
// in March, which puts the leap day last, and counted from so long ago that nothing is negative.
const (
	daysPerEra  = 146097
	erasToYear0 = 1 << 30                         // more than a timestamp in seconds can reach
	daysTo1970  = erasToYear0*daysPerEra + 719468 // the latter from 1 March of year 0
)

// Civil is a date in the proleptic Gregorian calendar. Year 0 is 1 BC.
type Civil struct{ Year, Month, Day int64 }

// marchYear splits a day into a year that begins in March, and the days since its beginning.
func marchYear(days int64) (year int64, day uint32) {
	quarterDays := 4*uint64(days+daysTo1970) + 3
	century, inCentury := quarterDays/daysPerEra, uint32(quarterDays%daysPerEra)|3
	return int64(100*century) + int64(inCentury/1461) - 400*erasToYear0, inCentury % 1461 / 4
}

// marchToJanuary is the number of days from 1 March to 1 January.
const marchToJanuary = 306

// YearOf returns the year of the day that is so many after 1970-01-01.
func YearOf(days int64) int64 {
	year, day := marchYear(days)
	return year + int64((day+512-marchToJanuary)>>9) // one more from January on, without a branch
}

// CivilOf returns the date that is so many days after 1970-01-01.
func CivilOf(days int64) Civil {
	year, day := marchYear(days)
	month := (5*day + 2) / 153 // from March on, every five months have 153 days
	late := int64(month+6) >> 4
	return Civil{year + late, int64(month) + 3 - 12*late, int64(day-(153*month+2)/5) + 1}
}

// Days returns the number of days from 1970-01-01 to c.
func (c Civil) Days() int64 {
	year, month := uint64(c.Year+400*erasToYear0), uint64(c.Month+9)%12
	if c.Month <= 2 {
		year--
	}
	return int64(365*year+year/4-year/100+year/400+(153*month+2)/5) + c.Day - 1 - daysTo1970
}

// Valid reports whether c is a day of the calendar.
func (c Civil) Valid() bool {
	return 1 <= c.Month && c.Month <= 12 && 1 <= c.Day && c.Day <= c.monthLength()
}

func (c Civil) monthLength() int64 {
	if c.Month == 2 && c.Year%4 == 0 && (c.Year%100 != 0 || c.Year%400 == 0) {
		return 29
	}
	return [...]int64{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[c.Month-1]
}

// AddMonths moves c by whole months, to the end of the month where that has no such day.
func (c Civil) AddMonths(months int64) Civil {
	years, month := FloorDivMod(c.Month-1+months, 12)
	c.Year, c.Month = c.Year+years, month+1
	c.Day = min(c.Day, c.monthLength())
	return c
}

// FloorDivMod divides by a positive number, rounding down, so that the remainder is never negative.
func FloorDivMod(a, b int64) (quo, rem int64) {
	quo, rem = a/b, a%b
	return quo + rem>>63, rem + rem>>63&b
}
