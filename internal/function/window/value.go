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
			Name: "first_value", Bind: bindInFrame(func(c counter, frame Frame, _ int64) int { return c.nthIn(frame, 0) }),
			Doc: function.Describe("first_value(x)", "x from the first row of the frame.", example("first_value(x)"+around), "10 10 20 20"),
		},
		{
			Name: "last_value", Bind: bindInFrame(func(c counter, frame Frame, _ int64) int {
				return c.nthIn(frame, c.count(frame[0])+c.count(frame[1])+c.count(frame[2])-1)
			}),
			Doc: function.Describe("last_value(x)", "x from the last row of the frame.", example("last_value(x)"+around), "20 20 30 30"),
		},
		{
			Name: "nth_value", Bind: bindInFrame(func(c counter, frame Frame, n int64) int { return c.nthIn(frame, n-1) }, types.Int64),
			Doc: function.Describe("nth_value(x, n)", "x from row n of the frame, counted from 1.", example("nth_value(x, 3)"+around), "NULL 20 30 NULL"),
		},
	}
	for i := range all {
		all[i].TakesIgnoreNulls = true
	}
	return all
}

// counter counts the rows that a function does not ignore. Its zero value ignores none.
type counter struct{ Marks }

func (c counter) count(r Range) int64 {
	if c.Marks == nil || r.Len() == 0 {
		return int64(r.Len())
	}
	return int64(c.Before(r.End) - c.Before(r.Start))
}

// nthIn returns the row that has n counted rows of the frame before it.
func (c counter) nthIn(frame Frame, n int64) int {
	for _, piece := range frame {
		switch count := c.count(piece); {
		case n < 0 || n >= count:
			n -= count
		case c.Marks == nil:
			return piece.Start + int(n)
		default:
			return c.Nth(c.Before(piece.Start) + int(n))
		}
	}
	return NoRow
}

// pickRows fills result with the first argument of the row that pick gives for each, or else from others.
func pickRows(result *vector.Vector, rows *Rows, others *vector.Vector, pick func(i int) (int, error)) (err error) {
	rows.Picked = vector.Resize(rows.Picked, result.Len)
	for i := range rows.Picked {
		if rows.Picked[i], err = pick(i); err != nil {
			return err
		}
	}
	rows.Pick(result, rows.Picked, others)
	return nil
}

// integerArg returns a row's second argument, which is 1 if there is none.
func integerArg(rows *Rows, row int) (n int64, null bool) {
	if len(rows.Args) < 2 {
		return 1, false
	}
	return vector.Values[int64](rows.Args[1])[row], rows.Args[1].IsNull(row)
}

func bindInFrame(pick func(c counter, frame Frame, n int64) int, more ...types.Type) func([]function.Arg) (Bound, error) {
	evaluate := func(result *vector.Vector, rows *Rows) error {
		c := counter{rows.Counted}
		return pickRows(result, rows, nil, func(row int) (int, error) {
			n, null := integerArg(rows, row)
			if null {
				return NoRow, nil
			} else if n <= 0 {
				return NoRow, fmt.Errorf("the number of the row must be positive, but is %d", n)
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
	var defaults *vector.Vector
	if len(rows.Args) == 3 {
		defaults = rows.Args[2]
	}
	c := counter{rows.Counted}
	err := pickRows(result, rows, defaults, func(i int) (int, error) {
		n, null := integerArg(rows, i)
		row, partition := rows.First+i, rows.Partitions[i]
		switch n *= direction; {
		case null:
			return NoRow, nil
		case n == 0:
			return row, nil
		case n > 0:
			return c.nthIn(Frame{{row + 1, partition.End}}, n-1), nil
		}
		earlier := Range{partition.Start, row}
		return c.nthIn(Frame{earlier}, c.count(earlier)+n), nil
	})
	if defaults != nil {
		for i, null := range rows.Args[1].Nulls {
			if null {
				result.SetNull(i)
			}
		}
	}
	return err
}
