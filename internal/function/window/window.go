// Package window has the functions that exist only over a window: ranks, and the values of other rows.
//
// Such a function is given a stretch of rows at a time, with each row's partition, peers and frame worked out
// already. A partition may reach far beyond the stretch, and need not be in memory: its values are asked for by
// their rows' numbers. Aggregates over a window need nothing here: the operator builds them from their mergeable states.
package window

import (
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Function declares a window function.
type Function struct {
	Name string
	Doc  function.Doc
	Bind func(args []function.Arg) (Bound, error) // under the same rules as a scalar function's
	// Ranks: the result is at least 1, never falls along a partition, and exceeds the number of earlier
	// rows that are not peers. So a filter on it bounds the rows that are needed.
	Ranks bool
	// LooksBack: the result depends on no row after the current row's peers.
	LooksBack bool
	// TakesIgnoreNulls: IGNORE NULLS means something for it.
	TakesIgnoreNulls bool
}

// Bound is a window function prepared for particular arguments.
type Bound struct {
	Args   []types.Type
	Result types.Type
	// Evaluate fills a result that has been Reset to the number of rows, and may borrow from the arguments.
	Evaluate func(result *vector.Vector, rows *Rows) error
}

// Range is the rows from Start up to End. It is empty unless Start is below End.
type Range struct{ Start, End int }

// Len returns the number of rows.
func (r Range) Len() int { return max(r.End-r.Start, 0) }

// Frame is the rows that one row sees, in order. An exclusion cuts it into as many as three pieces.
type Frame [3]Range

// Rows is a stretch of rows in order. Its slices count from its first row; a [Range] holds the rows' own numbers.
type Rows struct {
	First      int
	Partitions []Range // for each row
	Peers      []Range // for each row
	Frame      func(i int) (Frame, error)
	Args       []*vector.Vector // flat

	// Groups is the first row of each group of peers.
	Groups Marks
	// Counted is the rows whose first argument is not NULL, if the others are to be ignored, or else nil.
	Counted Marks
	// Pick fills result with the first argument of the given rows, which it may overwrite. For [NoRow] it takes
	// the same row of others, or NULL if that is nil.
	Pick func(result *vector.Vector, rows []int, others *vector.Vector)
	// Picked is room for the rows to pick.
	Picked []int
}

// Marks is a set of rows.
type Marks interface {
	// Before returns how many are before a row.
	Before(row int) int
	// Nth returns the one that has n before it.
	Nth(n int) int
}

// NoRow stands for a row that does not exist.
const NoRow = -1

// Functions returns every window function.
func Functions() []Function { return slices.Concat(ranks(), values()) }

// Lookup returns the window function of that name, in any case, or nil.
func Lookup(name string) *Function {
	for _, f := range Functions() {
		if strings.EqualFold(f.Name, name) {
			return &f
		}
	}
	return nil
}

// example returns an example that lists what call gives for the rows 10, 20, 20 and 30.
func example(call string) string {
	return "string_agg(coalesce(v::VARCHAR, 'NULL'), ' ' ORDER BY i) FROM (SELECT i, " + call +
		" AS v FROM (VALUES (1, 10), (2, 20), (3, 20), (4, 30)) t(i, x))"
}
