package physical

import (
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
)

// write gives the operator exactly the columns of the table, in order.
func (p *planner) write(op *logical.Write, input *Node) *Node {
	project := &logical.Project{Items: op.Items}
	columns := project.Output(nil)
	table := p.unary(&logical.Node{Columns: columns}, project, input, nil)
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return node(&write.Write{Target: op.Target, Names: names, PartitionBy: op.PartitionBy}, op.Columns, table)
}
