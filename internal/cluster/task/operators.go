package task

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/join"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
)

// Receive is a leaf that reads the files of an earlier stage.
type Receive struct {
	Stage  int
	Pieces []Piece // those of a task that reads all
	// InOrder reads a piece in the order of its maps, and not one node after another.
	InOrder bool `json:",omitempty"`
	// Follows has a task read the partitions that it reads of the lead.
	Follows bool `json:",omitempty"`
}

func (r *Receive) String() string {
	if r.InOrder {
		return fmt.Sprintf("Receive from stage %d, in order", r.Stage)
	}
	return fmt.Sprintf("Receive from stage %d", r.Stage)
}

// Pull is a leaf that has the driver run a scan, as only that can reach the rows.
type Pull struct {
	Scan   int // the driver's number for it
	Name   string
	Splits Span
}

func (p *Pull) String() string { return "Receive from the driver: " + p.Name }

// Leaves is how a worker reads a [Receive] or a [Pull].
type Leaves func(q *operator.Query, leaf operator.Operator, columns []expr.Column) pipeline.Source

type leavesKey struct{}

// WithLeaves returns the context of a task.
func WithLeaves(ctx context.Context, leaves Leaves) context.Context {
	return context.WithValue(ctx, leavesKey{}, leaves)
}

func leafFlow(q *operator.Query, leaf operator.Operator, columns []expr.Column) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		return to.Drain(ctx, ctx.Value(leavesKey{}).(Leaves)(q, leaf, columns), q.Threads)
	}
}

// Flow implements [operator.Operator].
func (r *Receive) Flow(q *operator.Query, output []expr.Column, _ []operator.Input) pipeline.Flow {
	return leafFlow(q, r, output)
}

// Flow implements [operator.Operator].
func (p *Pull) Flow(q *operator.Query, output []expr.Column, _ []operator.Input) pipeline.Flow {
	return leafFlow(q, p, output)
}

// operators lists those that only a fragment has.
var operators = []operator.Operator{(*Receive)(nil), (*Pull)(nil), (*join.Filters)(nil), (*write.Part)(nil)}

type encodedFragment struct {
	Plan  json.RawMessage
	Whole bool
}

// MarshalJSON implements [json.Marshaler].
func (f Fragment) MarshalJSON() ([]byte, error) {
	plan, err := physical.Encode(f.Plan)
	if err != nil {
		return nil, err
	}
	return json.Marshal(encodedFragment{plan, f.Whole})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Fragment) UnmarshalJSON(data []byte) (err error) {
	var encoded encodedFragment
	if err := json.Unmarshal(data, &encoded); err != nil {
		return err
	}
	f.Whole = encoded.Whole
	f.Plan, err = physical.Decode(encoded.Plan, operators...)
	return err
}
