package expr

import "fmt"

// WindowCall applies a window function, or an aggregate, to each row among the others of its partition.
type WindowCall struct {
	AggregateCall
	IgnoreNulls bool `json:",omitempty"`
	Frame       Frame
}

// Frame is the rows around the current one that a call sees.
type Frame struct {
	Units      FrameUnits
	Start, End FrameBound
	Exclude    FrameExclusion `json:",omitempty"`
}

// DefaultFrame is every row up to the current row's last peer.
var DefaultFrame = Frame{Units: RangeFrame, Start: FrameBound{Kind: UnboundedPreceding}, End: FrameBound{Kind: CurrentRow}}

// FrameUnits is what a frame's offsets count.
type FrameUnits uint8

// The units.
const (
	RowsFrame FrameUnits = iota
	RangeFrame
	GroupsFrame
)

// FrameBound is one end of a frame.
type FrameBound struct {
	Kind BoundKind
	// Offset is set for Preceding and Following. In rows or groups it is a BIGINT. In a range it is the
	// bound itself: the one sort key, moved by the offset against or along the order, in the type of that key.
	Offset *Expr `json:",omitempty"`
}

// BoundKind says where a bound is.
type BoundKind uint8

// The kinds of bound, in order.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// FrameExclusion is the rows that are taken out of a frame.
type FrameExclusion uint8

// The exclusions.
const (
	ExcludeNothing FrameExclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

func (b FrameBound) String() string {
	text := [...]string{"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING", "UNBOUNDED FOLLOWING"}[b.Kind]
	if b.Offset != nil {
		return b.Offset.operand() + " " + text
	}
	return text
}

func (f Frame) String() string {
	return fmt.Sprintf("%s BETWEEN %s AND %s%s", [...]string{"ROWS", "RANGE", "GROUPS"}[f.Units], f.Start, f.End,
		[...]string{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"}[f.Exclude])
}

func (c WindowCall) String() string {
	text := c.AggregateCall.String()
	if c.IgnoreNulls {
		text += " IGNORE NULLS"
	}
	if c.Frame != DefaultFrame {
		text += " " + c.Frame.String()
	}
	return text
}
