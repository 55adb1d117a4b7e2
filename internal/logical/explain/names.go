package explain

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
)

// names tells apart the columns of a plan that share a name. The first keeps it, and the others
// become name#2, name#3 and so on.
type names map[string][]expr.ColumnID

func namesIn(root *logical.Node) names {
	n := names{}
	add := func(c expr.Column) {
		if at, found := slices.BinarySearch(n[c.Name], c.ID); !found {
			n[c.Name] = slices.Insert(n[c.Name], at, c.ID)
		}
	}
	root.Visit(func(node *logical.Node) {
		for _, c := range slices.Concat(node.Columns, expr.Columns(node.Exprs()...)) {
			add(c)
		}
	})
	return n
}

func (n names) of(c expr.Column) string {
	if at := slices.Index(n[c.Name], c.ID); at > 0 {
		return fmt.Sprintf("%s#%d", c.Name, at+1)
	}
	return c.Name
}

func (n names) column(c expr.Column) expr.Column {
	c.Name = n.of(c)
	return c
}

func (n names) expr(e *expr.Expr) *expr.Expr {
	return e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Op != expr.OpColumn {
			return e
		}
		return n.column(expr.Column{ID: e.Column, Name: e.Name, Type: e.Type}).Ref()
	})
}
