package dialect

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// conversions are steps of casts.
func conversions() kernels {
	return kernels{"count": bindCount, "from_count": bindFromCount, "text": bindText}
}

// countType returns the integer that a date, time, timestamp or duration is counted in.
func countType(t types.Type) (types.Type, bool) {
	if t.Kind == types.KindDate {
		return types.Int32, true
	}
	_, isDuration := t.DurationUnit()
	return types.Int64, isDuration || t.Kind == types.KindTime || t.Kind == types.KindTimestamp
}

func sameBits(result *vector.Vector, args []*vector.Vector) error {
	copy(result.Data, args[0].Data)
	return nil
}

func bindCount(args []function.Arg) (function.Bound, error) {
	if len(args) == 1 {
		t := args[0].Type
		if unit, ok := t.DurationUnit(); ok {
			return function.Checked1(func(d types.Duration) (int64, error) { return d.Count(unit) }).Typed(types.Int64, t), nil
		} else if count, ok := countType(t); ok {
			return function.Strict(function.Flat(sameBits), count, t), nil
		}
	}
	return function.Bound{}, function.Mismatch("a time or duration")
}

// bindFromCount takes its type from the elements of an empty list, since a strict call of NULL would be NULL.
func bindFromCount(args []function.Arg) (function.Bound, error) {
	if len(args) != 2 || args[1].Type.Kind != types.KindList {
		return function.Bound{}, function.Mismatch("integer, list")
	}
	t := args[1].Type.Elem()
	count, ok := countType(t)
	bound := function.Strict(function.Flat(sameBits), t)
	switch unit, isDuration := t.DurationUnit(); {
	case !ok:
		return function.Bound{}, function.Mismatch("integer, a list of times or durations")
	case isDuration:
		bound = function.Checked1(func(n int64) (types.Duration, error) {
			perDay := types.SecondsPerDay * unit.PerSecond()
			d := types.Duration{Days: int32(n / perDay), Nanos: n % perDay * unit.Nanos()}
			if int64(d.Days) != n/perDay {
				return d, fmt.Errorf("overflow: %d is out of range for a duration", n)
			}
			return d, nil
		})
	case t.Kind == types.KindTime:
		bound = function.Checked1(func(n int64) (int64, error) {
			if n < 0 || n >= types.SecondsPerDay*t.Unit.PerSecond() {
				return 0, fmt.Errorf("cannot cast %d to %s: %w", n, t, types.ErrRange)
			}
			return n, nil
		})
	}
	return bound.Rearranged([]types.Type{count, args[1].Type}, 0).Typed(t, count, args[1].Type), nil
}

func bindText(args []function.Arg) (function.Bound, error) {
	if len(args) != 1 {
		return function.Bound{}, function.Mismatch("value")
	}
	t := args[0].Type
	if t.IsFloat() {
		bits := 8 * t.Layout().Width()
		return function.ByRow(func(r *function.Row) error {
			return r.SetBytes(appendFloat(r.Buffer(), r.Value(0).Float(), bits))
		}, types.String, t), nil
	}
	if t.Kind != types.KindTime && t.Kind != types.KindTimestamp {
		return function.Bound{}, function.Mismatch("float", "time", "timestamp")
	}
	clock, err := t.Clock()
	layout := time.DateTime
	if t.Kind == types.KindTime {
		layout = time.TimeOnly
	}
	return function.ByRow(func(r *function.Row) error {
		n, perSecond := r.Int(0), t.Unit.PerSecond()
		at := time.Unix(n/perSecond, n%perSecond*t.Unit.Nanos()).In(clock.Location())
		text := at.AppendFormat(r.Buffer(), layout+fraction(at.Nanosecond()))
		if strings.Contains(t.Zone, ":") {
			text = at.AppendFormat(text, " -07:00")
		} else if t.Zone != "" {
			text = at.AppendFormat(text, " MST")
		}
		return r.SetBytes(text)
	}, types.String, t), err
}

// fraction returns the layout with the fewest groups of three digits that show the nanoseconds.
func fraction(nanos int) string {
	switch {
	case nanos == 0:
		return ""
	case nanos%1e6 == 0:
		return ".000"
	case nanos%1e3 == 0:
		return ".000000"
	}
	return ".000000000"
}

// appendFloat appends the shortest digits, with a point or else with an exponent that has no padding.
func appendFloat(dst []byte, f float64, bits int) []byte {
	least, limit := 1e-5, 1e16
	if bits == 32 {
		least, limit = float64(float32(1e-6)), float64(float32(1e13))
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case size != 0 && (size < least || size >= limit):
		digits, exponent, _ := bytes.Cut(strconv.AppendFloat(dst, f, 'e', -1, bits), []byte("e"))
		power, _ := strconv.Atoi(string(exponent))
		return strconv.AppendInt(append(digits, 'e'), int64(power), 10)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, bits), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}
