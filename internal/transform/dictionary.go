package transform

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// dictionary gives keys codes from 1. The empty key stands for a missing cell, and has the code 0.
//
// It is a table with linear probing, at most half full. A slot is the high half of a hash and then a code. Unlike
// row.Groups it can be read by many goroutines at once, and belongs to no pool, since a model outlives any query.
type dictionary struct {
	keys  *vector.Vector
	slots []uint64
}

// Codes are below clamped, which leaves room to say how a cell came by its code.
const (
	clamped = 1 << 31    // added to a bin's code
	unseen  = ^uint32(0) // in place of a code
)

const (
	codeMask    = 1<<32 - 1
	cachedSlots = 1 << 15 // about what stays in a core's cache
)

func newDictionary() *dictionary { return indexOf(vector.New(types.Binary)) }

// indexOf returns the dictionary in which each key's code is its place. Of equal keys the first wins.
func indexOf(keys *vector.Vector) *dictionary {
	d := &dictionary{keys: keys}
	d.reserve(keys.Len)
	var hashes []uint64
	views := vector.Values[vector.View](keys)
	for from := 0; from < len(views); from += vector.BatchRows {
		part := views[from:min(from+vector.BatchRows, len(views))]
		hashes = d.hash(hashes, part, keys.Buffers)
		for i, hash := range hashes {
			if at := d.probe(&part[i], keys.Buffers, hash); d.slots[at] == 0 && part[i].Len > 0 {
				d.slots[at] = hash&^codeMask | uint64(from+i+1)
			}
		}
	}
	return d
}

func (d *dictionary) shift() uint { return uint(64-bits.TrailingZeros(uint(len(d.slots)))) & 63 }

// reserve makes room for so many keys. A small table is kept emptier, so that a probe seldom takes a second step.
func (d *dictionary) reserve(keys int) {
	wanted := max(2*keys, min(8*keys, cachedSlots/4), 16)
	if wanted <= len(d.slots) {
		return
	}
	old := d.slots
	d.slots = make([]uint64, 1<<bits.Len(uint(wanted-1)))
	slots, mask, shift := d.slots, uint64(len(d.slots)-1), d.shift()
	for _, slot := range old {
		if slot != 0 {
			at := slot >> shift
			for slots[at] != 0 {
				at = (at + 1) & mask
			}
			slots[at] = slot
		}
	}
}

// seeds keep anyone who sends rows to a server from choosing keys that collide.
var seeds = [2]uint64{rand.Uint64(), rand.Uint64()}

func words(view *vector.View) *[2]uint64 { return (*[2]uint64)(unsafe.Pointer(view)) }

// hash returns the hashes of keys. If the table is large it also fetches what their probes will read, with loads
// that nothing waits for, so that their cache misses overlap.
func (d *dictionary) hash(hashes []uint64, keys []vector.View, buffers [][]byte) []uint64 {
	hashes = vector.Resize(hashes, len(keys))
	first, second, longest := seeds[0], seeds[1], uint32(0)
	for i := range keys {
		key := &keys[i]
		high, low := bits.Mul64(words(key)[0]^first, words(key)[1]^second)
		hashes[i], longest = (high^low)*0x9e3779b97f4a7c15, max(longest, key.Len)
	}
	for i := 0; i < len(keys) && longest > vector.MaxInline; i++ {
		if key := &keys[i]; key.Len > vector.MaxInline {
			hashes[i] = xxh3.HashSeed(key.Bytes(buffers), first)
		}
	}
	if slots, shift := d.slots, d.shift(); len(slots) > cachedSlots && d.keys.Len > 0 {
		for _, hash := range hashes {
			atomic.LoadUint64(&slots[hash>>shift])
		}
		stored := vector.Values[vector.View](d.keys)
		for _, hash := range hashes {
			atomic.LoadUint32(&stored[max(uint32(slots[hash>>shift]), 1)-1].Len)
		}
	}
	return hashes
}

// probe returns the slot that holds a key, or the empty one that would.
func (d *dictionary) probe(key *vector.View, buffers [][]byte, hash uint64) uint64 {
	stored, mask := vector.Values[vector.View](d.keys), uint64(len(d.slots)-1)
	for at := hash >> d.shift(); ; at = (at + 1) & mask {
		slot := d.slots[at]
		if slot == 0 || (slot^hash)>>32 == 0 && bytes.Equal(key.Bytes(buffers), stored[uint32(slot)-1].Bytes(d.keys.Buffers)) {
			return at
		}
	}
}

// finder is one goroutine's way to a dictionary.
type finder struct {
	*dictionary
	hashes   []uint64
	doubtful []uint32 // the keys whose views alone do not show that they were found
}

// find sets the code of each key, or unseen, and reports whether any was.
func (f *finder) find(codes []uint32, keys *vector.Vector) (missed bool) {
	views := vector.Values[vector.View](keys)[:len(codes)]
	f.hashes = f.hash(f.hashes, views, keys.Buffers)
	slots, stored, shift, mask := f.slots, vector.Values[vector.View](f.keys), f.shift(), uint64(len(f.slots)-1)
	f.doubtful = vector.Resize(f.doubtful, len(codes))
	doubtful, doubts := f.doubtful, 0
	for i, hash := range f.hashes[:len(codes)] { // it makes no calls, so that all stays in registers
		key, at := &views[i], hash>>shift
		slot := slots[at]
		for slot != 0 && (slot^hash)>>32 != 0 {
			at = (at + 1) & mask
			slot = slots[at]
		}
		if codes[i] = uint32(slot); slot == 0 {
			codes[i] = -oneIf(key.Len > 0) // unseen
			missed = missed || key.Len > 0
		} else if a, b := words(key), words(&stored[uint32(slot)-1]); (a[0]^b[0])|(a[1]^b[1]) != 0 || key.Len > vector.MaxInline {
			doubtful[doubts], doubts = uint32(i), doubts+1
		}
	}
	for _, i := range doubtful[:doubts] {
		if codes[i] = uint32(slots[f.probe(&views[i], keys.Buffers, f.hashes[i])]); codes[i] == 0 && views[i].Len > 0 {
			codes[i], missed = unseen, true
		}
	}
	return missed
}

// add is find that gives new keys the next codes, in the order in which they come.
func (f *finder) add(codes []uint32, keys *vector.Vector) {
	if !f.find(codes, keys) {
		return
	}
	missed := 0
	for _, code := range codes {
		missed += int(oneIf(code == unseen))
	}
	views, count := vector.Values[vector.View](keys), f.keys.Grow(missed)
	for i, code := range codes {
		if code != unseen {
			continue
		}
		f.reserve(count + 1)
		slot := &f.slots[f.probe(&views[i], keys.Buffers, f.hashes[i])]
		if *slot == 0 {
			f.keys.SetBytes(count, views[i].Bytes(keys.Buffers))
			count++
			*slot = f.hashes[i]&^codeMask | uint64(count)
		}
		codes[i] = uint32(*slot)
	}
	truncate(f.keys, count)
}

// truncate drops the last rows of a flat vector that is not nested and has no NULLs.
func truncate(v *vector.Vector, rows int) {
	v.Len, v.Data = rows, v.Data[:rows*v.Type.Layout().Width()]
}

// size returns how many bytes the dictionary holds.
func (d *dictionary) size() int {
	size := 8*len(d.slots) + cap(d.keys.Data)
	for _, buffer := range d.keys.Buffers {
		size += len(buffer)
	}
	return size
}
