package physical

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/estimate"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/aggregate"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/features"
	"github.com/tailrace-engine/tailrace/internal/operator/join"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/operator/window"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
)

// planVersion changes whenever an encoded plan would be read differently.
const planVersion = 1

// operators lists every operator. In JSON each goes by the name of its type.
var operators = []operator.Operator{
	(*scan.Scan)(nil), (*scan.Values)(nil),
	(*stream.Project)(nil), (*stream.Wait)(nil), (*stream.Filter)(nil), (*stream.Limit)(nil), (*stream.Union)(nil), (*stream.Explode)(nil), (*stream.Expand)(nil),
	(*stream.Batches)(nil), (*write.Split)(nil), (*write.Gauge)(nil),
	(*exchange.Exchange)(nil), (*exchange.Gather)(nil), (*exchange.With)(nil), (*exchange.Shared)(nil), (*exchange.Recursive)(nil),
	(*aggregate.Aggregate)(nil), (*join.Join)(nil), (*sort.Sort)(nil), (*window.Window)(nil), (*window.Number)(nil), (*write.Write)(nil),
	(*features.Tally)(nil), (*features.Transform)(nil),
}

// encodedPlan lists the nodes with each after its inputs, and the root last.
type encodedPlan struct {
	Version int
	Nodes   []encodedNode
}

type encodedNode struct {
	ID       int `json:",omitempty"`
	Operator string
	Settings json.RawMessage
	Inputs   []int
	Columns  []expr.Column
	Estimate estimate.Estimate
}

// Encode writes a plan as JSON.
func Encode(plan *Node) ([]byte, error) {
	encoded := encodedPlan{Version: planVersion}
	if err := encoded.add(plan); err != nil {
		return nil, err
	}
	return json.Marshal(encoded)
}

func (p *encodedPlan) add(n *Node) (err error) {
	encoded := encodedNode{ID: n.ID, Operator: reflect.TypeOf(n.Op).Elem().Name(), Columns: n.Columns, Estimate: n.Estimate}
	for _, input := range n.Inputs {
		if err := p.add(input); err != nil {
			return err
		}
		encoded.Inputs = append(encoded.Inputs, len(p.Nodes)-1)
	}
	encoded.Settings, err = json.Marshal(n.Op)
	p.Nodes = append(p.Nodes, encoded)
	return err
}

// Decode reads a plan that [Encode] wrote, which may have some more operators than the planner's.
func Decode(data []byte, more ...operator.Operator) (*Node, error) {
	var encoded encodedPlan
	if err := json.Unmarshal(data, &encoded); err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	if encoded.Version != planVersion || len(encoded.Nodes) == 0 {
		return nil, fmt.Errorf("cannot read a plan of version %d with %d nodes: this build reads version %d", encoded.Version, len(encoded.Nodes), planVersion)
	}
	var nodes []*Node
	known := slices.Concat(operators, more)
	for _, e := range encoded.Nodes {
		node, err := e.decode(nodes, known)
		if err != nil {
			return nil, fmt.Errorf("cannot read the plan's %s: %w", e.Operator, err)
		}
		nodes = append(nodes, node)
	}
	return nodes[len(nodes)-1], nil
}

func (e encodedNode) decode(earlier []*Node, operators []operator.Operator) (*Node, error) {
	node := &Node{ID: e.ID, Columns: e.Columns, Estimate: e.Estimate}
	for _, input := range e.Inputs {
		if input < 0 || input >= len(earlier) {
			return nil, fmt.Errorf("there is no input %d", input)
		}
		node.Inputs = append(node.Inputs, earlier[input])
	}
	for _, op := range operators {
		if t := reflect.TypeOf(op).Elem(); t.Name() == e.Operator {
			node.Op = reflect.New(t).Interface().(operator.Operator)
			return node, json.Unmarshal(e.Settings, node.Op)
		}
	}
	return nil, fmt.Errorf("there is no operator %q", e.Operator)
}
