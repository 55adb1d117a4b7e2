package profile

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Duration spells a time to about three digits.
func Duration(d time.Duration) string {
	unit := time.Nanosecond
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

func clip(text string, size int) string {
	if len(text) <= size {
		return strings.Clone(text) // it may be a small part of a long script
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

// Bytes spells a size.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Percent spells a share.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// Estimate spells the operator's estimated rows.
func (op *Operator) Estimate() string {
	// Beyond this, a count is a cross join's, and its digits say nothing.
	const countable = 1e15
	if op.EstimatedRows > countable {
		return fmt.Sprintf("%.3g", op.EstimatedRows)
	}
	return humanize.Comma(int64(math.Round(op.EstimatedRows)))
}
