package physical

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
)

// write gives the operator exactly the columns of the table, in order.
func (p *planner) write(op *logical.Write, input *Node) *Node {
	project := &logical.Project{Items: op.Items}
	columns := project.Output(nil)
	table := p.unary(&logical.Node{Columns: columns}, project, input, nil)
	w := &write.Write{Target: op.Target, Names: make([]string, len(columns)), PartitionBy: op.PartitionBy}
	for i, column := range columns {
		w.Names[i] = column.Name
	}
	if op.Target.Checkpoint != "" {
		table = p.resumable(w, table)
	}
	return node(w, op.Columns, table)
}

// resumable returns the input of a write that has a checkpoint. Each split is sorted into partitions by itself.
func (p *planner) resumable(w *write.Write, table *Node) *Node {
	r, described := resumption{functions: p.env.Functions}, *w
	described.Target.Profile, described.Target.Checkpoint, described.Target.CheckpointProfile = 0, "", 0
	err := r.adapt(table)
	if err == nil {
		err = r.describe(stepText(&described), described)
	}
	if err != nil {
		p.fail(fmt.Errorf("this job cannot have a checkpoint, as %w", err))
	}
	if w.Resumable = &r.Resumable; len(w.PartitionBy) == 0 {
		return table
	}
	byPartition := &sort.Sort{Count: operator.NoLimit}
	for _, place := range w.PartitionBy {
		byPartition.Keys = append(byPartition.Keys, expr.SortKey{Expr: table.Columns[place].Ref()})
	}
	return node(byPartition, table.Columns, table)
}
