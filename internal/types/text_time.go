package types

import (
	"bytes"
	"strconv"
)

// appendCalendar appends a date or timestamp as PostgreSQL writes it, or else strictly as ISO 8601 does:
// with a T before the time, minutes in every offset, and a sign in place of BC.
func (v Value) appendCalendar(dst []byte, iso bool) []byte {
	clock, _ := v.Type.Clock() // under an unknown zone, UTC still shows the right instant
	wall := Wall{Days: v.Int()}
	if v.Type.Kind == KindTimestamp {
		wall = clock.Wall(v.Int())
	}
	date := CivilOf(wall.Days)
	year, era, separator := date.Year, "", byte(' ')
	switch {
	case iso && year < 0:
		dst, year = append(dst, '-'), -year
	case !iso && year <= 0:
		year, era = 1-year, " BC"
	}
	if iso {
		separator = 'T'
	}
	dst = appendPadded(dst, uint64(year), 4)
	dst = appendPair(appendPair(dst, '-', uint64(date.Month)), '-', uint64(date.Day))
	if v.Type.Kind == KindTimestamp {
		dst = appendTime(append(dst, separator), uint64(wall.Nanos))
	}
	if v.Type.Zone != "" {
		dst = appendOffset(dst, clock.Offset(v.Int()), iso)
	}
	return append(dst, era...)
}

// appendPair appends a separator and two digits.
func appendPair(dst []byte, separator byte, n uint64) []byte {
	return append(dst, separator, '0'+byte(n/10), '0'+byte(n%10))
}

func appendTime(dst []byte, nanos uint64) []byte {
	dst = appendPadded(dst, nanos/NanosPerHour, 2)
	dst = appendPair(appendPair(dst, ':', nanos/NanosPerMinute%60), ':', nanos/NanosPerSecond%60)
	return appendFraction(dst, nanos%NanosPerSecond)
}

func appendFraction(dst []byte, nanos uint64) []byte {
	if nanos == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), nanos, 9), "0")
}

func appendOffset(dst []byte, offset int64, withMinutes bool) []byte {
	sign, seconds := byte('+'), uint64(offset)
	if offset < 0 {
		sign, seconds = '-', -seconds
	}
	dst = appendPair(dst, sign, seconds/3600)
	if withMinutes || seconds%3600 != 0 {
		dst = appendPair(dst, ':', seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendPair(dst, ':', seconds%60)
	}
	return dst
}

// appendMagnitude appends a minus sign if n is negative, and returns the magnitude of n.
func appendMagnitude(dst []byte, n int64) ([]byte, uint64) {
	if n < 0 {
		return append(dst, '-'), -uint64(n)
	}
	return dst, uint64(n)
}

// appendCount appends n and its unit, unless n is zero.
func appendCount(dst []byte, n int64, unit string) []byte {
	if n == 0 {
		return dst
	}
	return append(strconv.AppendInt(dst, n, 10), unit...)
}

// appendText appends d in the form 1 year 2 months 3 days 04:05:06.
func (d Duration) appendText(dst []byte) []byte {
	for i, n := range [...]int32{d.Months / 12, d.Months % 12, d.Days} {
		unit := [...]string{" years ", " months ", " days "}[i]
		if n == 1 || n == -1 {
			unit = [...]string{" year ", " month ", " day "}[i]
		}
		dst = appendCount(dst, int64(n), unit)
	}
	if d.Nanos == 0 && d != (Duration{}) {
		return dst[:len(dst)-1]
	}
	return appendTime(appendMagnitude(dst, d.Nanos))
}

// appendISO appends d in the form P1Y2M3DT4H5M6S.
func (d Duration) appendISO(dst []byte) []byte {
	dst = appendCount(append(dst, 'P'), int64(d.Months/12), "Y")
	dst = appendCount(appendCount(dst, int64(d.Months%12), "M"), int64(d.Days), "D")
	if d.Nanos == 0 && d != (Duration{}) {
		return dst
	}
	dst = appendCount(append(dst, 'T'), d.Nanos/NanosPerHour, "H")
	dst = appendCount(dst, d.Nanos/NanosPerMinute%60, "M")
	if d.Nanos%NanosPerMinute == 0 && d.Nanos != 0 {
		return dst
	}
	dst, nanos := appendMagnitude(dst, d.Nanos%NanosPerMinute)
	return append(appendFraction(appendPadded(dst, nanos/NanosPerSecond, 1), nanos%NanosPerSecond), 'S')
}
