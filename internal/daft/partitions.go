package daft

import "github.com/tailrace-engine/tailrace/internal/types"

// partitionFunctions has Iceberg's transforms, which count from 1970 in UTC, and the same counts for a UUID.
func partitionFunctions() []family {
	counts := family{
		"partition_days":             unary(utcDate),
		"partition_iceberg_bucket":   same("iceberg_bucket"),
		"partition_iceberg_truncate": unary(icebergTruncate),
	}
	for _, part := range []string{"minute", "hour", "day", "month", "year"} {
		since1970 := func(x term) term { return fn("date_diff", varchar(part), epochDate(), x) }
		if part != "day" {
			counts["partition_"+part+"s"] = unary(func(_ *site, x operand) term { return since1970(inUTC(x)) }).giving(types.Int32)
		}
		counts["extract_"+part+"_uuid7"] = unary(func(_ *site, x operand) term {
			return since1970(wallClock(fn("uuid_extract_timestamp", to(x, types.UUID)), "UTC"))
		})
	}
	return []family{counts}
}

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
