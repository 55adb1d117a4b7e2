package parquet

import (
	"math"
	"sync"
	"unicode/utf8"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// statsRoom is scratch memory. Planning asks about every chunk that it reads, several times over.
type statsRoom struct {
	chunk  columnChunk
	bounds boundDecoder
}

var statsRooms = sync.Pool{New: func() any { return new(statsRoom) }}

func (t *table) Stats(split, column int) format.Stats {
	root, stats, room := t.columns[column], format.Stats{Nulls: -1}, statsRooms.Get().(*statsRoom)
	defer statsRooms.Put(room)
	for _, leaf := range root.leaves {
		c := &t.chunks.unpack(&room.chunk, split, leaf).Meta
		if stats.Bytes += decodedSize(leaf, c); leaf == root && root.unusable == nil {
			stats.Nulls = nullCount(root, &c.Statistics, c.Entries)
			stats.Distinct = distinctCount(root, c, c.Entries-max(stats.Nulls, 0))
			stats.Min, stats.Max = room.bounds.of(root, &c.Statistics, c.Entries-stats.Nulls)
		}
	}
	return stats
}

func nullCount(leaf *node, s *statistics, entries int64) int64 {
	switch nulls := s.Nulls; {
	case leaf.typ.Kind == types.KindNull:
		return entries
	case leaf.definition == 0:
		return 0
	case nulls.Valid && nulls.V >= 0 && nulls.V <= entries:
		return nulls.V
	}
	return -1
}

func decodedSize(leaf *node, c *chunk) int64 {
	size := float64(c.Entries) * float64(leaf.typ.Layout().Width())
	if length := averageLength(leaf, c); leaf.typ.Layout() == types.LayoutView && length > vector.MaxInline {
		size += float64(c.Entries) * length
	}
	return int64(min(size, maxGroupRows))
}

// averageLength estimates the bytes of a stored value.
func averageLength(leaf *node, c *chunk) float64 {
	entries := float64(max(c.Entries, 1))
	switch {
	case leaf.width > 0:
		return float64(leaf.width)
	case c.Sizes.ValueBytes > 0:
		return float64(c.Sizes.ValueBytes) / entries
	}
	// A dictionary hides the lengths, and then the bounds are the only sample.
	return max(float64(c.UncompressedSize)/entries-lengthSize, float64(len(c.Statistics.Min)+len(c.Statistics.Max))/2)
}

// distinctCount is what the writer counted, or else an estimate of the entries in the dictionary.
func distinctCount(leaf *node, c *chunk, values int64) int64 {
	if c.Statistics.Distinct > 0 {
		return min(c.Statistics.Distinct, values)
	}
	if c.DictionaryOffset <= 0 || c.DictionaryOffset >= c.DataOffset || values == 0 {
		return 0
	}
	width := averageLength(leaf, c)
	if leaf.width == 0 {
		width += lengthSize
	}
	return int64(max(1, min(math.Round(dictionarySize(c, float64(values), width)/width), float64(values))))
}

// dictionarySize estimates the bytes of a dictionary, of which the footer gives only the compressed size.
func dictionarySize(c *chunk, values, width float64) float64 {
	const (
		headerSize     = 14        // of the dictionary's page
		pageHeaders    = 100       // of that and a data page, with its statistics and levels
		runHeaderShare = 1.0 / 504 // a byte for each of the usual runs
		bestRatio      = 4
	)
	stored := float64(c.DataOffset-c.DictionaryOffset) - headerSize
	// Codes seldom compress, so most of what compression saved in the chunk, it saved in the dictionary.
	size := min(stored+max(float64(c.UncompressedSize)-float64(c.CompressedSize), 0), bestRatio*stored)
	// If they are all bit-packed, there is one width at which they leave room for a dictionary that needs it.
	for bits := 1.0; bits <= 32; bits++ {
		rest := float64(c.UncompressedSize) - values*(bits/8+runHeaderShare) - pageHeaders
		if rest >= stored && math.Ceil(math.Log2(rest/width)) == bits {
			return min(size, rest)
		}
	}
	return size
}

// boundDecoder turns the bounds in statistics into values.
type boundDecoder struct {
	out    vector.Vector
	leaf   node
	values plain
	padded []byte
}

// of returns the bounds that can be trusted, of at most so many values. A writer may have shortened them,
// which leaves them bounds.
func (d *boundDecoder) of(leaf *node, s *statistics, values int64) (lo, hi *types.Value) {
	if leaf.typ.IsFloat() && s.NaNs.V > 0 && s.NaNs.V == values {
		nan := new(types.FloatValue(leaf.typ, math.NaN()))
		return nan, nan
	}
	least, most := s.Min, s.Max
	// The older fields were compared as signed numbers or signed bytes, whatever the type.
	if least == nil && most == nil && !leaf.isBytes() && !leaf.typ.IsUnsigned() {
		least, most = s.LegacyMin, s.LegacyMax
	}
	if leaf.unordered || leaf.physical == spec.Int96 || leaf.typ.Kind == types.KindInterval || leaf.typ.Kind == types.KindNull {
		return nil, nil // these have no agreed order
	}
	lo, hi = d.value(leaf, least), d.value(leaf, most)
	if isNaN(lo) || isNaN(hi) || lo != nil && hi != nil && lo.Compare(*hi) > 0 {
		return nil, nil
	}
	if leaf.typ.IsFloat() && (!s.NaNs.Valid || s.NaNs.V != 0) { // writers leave NaN out, and it is our largest
		hi = nil
	}
	return lo, hi
}

// mayBeTooLong reports whether a chunk of decimals may have more digits than its type. Writers do not all
// check, but their statistics tell.
func mayBeTooLong(leaf *node, c *chunk) bool {
	if leaf.typ.Kind != types.KindDecimal {
		return false
	}
	room := statsRooms.Get().(*statsRoom)
	defer statsRooms.Put(room)
	lo, hi := room.bounds.of(leaf, &c.Statistics, c.Entries)
	return lo == nil || hi == nil
}

func isNaN(v *types.Value) bool { return v != nil && v.Type.IsFloat() && math.IsNaN(v.Float()) }

func (d *boundDecoder) value(leaf *node, stored []byte) *types.Value {
	switch {
	case len(stored) == 0, leaf.typ.Kind == types.KindString && !utf8.Valid(stored), leaf.typ.Kind == types.KindBool && stored[0] > 1:
		return nil
	case leaf.typ.Layout() == types.LayoutView:
		return &types.Value{Type: leaf.typ, Bytes: stored}
	case leaf.width > 0 && len(stored) != leaf.width:
		return nil
	}
	data := scratch(&d.padded, len(stored)+padding)[:len(stored)]
	copy(data, stored)
	d.leaf, d.out.Type = *leaf, leaf.typ
	d.leaf.width = len(stored) // a byte array is stored without its length
	d.values = plain{leaf: &d.leaf, data: data, countDigits: leaf.typ.Kind == types.KindDecimal}
	if err := d.values.decode(&d.out, 0, 1, nil); err != nil {
		return nil
	}
	return new(d.out.Value(0))
}
