package operator

import "github.com/tailrace-engine/tailrace/internal/expr"

// RowWise is an operator that takes each row of its input alone, gives it any number of times, and adds columns. It
// says here all that planning needs, so no rule, planner or cluster has code for any one of them.
//
// The output that its flow is asked for is some of the input's columns, and then all those that it adds.
type RowWise interface {
	Operator
	// Added returns the columns that it adds.
	Added() []expr.Column
	// Fanout returns how many rows to expect for each one of the input, and whether that is sure to be at least one.
	Fanout() (rows float64, atLeastOne bool)
	// MapExprs returns a copy with each of its expressions replaced by f's result. Each is evaluated for every row.
	MapExprs(f func(*expr.Expr) *expr.Expr) RowWise
}
