package window

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func values() []Function {
	const around = " OVER (ORDER BY i ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)"
	all := []Function{
		{
			Name: "lag", Bind: bindShift(-1),
			Doc: function.Describe("lag(x[, n[, default]])", "x from n rows earlier in the partition (by default 1), or the default if there is no such row.",
				example("lag(x) OVER (ORDER BY i)"), "NULL 10 20 20"),
		},
		{
			Name: "lead", Bind: bindShift(1),
			Doc: function.Describe("lead(x[, n[, default]])", "Likewise, from n rows later.", example("lead(x, 2, 0) OVER (ORDER BY i)"), "20 30 0 0"),
		},
		{
			Name: "first_value", Bind: bindInFrame(func(c counter, frame Frame, _ int64) int32 { return c.nthIn(frame, 0) }),
			Doc: function.Describe("first_value(x)", "x from the first row of the frame.", example("first_value(x)"+around), "10 10 20 20"),
		},
		{
			Name: "last_value", Bind: bindInFrame(func(c counter, frame Frame, _ int64) int32 {
				return c.nthIn(frame, c.count(frame[0])+c.count(frame[1])+c.count(frame[2])-1)
			}),
			Doc: function.Describe("last_value(x)", "x from the last row of the frame.", example("last_value(x)"+around), "20 20 30 30"),
		},
		{
			Name: "nth_value", Bind: bindInFrame(func(c counter, frame Frame, n int64) int32 { return c.nthIn(frame, n-1) }, types.Int64),
			Doc: function.Describe("nth_value(x, n)", "x from row n of the frame, counted from 1.", example("nth_value(x, 3)"+around), "NULL 20 30 NULL"),
		},
	}
	for i := range all {
		all[i].TakesIgnoreNulls = true
	}
	return all
}

// noRow stands for a row that does not exist.
const noRow = -1

// counter counts the rows that a function does not ignore. Its zero value ignores none.
type counter struct {
	rows   []int32 // those that count
	before []int32 // for each row, and for the end, how many of them come earlier
}

func newCounter(rows *Rows) (c counter) {
	if !rows.IgnoreNulls || rows.Args[0].Nulls == nil {
		return c
	}
	for row, null := range rows.Args[0].Nulls {
		if c.before = append(c.before, int32(len(c.rows))); !null {
			c.rows = append(c.rows, int32(row))
		}
	}
	c.before = append(c.before, int32(len(c.rows)))
	return c
}

func (c counter) count(r Range) int64 {
	if c.before == nil || r.Len() == 0 {
		return int64(r.Len())
	}
	return int64(c.before[r.End] - c.before[r.Start])
}

// nthIn returns the row that has n counted rows of the frame before it.
func (c counter) nthIn(frame Frame, n int64) int32 {
	for _, piece := range frame {
		switch {
		case n < 0 || n >= c.count(piece):
			n -= c.count(piece)
		case c.before == nil:
			return piece.Start + int32(n)
		default:
			return c.rows[c.before[piece.Start]+int32(n)]
		}
	}
	return noRow
}

// pickRows fills result with the row of from that pick gives for each.
func pickRows(result, from *vector.Vector, pick func(row int32) (int32, error)) error {
	index := make([]uint32, result.Len)
	var missing []int
	for row := range index {
		picked, err := pick(int32(row))
		if err != nil {
			return err
		}
		if index[row] = uint32(max(picked, 0)); picked == noRow {
			missing = append(missing, row)
		}
	}
	result.Gather(from, index)
	for _, row := range missing {
		result.SetNull(row)
	}
	return nil
}

// integerArg returns a row's second argument, which is 1 if there is none.
func integerArg(rows *Rows, row int32) (n int64, null bool) {
	if len(rows.Args) < 2 {
		return 1, false
	}
	return vector.Values[int64](rows.Args[1])[row], rows.Args[1].IsNull(int(row))
}

func bindInFrame(pick func(c counter, frame Frame, n int64) int32, more ...types.Type) func([]function.Arg) (Bound, error) {
	evaluate := func(result *vector.Vector, rows *Rows) error {
		c := newCounter(rows)
		return pickRows(result, rows.Args[0], func(row int32) (int32, error) {
			n, null := integerArg(rows, row)
			if null {
				return noRow, nil
			} else if n <= 0 {
				return noRow, fmt.Errorf("the number of the row must be positive, but is %d", n)
			}
			frame, err := rows.Frame(row)
			return pick(c, frame, n), err
		})
	}
	return func(args []function.Arg) (Bound, error) {
		if len(args) == 0 || !function.Match(args[1:], more...) {
			return Bound{}, function.Mismatch([]string{"(any)", "(any, BIGINT)"}[len(more)])
		}
		return Bound{append([]types.Type{args[0].Type}, more...), args[0].Type, evaluate}, nil
	}
}

func bindShift(direction int64) func([]function.Arg) (Bound, error) {
	return func(args []function.Arg) (Bound, error) {
		mismatch := function.Mismatch("(T)", "(T, BIGINT)", "(T, BIGINT, T)")
		if len(args) == 0 || len(args) > 3 || len(args) > 1 && !function.Match(args[1:2], types.Int64) {
			return Bound{}, mismatch
		}
		t := args[0].Type
		if len(args) == 3 {
			if common, ok := cast.Common(t, args[2].Type); ok {
				t = common
			} else if _, isText := args[2].Text(); !isText {
				return Bound{}, mismatch
			}
		}
		return Bound{[]types.Type{t, types.Int64, t}[:len(args)], t, func(result *vector.Vector, rows *Rows) error {
			return shift(result, rows, direction)
		}}, nil
	}
}

func shift(result *vector.Vector, rows *Rows, direction int64) error {
	c, from, total := newCounter(rows), rows.Args[0], result.Len
	if len(rows.Args) == 3 { // the defaults follow the values
		from = vector.New(from.Type)
		from.Append(rows.Args[0], 0, total)
		from.Append(rows.Args[2], 0, total)
	}
	return pickRows(result, from, func(row int32) (picked int32, _ error) {
		n, null := integerArg(rows, row)
		partition := rows.Partitions[row]
		switch n *= direction; {
		case null:
			return noRow, nil
		case n == 0:
			return row, nil
		case n > 0:
			picked = c.nthIn(Frame{{row + 1, partition.End}}, n-1)
		default:
			earlier := Range{partition.Start, row}
			picked = c.nthIn(Frame{earlier}, c.count(earlier)+n)
		}
		if picked == noRow && len(rows.Args) == 3 {
			picked = int32(total) + row
		}
		return picked, nil
	})
}
