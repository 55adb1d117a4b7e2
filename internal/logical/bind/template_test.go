package bind_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// callOf expands to a call that is given the one operand so many times.
type callOf struct {
	function string
	copies   int
}

func (c callOf) Expand(args []*unbound.Operand) (unbound.Expr, error) {
	if !args[0].Type.IsNumeric() {
		return nil, errors.New("not for " + args[0].Type.String())
	}
	call := &unbound.Call{Function: c.function}
	for range c.copies {
		call.Args = append(call.Args, args[0])
	}
	return call, nil
}

func (c callOf) of(arg unbound.Expr) unbound.Expr {
	return &unbound.Template{Name: c.function, Args: []unbound.Expr{arg}, Expander: c}
}

func countNodes(node *logical.Node, test func(*expr.Expr) bool) (n int) {
	for _, e := range node.Exprs() {
		e.Any(func(e *expr.Expr) bool {
			if test(e) {
				n++
			}
			return false
		})
	}
	for _, input := range node.Inputs {
		n += countNodes(input, test)
	}
	return n
}

func TestTemplates(t *testing.T) {
	c := newCatalog()
	selected := func(e unbound.Expr) (*logical.Node, error) {
		return c.bind(t, &unbound.Select{From: c["t"], Items: []unbound.Item{{Expr: e}}})
	}
	a, twice, sum := &unbound.Column{Path: []unbound.Name{{Text: "a"}}}, callOf{"+", 2}, callOf{"sum", 1}

	const depth = 200
	deep := twice.of(&unbound.Call{Function: "udf", Args: []unbound.Expr{a}})
	for range depth {
		deep = twice.of(deep)
	}
	root, err := selected(deep)
	if err != nil {
		t.Fatal(err)
	}
	if calls := countNodes(root, func(e *expr.Expr) bool { return e.Name == "udf" }); calls != 1 {
		t.Errorf("the plan calls udf %d times, want once", calls)
	}
	if nodes := countNodes(root, func(e *expr.Expr) bool { return e.Op != expr.OpColumn }); nodes > 10*depth {
		t.Errorf("%d templates made %d calls", depth, nodes)
	}

	for want, e := range map[string]unbound.Expr{
		"not for BOOLEAN": twice.of(&unbound.IsNull{Arg: a}),
		"an aggregate is not allowed in the argument of an aggregate":      sum.of(twice.of(sum.of(a))),
		"a window function is not allowed in the argument of an aggregate": sum.of(&unbound.Call{Function: "rank", Over: &unbound.Window{}}),
	} {
		if _, err := selected(e); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
