// Package optimize rewrites a logical plan into one that gives the same answer with less work.
//
// A rule looks at one node and returns a replacement, or the node itself. The driver walks the plan,
// repeats a stage's rules until none changes anything, and checks the plan after each one that does.
// The order of the rules is the list in this file, and each rule has a file of its own.
//
// Columns are named by id, so a rule may reorder a node's columns or expose more of them. The root and
// the inputs of unions and recursions are read by position: the first rule pins each with a projection,
// and a late one removes the projections that turned out to do nothing.
//
// Rules know a scalar function only by its properties, and keep three promises:
//   - A volatile or expensive call is never repeated, and never sees more rows than it did.
//   - A condition that can fail never overtakes one that came before it, except that, as in PostgreSQL,
//     a condition on one input of an inner join may run before the join.
//   - Rows keep their order wherever an order is promised.
package optimize

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/logical"
)

// stages lists the rules in the order in which they run.
var stages = []stage{
	{once, []rule{
		{"pin columns", wholePlan, pinColumns},
	}},
	{untilSettled, []rule{
		{"prune columns", wholePlan, pruneColumns},
		{"inline shared plans", bottomUp, inlineShared},
		{"merge projections", bottomUp, mergeProjections},
		{"simplify expressions", bottomUp, simplifyExpressions},
		{"push filters", topDown, pushFilters},
		{"mark joins to semi joins", bottomUp, markToSemi},
		{"left joins to anti joins", bottomUp, leftToAnti},
		{"simplify outer joins", topDown, simplifyOuterJoins},
		{"propagate empty inputs", bottomUp, propagateEmpty},
		{"drop needless ordering", topDown, dropOrdering},
		{"push limits", topDown, pushLimits},
		{"defer costly calls", topDown, deferCalls},
		{"lift projections", bottomUp, liftProjections},
	}},
	// What these add is redundant, so they cannot tell that they have already run.
	{once, []rule{
		{"imply filters from OR", topDown, implyFromOr},
		{"carry filters across equalities", topDown, carryFilters},
		{"filter shared plans", bottomUp, filterShared},
		{"order joins", wholePlan, orderJoins},
		{"push filters", topDown, pushFilters},
		{"share twin aggregations", wholePlan, shareTwins},
		{"drop derived keys", bottomUp, dropDerivedKeys},
		{"share sums with offsets", bottomUp, shareOffsetSums},
		{"group by the distinct argument", bottomUp, groupByDistinct},
		{"aggregate early", wholePlan, aggregateEarly},
		{"hint limits", bottomUp, hintLimits},
		{"hint top rows of windows", bottomUp, hintTop},
	}},
	{once, []rule{
		{"prune columns", wholePlan, pruneColumns},
		{"fuse scaling", topDown, fuseScaling},
		{"merge projections", bottomUp, mergeProjections},
		{"drop identity projections", bottomUp, dropIdentity},
		{"prune struct fields", wholePlan, pruneFields},
	}},
}

// Optimize returns a plan that gives the same rows as root, in columns of the same names and types.
func Optimize(env *logical.Env, root *logical.Node) (*logical.Node, error) {
	for _, s := range stages {
		var err error
		if root, err = s.run(env, root); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// A stage is rules that run in turn, for some number of passes or until a pass changes nothing.
type stage struct {
	passes int
	rules  []rule
}

const (
	once = 1
	// untilSettled bounds the passes, in case rules keep giving each other work. Most plans need three.
	untilSettled = 32
)

func (s stage) run(env *logical.Env, root *logical.Node) (*logical.Node, error) {
	for range s.passes {
		before := root
		for _, r := range s.rules {
			if err := env.Context.Err(); err != nil {
				return nil, err
			}
			next := r.walk(env, root, r.apply)
			if next == root {
				continue
			}
			if err := check(root, next); err != nil {
				return nil, fmt.Errorf("internal error in optimizer rule %q: %w", r.name, err)
			}
			root = next
		}
		if root == before {
			break
		}
	}
	return root, nil
}

type rule struct {
	name  string
	walk  func(*logical.Env, *logical.Node, rewrite) *logical.Node
	apply rewrite
}

// A rewrite returns its argument when nothing matches, and never changes it.
type rewrite func(*logical.Env, *logical.Node) *logical.Node

// topDown rewrites a node and then the inputs of the result.
func topDown(env *logical.Env, node *logical.Node, f rewrite) *logical.Node {
	return f(env, node).MapInputs(func(input *logical.Node) *logical.Node { return topDown(env, input, f) })
}

// bottomUp rewrites a node's inputs and then the node.
func bottomUp(env *logical.Env, node *logical.Node, f rewrite) *logical.Node {
	return f(env, node.MapInputs(func(input *logical.Node) *logical.Node { return bottomUp(env, input, f) }))
}

// wholePlan is for a rule that does its own walking.
func wholePlan(env *logical.Env, root *logical.Node, f rewrite) *logical.Node { return f(env, root) }
