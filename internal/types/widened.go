package types

import (
	"encoding/json"
	"fmt"
)

// Arrow has a few types that we store as wider ones. A label remembers which it was, so that a value which only
// passes through goes out as it came. SQL sees the storage alone.
const (
	DurationName    = "tailrace.duration"
	FixedBinaryName = "tailrace.fixed_binary"
	HalfName        = "tailrace.half"
)

// Half is a float that came in 16 bits.
var Half = Float32.Labelled(HalfName, nil)

// DurationIn returns the type of intervals that came as a count of units.
func DurationIn(unit Unit) Type { return Interval.Labelled(DurationName, int(unit)) }

// FixedBinary returns the type of binaries that came with size bytes each.
func FixedBinary(size int) Type { return Binary.Labelled(FixedBinaryName, size) }

// DurationUnit returns the unit that t has if it is from [DurationIn].
func (t Type) DurationUnit() (Unit, bool) {
	n, ok := t.parameter(DurationName, KindInterval)
	return Unit(n), ok && n <= int(Nano)
}

// Count returns the whole units in a duration, taking a day for 24 hours. It fails if there are months, whose
// length varies, or if the count is out of range.
func (d Duration) Count(unit Unit) (int64, error) {
	perDay := 86400 * unit.PerSecond()
	days, rest := int64(d.Days)*perDay, d.Nanos/(Nano.PerSecond()/unit.PerSecond())
	count := days + rest
	if d.Months != 0 || days/perDay != int64(d.Days) || (count > days) != (rest > 0) {
		return 0, fmt.Errorf("a duration cannot hold the interval %s: cast it to INTERVAL", d.appendText(nil))
	}
	return count, nil
}

// FixedBytes returns the size that t has as a [FixedBinary], if it is one.
func (t Type) FixedBytes() (int, bool) { return t.parameter(FixedBinaryName, KindBinary) }

func (t Type) parameter(name string, kind Kind) (n int, ok bool) {
	ok = t.Is(name) && t.Kind == kind && json.Unmarshal(t.Extension.Metadata, &n) == nil
	return n, ok && n >= 0
}

// HasMeaning reports whether t has a label that says more than what narrower type it came as.
func (t Type) HasMeaning() bool {
	return t.Extension != nil && !t.Is(DurationName) && !t.Is(FixedBinaryName) && !t.Is(HalfName)
}
