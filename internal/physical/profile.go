package physical

import (
	"strings"

	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/join"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// Number gives each node of a plan that has no ID the next one that is free, a node before its inputs.
func Number(plan *Node) {
	last := 0
	plan.each(func(n *Node) { last = max(last, n.ID) })
	plan.each(func(n *Node) {
		if n.ID == 0 {
			last++
			n.ID = last
		}
	})
}

func (n *Node) each(visit func(*Node)) {
	visit(n)
	for _, input := range n.Inputs {
		input.each(visit)
	}
}

// Describe lists a numbered plan's operators in a recorder. Those that it has already stay as they are.
func Describe(plan *Node, recorder *profile.Recorder) {
	plan.each(func(n *Node) { n.meter(recorder) })
}

// meter returns nil for a node without an ID, whose work is charged to the one above it.
func (n *Node) meter(recorder *profile.Recorder) *profile.Meter {
	if n.ID == 0 {
		return nil
	}
	return recorder.Meter(n.ID, func() profile.Operator {
		name, detail, _ := strings.Cut(storage.Redact(n.Op.String()), " ")
		return profile.Operator{
			Inputs: n.numberedInputs(), Name: strings.TrimSuffix(name, ";"), Detail: detail, Kind: kindOf(n.Op), EstimatedRows: n.Estimate.Rows,
		}
	})
}

func (n *Node) numberedInputs() (ids []int) {
	for _, input := range n.Inputs {
		if input.ID == 0 {
			ids = append(ids, input.numberedInputs()...)
		} else {
			ids = append(ids, input.ID)
		}
	}
	return ids
}

func kindOf(op operator.Operator) profile.Kind {
	switch op := op.(type) {
	case *scan.Scan:
		return profile.Scan
	case *write.Split:
		if op.Scan != nil {
			return profile.Scan
		}
	case *join.Join:
		return profile.Join
	case *stream.Wait:
		return profile.Call
	}
	return ""
}
