package nested

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// sets treats the lists of a row as sets of their elements that are not NULL.
type sets struct {
	first, second *keyer
	seen, others  map[string]bool
}

func newSets(t types.Type) *sets {
	return &sets{first: newKeyer(t, row.Order{}), second: newKeyer(t, row.Order{})}
}

// emptied returns an empty set. Clearing a map costs as much as it once held, so a large one is dropped.
func emptied(set map[string]bool) map[string]bool {
	if set == nil || len(set) > 64 {
		return map[string]bool{}
	}
	clear(set)
	return set
}

// members is a selector of the first occurrence of each element. Given a second list, it keeps only those that
// are there too, or else only those that are not.
func (s *sets) members(picked []uint32, args []*vector.Vector, row int, shared bool) []uint32 {
	s.seen, s.others = emptied(s.seen), emptied(s.others)
	if len(args) > 1 {
		for _, key := range s.second.of(args[1].Children[0], spansOf(args[1])[row]) {
			s.others[key] = true
		}
	}
	elements, span := args[0].Children[0], spansOf(args[0])[row]
	for i, key := range s.first.of(elements, span) {
		if at := int(span.Start) + i; !elements.IsNull(at) && !s.seen[key] && s.others[key] == shared {
			s.seen[key], picked = true, append(picked, uint32(at))
		}
	}
	return picked
}

// setFunction binds a function of so many lists, which bind is given in their common type.
func setFunction(count int, bind func(lists []types.Type) function.Bound) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t, ok := commonList(args)
		if !ok || len(args) != count {
			return function.Bound{}, function.Mismatch([...]string{1: "list", 2: "list, list"}[count])
		}
		return bind(slices.Repeat([]types.Type{t}, count)), nil
	}
}

// listMembers gives the different elements of one list, or those that two share.
func listMembers(lists []types.Type) function.Bound {
	return selecting(func() selector {
		s := newSets(lists[0].Elem())
		return func(picked []uint32, args []*vector.Vector, row int) ([]uint32, error) {
			return s.members(picked, args, row, len(args) > 1), nil
		}
	}, lists...)
}

// countMembers gives what f makes of the number of members.
func countMembers[R any](lists []types.Type, shared bool, result types.Type, f func(count int) R) function.Bound {
	return function.Strict(func(ctx context.Context) function.Kernel {
		var picked []uint32
		s := newSets(lists[0].Elem())
		return function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
			return function.Fill(result, func(row int) (R, error) {
				picked = s.members(picked[:0], args, row, shared)
				return f(len(picked)), nil
			})
		})(ctx)
	}, result, lists...)
}

func uniqueCount(lists []types.Type) function.Bound {
	return countMembers(lists, false, types.Int64, func(count int) int64 { return int64(count) })
}

func hasAny(lists []types.Type) function.Bound {
	return countMembers(lists, true, types.Bool, func(shared int) bool { return shared > 0 })
}

func hasAll(lists []types.Type) function.Bound {
	return countMembers(lists, false, types.Bool, func(lacking int) bool { return lacking == 0 }).Rearranged(lists, 1, 0)
}

// valueCounts maps each element to how often it occurs.
func valueCounts(lists []types.Type) function.Bound {
	return function.Strict(func(ctx context.Context) function.Kernel {
		keys := newKeyer(lists[0].Elem(), row.Order{})
		var firsts []uint32
		var counts []int64
		return function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
			elements, entries := args[0].Children[0], result.Children[0]
			firsts, counts = firsts[:0], counts[:0]
			for row, span := range spansOf(args[0]) {
				start, places := len(firsts), map[string]int{}
				for i, key := range keys.of(elements, span) {
					if place, seen := places[key]; seen {
						counts[place]++
					} else if at := span.Start + uint32(i); !elements.IsNull(int(at)) {
						places[key], firsts, counts = len(firsts), append(firsts, at), append(counts, 1)
					}
				}
				spansOf(result)[row] = vector.Span{Start: uint32(start), Len: uint32(len(firsts) - start)}
			}
			entries.Reset(len(firsts))
			entries.Children[0].Gather(elements, firsts)
			copy(vector.Values[int64](entries.Children[1]), counts)
			return nil
		})(ctx)
	}, types.Map(lists[0].Elem(), types.Int64), lists...)
}
