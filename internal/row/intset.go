package row

import (
	"math/bits"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// IntSet is a set of integers from a known range, with a bit for each. It works on flat vectors in the
// 32- and 64-bit signed layouts, and ignores their NULL flags.
type IntSet struct {
	account *memory.Account
	lowest  int64
	words   memory.Array[uint64]
	before  memory.Array[uint32] // how many members come before each word
}

// NewIntSet returns an empty set for about n members between lowest and highest, or nil if that range is
// so sparse that hashing is the better use of memory.
func NewIntSet(lowest, highest int64, n int, account *memory.Account) *IntSet {
	const bitsPerMember, alwaysAffordable, mostBits = 128, 1 << 23, 1 << 31
	span := uint64(highest - lowest)
	if highest < lowest || span >= min(max(alwaysAffordable, bitsPerMember*uint64(n)), mostBits) {
		return nil
	}
	s := &IntSet{account: account, lowest: lowest}
	s.words.Resize(account, int(span/64+1))
	return s
}

// Add adds values, which are within the range. Many goroutines may do so at once.
func (s *IntSet) Add(v *vector.Vector) {
	if v.Type.Layout() == types.LayoutInt32 {
		addMembers(s, vector.Values[int32](v))
	} else {
		addMembers(s, vector.Values[int64](v))
	}
}

func addMembers[T int32 | int64](s *IntSet, values []T) {
	// Neighbours often share a word, and then share one atomic operation.
	var at, pending uint64
	for _, value := range values {
		bit := uint64(int64(value) - s.lowest)
		if bit/64 != at {
			s.addWord(at, pending)
			at, pending = bit/64, 0
		}
		pending |= 1 << (bit % 64)
	}
	s.addWord(at, pending)
}

func (s *IntSet) addWord(at, members uint64) {
	if word := &s.words.Items[at]; atomic.LoadUint64(word)&members != members {
		atomic.OrUint64(word, members)
	}
}

// Select writes the rows that hold members to sel, as the selections of package kernel do.
func (s *IntSet) Select(sel []uint32, v *vector.Vector) []uint32 {
	if v.Type.Layout() == types.LayoutInt32 {
		return kernel.SelectBitmap(sel, vector.Values[int32](v), int32(s.lowest), s.words.Items)
	}
	return kernel.SelectBitmap(sel, vector.Values[int64](v), s.lowest, s.words.Items)
}

// HasAny is false if no member is between two values. It looks only at whole words, and gives up on a very long gap.
func (s *IntSet) HasAny(lo, hi int64) bool {
	const mostWords = 1 << 12
	if hi < s.lowest {
		return false
	}
	first, last := uint64(max(lo, s.lowest)-s.lowest)/64, min(uint64(hi-s.lowest)/64, uint64(len(s.words.Items)-1))
	for at := first; at <= last; at++ {
		if s.words.Items[at] != 0 || at-first == mostWords {
			return true
		}
	}
	return false
}

// countRanks prepares a finished set for ranks, and returns its number of members.
func (s *IntSet) countRanks() int {
	s.before.Resize(s.account, len(s.words.Items))
	members := 0
	for i, word := range s.words.Items {
		s.before.Items[i] = uint32(members)
		members += bits.OnesCount64(word)
	}
	return members
}

// ranks writes to dst how many members are less than the member in each of the given rows.
func (s *IntSet) ranks(dst []uint32, v *vector.Vector, rows []uint32) []uint32 {
	dst = vector.Resize(dst, len(rows))
	if v.Type.Layout() == types.LayoutInt32 {
		rankMembers(s, dst, vector.Values[int32](v), rows)
	} else {
		rankMembers(s, dst, vector.Values[int64](v), rows)
	}
	return dst
}

func rankMembers[T int32 | int64](s *IntSet, dst []uint32, values []T, rows []uint32) {
	words, before, lowest := s.words.Items, s.before.Items[:len(s.words.Items)], s.lowest
	dst = dst[:len(rows)]
	for i, row := range rows {
		bit := uint64(int64(values[row]) - lowest)
		dst[i] = before[bit/64] + uint32(bits.OnesCount64(words[bit/64]&(1<<(bit%64)-1)))
	}
}

// Release frees the set.
func (s *IntSet) Release() {
	s.words.Release(s.account)
	s.before.Release(s.account)
}
