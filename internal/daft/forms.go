package daft

import (
	"encoding/json"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// forms has a value of each kind of form, by its op.
var forms = map[string]form{
	"column": column{}, "literal": literal{}, "call": call{}, "apply": apply{}, "sql_expr": sqlExpr{}, "over": over{}, "element": element{}, "each": eachElement{},
	"among": among{},
}

type column struct{ Name string }

func (c column) expr(*builder) unbound.Expr {
	return &unbound.Column{Path: []unbound.Name{exact(c.Name)}}
}

type literal struct{ Value wire.Value }

func (l literal) expr(*builder) unbound.Expr { return &unbound.Literal{Value: l.Value.Value} }

// call is one of Daft's functions, under Daft's name.
type call struct {
	Name    string
	Args    []ref
	Options map[string]json.RawMessage // what is known before any query runs
}

func (c call) expr(b *builder) unbound.Expr {
	if meanings()[c.Name] == nil {
		b.failf("internal error: there is no function %q", c.Name)
	}
	return site{name: c.Name, meaning: meanings()[c.Name], options: c.Options}.with(b.exprs(c.Args)...)
}

// apply is a call of a function that the server holds.
type apply struct {
	Held int64
	Args []ref
}

func (a apply) expr(b *builder) unbound.Expr {
	return &unbound.Call{Function: b.held(a.Held).Function, Args: b.exprs(a.Args)}
}
