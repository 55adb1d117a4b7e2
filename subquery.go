package tailrace

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// subquery returns the expression that node makes of df's relation.
func (df DataFrame) subquery(node func(unbound.Relation) unbound.Expr) Expr {
	e := Expr{node: node(df.input())}
	e.add(df.baggage)
	e.require(df.session)
	return e
}

// Scalar is the one value of df as an expression, or NULL if df has no row. More rows are an error.
//
// Here and in [DataFrame.Exists] and [Expr.InQuery], df may read the columns of the DataFrame that uses the
// expression. A name means df's own column if it has one, and [DataFrame.As] reaches the other.
func (df DataFrame) Scalar() Expr {
	return df.subquery(func(r unbound.Relation) unbound.Expr { return &unbound.Subquery{Query: r} })
}

// Exists is whether df has a row.
func (df DataFrame) Exists() Expr {
	return df.subquery(func(r unbound.Relation) unbound.Expr { return &unbound.Exists{Query: r} })
}

// InQuery is [Expr.In] for the values in the one column of df.
func (e Expr) InQuery(df DataFrame) Expr {
	arg := df.use(e)
	return df.subquery(func(r unbound.Relation) unbound.Expr { return &unbound.Any{Comparison: types.Eq, Arg: arg, Query: r} })
}

// Lambda is a function to pass to [Call], for those that take one, such as list_transform. In body, [Col] reaches
// the parameters by name.
func Lambda(body Expr, parameter string, more ...string) Expr {
	return build([]any{body}, func(args []unbound.Expr) unbound.Expr {
		return &unbound.Lambda{Parameters: exactAll(parameter, more), Body: args[0]}
	})
}
