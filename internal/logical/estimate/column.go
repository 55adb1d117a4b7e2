package estimate

import (
	"math"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const (
	// unknownNulls is the assumed share of NULLs in a column whose count is not recorded.
	unknownNulls = 0.05
	// unknownBytes is the assumed size of a string or nested value, beyond its slot.
	unknownBytes = 16
)

// Column describes the values of a column.
type Column struct {
	// Distinct is the number of different values, at least 1.
	Distinct float64

	// domain is how many values the column draws on: Distinct before rows were dropped for reasons
	// that have nothing to do with this column.
	domain float64
	// measured says that domain is more than a bound taken from the number of rows.
	measured bool
	span     span
	nulls    float64 // the share of rows
	width    float64 // bytes per row
	table    *table
}

// table is where a column's values came from. Columns of one table share the pointer.
type table struct{ rows float64 }

// span is the range of a column's values on the number line. It is zero when unknown.
type span struct {
	known  bool
	lo, hi float64
	step   float64 // the least gap between two values, or 0 if they are continuous
}

// spanOf returns the span between two values of a type that maps onto the number line.
func spanOf(lo, hi *types.Value) span {
	if lo == nil || hi == nil {
		return span{}
	}
	s := span{step: 1}
	var loKnown, hiKnown bool
	s.lo, loKnown = position(*lo)
	s.hi, hiKnown = position(*hi)
	if s.known = loKnown && hiKnown && s.lo <= s.hi; lo.Type.IsFloat() {
		s.step = 0
	}
	return s
}

func position(v types.Value) (float64, bool) {
	switch layout := v.Type.Layout(); {
	case v.Null || layout > types.LayoutInt128:
		return 0, false
	case v.Type.IsFloat():
		return v.Float(), math.Abs(v.Float()) < math.MaxFloat64/4 // so that lengths are finite
	case v.Bits.IsInt64():
		return float64(v.Int()), true
	}
	return math.Ldexp(float64(v.Bits.Hi), 64) + float64(v.Bits.Lo), true
}

func (s span) length() float64 { return max(s.hi-s.lo+s.step, 0) }

func (s span) union(o span) span {
	return span{s.known && o.known, min(s.lo, o.lo), max(s.hi, o.hi), s.step}
}

func widthOf(t types.Type) float64 {
	if t.IsNested() || t.Layout() == types.LayoutView {
		return float64(t.Layout().Width()) + unknownBytes
	}
	return float64(t.Layout().Width())
}

// unknownColumn describes a column of which only the type and the number of rows are known.
func unknownColumn(t types.Type, rows float64) Column {
	c := Column{Distinct: max(rows, 1), nulls: unknownNulls, width: widthOf(t), table: &table{rows}}
	if t.Kind == types.KindBool {
		c.Distinct, c.measured = 2, true
	}
	c.domain = c.Distinct
	return c
}

func constantColumn(v types.Value) Column {
	c := unknownColumn(v.Type, 1)
	c.Distinct, c.domain, c.measured, c.span, c.nulls = 1, 1, true, spanOf(&v, &v), 0
	if v.Null {
		c.nulls = 1
	}
	return c
}

// column describes the values of an expression over p's rows.
func (p *profile) column(e *expr.Expr) Column {
	switch e.Op {
	case expr.OpColumn:
		if c, ok := p.columns[e.Column]; ok {
			return c
		}
		return unknownColumn(e.Type, p.rows)
	case expr.OpLiteral:
		return constantColumn(*e.Value)
	}
	result := unknownColumn(e.Type, p.rows)
	inputs := expr.Columns(e)
	if e.Volatile() || e.Type.Kind == types.KindBool || len(inputs) != 1 {
		return result
	}
	// A function of one column has no more values than the column.
	c := p.column(inputs[0].Ref())
	c.width = result.width
	if e.Op != expr.OpCast || !e.Type.IsInteger() || !e.Args[0].Type.IsInteger() || e.Args[0].Op != expr.OpColumn {
		c.span = span{}
	}
	return c
}

// sampled describes the column after all but kept of its rows are dropped at random.
func (c Column) sampled(rows, kept float64) Column {
	survival := 1 - math.Pow(1-kept/rows, max(rows/c.Distinct, 1))
	c.Distinct = max(min(c.Distinct*survival, kept), 1)
	return c
}

// summary adds up the parts of a column: the splits of a table, or the inputs of a union.
type summary struct {
	rows, nulls, bytes float64
	distinct, most     float64 // the sum and the largest of the parts' distinct counts
	unmeasured         bool
	span               span
	lengths            float64 // the sum of the lengths of the parts' spans
}

func (s *summary) add(c Column, rows float64) {
	s.rows, s.nulls, s.bytes = s.rows+rows, s.nulls+c.nulls*rows, s.bytes+c.width*rows
	if rows == 0 || c.nulls == 1 {
		return
	}
	if s.distinct == 0 {
		s.span = c.span
	}
	s.span, s.lengths = s.span.union(c.span), s.lengths+c.span.length()
	s.distinct, s.most = s.distinct+c.Distinct, max(s.most, c.Distinct)
	s.unmeasured = s.unmeasured || !c.measured
}

func (s *summary) column(t types.Type, source *table) Column {
	c := unknownColumn(t, s.rows)
	if c.table = source; s.rows == 0 {
		return c
	}
	c.span, c.nulls, c.width, c.measured = s.span, s.nulls/s.rows, s.bytes/s.rows, !s.unmeasured
	// The more a value repeats within a part, the likelier it is in the others too, unless they lie apart.
	c.Distinct = s.most + (s.distinct-s.most)*min(s.distinct/s.rows, 1)
	if s.span.known && s.lengths > 0 {
		c.Distinct = max(c.Distinct, s.distinct*min(s.span.length()/s.lengths, 1))
	}
	if s.span.known && s.span.step > 0 {
		c.Distinct = min(c.Distinct, s.span.length())
		// With several rows for each possible value, most values do occur.
		c.measured = c.measured || s.span.length() <= s.rows/2
	}
	c.Distinct = max(c.Distinct, 1)
	c.domain = c.Distinct
	return c
}
