package dialect

import (
	"math"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func digitsAndBytes() kernels {
	blob, integer := types.Binary, types.Int64
	return kernels{
		"slice": function.Forms(function.ByRow(sliceBytes, blob, blob, integer, integer)),
		"conv":  function.Forms(function.ByRow(changeBase, types.String, types.String, integer, integer)),
	}
}

// sliceBytes is Python's [start:end].
func sliceBytes(r *function.Row) error {
	data := r.Text(0)
	place := func(n int64) int64 {
		if n < 0 {
			n += int64(len(data))
		}
		return min(max(n, 0), int64(len(data)))
	}
	start := place(r.Int(1))
	return r.SetText(data[start:max(start, place(r.Int(2)))])
}

// changeBase is Spark's conv: it reads digits up to the first that is none, into 64 bits, and shows a sign only
// for a negative base. What it cannot convert is NULL.
func changeBase(r *function.Row) error {
	text, from, to := strings.TrimSpace(r.Text(0)), r.Int(1), r.Int(2)
	base := max(to, -to)
	if text == "" || from < 2 || from > 36 || base < 2 || base > 36 {
		return r.SetNull()
	}
	digits, negative := strings.CutPrefix(text, "-")
	isNoDigit := func(c rune) bool { _, err := strconv.ParseUint(string(c), int(from), 8); return err != nil }
	if end := strings.IndexFunc(digits, isNoDigit); end >= 0 {
		digits = digits[:end]
	}
	n, err := strconv.ParseUint("0"+digits, int(from), 64)
	switch {
	case err != nil:
		return r.SetNull()
	case negative && to > 0 && n > math.MaxInt64:
		n = math.MaxUint64
	case negative:
		n = -n
	}
	if to < 0 {
		return r.SetText(strings.ToUpper(strconv.FormatInt(int64(n), int(base))))
	}
	return r.SetText(strings.ToUpper(strconv.FormatUint(n, int(base))))
}
