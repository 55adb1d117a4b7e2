package row

import (
	"iter"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Groups numbers distinct keys densely, in the order first seen.
//
// It is a table with linear probing, at most half full. A slot is the high half of a hash and then one
// more than a group's number, so growing reads no keys, and a key is compared almost only with its equal.
type Groups struct {
	account *memory.Account
	keys    *Keys
	table   *Table // each group's key, then the originals of the columns whose key form is not their value
	stored  []int  // for each key column, the table's column that holds its value
	refs    memory.Array[Ref]
	slots   memory.Array[uint64]

	ids, pending, fresh, found []uint32
	firsts                     []uint64
	at                         []uint32 // for each row, the slot that its probe has reached
	foundRefs                  []Ref
	differ                     []bool
	wanted                     vector.Batch
	narrower                   vector.Narrower
}

const (
	minSlots = 1 << 8
	idMask   = 1<<32 - 1
)

// NewGroups returns an empty set of keys of the given types.
func NewGroups(columns []types.Type, account *memory.Account) *Groups {
	g := &Groups{account: account, keys: NewKeys(columns)}
	storedTypes := KeyTypes(columns)
	for i, t := range columns {
		if isEncodedKey(t) {
			i, storedTypes = len(storedTypes), append(storedTypes, t)
		}
		g.stored = append(g.stored, i)
	}
	g.table = NewTable(NewLayout(storedTypes), account)
	return g
}

// Len returns the number of groups.
func (g *Groups) Len() int { return len(g.refs.Items) }

// Size returns the number of bytes held.
func (g *Groups) Size() int { return g.table.Size() + 8*(cap(g.refs.Items)+cap(g.slots.Items)) }

// MaxRowSize returns the size of the largest key.
func (g *Groups) MaxRowSize() int { return g.table.MaxRowSize() }

// Find returns the group of each row of keys, adding those that are new. The result is valid until the next call.
func (g *Groups) Find(keys *vector.Batch) []uint32 {
	g.keys.Set(keys)
	hashes := g.keys.Hash()
	g.reserve(g.Len() + keys.Len)
	g.ids, g.at = vector.Resize(g.ids, keys.Len), vector.Resize(g.at, keys.Len)
	for pending := g.tryFirstSlots(hashes); ; g.found = g.found[:0] {
		g.probe(pending, hashes)
		g.store(keys)
		if pending = g.mismatches(); len(pending) == 0 {
			return g.ids
		}
	}
}

// tryFirstSlots finds the rows whose first slot has their hash, and returns the others. It has no branch to mispredict.
func (g *Groups) tryFirstSlots(hashes []uint64) []uint32 {
	n := len(hashes)
	g.firsts, g.found, g.pending = vector.Resize(g.firsts, n), vector.Resize(g.found, n), vector.Resize(g.pending, n)
	slots, firsts, shift := g.slots.Items, g.firsts[:n], g.shift()&63
	for row, hash := range hashes { // a pass of its own, in which nothing waits for a load
		firsts[row] = slots[hash>>shift]
	}
	ids, at, found, pending, hits := g.ids[:n], g.at[:n], g.found, g.pending, 0
	for row, hash := range hashes {
		hit := count((firsts[row]^hash)>>32 == 0) & count(firsts[row] != 0)
		ids[row], at[row] = uint32(firsts[row])-1, uint32(hash>>shift)+uint32(hit)
		found[hits], pending[row-hits] = uint32(row), uint32(row)
		hits += hit
	}
	g.found = found[:hits]
	return pending[:n-hits]
}

// touch brings a word into cache. Nothing waits for the load, so the misses of many overlap.
func touch(word *uint64) { atomic.LoadUint64(word) }

// probe moves each pending row to an empty slot, which it claims, or to one with its hash.
func (g *Groups) probe(pending []uint32, hashes []uint64) {
	slots, mask, next := g.slots.Items, uint32(len(g.slots.Items)-1), uint32(g.Len())
	ids, at := g.ids, g.at
	fresh, found := vector.Resize(g.fresh, len(pending)), slices.Grow(g.found, len(pending))
	added, met := 0, len(found)
	found = found[:met+len(pending)]
	for _, row := range pending {
		tag, i := hashes[row]&^idMask, at[row]&mask
		for count(slots[i] != 0)&count(slots[i]&^idMask != tag) != 0 {
			i = (i + 1) & mask
		}
		isNew := count(slots[i] == 0) // new and known keys come in no order, so this is no branch
		next += uint32(isNew)
		slots[i] |= (tag | uint64(next)) & -uint64(isNew)
		fresh[added], found[met] = row, row
		added, met = added+isNew, met+1-isNew
		ids[row], at[row] = uint32(slots[i])-1, i+1
	}
	g.fresh, g.found = fresh[:added], found[:met]
}

// store keeps the keys of the groups that probe added.
func (g *Groups) store(keys *vector.Batch) {
	if len(g.fresh) == 0 {
		return
	}
	g.wanted = vector.Batch{Len: keys.Len, Columns: append(g.wanted.Columns[:0], g.keys.Batch.Columns...)}
	for i, column := range g.stored {
		if column != i {
			g.wanted.Columns = append(g.wanted.Columns, keys.Columns[i])
		}
	}
	first := g.Len()
	g.refs.Resize(g.account, first+len(g.fresh))
	copy(g.refs.Items[first:], g.table.Append(g.narrower.Narrow(&g.wanted, g.fresh), nil))
}

// mismatches returns the rows that probe led to another key with the same hash.
func (g *Groups) mismatches() []uint32 {
	g.foundRefs, g.differ = vector.Resize(g.foundRefs, len(g.found)), vector.Resize(g.differ, len(g.found))
	refs, ids, foundRefs := g.refs.Items, g.ids, g.foundRefs
	for i, row := range g.found {
		foundRefs[i] = refs[ids[row]]
	}
	g.table.match(g.differ, g.keys, g.found, g.foundRefs)
	var pending []uint32
	for i, differs := range g.differ {
		if differs {
			pending = append(pending, g.found[i])
		}
	}
	return pending
}

// shift turns a hash into its first slot.
func (g *Groups) shift() int { return 64 - bits.TrailingZeros(uint(len(g.slots.Items))) }

func (g *Groups) reserve(groups int) {
	if 2*groups <= len(g.slots.Items) {
		return
	}
	old := g.slots
	defer old.Release(g.account)
	g.slots = memory.Array[uint64]{}
	g.slots.Resize(g.account, max(minSlots, 1<<bits.Len(uint(2*groups-1))))
	slots, mask, shift := g.slots.Items, uint64(len(g.slots.Items)-1), g.shift()
	for _, slot := range old.Items {
		if slot != 0 {
			i := slot >> shift
			for slots[i] != 0 {
				i = (i + 1) & mask
			}
			slots[i] = slot
		}
	}
}

// Gather fills dst with the keys of n groups, from first on.
func (g *Groups) Gather(dst []*vector.Vector, first, n int) {
	for i, column := range g.stored {
		g.table.Gather(dst[i], column, g.refs.Items[first:first+n])
	}
}

// Sample yields a 32-bit hash of about one group in every oneIn. The same keys are always picked.
func (g *Groups) Sample(oneIn int) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for _, slot := range g.slots.Items[:len(g.slots.Items)/oneIn] {
			if slot != 0 && !yield(uint32(slot>>32)) {
				return
			}
		}
	}
}

// Clear forgets every group, and keeps room for as many.
func (g *Groups) Clear() {
	g.table.Release()
	g.refs.Resize(g.account, 0)
	clear(g.slots.Items)
}

// Release forgets every group, and frees all memory.
func (g *Groups) Release() {
	g.table.Release()
	g.refs.Release(g.account)
	g.slots.Release(g.account)
}
