package bind

import (
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// isGenerator reports whether r is a call such as unnest, which may read the tables before it in FROM.
func isGenerator(r unbound.Relation) bool {
	if alias, ok := r.(*unbound.Alias); ok {
		r = alias.Input
	}
	return givesBareValues(r)
}

// numberedCall binds a table function, and numbers its rows if it asks for that.
func (b *binder) numberedCall(c *unbound.TableCall, in enclosing) relation {
	var result relation
	if name := strings.ToLower(c.Function); name != "unnest" && givesBareValues(c) && b.needsList(c, in) {
		result = b.unnestTable(&unbound.TableCall{Pos: c.Pos, Args: []unbound.Expr{&unbound.Call{Pos: c.Pos, Function: name, Args: c.Args}}}, in)
		result.fields[0].table, result.fields[0].name = name, name
	} else {
		result = b.tableCall(c, in)
	}
	if !c.Ordinality {
		return result
	}
	p := b.newStack(result.node)
	number := expr.Columns(p.number(nil, nil))[0]
	return relation{p.node, append(result.fields, field{result.fields[0].table, "ordinality", number, listed})}
}

// needsList reports whether a series depends on a row or is not of numbers, and so cannot be scanned as a table.
func (b *binder) needsList(c *unbound.TableCall, in enclosing) bool {
	return slices.ContainsFunc(slicefn.Map(c.Args, b.newScope(nil, in, "FROM").expr), func(arg *expr.Expr) bool {
		return len(expr.Columns(arg)) > 0 || !arg.Type.IsNumeric() && !isText(arg) && (!isLiteral(arg) || !arg.Value.Null)
	})
}
