package physical

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/format"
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
	plan.Each(func(n *Node) { last = max(last, n.ID) })
	plan.Each(func(n *Node) {
		if n.ID == 0 {
			last++
			n.ID = last
		}
	})
}

// Describe lists a numbered plan's operators in a recorder. Those that it has already stay as they are.
func Describe(plan *Node, recorder *profile.Recorder) {
	plan.Each(func(n *Node) { n.meter(recorder) })
}

// meter returns nil for a node without an ID, whose work is charged to the one above it.
func (n *Node) meter(recorder *profile.Recorder) *profile.Meter {
	if n.ID == 0 {
		return nil
	}
	return recorder.Meter(n.ID, func() profile.Operator {
		name, detail, _ := strings.Cut(storage.Redact(n.Op.String()), " ")
		op := profile.Operator{
			Inputs: n.numberedInputs(), Name: strings.TrimSuffix(name, ";"), Detail: detail, Kind: kindOf(n.Op), EstimatedRows: n.Estimate.Rows,
		}
		for _, file := range filesOf(n.Op) {
			op.TableBytes += file.Size
		}
		return op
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
	if scanOf(op) != nil {
		return profile.Scan
	}
	switch op.(type) {
	case *join.Join:
		return profile.Join
	case *stream.Wait:
		return profile.Call
	}
	return ""
}

// BadRowsOf says which operator of a plan met each of a query's bad rows.
func BadRowsOf(plan *Node, skipped []format.Skipped) []profile.BadRows {
	if len(skipped) == 0 {
		return nil
	}
	owners := map[string]int{} // by file or function
	plan.Each(func(n *Node) {
		for _, file := range filesOf(n.Op) {
			owners[file.Path] = n.ID
		}
		if len(n.Inputs) > 0 {
			for _, call := range calledName().FindAllStringSubmatch(n.Op.String(), -1) {
				owners[fmt.Sprintf("function %q", call[1])] = n.ID
			}
		}
	})
	var all []profile.BadRows
	for _, s := range skipped {
		if !s.PassedOver {
			all = append(all, profile.BadRows{
				Operator: owners[s.First.File], Source: storage.Redact(s.First.File), Rows: s.Rows, First: storage.Redact(s.First.String()),
			})
		}
	}
	return all
}

var calledName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\pL\pN_.<>]+)(#\d+)?\(`) })

func filesOf(op operator.Operator) []storage.File {
	if op := scanOf(op); op != nil {
		return op.Source.Files
	}
	return nil
}

func scanOf(op operator.Operator) *scan.Scan {
	if split, ok := op.(*write.Split); ok {
		return split.Scan
	}
	found, _ := op.(*scan.Scan)
	return found
}
