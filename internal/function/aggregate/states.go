package aggregate

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// states is the state of each group, and the part of an accumulator that manages their memory.
type states[S any] struct {
	account *memory.Account
	array   memory.Array[S]
}

// Resize frees the array when it empties, because that is how a spill gets its memory back.
func (s *states[S]) Resize(groups int) {
	if groups == 0 {
		s.Release()
		return
	}
	s.array.Resize(s.account, groups)
}

func (s *states[S]) Release() { s.array.Release(s.account) }

// window returns the states that an output vector has rows for.
func (s *states[S]) window(first int, out *vector.Vector) []S { return s.array.Items[first:][:out.Len] }

// elements returns the elements of a flat vector, one for each row.
func elements[T any](v *vector.Vector) []T { return vector.Values[T](v)[:v.Len] }

// groupOf is for loops that are not worth a variant for the case of no groups.
func groupOf(groups []uint32, row int) uint32 {
	if groups == nil {
		return 0
	}
	return groups[row]
}

// nonNull drops the NULL rows of batches. Its results are valid until its next use.
type nonNull[T any] struct {
	sel, groups []uint32
	values      []T
}

// rows returns the groups and values of the rows of v that are not NULL. Nil groups stay nil.
func (n *nonNull[T]) rows(groups []uint32, v *vector.Vector) ([]uint32, []T) {
	values := elements[T](v)
	groups, kept := n.groupsOf(groups, v)
	if kept < len(values) {
		values = gatherInto(&n.values, values, n.sel)
	}
	return groups, values
}

// groupsOf returns the groups of the rows of v that are not NULL, and how many those are.
func (n *nonNull[T]) groupsOf(groups []uint32, v *vector.Vector) ([]uint32, int) {
	kept := v.Len
	if v.Nulls != nil {
		n.sel = kernel.SelectFlag(slices.Grow(n.sel[:0], v.Len+kernel.Slack), v.Nulls[:v.Len], false)
		kept = len(n.sel)
	}
	if groups == nil {
		return nil, kept
	}
	if kept < v.Len {
		groups = gatherInto(&n.groups, groups[:v.Len], n.sel)
	}
	return groups[:kept], kept
}

func gatherInto[T any](scratch *[]T, src []T, index []uint32) []T {
	*scratch = slices.Grow((*scratch)[:0], len(index)+1)[:len(index)] // never nil, which would mean group 0
	kernel.Gather(*scratch, src, index)
	return *scratch
}
