package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/estimate"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const (
	// buildWeight is the cost of putting a row in a hash table, where probing with one or giving one costs 1.
	buildWeight = 3
	// searchBudget bounds the exhaustive search, in pairs of plans looked at. It covers a star of about
	// twelve tables, and takes a few milliseconds to use up.
	searchBudget = 2_000_000
	// costingWork is what costing a pair takes from the budget, beyond looking at it.
	costingWork = 40
)

// orderJoins finds a cheap order for each tree of joins. It searches all bushy trees without needless
// cross joins when it can afford to, and otherwise joins greedily.
func orderJoins(env *logical.Env, root *logical.Node) *logical.Node {
	estimator := estimate.New(env)
	var visit func(*logical.Node) *logical.Node
	visit = func(node *logical.Node) *logical.Node {
		estimator.Enter(node)
		if !reorderable(node) {
			return node.MapInputs(visit)
		}
		s := search{joinGraph: newJoinGraph(estimator, node, visit)}
		return s.build(s.greedy(s.exhaustive()))
	}
	return visit(root)
}

// joinPlan is one way to join a set of relations.
type joinPlan struct {
	set, neighbors relationSet
	rows, cost     float64
	left, right    *joinPlan // nil for a single relation
}

type search struct {
	*joinGraph
	keys []estimate.Key // scratch space
}

// exhaustive returns the cheapest plan for each connected part of the graph, by dynamic programming over
// connected sets of growing size. If the budget runs out it returns the single relations.
func (s *search) exhaustive() []*joinPlan {
	bySize := make([][]*joinPlan, len(s.relations)+1)
	for i, r := range s.relations {
		bySize[1] = append(bySize[1], &joinPlan{set: 1 << i, neighbors: r.neighbors, rows: r.rows})
	}
	best, budget := map[relationSet]*joinPlan{}, searchBudget
	for size := 2; size < len(bySize); size++ {
		for small := 1; small <= size/2; small++ {
			for _, a := range bySize[size-small] {
				if budget -= len(bySize[small]); budget < 0 {
					return bySize[1]
				}
				for _, b := range bySize[small] {
					if a.set&b.set != 0 || a.neighbors&b.set == 0 || 2*small == size && a.set > b.set {
						continue
					}
					budget -= costingWork
					if plan := s.improve(best, a, b); plan != nil {
						bySize[size] = append(bySize[size], plan)
					}
				}
			}
		}
	}
	return largestDisjoint(slices.Concat(bySize...))
}

// improve records the join of a and b if it is the best so far for its set. It returns the plan if the set is new.
func (s *search) improve(best map[relationSet]*joinPlan, a, b *joinPlan) *joinPlan {
	plan, ok := s.join(a, b)
	if !ok {
		return nil
	}
	known := best[plan.set]
	if known == nil {
		known = new(plan)
		best[plan.set] = known
		return known
	}
	// A set has one size, or the search would favour the orders that happen to underestimate it.
	plan.cost, plan.rows = plan.cost-plan.rows+known.rows, known.rows
	if plan.cost < known.cost {
		*known = plan
	}
	return nil
}

// largestDisjoint picks from plans, which ascend in size, large ones that hold each relation once.
func largestDisjoint(plans []*joinPlan) (picked []*joinPlan) {
	var covered relationSet
	for _, plan := range slices.Backward(plans) {
		if covered&plan.set == 0 {
			picked, covered = append(picked, plan), covered|plan.set
		}
	}
	slices.Reverse(picked)
	return picked
}

// greedy joins the plans into one, each time taking the connected pair that gives fewest rows.
func (s *search) greedy(plans []*joinPlan) *joinPlan {
	for len(plans) > 1 {
		next := s.smallestJoin(plans, true)
		if next == nil {
			next = s.smallestJoin(plans, false)
		}
		plans = append(slices.DeleteFunc(plans, func(p *joinPlan) bool { return next.set.contains(p.set) }), next)
	}
	return plans[0]
}

func (s *search) smallestJoin(plans []*joinPlan, connected bool) (smallest *joinPlan) {
	for i, a := range plans {
		for _, b := range plans[i+1:] {
			if connected && a.neighbors&b.set == 0 {
				continue
			}
			if plan, ok := s.join(a, b); ok && (smallest == nil || plan.rows < smallest.rows) {
				smallest = new(plan)
			}
		}
	}
	return smallest
}

// join costs the join of two plans, if they may be joined. The right input is the attached relation
// if there is one, and otherwise the smaller.
func (s *search) join(left, right *joinPlan) (joinPlan, bool) {
	if s.isAttached(left.set) || !s.isAttached(right.set) && left.rows < right.rows {
		left, right = right, left
	}
	rows, attached := left.rows*right.rows, s.isAttached(right.set)
	if attached {
		r := &s.relations[right.set.first()]
		if s.isAttached(left.set) || !left.set.contains(r.needs) {
			return joinPlan{}, false
		}
		rows = left.rows * r.factor
	}
	s.keys = s.keys[:0]
	s.between(left.set, right.set, func(l, r *operand) {
		s.keys = append(s.keys, estimate.Key{Left: l.column, Right: r.column})
	}, func(p *predicate) {
		if p.key != nil {
			s.keys = append(s.keys, *p.key)
		} else {
			rows *= p.selectivity
		}
	})
	rows = min(max(rows*estimate.KeySelectivity(s.keys), 1), estimate.MaxRows)
	work := left.rows * right.rows
	if attached || len(s.keys) > 0 {
		work = max(left.rows, right.rows) + buildWeight*min(left.rows, right.rows)
	}
	return joinPlan{left.set | right.set, left.neighbors | right.neighbors, rows, left.cost + right.cost + work + rows, left, right}, true
}

func (s *search) build(plan *joinPlan) *logical.Node {
	if plan.left == nil {
		return s.relations[plan.set.first()].node
	}
	var conditions []*expr.Expr
	s.between(plan.left.set, plan.right.set,
		func(l, r *operand) { conditions = append(conditions, expr.Compare(types.Eq, l.expr, r.expr)) },
		func(p *predicate) { conditions = append(conditions, p.condition) })
	left, right := s.build(plan.left), s.build(plan.right)
	if s.isAttached(plan.right.set) {
		return filter(logical.New(s.relations[plan.right.set.first()].attachment, left, right), conditions...)
	}
	return join(logical.InnerJoin, conditions, left, right)
}
