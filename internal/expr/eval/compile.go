package eval

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// scope compiles expressions that run in turn on the same rows. An inner scope runs on some of those
// rows, so it can reuse whatever its outer scopes have computed by then.
type scope struct {
	Compiler
	outer     *scope
	computed  []*computed
	oneColumn bool // this is the body of a perEntry node
}

// recentlyComputed bounds the search for an equal expression, which would otherwise be quadratic.
const recentlyComputed = 256

func newScope(c Compiler) *scope { return &scope{Compiler: c} }

func (s *scope) inner() *scope { return &scope{Compiler: s.Compiler, outer: s, oneColumn: s.oneColumn} }

func (s *scope) compileAll(exprs []*expr.Expr) ([]node, error) {
	nodes := make([]node, len(exprs))
	for i, e := range exprs {
		var err error
		if nodes[i], err = s.compile(e); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (s *scope) compile(e *expr.Expr) (node, error) {
	switch e.Op {
	case expr.OpLiteral:
		return literal{vector.NewConstant(*e.Value)}, nil
	case expr.OpColumn:
		if at := expr.IndexOf(s.Input, e.Column); at >= 0 {
			return &column{at: at}, nil
		}
		return nil, fmt.Errorf("internal error: column %s is not in the operator's input", e.Name)
	}
	if earlier := s.find(e); earlier != nil {
		earlier.reused = true
		return &reuse{of: earlier}, nil
	}
	n, err := s.compileOperator(e)
	if err != nil {
		return nil, err
	}
	c := &computed{expr: e, node: n}
	s.computed = append(s.computed, c)
	return c, nil
}

// find returns an earlier computation of e. Volatile calls are the same only if they are one expression.
func (s *scope) find(e *expr.Expr) *computed {
	for searched := 0; s != nil && searched < recentlyComputed; s = s.outer {
		for i := len(s.computed) - 1; i >= 0 && searched < recentlyComputed; i, searched = i-1, searched+1 {
			if c := s.computed[i]; c.expr == e || c.expr.Equal(e) && !e.Volatile() {
				return c
			}
		}
	}
	return nil
}

func (s *scope) compileOperator(e *expr.Expr) (node, error) {
	if !s.oneColumn {
		if columns := expr.Columns(e); len(columns) == 1 && e.Repeatable() && !e.Any(maySwell) {
			return s.compilePerEntry(e, columns[0])
		}
	}
	switch e.Op {
	case expr.OpCall:
		return s.compileCall(e)
	case expr.OpAnd, expr.OpOr:
		operands, err := s.compileChain(e.Args)
		return newLogic(operands, e.Op == expr.OpOr), err
	case expr.OpCoalesce:
		operands, err := s.compileChain(e.Args)
		return &coalesce{operands: operands, merger: newMerger(e.Type)}, err
	case expr.OpCase:
		return s.compileCase(e)
	}
	args, err := s.compileAll(e.Args)
	if err != nil {
		return nil, err
	}
	switch e.Op {
	case expr.OpCompare:
		return newCompare(e.Comparison, e.Args[0].Type, args[0], args[1]), nil
	case expr.OpIn:
		return newCall(s.Context, e, inList(e.Args[0].Type, e.Values), args), nil
	case expr.OpLambda:
		return s.compileLambda(e, args)
	case expr.OpIsNull:
		return &isNull{arg: args[0], result: vector.New(e.Type)}, nil
	case expr.OpNot:
		return newCall(s.Context, e, not, args), nil
	}
	bound, err := cast.Bind(e.Args[0].Type, e.Type, e.Op == expr.OpTryCast)
	if err != nil {
		return nil, err
	}
	return newCall(s.Context, e, bound, args), nil
}

// compileChain compiles operands that each run on some of the rows of the one before.
func (s *scope) compileChain(exprs []*expr.Expr) ([]node, error) {
	nodes := make([]node, len(exprs))
	for i, e := range exprs {
		var err error
		if nodes[i], err = s.compile(e); err != nil {
			return nil, err
		}
		s = s.inner()
	}
	return nodes, nil
}

func (s *scope) compileCase(e *expr.Expr) (node, error) {
	c := &caseWhen{merger: newMerger(e.Type)}
	for i := 0; i < len(e.Args)-1; i += 2 {
		condition, err := s.compile(e.Args[i])
		if err != nil {
			return nil, err
		}
		result, err := s.inner().compile(e.Args[i+1])
		if err != nil {
			return nil, err
		}
		c.branches, s = append(c.branches, branch{condition: filterOf(condition), result: result}), s.inner()
	}
	var err error
	c.otherwise, err = s.compile(e.Args[len(e.Args)-1])
	return c, err
}

func (s *scope) compileCall(e *expr.Expr) (node, error) {
	f := s.Functions.Scalar(e.Name)
	if f == nil {
		return nil, fmt.Errorf("the plan calls the function %s, which is not registered", e.Name)
	}
	bound, argExprs, err := expr.BindScalar(f, e.Args)
	if err != nil {
		return nil, err
	}
	args, err := s.compileAll(argExprs)
	if err != nil {
		return nil, err
	}
	call := newCall(s.Context, e, bound, args)
	if bound.Result.Equal(e.Type) {
		return call, nil
	}
	// An argument has become a literal since planning, and the function has made use of that.
	conversion, err := cast.Bind(bound.Result, e.Type, false)
	if err != nil {
		return nil, err
	}
	return newCall(s.Context, e, conversion, []node{call}), nil
}
