package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/estimate"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// shareTwins runs aggregations that have the same groups once, with the calls of all of them.
func shareTwins(env *logical.Env, root *logical.Node) *logical.Node {
	s := twinSharer{env: env, estimator: estimate.New(env), readers: map[*logical.Node]twin{}}
	s.collect(root, place{})
	s.dropNested(root, false)
	if !slices.ContainsFunc(s.families, func(f *family) bool { return f.members > 1 }) {
		return root
	}
	result, _ := s.replace(root)
	return result
}

type twinSharer struct {
	env       *logical.Env
	estimator *estimate.Estimator
	families  []*family
	readers   map[*logical.Node]twin
}

// family is aggregations that one plan can stand for.
type family struct {
	rows        *logical.Node
	id, members int
}

type twin struct {
	*family
	from []expr.ColumnID // among the family's rows, for each of its own columns
}

// place is what stands above a node.
type place struct{ narrowed, limited bool }

// collect finds the families. It leaves out an aggregation that a join above it narrows, as a run-time filter on its
// keys may save more than sharing would, and one that can fail but that a limit may keep from running.
func (s *twinSharer) collect(node *logical.Node, at place) {
	s.estimator.Enter(node)
	switch op := node.Op.(type) {
	case *logical.Limit:
		at.limited = true
	case *logical.Aggregate:
		at.narrowed = at.narrowed && len(op.Keys) > 0
		if !at.narrowed && (!at.limited || !canFail(node)) && s.adopt(node) {
			return
		}
	}
	for side, input := range node.Inputs {
		s.collect(input, place{at.narrowed || s.narrows(node, side), at.limited})
	}
}

func canFail(node *logical.Node) bool {
	return slices.ContainsFunc(node.Exprs(), (*expr.Expr).CanFail) || slices.ContainsFunc(node.Inputs, canFail)
}

func (s *twinSharer) narrows(node *logical.Node, side int) bool {
	op, ok := node.Op.(*logical.Join)
	if !ok || !ignoresUnmatched(op.Kind, side) || !slices.ContainsFunc(op.Conditions, isEquality) {
		return false
	}
	matches := s.estimator.Selectivity(expr.And(where(op.Conditions, isEquality)...), node.Inputs...)
	return matches*s.estimator.Of(node.Inputs[1-side]).Rows < leastSurvival
}

// adopt adds an aggregation to its family, and reports whether that had a member already.
func (s *twinSharer) adopt(node *logical.Node) bool {
	for _, f := range s.families {
		u := uniter{env: s.env, as: map[expr.ColumnID]*expr.Expr{}}
		if rows := u.unite(f.rows, node); rows != nil {
			f.rows, f.members = rows, f.members+1
			s.readers[node] = twin{f, slicefn.Map(node.Columns, func(c expr.Column) expr.ColumnID { return c.Ref().Substitute(u.as).Column })}
			return true
		}
	}
	if len(s.families) < maxCompared {
		f := &family{rows: node, members: 1}
		s.families = append(s.families, f)
		s.readers[node] = twin{f, slicefn.Map(node.Columns, func(c expr.Column) expr.ColumnID { return c.ID })}
	}
	return false
}

// dropNested forgets the aggregations within a twin, whose plan is kept as it is.
func (s *twinSharer) dropNested(node *logical.Node, within bool) {
	t, ok := s.readers[node]
	if ok && within {
		delete(s.readers, node)
		t.members--
	}
	for _, input := range node.Inputs {
		s.dropNested(input, within || ok && t.members > 1)
	}
}

// replace puts a reader in the place of each twin, and a With as close above those as it can. It also returns the
// family of each reader whose With is yet to come.
func (s *twinSharer) replace(node *logical.Node) (_ *logical.Node, open []*family) {
	if t, ok := s.readers[node]; ok && t.members > 1 {
		if t.id == 0 {
			t.id = s.env.NewSharedID()
		}
		return logical.New(&logical.Shared{ID: t.id, Columns: node.Columns, From: t.from}), []*family{t.family}
	}
	node = node.MapInputs(func(input *logical.Node) *logical.Node {
		input, below := s.replace(input)
		open = append(open, below...)
		return input
	})
	for _, f := range s.families {
		if own, others := slicefn.Partition(open, func(o *family) bool { return o == f }); f.members > 1 && len(own) == f.members {
			node, open = logical.New(&logical.With{ID: f.id}, f.rows, node), others
		}
	}
	return node, open
}
