package stage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Explain describes the stages that a plan would have if all its estimates came true.
func Explain(env *logical.Env, plan *physical.Node, shape Shape) (string, error) {
	var r rehearsal
	if StaysOnDriver(env, plan, shape.Fine) {
		return "The driver has all the rows, and runs the plan itself.", nil
	}
	_, _, err := Cut(env, plan, shape, &r)
	return strings.Join(r.text, "\n"), err
}

// String draws the stage.
func (s *Stage) String() string {
	text := fmt.Sprintf("Stage %d, %s: %s\n", s.ID, english.Plural(s.Tasks, "task", ""), s.Output)
	if s.GPUs > 0 {
		text += "Only on nodes with GPUs\n"
	}
	for _, op := range s.Fallbacks {
		text += "Falls back to one worker, for want of a distributed form: " + op + "\n"
	}
	for _, fragment := range s.Fragments {
		text += strings.TrimRight(physical.Explain(fragment.Plan), "\n") + "\n"
	}
	return text
}

// rehearsal is a [Cluster] that runs nothing.
type rehearsal struct{ text []string }

func (r *rehearsal) Add(s *Stage) error {
	r.text = append(r.text, s.String())
	return nil
}

func (*rehearsal) Await(s *Stage, _ int64) error {
	const mostRuns = 64
	tasksOf := make([]int, len(s.Fragments))
	for _, share := range s.Shares {
		tasksOf[share.Fragment]++
	}
	for number, share := range s.Shares {
		tasks, whole := tasksOf[share.Fragment], s.Fragments[share.Fragment].Plan.Estimate
		result := task.Result{Rows: int64(whole.Rows) / int64(tasks), Bytes: int64(whole.Bytes) / int64(tasks)}
		partitions := len(s.Sizes)
		if s.Output.Kind == task.Keep {
			partitions = int(min(result.Rows, mostRuns))
		}
		if partitions > 0 {
			result.Sizes = slices.Repeat([]int64{1 + result.Bytes/int64(partitions)}, partitions)
		}
		s.Record(number, result)
	}
	return nil
}

func (*rehearsal) Release(*Stage) {}

func (*rehearsal) Serve(*physical.Node) int { return 0 }

func (r *rehearsal) Write(n *physical.Node, last func(*write.Part) (*Stage, error)) ([][]types.Value, error) {
	op := n.Op.(*write.Write)
	part, step := &write.Part{Write: op}, "The driver commits: "
	if op.Resumable != nil {
		part.Splits = make([]int, op.Resumable.Splits)
	} else if !op.InParts() {
		part, step = nil, "The driver writes the one file: "
	}
	_, err := last(part)
	r.text = append(r.text, step+op.String())
	return nil, err
}
