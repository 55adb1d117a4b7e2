package frame

import (
	"errors"
	"math"

	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// converter changes the type of a vector. Its result is valid until the next call. With an error it returns the row.
type converter func(*vector.Vector) (_ *vector.Vector, row int, _ error)

// newConverter returns a cast, which also goes between Spark's vectors and ours.
func newConverter(from, to types.Type) (converter, error) {
	switch {
	case from.Equal(SparkVector) && IsVector(to):
		return eachRow(from, to, fromSpark), nil
	case IsVector(from) && to.Equal(SparkVector):
		return eachRow(from, to, toSpark), nil
	}
	c, err := cast.NewCaster(from, to)
	return c.Cast, err
}

// SparkVector is how Spark ML stores a vector. A dense one has only its type and values.
var SparkVector = types.Struct(
	types.Field{Name: "type", Type: types.Int8}, types.Field{Name: "size", Type: types.Int32},
	types.Field{Name: "indices", Type: types.List(types.Int32)}, types.Field{Name: "values", Type: types.List(types.Float64)},
)

// The fields of a [SparkVector], and the values of the first.
const (
	sparkType, sparkSize, sparkIndices, sparkValues = 0, 1, 2, 3
	sparkSparse, sparkDense                         = 0, 1
)

// IsVector reports whether t is a vector of doubles, dense or sparse, as transforms and matrices give them.
func IsVector(t types.Type) bool {
	_, sparse := matrix.SparseSize(t)
	return sparse || t.Equal(types.FixedList(types.Float64, int(t.Size)))
}

func vectorSize(t types.Type) int {
	if size, ok := matrix.SparseSize(t); ok {
		return size
	}
	return int(t.Size)
}

// SparkShape returns the size of the vector in a row of a flat [SparkVector] column, and whether it is sparse.
func SparkShape(v *vector.Vector, row int) (size int, sparse bool) {
	if vector.Values[int8](v.Children[sparkType])[row] == sparkSparse {
		return int(vector.Values[int32](v.Children[sparkSize])[row]), true
	}
	return int(vector.Values[vector.Span](v.Children[sparkValues])[row].Len), false
}

var errMalformed = errors.New("the vector is malformed: it needs the column's size and, if sparse, a value for each index, in ascending order")

// eachRow returns the converter that calls convert for the rows that are not NULL, which reports whether it could.
func eachRow(from, to types.Type, convert func(dst, src *vector.Vector, row, size int) bool) converter {
	flat, dst := vector.New(from), vector.New(to)
	size := max(vectorSize(from), vectorSize(to))
	return func(src *vector.Vector) (*vector.Vector, int, error) {
		src = flat.Flatten(src)
		dst.Reset(src.Len)
		for row := range src.Len {
			if src.IsNull(row) {
				dst.SetNull(row)
			} else if !convert(dst, src, row, size) {
				return nil, row, errMalformed
			}
		}
		return dst, 0, nil
	}
}

// copyList copies a row between two flat lists.
func copyList(dst, src *vector.Vector, row int) {
	span := vector.Values[vector.Span](src)[row]
	vector.Values[vector.Span](dst)[row] = vector.Span{Start: uint32(dst.Children[0].Len), Len: span.Len}
	dst.Children[0].Append(src.Children[0], int(span.Start), int(span.Start+span.Len))
}

func toSpark(dst, src *vector.Vector, row, size int) bool {
	kind := &vector.Values[int8](dst.Children[sparkType])[row]
	if src.Type.Kind == types.KindFixedList {
		*kind = sparkDense
		dst.Children[sparkSize].SetNull(row)
		dst.Children[sparkIndices].SetNull(row)
		copyList(dst.Children[sparkValues], src, row)
	} else {
		if _, _, ok := matrix.SparseRow(src, row, size); !ok {
			return false
		}
		*kind, vector.Values[int32](dst.Children[sparkSize])[row] = sparkSparse, int32(size)
		copyList(dst.Children[sparkIndices], src.Children[0], row)
		copyList(dst.Children[sparkValues], src.Children[1], row)
	}
	values := dst.Children[sparkValues]
	if all := values.Children[0]; all.Nulls != nil { // Spark's vectors hold no NULL
		for i := int(vector.Values[vector.Span](values)[row].Start); i < all.Len; i++ {
			if all.Nulls[i] {
				all.Nulls[i], vector.Values[float64](all)[i] = false, math.NaN()
			}
		}
	}
	return true
}

func fromSpark(dst, src *vector.Vector, row, size int) bool {
	own, sparse := SparkShape(src, row)
	switch isDense := dst.Type.Kind == types.KindFixedList; {
	case own != size || sparse && isDense:
		return false
	case isDense:
		copyList(dst, src.Children[sparkValues], row)
		return true
	case sparse:
		if _, _, ok := matrix.SparseRow(src, row, size); !ok {
			return false
		}
		copyList(dst.Children[0], src.Children[sparkIndices], row)
		copyList(dst.Children[1], src.Children[sparkValues], row)
		return true
	}
	indices, values := dst.Children[0].Children[0], dst.Children[1].Children[0]
	first, start := indices.Len, vector.Values[vector.Span](src.Children[sparkValues])[row].Start
	for index, value := range vector.Values[float64](src.Children[sparkValues].Children[0])[start:][:size] {
		if value != 0 {
			at := indices.Grow(1)
			values.Grow(1)
			vector.Values[int32](indices)[at], vector.Values[float64](values)[at] = int32(index), value
		}
	}
	for _, list := range dst.Children {
		vector.Values[vector.Span](list)[row] = vector.Span{Start: uint32(first), Len: uint32(indices.Len - first)}
	}
	return true
}
