package daft

import (
	"reflect"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// dialect is SQL as Python takes it, which has Daft's positions, and with [truncateCasts] its casts.
var dialect = sql.Dialect{Dotted: true, Subscript: subscript}

// subscript counts from 0, and leaves the end out of a slice.
func subscript(pos unbound.Pos, of term, bounds ...term) term {
	c := site{name: "element_at", meaning: binary(elementAt)}
	if len(bounds) == 2 {
		c = site{name: "slice", meaning: ternary(slice)}
		for i, open := range []term{bigint(0), null(types.Null)} {
			if bounds[i] == nil {
				bounds[i] = open
			}
		}
	}
	return &unbound.Template{Pos: pos, Name: c.name, Args: append([]term{of}, bounds...), Expander: c}
}

func elementAt(_ *site, x, key operand) term {
	switch {
	case x.Type.Kind == types.KindStruct:
		return fn("struct_extract", x, key)
	case x.Type.Kind != types.KindMap && key.Type.IsInteger():
		return fn("element_at", x, fromOne(key))
	}
	return fn("element_at", x, key)
}

// truncateCasts has each cast to an integer within a syntax tree drop the fraction, where SQL would round.
func truncateCasts(tree any) {
	whole := site{name: "trunc", meaning: unary(func(_ *site, x operand) term {
		if x.Type.IsNumeric() && !x.Type.IsInteger() {
			return fn("trunc", x)
		}
		return x
	})}
	eachNode(reflect.ValueOf(tree), map[any]bool{}, func(node any) {
		if cast, ok := node.(*unbound.Cast); ok && cast.Type.IsInteger() {
			cast.Arg = whole.with(cast.Arg)
		}
	})
}
