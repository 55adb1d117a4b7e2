package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// pruneFields tells each scan which fields of its structs are used. The types stay as they are, so it runs
// last: a rule that came after might give a struct a use that its scan knows nothing of.
func pruneFields(env *logical.Env, root *logical.Node) *logical.Node {
	used := fieldUses{}
	used.addWhole(root.Columns)
	used.addPlan(root)
	return bottomUp(env, root, func(_ *logical.Env, node *logical.Node) *logical.Node {
		op, ok := node.Op.(*logical.Scan)
		if !ok || !slices.ContainsFunc(op.Columns, func(c logical.ScanColumn) bool { return used.parts(c.ID) != nil }) {
			return node
		}
		pruned := *op
		pruned.Columns = slicefn.Map(op.Columns, func(c logical.ScanColumn) logical.ScanColumn {
			c.Subfields = used.parts(c.ID)
			return c
		})
		return logical.New(&pruned)
	})
}

// fieldUses holds, for each struct column, the paths that are read from it. An empty path is the whole.
type fieldUses map[expr.ColumnID][][]string

func (u fieldUses) addWhole(columns []expr.Column) {
	for _, c := range columns {
		if c.Type.Kind == types.KindStruct {
			u[c.ID] = append(u[c.ID], nil)
		}
	}
}

func (u fieldUses) addPlan(node *logical.Node) {
	exprs := node.Exprs()
	switch op := node.Op.(type) {
	case *logical.Project: // to pass a column on is not to use it
		exprs = nil
		for _, item := range op.Items {
			if item.Expr.Op != expr.OpColumn || item.Expr.Column != item.Column.ID {
				exprs = append(exprs, item.Expr)
			}
		}
	case *logical.Filter, *logical.Aggregate, *logical.Join, *logical.Sort, *logical.TopN, *logical.Limit, *logical.Window:
	default: // it may read its inputs by position, or by an id that is in no expression
		for _, input := range node.Inputs {
			u.addWhole(input.Columns)
		}
	}
	for _, e := range exprs {
		u.addExpr(e, nil)
	}
	for _, input := range node.Inputs {
		u.addPlan(input)
	}
}

// addExpr records that a path is read from the value of e.
func (u fieldUses) addExpr(e *expr.Expr, path []string) {
	if e.Op == expr.OpColumn && e.Type.Kind == types.KindStruct {
		u[e.Column] = append(u[e.Column], path)
	}
	for i, arg := range e.Args {
		if field := e.Properties.Field; i == 0 && field != "" {
			u.addExpr(arg, append([]string{field}, path...))
		} else {
			u.addExpr(arg, nil)
		}
	}
}

// parts returns a column's paths in order, without any that another covers, or nil if all of it is used.
func (u fieldUses) parts(id expr.ColumnID) (parts [][]string) {
	for _, path := range slices.SortedFunc(slices.Values(u[id]), slices.Compare) {
		if len(path) == 0 {
			return nil
		}
		if last := len(parts) - 1; last < 0 || len(parts[last]) > len(path) || !slices.Equal(parts[last], path[:len(parts[last])]) {
			parts = append(parts, path)
		}
	}
	return parts
}
