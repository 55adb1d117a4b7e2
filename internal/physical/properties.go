package physical

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/aggregate"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/operator/features"
	"github.com/tailrace-engine/tailrace/internal/operator/join"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/sort"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/operator/window"
)

// properties is what is known of the way a node's rows are spread over splits and ordered.
type properties struct {
	oneSplit   bool
	together   []*expr.Expr // unless empty, rows that agree on these are in the same split
	partitions int          // how many hash partitions those splits are; 0 when left to the machine
	order      []expr.SortKey
}

// notHashed is the number of partitions when rows are together for another reason than their hash.
const notHashed = -1

func propertiesOf(n *Node) properties {
	switch op := n.Op.(type) {
	case *scan.Scan:
		return properties{oneSplit: len(op.Splits) <= 1}
	case *scan.Values:
		return properties{oneSplit: true}
	case *stream.Filter, *stream.Limit, *stream.Batches, operator.RowWise, *window.Window, *window.Number:
		return n.Inputs[0].properties
	case *stream.Project:
		return n.Inputs[0].properties.through(op.Items)
	case *features.Transform:
		return properties{oneSplit: n.Inputs[0].properties.oneSplit}
	case *stream.Wait:
		return properties{order: n.Inputs[0].properties.order}
	case *exchange.Gather:
		return properties{oneSplit: true, order: n.Inputs[0].properties.order}
	case *exchange.Exchange:
		return properties{oneSplit: op.Count == 1, together: op.Keys, partitions: op.Count}
	case *exchange.With:
		return n.Inputs[1].properties
	case *sort.Sort:
		together, _ := operator.SortKeys(op.Keys[:op.Together])
		return properties{oneSplit: op.OneSplit(), together: together, partitions: notHashed, order: op.Keys}
	case *join.Join:
		if !op.GivesBuildRows() { // keepSplits makes this hold when it spills too
			return n.Inputs[0].properties.unordered()
		}
	case *aggregate.Aggregate:
		switch op.Mode {
		case aggregate.Final:
			return n.Inputs[0].properties.unordered()
		case aggregate.Complete:
			return n.Inputs[0].properties.unordered().through(op.Keys)
		}
	}
	return properties{}
}

func (p properties) unordered() properties {
	p.order = nil
	return p
}

// through restates the properties in terms of the columns that items compute.
func (p properties) through(items []expr.Named) properties {
	columnOf := func(e *expr.Expr) *expr.Expr {
		if at := slices.IndexFunc(items, func(item expr.Named) bool { return same(item.Expr, e) }); at >= 0 {
			return items[at].Column.Ref()
		}
		return nil
	}
	result := properties{oneSplit: p.oneSplit, partitions: p.partitions}
	for _, key := range p.together {
		result.together = append(result.together, columnOf(key))
	}
	if slices.Contains(result.together, nil) {
		result.together = nil
	}
	for _, key := range p.order {
		if key.Expr = columnOf(key.Expr); key.Expr == nil {
			break
		}
		result.order = append(result.order, key)
	}
	return result
}

// same reports whether two expressions have the same value in every row.
func same(a, b *expr.Expr) bool { return a.Equal(b) && !a.Volatile() }

// keepsTogether reports whether rows that agree on the keys are in the same split.
func (p properties) keepsTogether(keys []*expr.Expr) bool {
	isNoKey := func(e *expr.Expr) bool {
		return !slices.ContainsFunc(keys, func(key *expr.Expr) bool { return same(key, e) })
	}
	return p.oneSplit || len(p.together) > 0 && !slices.ContainsFunc(p.together, isNoKey)
}

// partitionedAs reports whether an exchange with these keys and partitions would move no row.
func (p properties) partitionedAs(keys []*expr.Expr, partitions int) bool {
	return p.oneSplit && partitions == 1 || len(keys) > 0 && partitions == p.partitions && slices.EqualFunc(keys, p.together, same)
}

// orderedBy reports whether a stable sort by the keys would move no row.
func (p properties) orderedBy(keys []expr.SortKey) bool {
	return len(keys) <= len(p.order) && slices.EqualFunc(keys, p.order[:len(keys)], func(a, b expr.SortKey) bool {
		return same(a.Expr, b.Expr) && a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
	})
}
