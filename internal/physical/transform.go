package physical

import (
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator/features"
)

func transformed(op *logical.Transform, input *Node, w wanted) *Node {
	if op.Stage.Tallies() {
		return node(&features.Tally{Stage: op.Stage, Args: op.Args}, op.Columns, input)
	}
	return node(&features.Transform{Stage: op.Stage, Args: op.Args, Adds: len(op.Columns)}, append(w.among(input.Columns), op.Columns...), input)
}
