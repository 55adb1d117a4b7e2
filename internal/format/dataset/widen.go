package dataset

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// widener converts a vector to a united type. The result may borrow from it, and lasts until the next call.
//
// Unlike a cast, it gives a struct the fields that it lacks, and it never rounds.
type widener func(*vector.Vector) (*vector.Vector, error)

// newWidener returns nil if the types are the same.
func newWidener(from, to types.Type) widener {
	var convert widener // of a flat vector
	switch {
	case from.Equal(to):
		return nil
	case from.Kind == types.KindNull:
		return nulls(to)
	case to.Kind == types.KindStruct:
		convert = widenFields(from, to)
	case to.IsNested():
		convert = widenElements(from, to)
	default:
		convert = widenScalars(from, to)
	}
	flat := vector.New(from)
	return func(src *vector.Vector) (*vector.Vector, error) { return convert(flat.Flatten(src)) }
}

func (w widener) apply(src *vector.Vector) (*vector.Vector, error) {
	if w == nil {
		return src, nil
	}
	return w(src)
}

func nulls(t types.Type) widener {
	out := vector.New(t)
	return func(src *vector.Vector) (*vector.Vector, error) {
		out.Reset(src.Len)
		for row := range src.Len {
			out.SetNull(row)
		}
		return out, nil
	}
}

func widenFields(from, to types.Type) widener {
	places, fields := match(to.Fields, from.Fields, false), make([]widener, len(to.Fields))
	for i, place := range places {
		if place < 0 {
			fields[i] = nulls(to.Fields[i].Type)
		} else {
			fields[i] = newWidener(from.Fields[place].Type, to.Fields[i].Type)
		}
	}
	out := &vector.Vector{Type: to, Children: make([]*vector.Vector, len(fields))}
	return func(src *vector.Vector) (_ *vector.Vector, err error) {
		out.Len, out.Nulls = src.Len, src.Nulls
		for i := 0; i < len(fields) && err == nil; i++ {
			field := src // for its length
			if places[i] >= 0 {
				field = src.Children[places[i]]
			}
			out.Children[i], err = fields[i].apply(field)
		}
		return out, err
	}
}

// widenElements converts only the elements that rows refer to, for the child may hold many more.
func widenElements(from, to types.Type) widener {
	widen, elements := newWidener(from.Elem(), to.Elem()), vector.New(from.Elem())
	out := &vector.Vector{Type: to, Children: make([]*vector.Vector, 1)}
	var spans []vector.Span
	var index []uint32
	return func(src *vector.Vector) (_ *vector.Vector, err error) {
		spans, index = spans[:0], index[:0]
		for row, span := range vector.Values[vector.Span](src) {
			if src.IsNull(row) {
				span.Len = 0
			}
			spans = append(spans, vector.Span{Start: uint32(len(index)), Len: span.Len})
			for i := range span.Len {
				index = append(index, span.Start+i)
			}
		}
		elements.Gather(src.Children[0], index)
		out.Len, out.Nulls, out.Data = src.Len, src.Nulls, vector.BytesOf(spans)
		out.Children[0], err = widen.apply(elements)
		return out, err
	}
}

func widenScalars(from, to types.Type) widener {
	bound, err := cast.Bind(from, to, false)
	if err != nil {
		return func(*vector.Vector) (*vector.Vector, error) { return nil, err }
	}
	kernel, out, args := bound.NewKernel(context.Background()), vector.New(to), make([]*vector.Vector, 1)
	mayRound := to.IsFloat() && (from.Kind == types.KindInt64 || from.Kind == types.KindUint64)
	return func(src *vector.Vector) (*vector.Vector, error) {
		if mayRound {
			if err := checkFitsFloat(src); err != nil {
				return nil, err
			}
		}
		out.Reset(src.Len)
		args[0] = src
		err := kernel(out, args)
		for row, null := range src.Nulls {
			if null {
				out.SetNull(row)
			}
		}
		return out, err
	}
}

// checkFitsFloat fails if a 64-bit integer has more significant bits than a DOUBLE.
func checkFitsFloat(src *vector.Vector) error {
	signed := src.Type.IsSigned()
	for row, n := range vector.Values[uint64](src) {
		if signed && int64(n) < 0 {
			n = -n
		}
		if n>>bits.TrailingZeros64(n) >= types.MaxExactFloat && !src.IsNull(row) {
			return fmt.Errorf("%s would be rounded", src.Value(row))
		}
	}
	return nil
}
