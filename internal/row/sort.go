package row

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Entry stands for a row in a sort. The row's first column is its sort key, and its header word breaks ties.
type Entry struct {
	Prefix uint64 // the key's first eight bytes, which decide most comparisons without touching the row
	Ref    Ref
}

// EntrySize is the memory that sorting takes for each row: an entry, and room to move it.
const EntrySize = 32

// Entries appends an entry for each row of a block.
func (t *Table) Entries(entries []Entry, block int) []Entry {
	step, end := Ref(t.layout.width), newRef(block, 0)+Ref(t.blocks[block].front)
	for ref := newRef(block, 0); ref < end; ref += step {
		entries = append(entries, Entry{t.keyWord(ref, 0), ref})
	}
	return entries
}

// Compare orders two rows.
func (t *Table) Compare(a, b Entry) int {
	if a.Prefix != b.Prefix {
		return cmp.Compare(a.Prefix, b.Prefix)
	}
	if order := bytes.Compare(t.bytesAt(a.Ref, headerWidth), t.bytesAt(b.Ref, headerWidth)); order != 0 {
		return order
	}
	return cmp.Compare(*t.Header(a.Ref), *t.Header(b.Ref))
}

// Sort returns an entry for each row, in order. Among rows with equal keys, the headers must ascend already.
func (t *Table) Sort() memory.Array[Entry] {
	var entries, scratch memory.Array[Entry]
	defer scratch.Release(t.account)
	entries.Resize(t.account, t.rows)
	scratch.Resize(t.account, t.rows)
	entries.Items = entries.Items[:0]
	for block := range t.blocks {
		entries.Items = t.Entries(entries.Items, block)
	}
	t.sortFrom(entries.Items, scratch.Items, 0)
	return entries
}

// keyWord returns the eight bytes of a row's key from depth on, padded with zeros.
func (t *Table) keyWord(ref Ref, depth int) uint64 {
	key := t.bytesAt(ref, headerWidth)
	if len(key) <= vector.MaxInline {
		key = key[:vector.MaxInline] // a view pads with zeros
	}
	if len(key) >= depth+8 {
		return binary.BigEndian.Uint64(key[depth:])
	}
	// The key has at least eight bytes, so its last eight can be shifted into place.
	return binary.BigEndian.Uint64(key[len(key)-8:]) << (8 * (depth + 8 - len(key)))
}

// Below smallSort entries, comparing is quicker than counting.
const smallSort = 32

// sortFrom sorts entries whose keys agree up to depth, and whose prefixes hold the next eight bytes.
func (t *Table) sortFrom(entries, scratch []Entry, depth int) {
	radixSort(entries, scratch)
	for start, end := 0, 0; start < len(entries); start = end {
		prefix := entries[start].Prefix
		for end++; end < len(entries) && entries[end].Prefix == prefix; {
			end++
		}
		if end-start > 1 {
			t.sortTies(entries[start:end], scratch, depth+8)
		}
	}
}

// sortTies sorts entries whose keys agree up to depth, and leaves their prefixes as they are.
func (t *Table) sortTies(ties, scratch []Entry, depth int) {
	const deepest = 1 << 10 // beyond this, keys are long enough for whole comparisons to be quicker
	if len(t.bytesAt(ties[0].Ref, headerWidth)) <= depth {
		return // no key is a prefix of another, so all are equal
	}
	if len(ties) == 2 || depth > deepest {
		slices.SortFunc(ties, t.Compare)
		return
	}
	prefix := ties[0].Prefix
	for i := range ties {
		ties[i].Prefix = t.keyWord(ties[i].Ref, depth)
	}
	t.sortFrom(ties, scratch, depth)
	for i := range ties {
		ties[i].Prefix = prefix
	}
}

// radixSort sorts by prefix, stably, starting from the highest bit in which any two differ.
func radixSort(entries, scratch []Entry) {
	if len(entries) <= smallSort {
		insertionSort(entries)
		return
	}
	var varying uint64
	sorted := true
	for i := 1; i < len(entries); i++ {
		varying |= entries[i].Prefix ^ entries[0].Prefix
		sorted = sorted && entries[i-1].Prefix <= entries[i].Prefix
	}
	if sorted {
		return
	}
	shift := uint(max(bits.Len64(varying)-8, 0)) & 63
	var ends [256]int
	for _, e := range entries {
		ends[byte(e.Prefix>>shift)]++
	}
	total := 0
	for digit, count := range ends {
		ends[digit], total = total, total+count
	}
	for _, e := range entries {
		digit := byte(e.Prefix >> shift)
		scratch[ends[digit]] = e
		ends[digit]++
	}
	copy(entries, scratch[:len(entries)])
	start := 0
	for _, end := range ends {
		if end-start > 1 {
			radixSort(entries[start:end], scratch)
		}
		start = end
	}
}

func insertionSort(entries []Entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].Prefix > e.Prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
