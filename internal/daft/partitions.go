package daft

import (
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// partitionFunctions has Iceberg's transforms, which count from 1970 in UTC, and the same counts for a UUID.
func partitionFunctions() []family {
	return []family{
		{
			"partition_days":             unary(utcDate),
			"partition_iceberg_bucket":   same("iceberg_bucket"),
			"partition_iceberg_truncate": unary(icebergTruncate),
		},
		each("partition_hours partition_months partition_years", func(name string) meaning {
			part := strings.TrimSuffix(strings.TrimPrefix(name, "partition_"), "s")
			return unary(func(_ *site, x operand) term { return since1970(part, inUTC(x)) }).giving(types.Int32)
		}),
		each("extract_minute_uuid7 extract_hour_uuid7 extract_day_uuid7 extract_month_uuid7", func(name string) meaning {
			part := strings.Split(name, "_")[1]
			return unary(func(_ *site, x operand) term {
				return since1970(part, wallClock(fn("uuid_extract_timestamp", to(x, types.UUID)), "UTC"))
			})
		}),
	}
}

func since1970(part string, x term) term { return fn("date_diff", varchar(part), epochDate(), x) }

func icebergTruncate(c *site, x operand) term {
	width := option[int64](c, "width")
	switch t := x.Type; {
	case width < 1:
		return c.failf("the width must be positive, but is %d", width)
	case t.Kind == types.KindString:
		return fn("left", x, bigint(width))
	case t.Kind == types.KindBinary:
		return fn("unhex", fn("left", fn("hex", x), fn("*", bigint(width), bigint(2))))
	case t.IsInteger() || t.Kind == types.KindDecimal: // the width is in units of the last digit
		step := types.Value{Type: types.Decimal(types.MaxPrecision, int(t.Scale)), Bits: types.Int128From(width)}
		return to(fn("-", x, fn("pmod", x, constant(step))), t)
	}
	return c.wants("an integer, a decimal, text or bytes", x)
}
