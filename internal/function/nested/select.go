package nested

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// selector appends to picked the places of some elements of the first argument's list in a row.
type selector func(picked []uint32, args []*vector.Vector, row int) ([]uint32, error)

// selecting makes a strict call whose lists borrow the elements that a selector picks.
func selecting(newSelector func() selector, args ...types.Type) function.Bound {
	return function.Strict(func(ctx context.Context) function.Kernel {
		var picked []uint32
		choose := newSelector()
		return function.Flat(func(result *vector.Vector, args []*vector.Vector) (err error) {
			picked = picked[:0]
			for row := range result.Len {
				start := len(picked)
				if picked, err = choose(picked, args, row); err == nil {
					err = function.CheckSize(0, len(picked)*types.LayoutView.Width())
				}
				if err != nil {
					return err
				}
				spansOf(result)[row] = vector.Span{Start: uint32(start), Len: uint32(len(picked) - start)}
			}
			result.Children[0].Gather(args[0].Children[0], picked)
			return nil
		})(ctx)
	}, types.List(args[0].Elem()), args...)
}

func appendPlaces(picked []uint32, span vector.Span) []uint32 {
	for at := range each(span) {
		picked = append(picked, uint32(at))
	}
	return picked
}

func bindReverse(args []function.Arg) (function.Bound, error) {
	t, ok := listOf(args, 0, 1)
	if !ok {
		return function.Bound{}, function.Mismatch("list")
	}
	return selecting(func() selector {
		return func(picked []uint32, args []*vector.Vector, row int) ([]uint32, error) {
			start := len(picked)
			picked = appendPlaces(picked, spansOf(args[0])[row])
			slices.Reverse(picked[start:])
			return picked, nil
		}
	}, t), nil
}

var errZeroStep = errors.New("the step cannot be zero")

func bindSlice(args []function.Arg) (function.Bound, error) {
	t, ok := listOf(args, 0, min(max(len(args), 3), 4))
	wanted := []types.Type{t, types.Int64, types.Int64, types.Int64}
	if !ok || !function.Match(args[1:], wanted[1:len(args)]...) {
		return function.Bound{}, function.Mismatch("list, from, to", "list, from, to, step")
	}
	return selecting(func() selector { return slice }, wanted[:len(args)]...).FailsIf(len(args) == 4), nil
}

// slice takes both ends, which count from the list's end if they are negative.
func slice(picked []uint32, args []*vector.Vector, row int) ([]uint32, error) {
	span, step := spansOf(args[0])[row], int64(1)
	size := int64(span.Len)
	position := func(arg int) int64 {
		n := vector.Values[int64](args[arg])[row]
		if n < 0 {
			return n + size + 1
		}
		return n
	}
	if len(args) == 4 {
		step = min(max(vector.Values[int64](args[3])[row], -size-1), size+1)
	}
	if step == 0 {
		return nil, errZeroStep
	}
	at, last := max(position(1), 1), min(position(2), size)
	if step < 0 {
		at, last = min(position(1), size), max(position(2), 1)
	}
	for ; step > 0 && at <= last || step < 0 && at >= last; at += step {
		picked = append(picked, span.Start+uint32(at-1))
	}
	return picked, nil
}

// bindChunk leaves out the elements after the last full chunk, as Daft does.
func bindChunk(args []function.Arg) (function.Bound, error) {
	t, ok := listOf(args, 0, 2)
	if !ok || !function.Match(args[1:], types.Int64) {
		return function.Bound{}, function.Mismatch("list, size")
	}
	return function.Strict(function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		chunks := result.Children[0]
		for row, span := range spansOf(args[0]) {
			size := vector.Values[int64](args[1])[row]
			if size <= 0 {
				return fmt.Errorf("the size of a chunk must be positive, not %d", size)
			}
			count := int(int64(span.Len) / size)
			if err := function.CheckSize(0, (chunks.Len+count)*types.LayoutSpan.Width()); err != nil {
				return err
			}
			first := chunks.Grow(count)
			for i := range count {
				spansOf(chunks)[first+i] = vector.Span{Start: span.Start + uint32(i)*uint32(size), Len: uint32(size)}
			}
			spansOf(result)[row] = vector.Span{Start: uint32(first), Len: uint32(count)}
		}
		chunks.Children = args[0].Children
		return nil
	}), types.List(types.List(t.Elem())), t, types.Int64).FailsIf(true), nil
}

// keyer turns elements into strings that compare as they do.
type keyer struct {
	encoder *row.SortKeys
	batch   *vector.Batch
	places  []uint32
	keys    []string
}

func newKeyer(t types.Type, order row.Order) *keyer {
	return &keyer{encoder: row.NewSortKeys([]types.Type{t}, []row.Order{order}), batch: vector.NewBatch([]types.Type{t})}
}

// of returns the key of each element in span. They are valid until the next call.
func (k *keyer) of(elements *vector.Vector, span vector.Span) []string {
	if span.Len == 0 {
		return nil
	}
	k.places, k.keys, k.batch.Len = appendPlaces(k.places[:0], span), k.keys[:0], int(span.Len)
	k.batch.Columns[0].Gather(elements, k.places)
	encoded := k.encoder.Encode(k.batch)
	for i := range k.places {
		k.keys = append(k.keys, function.TextAt(encoded, i))
	}
	return k.keys
}

// sorter binds a sort in the given order, which literals after the list may change.
func sorter(descending bool) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := listOf(args, 0, min(max(len(args), 1), 3))
		if !ok {
			return function.Bound{}, function.Mismatch("list, literals such as 'DESC' and 'NULLS FIRST'")
		}
		order, err := orderOf(args[1:], descending)
		return selecting(func() selector {
			keyer := newKeyer(t.Elem(), order)
			return func(picked []uint32, args []*vector.Vector, row int) ([]uint32, error) {
				start, span := len(picked), spansOf(args[0])[row]
				keys, picked := keyer.of(args[0].Children[0], span), appendPlaces(picked, span)
				slices.SortFunc(picked[start:], func(a, b uint32) int { return strings.Compare(keys[a-span.Start], keys[b-span.Start]) })
				return picked, nil
			}
		}, []types.Type{t, types.String, types.String}[:len(args)]...), err
	}
}

// orderOf takes NULL for the greatest value unless told otherwise, as ORDER BY does.
func orderOf(args []function.Arg, descending bool) (row.Order, error) {
	order, nullsPlaced := row.Order{Descending: descending}, false
	for _, arg := range args {
		word, ok := arg.Text()
		switch word = strings.ToUpper(word); {
		case arg.IsNull():
		case ok && (word == "ASC" || word == "DESC"):
			order.Descending = word == "DESC"
		case ok && (word == "NULLS FIRST" || word == "NULLS LAST"):
			order.NullsFirst, nullsPlaced = word == "NULLS FIRST", true
		default:
			return order, function.Mismatch("list, the literal 'ASC' or 'DESC', the literal 'NULLS FIRST' or 'NULLS LAST'")
		}
	}
	if !nullsPlaced {
		order.NullsFirst = order.Descending
	}
	return order, nil
}
