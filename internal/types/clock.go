package types

import (
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must work on machines that have no database of them
)

// Nanos returns how many nanoseconds make one unit.
func (u Unit) Nanos() int64 { return [...]int64{1e9, 1e6, 1e3, 1}[u] }

// Wall is what a calendar and a clock on the wall show.
type Wall struct {
	Days  int64 // since 1970-01-01
	Nanos int64 // since midnight
}

// Clock converts between the stored values of a timestamp type and the wall-clock time in its zone.
type Clock struct {
	Unit Unit
	zone *time.Location // nil when stored values are wall-clock times already
}

// zones holds the locations of the names that have been looked up and found.
var zones sync.Map

// Clock returns the clock of a time or timestamp type. The zone is an IANA name, or an ISO 8601 offset
// such as +05:30. If it is unknown, the error comes with a clock that shows UTC.
func (t Type) Clock() (Clock, error) {
	if t.Zone == "" || strings.EqualFold(t.Zone, "UTC") {
		return Clock{Unit: t.Unit}, nil
	}
	s := scanner{t.Zone}
	if offset, ok := s.offset(); ok && s.rest == "" {
		return Clock{t.Unit, time.FixedZone("", int(offset))}, nil
	}
	if zone, ok := zones.Load(t.Zone); ok {
		return Clock{t.Unit, zone.(*time.Location)}, nil
	}
	zone, err := time.LoadLocation(t.Zone)
	if err != nil || zone == time.Local { // an answer must not depend on the machine
		return Clock{Unit: t.Unit}, fmt.Errorf("unknown time zone %.64q; use a name such as 'Europe/Berlin'", t.Zone)
	}
	zones.Store(strings.Clone(t.Zone), zone)
	return Clock{t.Unit, zone}, nil
}

// IsUTC reports whether the clock shows stored values as they are.
func (c Clock) IsUTC() bool { return c.zone == nil }

// Offset returns how many seconds the clock is ahead of UTC at a timestamp.
func (c Clock) Offset(timestamp int64) int64 {
	if c.zone == nil {
		return 0
	}
	seconds, _ := FloorDivMod(timestamp, c.Unit.PerSecond())
	return c.offsetAt(seconds)
}

func (c Clock) offsetAt(seconds int64) int64 {
	_, offset := time.Unix(seconds, 0).In(c.zone).Zone()
	return int64(offset)
}

// Wall returns what the clock shows at a timestamp.
func (c Clock) Wall(timestamp int64) Wall {
	days, units := FloorDivMod(timestamp, SecondsPerDay*c.Unit.PerSecond())
	carry, nanos := FloorDivMod(units*c.Unit.Nanos()+c.Offset(timestamp)*NanosPerSecond, NanosPerDay)
	return Wall{days + carry, nanos}
}

// Timestamp returns when the clock shows w, to the nearest unit, and whether that is in range. As in
// PostgreSQL, a time that a clock change repeats is the later one, and one that it skips is read with the
// offset from before the change.
func (c Clock) Timestamp(w Wall) (int64, bool) {
	if c.zone != nil {
		shown := w.Days*SecondsPerDay + w.Nanos/NanosPerSecond
		offset := c.offsetAt(shown + SecondsPerDay)
		if c.offsetAt(shown-offset) != offset {
			offset = c.offsetAt(shown - SecondsPerDay)
		}
		w.Nanos -= offset * NanosPerSecond
	}
	units, _ := FloorDivMod(w.Nanos+c.Unit.Nanos()/2, c.Unit.Nanos())
	timestamp := Mul64(w.Days, SecondsPerDay*c.Unit.PerSecond()).Add(Int128From(units))
	return int64(timestamp.Lo), timestamp.IsInt64()
}
