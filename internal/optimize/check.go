package optimize

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

// check returns an error if a rewrite changed the result's columns, or left a node reading what its
// inputs do not give.
func check(before, after *logical.Node) (err error) {
	same := func(a, b expr.Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }
	if !slices.EqualFunc(before.Columns, after.Columns, same) {
		return errors.New("the result's columns changed")
	}
	after.Visit(func(node *logical.Node) {
		if err == nil {
			err = checkInputs(node)
		}
	})
	return err
}

func checkInputs(node *logical.Node) error {
	var given columnSet
	for _, input := range node.Inputs {
		given.addColumns(input.Columns)
	}
	switch op := node.Op.(type) {
	case *logical.Scan:
		for _, c := range op.Columns {
			given.add(c.ID)
		}
	case *logical.Union, *logical.Recursive:
		for _, input := range node.Inputs {
			if !slices.EqualFunc(node.Columns, input.Columns, func(a, b expr.Column) bool { return a.Type.Equal(b.Type) }) {
				return errors.New("an input of a union or recursion does not have its columns")
			}
		}
	}
	for _, e := range node.Exprs() {
		if !given.covers(e) {
			return fmt.Errorf("%T cannot compute %s from its inputs", node.Op, e)
		}
	}
	return nil
}
