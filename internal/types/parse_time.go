package types

import (
	"math"
	"strings"
)

// moment is what the text of a date, time or timestamp says.
type moment struct {
	Wall
	offset    int64 // seconds ahead of UTC
	hasOffset bool
	zone      string
}

// parseMoment reads a date, time or timestamp. As in PostgreSQL, what the type has no use for is ignored.
func parseMoment(text string, t Type) (int64, error) {
	colon := strings.IndexByte(text, ':')
	m, err := scanMoment(text, t.Kind != KindTime || colon > 2)
	if err != nil {
		return 0, err
	}
	clock := Clock{Unit: t.Unit}
	if m.zone != "" {
		if clock, err = (Type{Unit: t.Unit, Zone: m.zone}).Clock(); err != nil {
			return 0, err
		}
	}
	switch {
	case t.Kind == KindDate && int64(int32(m.Days)) != m.Days:
		return 0, ErrRange
	case t.Kind == KindDate:
		return m.Days, nil
	case t.Kind == KindTime:
		m.Days, clock.zone = 0, nil
	case t.Zone == "":
		clock.zone = nil
	case m.hasOffset:
		m.Nanos -= m.offset * NanosPerSecond
	case m.zone == "":
		if clock, err = t.Clock(); err != nil {
			return 0, err
		}
	}
	n, ok := clock.Timestamp(m.Wall)
	if !ok {
		return 0, ErrRange
	}
	return n, nil
}

func scanMoment(text string, hasDate bool) (m moment, err error) {
	text, bc := strings.CutSuffix(text, " BC")
	s := scanner{text}
	if hasDate {
		if m.Days, err = s.date(bc); err != nil || s.rest == "" {
			return m, err
		}
		if !s.accept("T") && !s.accept(" ") {
			return m, ErrSyntax
		}
		s.skipSpaces()
	}
	if m.Nanos, err = s.time(); err != nil {
		return m, err
	}
	if m.Nanos > NanosPerDay {
		return m, ErrRange
	}
	s.skipSpaces()
	if s.rest == "" {
		return m, nil
	}
	if first := s.rest[0] | ('a' - 'A'); len(s.rest) > 1 && 'a' <= first && first <= 'z' {
		m.zone = s.rest
		return m, nil
	}
	if m.offset, m.hasOffset = s.offset(); !m.hasOffset || s.rest != "" {
		return m, ErrSyntax
	}
	return m, nil
}

// date takes a date of the form 2025-10-26, and returns its number of days since 1970.
func (s *scanner) date(bc bool) (int64, error) {
	negative := s.sign()
	year, okYear := s.number(4, 12)
	okYear = okYear && s.accept("-")
	month, okMonth := s.number(1, 2)
	okMonth = okMonth && s.accept("-")
	day, okDay := s.number(1, 2)
	if !okYear || !okMonth || !okDay || negative && bc {
		return 0, ErrSyntax
	}
	date := Civil{year, month, day}
	switch {
	case negative:
		date.Year = -year
	case bc:
		date.Year = 1 - year
	}
	if !date.Valid() || year > 400*erasToYear0-1 {
		return 0, ErrRange
	}
	return date.Days(), nil
}

// time takes hours:minutes[:seconds[.fraction]], with any number of hours, and returns it in nanoseconds.
func (s *scanner) time() (int64, error) {
	hours, ok := s.number(1, MaxInt64Precision)
	ok = ok && s.accept(":")
	minutes, okMinutes := s.number(1, 2)
	seconds, okSeconds := int64(0), true
	var fraction Int128
	if s.accept(":") {
		if seconds, okSeconds = s.number(1, 2); s.accept(".") {
			fraction, _ = readDigits("", s.digits(), 9)
		}
	}
	if !ok || !okMinutes || !okSeconds {
		return 0, ErrSyntax
	}
	nanos := Mul64(hours, NanosPerHour).Add(Mul64(60*minutes+seconds, NanosPerSecond)).Add(fraction)
	if minutes > 59 || seconds > 60 || !nanos.IsInt64() { // a leap second runs on into the next minute
		return 0, ErrRange
	}
	return int64(nanos.Lo), nil
}

// offset takes Z, +05, +0530, +05:30 or +05:30:15, and returns it in seconds.
func (s *scanner) offset() (int64, bool) {
	if s.accept("Z") {
		return 0, true
	}
	negative := s.accept("-")
	if !negative && !s.accept("+") {
		return 0, false
	}
	var parts [3]int64
	before := len(s.rest)
	hours, ok := s.number(1, 4)
	if parts[0] = hours; before-len(s.rest) > 2 {
		parts[0], parts[1] = hours/100, hours%100
	} else {
		for i := 1; ok && i < len(parts) && s.accept(":"); i++ {
			parts[i], ok = s.number(2, 2)
		}
	}
	seconds := 3600*parts[0] + 60*parts[1] + parts[2]
	if negative {
		seconds = -seconds
	}
	return seconds, ok && parts[0] < 24 && parts[1] < 60 && parts[2] < 60
}

// UnitLength returns the length of the unit of time with the given lower-case name or abbreviation.
func UnitLength(name string) (Duration, bool) {
	switch name {
	case "millennium", "millenniums", "millennia":
		return Duration{Months: 12000}, true
	case "century", "centuries":
		return Duration{Months: 1200}, true
	case "decade", "decades":
		return Duration{Months: 120}, true
	case "year", "years", "yr", "yrs", "y":
		return Duration{Months: 12}, true
	case "quarter", "quarters":
		return Duration{Months: 3}, true
	case "month", "months", "mon", "mons":
		return Duration{Months: 1}, true
	case "week", "weeks", "w":
		return Duration{Days: 7}, true
	case "day", "days", "d":
		return Duration{Days: 1}, true
	case "hour", "hours", "hr", "hrs", "h":
		return Duration{Nanos: NanosPerHour}, true
	case "minute", "minutes", "min", "mins", "m":
		return Duration{Nanos: NanosPerMinute}, true
	case "second", "seconds", "sec", "secs", "s":
		return Duration{Nanos: NanosPerSecond}, true
	case "millisecond", "milliseconds", "msec", "msecs", "ms":
		return Duration{Nanos: 1e6}, true
	case "microsecond", "microseconds", "usec", "usecs", "us":
		return Duration{Nanos: 1e3}, true
	case "nanosecond", "nanoseconds", "ns":
		return Duration{Nanos: 1}, true
	}
	return Duration{}, false
}

// parseInterval reads quantities and their units, perhaps with a time and "ago", or an ISO 8601 duration.
func parseInterval(text string) (total Duration, err error) {
	text, ago := strings.CutSuffix(strings.ToLower(text), " ago")
	s := scanner{strings.TrimPrefix(text, "@")}
	iso := s.accept("p")
	inDate := iso // where m stands for months
	for first := true; first || s.rest != ""; first = false {
		s.skipSpaces()
		if iso && s.accept("t") {
			inDate = false
		}
		part, err := s.intervalPart(iso, inDate)
		if err != nil {
			return total, err
		}
		var ok bool
		if total, ok = total.Add(part); !ok {
			return total, ErrRange
		}
	}
	if ago {
		return total.times(-1, 0)
	}
	return total, nil
}

// intervalPart takes a time, or a quantity and its unit. The last quantity may have none, and is then seconds.
func (s *scanner) intervalPart(iso, inDate bool) (Duration, error) {
	sign := int64(1)
	if s.sign() {
		sign = -1
	}
	start := *s
	whole, fraction := s.digits(), ""
	if s.accept(":") {
		*s = start
		nanos, err := s.time()
		return Duration{Nanos: sign * nanos}, err
	}
	if s.accept(".") {
		fraction = s.digits()
	}
	s.skipSpaces()
	name := s.span('a', 'z')
	if iso && len(name) == 2 && name[1] == 't' { // the T that opens the time, as in P1DT2H
		name, s.rest = name[:1], "t"+s.rest
	}
	switch {
	case name == "m" && inDate:
		name = "month"
	case name == "" && s.rest == "" && !iso:
		name = "second"
	}
	unit, ok := UnitLength(name)
	if !ok || whole == "" && fraction == "" {
		return Duration{}, ErrSyntax
	}
	count, ok := readDigits(whole, "", int64(len(whole)))
	if !ok || !count.IsInt64() {
		return Duration{}, ErrRange
	}
	part, _ := readDigits("", fraction, MaxInt64Precision)
	return unit.times(sign*int64(count.Lo), float64(sign)*part.Float64(MaxInt64Precision))
}

// times returns a unit multiplied by count+fraction. As in PostgreSQL, fractions of years stop at months.
func (d Duration) times(count int64, fraction float64) (Duration, error) {
	whole, okWhole := d.Times(count)
	var part Duration
	switch {
	case d.Months > 1:
		part.Months = int32(math.RoundToEven(float64(d.Months) * fraction))
	case d.Nanos != 0:
		part.Nanos = int64(math.Round(float64(d.Nanos) * fraction))
	default:
		part, _ = d.Scale(fraction, 1) // smaller than d, so in range
	}
	if sum, ok := whole.Add(part); ok && okWhole {
		return sum, nil
	}
	return Duration{}, ErrRange
}
