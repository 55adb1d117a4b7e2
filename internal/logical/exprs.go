package logical

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

type exprMapper = func(*expr.Expr) *expr.Expr

// MapExprs implements [Operator].
func (s *Scan) MapExprs(f exprMapper) Operator {
	return &Scan{s.Source, s.Columns, slicefn.Map(s.Filters, f), s.Limit}
}

// MapExprs implements [Operator].
func (v *Values) MapExprs(exprMapper) Operator { return v }

// MapExprs implements [Operator].
func (o *Filter) MapExprs(f exprMapper) Operator { return &Filter{slicefn.Map(o.Conditions, f)} }

// MapExprs implements [Operator].
func (p *Project) MapExprs(f exprMapper) Operator { return &Project{expr.MapNamed(p.Items, f)} }

// MapExprs implements [Operator].
func (a *Aggregate) MapExprs(f exprMapper) Operator {
	return &Aggregate{expr.MapNamed(a.Keys, f), slicefn.Map(a.Calls, func(call expr.AggregateCall) expr.AggregateCall {
		call.Args, call.Filter = slicefn.Map(call.Args, f), mapOptional(call.Filter, f)
		return call
	})}
}

// MapExprs implements [Operator].
func (j *Join) MapExprs(f exprMapper) Operator {
	return &Join{j.Kind, slicefn.Map(j.Conditions, f), j.Mark, mapOptional(j.Test, f)}
}

// MapExprs implements [Operator].
func (s *Sort) MapExprs(f exprMapper) Operator { return &Sort{mapKeys(s.Keys, f)} }

// MapExprs implements [Operator].
func (l *Limit) MapExprs(exprMapper) Operator { return l }

// MapExprs implements [Operator].
func (t *TopN) MapExprs(f exprMapper) Operator { return &TopN{mapKeys(t.Keys, f), t.Offset, t.Count} }

// MapExprs implements [Operator].
func (u *Union) MapExprs(exprMapper) Operator { return u }

// MapExprs implements [Operator].
func (r *RowWise) MapExprs(f exprMapper) Operator { return &RowWise{r.Op.MapExprs(f)} }

// MapExprs implements [Operator].
func (r *Repartition) MapExprs(f exprMapper) Operator {
	return &Repartition{slicefn.Map(r.Keys, f), r.Count}
}

// MapExprs implements [Operator].
func (w *With) MapExprs(exprMapper) Operator { return w }

// MapExprs implements [Operator].
func (s *Shared) MapExprs(exprMapper) Operator { return s }

func mapOptional(e *expr.Expr, f exprMapper) *expr.Expr {
	if e == nil {
		return nil
	}
	return f(e)
}

func mapKeys(keys []expr.SortKey, f exprMapper) []expr.SortKey {
	return slicefn.Map(keys, func(key expr.SortKey) expr.SortKey {
		key.Expr = f(key.Expr)
		return key
	})
}
