package tailrace

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Decimal is an exact number of up to 38 digits, some of them after the point. The zero value is 0. Two
// decimals are == when they have the same digits and scale, so 1.5 is not == 1.50.
type Decimal struct {
	unscaled types.Int128
	scale    int
}

// ParseDecimal reads a number such as "-12.50". Its scale is the number of digits after the point.
func ParseDecimal(text string) (Decimal, error) {
	_, fraction, _ := strings.Cut(text, ".")
	unscaled, err := types.ParseDecimal(text, len(fraction))
	if err != nil || strings.ContainsAny(text, "eE") || len(fraction) > types.MaxPrecision {
		return Decimal{}, fmt.Errorf("%.64q is not a decimal of up to %d digits, such as -12.50", text, types.MaxPrecision)
	}
	return Decimal{unscaled, len(fraction)}, nil
}

// NewDecimal returns unscaled divided by ten to the power scale.
func NewDecimal(unscaled *big.Int, scale int) (Decimal, error) {
	n, ok := types.Int128FromBig(unscaled)
	if !ok || !n.HasDigits(types.MaxPrecision) || scale < 0 || scale > types.MaxPrecision {
		return Decimal{}, errors.New("a decimal has at most 38 digits, and a scale from 0 to 38")
	}
	return Decimal{n, scale}, nil
}

// Unscaled returns the digits as an integer, without the point.
func (d Decimal) Unscaled() *big.Int { return d.unscaled.Big() }

// Scale returns how many digits follow the point.
func (d Decimal) Scale() int { return d.scale }

// Float64 returns the nearest float.
func (d Decimal) Float64() float64 { return d.unscaled.Float64(d.scale) }

// String returns all the digits, without an exponent.
func (d Decimal) String() string { return string(d.unscaled.AppendDecimal(nil, d.scale)) }

// MarshalJSON implements [encoding/json.Marshaler], with a JSON number.
func (d Decimal) MarshalJSON() ([]byte, error) { return d.unscaled.AppendDecimal(nil, d.scale), nil }

// value returns d in the narrowest type that holds it, as a literal in SQL would have.
func (d Decimal) value() types.Value {
	precision := max(d.scale, 1)
	for precision < types.MaxPrecision && !d.unscaled.HasDigits(precision) {
		precision++
	}
	return types.Value{Type: types.Decimal(precision, d.scale), Bits: d.unscaled}
}

// Interval is a span of calendar time. Its parts stay apart because the lengths of months and days depend on
// the date to which they are added.
type Interval struct {
	Months, Days int32
	Nanos        int64
}

// String spells the interval as SQL does, such as "1 year 2 months 3 days 04:05:06".
func (i Interval) String() string { return types.IntervalValue(types.Duration(i)).String() }
