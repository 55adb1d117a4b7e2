package logical

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// NoLimit stands for a row count that is not limited.
const NoLimit = -1

// Scan reads a table. It has no inputs.
type Scan struct {
	Source  format.Source
	Columns []ScanColumn
	// Filters must all be TRUE. They are repeatable. Those that cannot fail run in any order, and then the rest in theirs.
	Filters []*expr.Expr
	// Limit is how many rows of each split are needed, after filtering, or NoLimit.
	Limit int64
}

// ScanColumn is a column that a scan reads.
type ScanColumn struct {
	expr.Column
	Field      int  // its place in the table's schema
	FilterOnly bool // it is not part of the output
	// Subfields, unless nil, are the paths of the only struct fields that are used. The others may be read as NULL.
	Subfields [][]string `json:",omitempty"`
}

// Values is a table written out in the plan. It has no inputs, and may have no rows or no columns.
type Values struct {
	Columns []expr.Column
	Rows    [][]types.Value
}

// Filter keeps the rows for which all conditions are TRUE. Each sees only rows that passed those before it.
type Filter struct{ Conditions []*expr.Expr }

// Project computes its output columns. An item keeps a column's id only if it passes that column through.
type Project struct{ Items []expr.Named }

// Aggregate gives the keys, then the calls, for each group. With no keys it gives exactly one row. A
// key keeps a column's id only if it is that column.
type Aggregate struct {
	Keys  []expr.Named
	Calls []expr.AggregateCall
}

// JoinKind says which rows a join gives.
type JoinKind uint8

// The kinds of join. A pair of rows matches when all conditions are TRUE.
const (
	InnerJoin  JoinKind = iota // each matching pair
	LeftJoin                   // and each left row without a match, padded with NULLs
	RightJoin                  // and each right row without a match, likewise
	FullJoin                   // and both
	SemiJoin                   // each left row with a match, once
	AntiJoin                   // each left row without a match
	MarkJoin                   // each left row once, with the Mark column
	SingleJoin                 // a left join in which a second match is an error: a scalar subquery
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti", "mark", "single"}[k]
}

// Join combines a left and a right input. With no conditions, every pair matches.
type Join struct {
	Kind       JoinKind
	Conditions []*expr.Expr
	// Mark is the OR of Test over a left row's matches, in three-valued logic: that is IN and ANY. With
	// no Test it is whether there is a match: that is EXISTS.
	Mark expr.Column
	Test *expr.Expr
}

// Sort orders rows, and keeps the order of those that tie.
type Sort struct{ Keys []expr.SortKey }

// Limit skips Offset rows and keeps the next Count, which may be NoLimit. A Local limit has no offset and
// is only a hint, beneath a real one, that each split need give no more than Count rows.
type Limit struct {
	Offset, Count int64
	Local         bool
}

// TopN is a Limit with a count over a Sort.
type TopN struct {
	Keys          []expr.SortKey
	Offset, Count int64
}

// Union gives the rows of each input in turn. The inputs' columns match Columns by position and type.
type Union struct{ Columns []expr.Column }

// RowWise applies an operator that describes itself. Its output is its input's columns, and those that it adds.
type RowWise struct{ Op operator.RowWise }

// Repartition regroups rows into Count partitions, by the hash of the keys or evenly if there are none.
// It promises no order. A Count of 0 leaves the number to the engine.
type Repartition struct {
	Keys  []*expr.Expr
	Count int
}

// With computes its first input once, and gives the rows of its second, in which each [Shared] of the
// same ID reads the first's rows in order.
type With struct{ ID int }

// Shared reads the rows that an enclosing [With] or [Recursive] computed. It has no inputs. One that a
// decorrelation made may give them under their original ids.
type Shared struct {
	ID      int
	Columns []expr.Column
	From    []expr.ColumnID // for each column, the column of the With's first input that it reads
}

// Output implements [Operator].
func (s *Scan) Output([]*Node) []expr.Column {
	var columns []expr.Column
	for _, c := range s.Columns {
		if !c.FilterOnly {
			columns = append(columns, c.Column)
		}
	}
	return columns
}

// Output implements [Operator].
func (v *Values) Output([]*Node) []expr.Column { return v.Columns }

// Output implements [Operator].
func (*Filter) Output(inputs []*Node) []expr.Column { return inputs[0].Columns }

// Output implements [Operator].
func (p *Project) Output([]*Node) []expr.Column { return expr.ColumnsOf(p.Items) }

// Output implements [Operator].
func (a *Aggregate) Output([]*Node) []expr.Column {
	columns := expr.ColumnsOf(a.Keys)
	for _, call := range a.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

// Output implements [Operator].
func (j *Join) Output(inputs []*Node) []expr.Column {
	switch j.Kind {
	case SemiJoin, AntiJoin:
		return inputs[0].Columns
	case MarkJoin:
		return append(slices.Clip(inputs[0].Columns), j.Mark)
	}
	return slices.Concat(inputs[0].Columns, inputs[1].Columns)
}

// Output implements [Operator].
func (*Sort) Output(inputs []*Node) []expr.Column { return inputs[0].Columns }

// Output implements [Operator].
func (*Limit) Output(inputs []*Node) []expr.Column { return inputs[0].Columns }

// Output implements [Operator].
func (*TopN) Output(inputs []*Node) []expr.Column { return inputs[0].Columns }

// Output implements [Operator].
func (u *Union) Output([]*Node) []expr.Column { return u.Columns }

// Output implements [Operator].
func (r *RowWise) Output(inputs []*Node) []expr.Column {
	return slices.Concat(inputs[0].Columns, r.Op.Added())
}

// Output implements [Operator].
func (*Repartition) Output(inputs []*Node) []expr.Column { return inputs[0].Columns }

// Output implements [Operator].
func (*With) Output(inputs []*Node) []expr.Column { return inputs[1].Columns }

// Output implements [Operator].
func (s *Shared) Output([]*Node) []expr.Column { return s.Columns }
