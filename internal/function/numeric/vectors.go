package numeric

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Vectors returns the declarations of the measures between two lists of numbers.
func Vectors() []function.Scalar {
	return []function.Scalar{
		{Name: "list_inner_product", Aliases: []string{"list_dot_product", "array_inner_product", "array_dot_product", "dot_product"}, Bind: innerProduct.bind,
			Doc: doc("list_inner_product(a, b)", "The sum of the products of corresponding elements.", "list_inner_product([1, 2, 3], [4, 5, 6])", "32.0")},
		{Name: "list_distance", Aliases: []string{"array_distance", "euclidean_distance"}, Bind: euclidean.bind,
			Doc: doc("list_distance(a, b)", "The Euclidean distance.", "list_distance([1, 1], [4, 5])", "5.0")},
		{Name: "list_cosine_similarity", Aliases: []string{"array_cosine_similarity", "cosine_similarity"}, Bind: cosineSimilarity.bind,
			Doc: doc("list_cosine_similarity(a, b)", "The cosine of the angle between a and b, or NaN if either is all zeros.", "list_cosine_similarity([3, 4], [4, 3])", "0.96")},
		{Name: "list_cosine_distance", Aliases: []string{"array_cosine_distance", "cosine_distance"}, Bind: cosineDistance.bind,
			Doc: doc("list_cosine_distance(a, b)", "1 less the cosine similarity.", "list_cosine_distance([1, 0], [0, 2])", "1.0")},
		{Name: "pearson_correlation", Bind: correlation.bind,
			Doc: doc("pearson_correlation(a, b)", "The correlation of corresponding elements, or NaN if either list is constant.", "pearson_correlation([1, 2, 3], [1, 3, 2])", "0.5")},
		{Name: "jaccard_similarity", Bind: overlap.bind,
			Doc: doc("jaccard_similarity(a, b)", "Of the places that are not zero in either list, the share that is not zero in both.", "jaccard_similarity([1, 0, 2, 0], [5, 0, 0, 0])", "0.5")},
	}
}

// measure is a function of two vectors.
type measure uint8

const (
	innerProduct measure = iota
	euclidean
	cosineSimilarity
	cosineDistance
	correlation
	overlap
)

// floatList returns the type that an argument is read as. A list of FLOAT, such as an embedding, is not cast.
func floatList(arg function.Arg) (types.Type, bool) {
	t := arg.Type.Storage()
	switch {
	case t.Kind == types.KindNull:
		return types.List(types.Float64), true
	case t.Kind != types.KindList && t.Kind != types.KindFixedList:
		return t, false
	case t.Elem().IsFloat():
		return t, true
	}
	return types.List(types.Float64), t.Elem().IsNumeric() || t.Elem().Kind == types.KindNull
}

func (m measure) bind(args []function.Arg) (function.Bound, error) {
	mismatch := function.Mismatch("list of numbers, list of numbers")
	if len(args) != 2 {
		return function.Bound{}, mismatch
	}
	a, okA := floatList(args[0])
	b, okB := floatList(args[1])
	if !okA || !okB {
		return function.Bound{}, mismatch
	}
	all := [2][2]func(measure) function.Kernel{
		{measureAll[float32, float32], measureAll[float32, float64]},
		{measureAll[float64, float32], measureAll[float64, float64]},
	}[a.Elem().Kind-types.KindFloat32][b.Elem().Kind-types.KindFloat32](m)
	return function.Strict(function.Flat(all), types.Float64, a, b).FailsIf(true), nil
}

func measureAll[A, B types.Float](m measure) function.Kernel {
	return func(result *vector.Vector, args []*vector.Vector) error {
		return function.Fill(result, func(row int) (float64, error) {
			a, okA := elements[A](args[0], row)
			b, okB := elements[B](args[1], row)
			switch {
			case !okA || !okB:
				return 0, errors.New("a vector must not hold NULL")
			case len(a) != len(b):
				return 0, fmt.Errorf("the vectors must be equally long, but have %d and %d elements", len(a), len(b))
			}
			return measureOne(m, a, b), nil
		})
	}
}

// elements returns one list, and whether it is free of NULLs.
func elements[T types.Float](lists *vector.Vector, row int) ([]T, bool) {
	span, child := vector.Values[vector.Span](lists)[row], lists.Children[0]
	from, to := span.Start, span.Start+span.Len
	return vector.Values[T](child)[from:to], child.Nulls == nil || !slices.Contains(child.Nulls[from:to], true)
}

func measureOne[A, B types.Float](m measure, a []A, b []B) float64 {
	switch m {
	case innerProduct:
		return kernel.Dot(a, b)
	case euclidean:
		return math.Sqrt(kernel.SquaredDistance(a, b))
	case cosineSimilarity:
		return cosine(kernel.Products(a, b))
	case cosineDistance:
		return 1 - cosine(kernel.Products(a, b))
	case correlation:
		return cosine(centredProducts(a, b))
	}
	var both, either float64
	for i, x := range a {
		if x != 0 && b[i] != 0 {
			both++
		}
		if x != 0 || b[i] != 0 {
			either++
		}
	}
	return both / either
}

// cosine takes what [kernel.Products] gives.
func cosine(ab, aa, bb float64) float64 {
	lengths := math.Sqrt(aa * bb) // which is exact for a vector and itself
	if lengths == 0 || math.IsInf(lengths, 0) {
		lengths = math.Sqrt(aa) * math.Sqrt(bb)
	}
	return min(max(ab/lengths, -1), 1)
}

// centredProducts is [kernel.Products] of the differences from the means.
func centredProducts[A, B types.Float](a []A, b []B) (ab, aa, bb float64) {
	meanA, meanB := mean(a), mean(b)
	for i := range b[:len(a)] {
		x, y := float64(a[i])-meanA, float64(b[i])-meanB
		ab, aa, bb = ab+float64(x*y), aa+float64(x*x), bb+float64(y*y)
	}
	return ab, aa, bb
}

func mean[T types.Float](values []T) (sum float64) {
	for _, value := range values {
		sum += float64(value)
	}
	return sum / float64(len(values))
}
