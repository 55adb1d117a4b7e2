package worker

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/features"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/operator/window"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/transform"
)

// bind returns a fragment's plan as one of so many tasks runs it.
func bind(fragment task.Fragment, t task.Task, tasks int) *physical.Node {
	place := features.Place{Row: t.FirstRow, Split: transform.MaxSplits / tasks * t.Number}
	return binding{t, fragment.Whole, place}.leading(fragment.Plan)
}

type binding struct {
	task.Task
	whole bool
	place features.Place
}

// leading binds a node on the way to the leaf that leads.
func (b binding) leading(n *physical.Node) *physical.Node {
	bound := n.With(n.Op, slices.Clone(n.Inputs)...)
	switch op := n.Op.(type) {
	case *features.Tally:
		bound.Op = &features.Tally{Stage: op.Stage, Args: op.Args, Place: b.place}
	case *features.Transform:
		bound.Op = &features.Transform{Stage: op.Stage, Args: op.Args, Adds: op.Adds, Place: b.place}
	case *window.Number:
		if !b.whole {
			bound.Op = &window.Number{After: b.FirstRow}
		}
	case *write.Part:
		if op.Write.Resumable != nil {
			return n.With(&write.Part{Write: op.Write, Share: op.Share, Splits: op.Splits[b.Splits.From:b.Splits.To]}, n.Inputs...)
		}
	}
	if len(n.Inputs) == 0 {
		return b.lead(bound)
	}
	for i, input := range n.Inputs {
		if i == 0 {
			bound.Inputs[i] = b.leading(input)
		} else {
			bound.Inputs[i] = b.following(input)
		}
	}
	return bound
}

func (b binding) lead(leaf *physical.Node) *physical.Node {
	if b.whole {
		return leaf
	}
	switch op := leaf.Op.(type) {
	case *scan.Scan:
		share := *op
		share.Splits, leaf.Op = op.Splits[b.Splits.From:b.Splits.To], &share
	case *task.Pull:
		leaf.Op = &task.Pull{Scan: op.Scan, Name: op.Name, Splits: b.Splits}
	case *task.Receive:
		leaf.Op = &task.Receive{Stage: op.Stage, InOrder: op.InOrder, Pieces: b.Pieces}
	}
	if b.Take == 0 {
		return leaf
	}
	gathered := &physical.Node{Op: &exchange.Gather{}, Inputs: []*physical.Node{leaf}, Columns: leaf.Columns}
	return &physical.Node{Op: &stream.Limit{Offset: b.Skip, Count: b.Take}, Inputs: []*physical.Node{gathered}, Columns: leaf.Columns}
}

// following binds a side input, which is a leaf if it follows the lead.
func (b binding) following(n *physical.Node) *physical.Node {
	op, ok := n.Op.(*task.Receive)
	if !ok || !op.Follows || b.whole {
		return n
	}
	var pieces []task.Piece
	for _, piece := range b.Pieces {
		pieces = append(pieces, task.Piece{Maps: op.Pieces[0].Maps, Partitions: piece.Partitions})
	}
	return n.With(&task.Receive{Stage: op.Stage, Pieces: slices.Compact(pieces)})
}
