package row

import (
	"bytes"
	"cmp"
	"context"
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

// entries appends an entry for each of n rows of a block, from first on.
func (t *Table) entries(entries []Entry, first Ref, n int) []Entry {
	for i := range n {
		ref := first + Ref(i*t.layout.width)
		entries = append(entries, Entry{t.keyWord(ref, 0), ref})
	}
	return entries
}

// InBatches passes the rows of entries to take, in as many batches as their number and size call for.
func (t *Table) InBatches(entries []Entry, take func([]Ref) error) error {
	for chunk := range slices.Chunk(entries, vector.BatchRows) {
		t.batch = vector.Resize(t.batch, len(chunk))
		for i, e := range chunk {
			t.batch[i] = e.Ref
		}
		for refs, n := t.batch, 0; len(refs) > 0; refs = refs[n:] {
			n = t.Fitting(refs)
			t.warm(refs[:n])
			if err := take(refs[:n]); err != nil {
				return err
			}
		}
	}
	return nil
}

// warm brings rows into the cache. Sorted ones are far apart, and their misses overlap only in loops that do little else.
func (t *Table) warm(refs []Ref) {
	const cacheLine = 64
	var touched byte
	for _, ref := range refs {
		for offset := t.layout.width - 1; offset > 0; offset -= cacheLine {
			touched += *(*byte)(t.starts.field(ref, offset))
		}
		touched += *(*byte)(t.starts.field(ref, 0))
	}
	for _, offset := range t.layout.views {
		for _, ref := range refs {
			if view := (*vector.View)(t.starts.field(ref, offset)); view.Len > vector.MaxInline {
				values := t.buffers[ref.block()]
				touched += values[view.Offset] + values[view.Offset+view.Len-1]
			}
		}
	}
	t.touched = touched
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
func (t *Table) Sort(ctx context.Context) (memory.Array[Entry], error) {
	var entries, scratch memory.Array[Entry]
	defer scratch.Release(t.account)
	entries.Resize(t.account, t.rows)
	scratch.Resize(t.account, t.rows)
	entries.Items = entries.Items[:0]
	for number, block := range t.blocks {
		entries.Items = t.entries(entries.Items, newRef(number, 0), block.front/t.layout.width)
	}
	(&sorting{Table: t, scratch: scratch.Items, cancelled: ctx.Done()}).sortFrom(entries.Items, 0)
	err := ctx.Err()
	if err != nil {
		entries.Release(t.account)
	}
	return entries, err
}

// sorting is one sort of entries.
type sorting struct {
	*Table
	scratch   []Entry
	byHeader  bool // the headers of equal keys may be out of order
	cancelled <-chan struct{}
}

// givesUp reports whether the sort has been cancelled. It looks only before a fair amount of work.
func (s *sorting) givesUp(entries []Entry) bool {
	if len(entries) >= 1<<10 {
		select {
		case <-s.cancelled:
			return true
		default:
		}
	}
	return false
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
func (s *sorting) sortFrom(entries []Entry, depth int) {
	if s.radixSort(entries); s.givesUp(entries) {
		return
	}
	for start, end := 0, 0; start < len(entries); start = end {
		prefix := entries[start].Prefix
		for end++; end < len(entries) && entries[end].Prefix == prefix; {
			end++
		}
		if end-start > 1 {
			s.sortTies(entries[start:end], depth+8)
		}
	}
}

// sortTies sorts entries whose keys agree up to depth, and leaves their prefixes as they are.
func (s *sorting) sortTies(ties []Entry, depth int) {
	const deepest = 1 << 10 // beyond this, keys are long enough for whole comparisons to be quicker
	// No key is a prefix of another, so if one ends here, all are equal.
	equal, prefix := len(s.bytesAt(ties[0].Ref, headerWidth)) <= depth, ties[0].Prefix
	switch {
	case equal && !s.byHeader, s.givesUp(ties):
		return
	case equal:
		for i := range ties {
			ties[i].Prefix = *s.Header(ties[i].Ref)
		}
		s.radixSort(ties)
	case len(ties) == 2 || depth > deepest:
		slices.SortFunc(ties, s.Compare)
		return
	default:
		for i := range ties {
			ties[i].Prefix = s.keyWord(ties[i].Ref, depth)
		}
		s.sortFrom(ties, depth)
	}
	for i := range ties {
		ties[i].Prefix = prefix
	}
}

// radixSort sorts by prefix, stably, starting from the highest bit in which any two differ.
func (s *sorting) radixSort(entries []Entry) {
	if len(entries) <= smallSort {
		insertionSort(entries)
		return
	}
	if s.givesUp(entries) {
		return
	}
	scratch := s.scratch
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
			s.radixSort(entries[start:end])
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
