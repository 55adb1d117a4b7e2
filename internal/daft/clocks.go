package daft

import (
	"cmp"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// clockFunctions has those that move times between zones, and to and from text.
func clockFunctions() []family {
	return []family{{
		"convert_time_zone": unary(convertZone),
		"replace_time_zone": unary(func(c *site, x operand) term {
			if zone := option[string](c, "timezone"); zone != "" {
				return fn("replace_time_zone", x, varchar(zone))
			}
			return to(x, types.Type{Kind: types.KindTimestamp, Unit: x.Type.Unit})
		}),
		"from_utc_timestamp": unary(func(c *site, x operand) term {
			return wallClock(fn("convert_time_zone", x, varchar("UTC")), option[string](c, "timezone"))
		}),
		"to_utc_timestamp": unary(func(c *site, x operand) term {
			return wallClock(fn("replace_time_zone", x, varchar(option[string](c, "timezone"))), "UTC")
		}),
		"strftime":    unary(formatTime),
		"to_date":     unary(scanTime).giving(types.Date),
		"to_datetime": unary(func(c *site, text operand) term { return c.then(scanTime(c, text), inAskedZone) }),
	}}
}

func convertZone(c *site, x operand) term {
	instant := term(x)
	if x.Type.Zone == "" {
		from := option[string](c, "from_timezone")
		if from == "" {
			return c.failf("a timestamp without a zone needs from_timezone")
		}
		instant = fn("replace_time_zone", x, varchar(from))
	}
	return fn("convert_time_zone", instant, varchar(option[string](c, "to_timezone")))
}

// chrono translates the specifiers of Rust's chrono that mean something else in SQL.
var chrono = strings.NewReplacer("%%", "%%",
	"%f", "%n", "%3f", "%g", "%6f", "%f", "%9f", "%n", "%.3f", ".%g", "%.6f", ".%f", "%.9f", ".%n", "%n", "\n", "%t", "\t",
	"%z", "%0z", "%#z", "%z", "%Z", "%:z", "%+", "%FT%T%.f%:z", "%c", "%a %b %e %T %Y", "%x", "%D", "%v", "%e-%b-%Y")

func formatTime(c *site, x operand) term {
	timestamp := term(x)
	standard := "%FT%T%.f"
	switch {
	case x.Type.Kind == types.KindDate:
		standard = "%F"
	case x.Type.Kind == types.KindTime:
		standard, timestamp = "%T%.f", conversion{}.of(ticks(x, x.Type), types.Int64, types.Type{Kind: types.KindTimestamp, Unit: x.Type.Unit})
	case x.Type.Zone != "":
		standard += "%:z"
	}
	return fn("strftime", timestamp, varchar(cmp.Or(chrono.Replace(option[string](c, "format")), standard)))
}

func scanTime(c *site, text operand) term {
	return fn("strptime", text, varchar(chrono.Replace(option[string](c, "format"))))
}

// inAskedZone gives a time that was read the unit that its format shows. Without an offset, it was read off the
// zone's wall clock.
func inAskedZone(c *site, x operand) term {
	t, zone, format := x.Type, option[string](c, "timezone"), option[string](c, "format")
	if t.Unit == types.Micro && strings.Contains(format, "3f") {
		t.Unit = types.Milli
	}
	switch {
	case zone == "":
		return to(x, t)
	case t.Zone == "":
		return fn("replace_time_zone", to(x, t), varchar(zone))
	}
	return fn("convert_time_zone", to(x, t), varchar(zone))
}
