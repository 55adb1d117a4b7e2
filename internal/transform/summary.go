package transform

import (
	"math"
	"math/big"
)

// summary is what is kept of some numbers, without their NaNs. Two merge by adding up. The zero value has seen none.
type summary struct {
	Count        int64
	Min, Max     float64
	Sum, Squares wideSum
}

// wideSum is a sum and its rounding error. It has twice a float's digits, so rounded to a float it almost never
// depends on the order of its terms, and a variance can be taken from it without cancellation.
type wideSum struct{ High, Low float64 }

func (s wideSum) plus(high, low float64) wideSum {
	sum := s.High + high
	taken := sum - s.High
	return wideSum{sum, s.Low + ((s.High - (sum - taken)) + (high - taken)) + low}
}

func (s wideSum) exact() *big.Float {
	const precision = 256
	return new(big.Float).SetPrec(precision).Add(big.NewFloat(s.High), big.NewFloat(s.Low))
}

func (s *summary) merge(o summary) {
	if s.Count == 0 {
		*s = o
	} else if o.Count > 0 {
		*s = summary{s.Count + o.Count, min(s.Min, o.Min), max(s.Max, o.Max), s.Sum.plus(o.Sum.High, o.Sum.Low), s.Squares.plus(o.Squares.High, o.Squares.Low)}
	}
}

// summarize leaves the sums at zero unless they are wanted.
func summarize(numbers []float64, withSums bool) summary {
	s := summary{Min: math.Inf(1), Max: math.Inf(-1)}
	count, least, most := len(numbers), s.Min, s.Max
	for _, x := range numbers {
		if x < least {
			least = x
		}
		if x > most {
			most = x
		}
		if math.IsNaN(x) {
			count--
		} else if withSums {
			square := float64(x * x) // the conversion forbids fusing it into the sum
			s.Sum, s.Squares = s.Sum.plus(x, 0), s.Squares.plus(square, math.FMA(x, x, -square))
		}
	}
	s.Count, s.Min, s.Max = int64(count), least+0, most+0 // adding 0 makes one zero of the two
	return s
}

// mean is NaN if there are no numbers, or they are too large.
func (s summary) mean() float64 {
	if s.Count == 0 || notFinite(s.Sum.High+s.Sum.Low) {
		return math.NaN()
	}
	sum := s.Sum.exact()
	result, _ := sum.Quo(sum, big.NewFloat(float64(s.Count))).Float64()
	return result
}

// deviation returns the sample's standard deviation, or NaN if the numbers are too large.
func (s summary) deviation() float64 {
	if s.Min == s.Max {
		return 0
	} else if notFinite(s.Squares.High + s.Squares.Low) {
		return math.NaN()
	}
	sum, squares := s.Sum.exact(), s.Squares.exact()
	sum.Quo(sum.Mul(sum, sum), big.NewFloat(float64(s.Count)))
	variance, _ := squares.Quo(squares.Sub(squares, sum), big.NewFloat(float64(s.Count-1))).Float64()
	return math.Sqrt(max(variance, 0))
}
