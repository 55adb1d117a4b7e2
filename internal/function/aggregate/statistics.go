package aggregate

import (
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Statistics keep a mean and sums of powers of the distances from it, never sums of raw powers, which cancel
// when the values are large and close. The updates are those of Pébay, "Formulas for Robust, One-Pass
// Parallel Computation of Covariances and Arbitrary-Order Statistical Moments" (2008).

func statistics() []function.Aggregate {
	const xs, pairs = " FROM (VALUES (1), (2), (3), (10), (NULL)) t(x)", " FROM (VALUES (1, 3), (2, 5), (3, 10), (4, NULL)) t(x, y)"
	of := func(name, summary, result string, f func(*moments) (float64, bool), aliases ...string) function.Aggregate {
		return function.Aggregate{Name: name, Aliases: aliases, Bind: ofDoubles(1, fold[moments, float64]{addMoments, (*moments).merge, f}),
			Doc: function.Describe(name+"(x)", summary, "round("+name+"(x), 3)"+xs, result)}
	}
	ofSpread := func(name, summary, result string, f func(*spread) (float64, bool), aliases ...string) function.Aggregate {
		declared := of(name, summary, result, nil, aliases...)
		declared.Bind = ofDoubles(1, fold[spread, float64]{addSpread, func(s, o *spread) { s.add(o.n, o.mean, o.m2) }, f})
		return declared
	}
	ofPairs := func(name, summary, result string, f func(*comoments) (float64, bool)) function.Aggregate {
		return function.Aggregate{Name: name, Bind: ofDoubles(2, fold[comoments, float64]{addComoments, (*comoments).merge, f}),
			Doc: function.Describe(name+"(y, x)", summary, "round("+name+"(y, x), 3)"+pairs, result)}
	}
	return []function.Aggregate{
		ofSpread("var_samp", "The sample variance.", "16.667", func(m *spread) (float64, bool) { return m.m2 / (m.n - 1), m.n > 1 }, "variance"),
		ofSpread("var_pop", "The population variance.", "12.5", func(m *spread) (float64, bool) { return m.m2 / m.n, m.n > 0 }),
		ofSpread("stddev_samp", "The sample standard deviation.", "4.082", func(m *spread) (float64, bool) { return math.Sqrt(m.m2 / (m.n - 1)), m.n > 1 }, "stddev"),
		ofSpread("stddev_pop", "The population standard deviation.", "3.536", func(m *spread) (float64, bool) { return math.Sqrt(m.m2 / m.n), m.n > 0 }),
		of("skewness", "The sample skewness. It is NULL unless three or more values vary.", "1.764", func(m *moments) (float64, bool) {
			return m.n * math.Sqrt(m.n-1) / (m.n - 2) * m.m3 / math.Pow(m.m2, 1.5), m.n > 2 && m.m2 != 0
		}),
		of("kurtosis", "The sample excess kurtosis. It is NULL unless four or more values vary.", "3.228", func(m *moments) (float64, bool) {
			return (m.n - 1) / ((m.n - 2) * (m.n - 3)) * ((m.n+1)*m.n*m.m4/(m.m2*m.m2) - float64(3*(m.n-1))), m.n > 3 && m.m2 != 0
		}),
		ofPairs("covar_samp", "The sample covariance of the pairs that have no NULL.", "3.5", func(c *comoments) (float64, bool) { return c.xy / (c.n - 1), c.n > 1 }),
		ofPairs("covar_pop", "The population covariance.", "2.333", func(c *comoments) (float64, bool) { return c.xy / c.n, c.n > 0 }),
		ofPairs("corr", "Pearson's correlation. It is NULL unless both vary.", "0.971", (*comoments).correlation),
		ofPairs("regr_slope", "The slope of the least-squares line.", "3.5", func(c *comoments) (float64, bool) { return c.xy / c.xx, c.xx != 0 }),
		ofPairs("regr_intercept", "That line's value where x is 0.", "-1.0", func(c *comoments) (float64, bool) { return c.y - float64(c.xy/c.xx*c.x), c.xx != 0 }),
		ofPairs("regr_r2", "The share of the variance of y that the line explains.", "0.942", func(c *comoments) (float64, bool) {
			if r, ok := c.correlation(); ok {
				return r * r, true
			}
			return 1, c.xx != 0
		}),
	}
}

// ofDoubles binds a fold of so many numbers, each taken as a DOUBLE.
func ofDoubles[S any](count int, f fold[S, float64]) func([]function.Arg) (function.BoundAggregate, error) {
	return func(args []function.Arg) (function.BoundAggregate, error) {
		doubles := slices.Repeat([]types.Type{types.Float64}, count)
		if !function.Match(args, doubles...) {
			return function.BoundAggregate{}, function.Mismatch([]string{"(number)", "(number, number)"}[count-1])
		}
		return f.bind(types.Float64, doubles...), nil
	}
}

// spread is the part of moments that a variance needs.
type spread struct{ n, mean, m2 float64 }

func addSpread(args []*vector.Vector) func(*spread, int) {
	values := elements[float64](args[0])
	return func(s *spread, row int) { s.add(1, values[row], float64(values[row]*0)) } // NaN if it is not finite
}

func (s *spread) add(n, mean, m2 float64) {
	if s.n == 0 {
		s.n, s.mean, s.m2 = n, mean, m2
	} else if n > 0 {
		d := (mean - s.mean) / (s.n + n)
		s.n, s.mean, s.m2 = s.n+n, s.mean+float64(d*n), s.m2+m2+float64(d*d*s.n*n*(s.n+n))
	}
}

type moments struct{ n, mean, m2, m3, m4 float64 }

func addMoments(args []*vector.Vector) func(*moments, int) {
	values := elements[float64](args[0])
	return func(m *moments, row int) { m.merge(&moments{n: 1, mean: values[row], m2: values[row] * 0}) } // NaN if it is not finite
}

func (m *moments) merge(o *moments) {
	if m.n == 0 || o.n == 0 {
		if m.n == 0 {
			*m = *o
		}
		return
	}
	a, b, n := m.n, o.n, m.n+o.n
	d := (o.mean - m.mean) / n
	cross := float64(d * d * a * b * n)
	m.m4 += o.m4 + float64(cross*d*d*(float64(a*a)-float64(a*b)+float64(b*b))) + float64(6*d*d*(float64(a*a*o.m2)+float64(b*b*m.m2))) + float64(4*d*(float64(a*o.m3)-float64(b*m.m3)))
	m.m3 += o.m3 + float64(cross*d*(a-b)) + float64(3*d*(float64(a*o.m2)-float64(b*m.m2)))
	m.n, m.mean, m.m2 = n, m.mean+float64(d*b), m.m2+o.m2+cross
}

type comoments struct{ n, x, y, xx, yy, xy float64 }

func addComoments(args []*vector.Vector) func(*comoments, int) {
	ys, xs := elements[float64](args[0]), elements[float64](args[1])
	return func(c *comoments, row int) { c.addAlike(1, xs[row], ys[row]) }
}

func (c *comoments) merge(o *comoments) {
	if o.n > 0 {
		c.xx, c.yy, c.xy = c.xx+o.xx, c.yy+o.yy, c.xy+o.xy
		c.addAlike(o.n, o.x, o.y)
	}
}

// addAlike adds one pair n times.
func (c *comoments) addAlike(n, x, y float64) {
	share := n / (c.n + n)
	dx, dy, weight := x-c.x, y-c.y, c.n*share
	c.n, c.x, c.y = c.n+n, c.x+float64(dx*share), c.y+float64(dy*share)
	c.xx, c.yy, c.xy = c.xx+float64(weight*dx*dx), c.yy+float64(weight*dy*dy), c.xy+float64(weight*dx*dy)
}

func (c *comoments) correlation() (float64, bool) {
	return max(-1, min(1, c.xy/math.Sqrt(c.xx)/math.Sqrt(c.yy))), c.xx != 0 && c.yy != 0
}
