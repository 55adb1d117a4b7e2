package unbound

import "github.com/tailrace-engine/tailrace/internal/expr"

// Window is what follows OVER. The front end has replaced a window's name by its definition. Its expressions
// see what the call's arguments see, and an integer among them is never an ordinal.
type Window struct {
	Partition []Expr
	OrderBy   []SortKey
	Frame     *Frame // nil for [expr.DefaultFrame]
}

// Frame is the rows around the current one that a call sees. It is as written, and [Frame.Check] has yet to pass it.
type Frame struct {
	Units      expr.FrameUnits
	Start, End FrameBound
	Exclude    expr.FrameExclusion
}

// The spellings of each [expr.FrameUnits] and [expr.FrameExclusion].
var (
	FrameUnitWords = []string{"ROWS", "RANGE", "GROUPS"}
	ExclusionWords = []string{"NO OTHERS", "CURRENT ROW", "GROUP", "TIES"}
)

// FrameBound is one end of a frame. Offset is the distance, for Preceding and Following alone.
type FrameBound struct {
	Kind   expr.BoundKind
	Offset Expr
}

// Check returns an error at pos if the frame's bounds are in an order that SQL forbids.
func (f *Frame) Check(pos Pos) error {
	if f.Start.Kind > f.End.Kind || f.Start.Kind == expr.UnboundedFollowing || f.End.Kind == expr.UnboundedPreceding {
		return pos.Errorf("a frame cannot start at %s and end at %s", expr.FrameBound{Kind: f.Start.Kind}, expr.FrameBound{Kind: f.End.Kind})
	}
	return nil
}
