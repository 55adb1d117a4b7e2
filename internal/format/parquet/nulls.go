package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Scattered NULLs make levels of very many short runs, which are slow to count, to skip and to decode. So a page's
// levels of one bit are first rewritten as one bit-packed run, if they are at most so many for each byte.
const mostLevelsPerByte = 256

// flattenLevels does that to the page's definition levels.
func (l *leafReader) flattenLevels() error {
	r := &l.definitions
	if r.width != 1 || r.left >= l.left || l.left > mostLevelsPerByte*len(r.data) {
		return nil
	}
	block, err := l.levelBuffer.reserve(l.account, l.left/64*8+16)
	if err != nil {
		return err
	}
	clear(block)
	words := elements[uint64](block)
	err = r.markZeros(words, l.left)
	for i := range words {
		words[i] = ^words[i]
	}
	*r = runs{width: 1, left: l.left, packed: block}
	return err
}

// markZeros consumes n values of one bit, and sets the bit of each that is zero.
func (r *runs) markZeros(words []uint64, n int) error {
	for at := 0; ; {
		const stride = 56
		count := min(r.left, n-at)
		for done := 0; done < count && (r.packed != nil || r.value == 0); done += stride {
			zeros := ^uint64(0)
			if r.packed != nil {
				zeros = ^binary.LittleEndian.Uint64(r.packed[done/8 : done/8+8])
			}
			mark(words, uint(at+done), uint(min(stride, count-done)), zeros)
		}
		at, r.data = markPairs(words, at+count, n, r.data)
		if r.left = 0; at >= n {
			return nil
		}
		if err := r.nextRun(); err != nil {
			return err
		}
	}
}

// markPairs goes on from an entry for as long as the runs are short pairs that end by the n'th.
func markPairs(words []uint64, at, n int, data []byte) (int, []byte) {
	read := 0
	for read+8 <= len(data) {
		ones, zeros, size := shortPair(binary.LittleEndian.Uint64(data[read:]))
		if size == 0 || at+ones+zeros > n {
			break
		}
		mark(words, uint(at+ones), uint(zeros), math.MaxUint64)
		at, read = at+ones+zeros, read+size
	}
	return at, data[read:]
}

// mark sets bits from at on to the lowest few of zeros. No later bit is set yet.
func mark(words []uint64, at, count uint, zeros uint64) {
	zeros &= 1<<(count%64) - 1
	words[at/64] |= zeros << (at % 64)
	words[at/64+1] = zeros >> 1 >> (63 - at%64)
}

// shortPair decodes a repeated run of ones whose header has one or two bytes, and then a short run of zeros. Their size
// is 0 if the word starts with anything else.
func shortPair(word uint64) (ones, zeros, size int) {
	long := word >> 7 & 1
	header, rest := word&0x7f|word>>1&0x7f80&-long, word>>8>>(8*long)
	if header&0x4001|(rest&0xff81ff^1) != 0 {
		return 0, 0, 0
	}
	return int(header >> 1), int(rest >> 9 & 63), int(4 + long)
}

// countDefined returns how many of the defined bits are set.
func (l *leafReader) countDefined() (values int) {
	for _, word := range l.defined {
		values += bits.OnesCount64(word)
	}
	return values
}

// placeEntries returns how many of n entries have a value. For those in sel, or for all, it sets whether each is NULL,
// and its place: the number of values before it.
func (l *leafReader) placeEntries(n int, sel []uint32) (values int) {
	defined := l.defined
	if sel == nil {
		values = placeAll(scratch(&l.places, 64*len(defined)), scratch(&l.nulls, 64*len(defined)), vector.BytesOf(defined))
		l.places, l.nulls = l.places[:n], l.nulls[:n]
		return values
	}
	before := scratch(&l.valuesBefore, len(defined))
	for i, word := range defined {
		before[i], values = uint32(values), values+bits.OnesCount64(word)
	}
	places, nulls := scratch(&l.places, len(sel)), scratch(&l.nulls, len(sel))
	for i, row := range sel {
		upTo := defined[row/64] << (63 - row%64)
		places[i], nulls[i] = before[row/64]+uint32(bits.OnesCount64(upTo<<1)), int64(upTo) >= 0
	}
	return values
}

// readDefined consumes the levels of n entries, and sets the defined bit of each that has a value.
func (l *leafReader) readDefined(n int) error {
	r := &l.definitions
	if r.width != 1 || r.packed == nil || r.left < n {
		levels := scratch(&l.unpackedLevels, n)
		if err := r.read(levels); err != nil {
			return err
		}
		return l.setDefined(levels)
	}
	defined, packed, shift := scratch(&l.defined, n/64+1), r.packed[r.at/8:], uint(r.at%8)
	for i := range defined {
		nine := packed[8*i : 8*i+9]
		defined[i] = binary.LittleEndian.Uint64(nine)>>shift | uint64(nine[8])<<(64-shift)
	}
	defined[n/64] &= 1<<(n%64) - 1
	r.consume(n)
	return nil
}

func (l *leafReader) setDefined(levels []uint32) error {
	if kernel.Max(levels) > l.leaf.definition {
		return corrupt("a definition level is above its column's highest")
	}
	defined := scratch(&l.defined, len(levels)/64+1)
	for i := range defined {
		defined[i] = math.MaxUint64
	}
	defined[len(levels)/64] = 1<<(len(levels)%64) - 1
	for _, entry := range kernel.SelectConstant(scratch(&l.places, len(levels)+kernel.Slack), types.Lt, levels, l.leaf.definition) {
		defined[entry/64] &^= 1 << (entry % 64)
	}
	return nil
}

// eightEntries is what one byte of defined bits stands for.
type eightEntries struct {
	places [8]uint32
	nulls  [8]bool
	values uint64
}

var entriesByByte = sync.OnceValue(func() *[256]eightEntries {
	var table [256]eightEntries
	for defined := range table {
		e := &table[defined]
		for i := range 8 {
			e.places[i], e.nulls[i] = uint32(e.values), defined>>i&1 == 0
			e.values += uint64(defined >> i & 1)
		}
	}
	return &table
})

func placeAll(places []uint32, nulls []bool, defined []byte) (values int) {
	table, before := entriesByByte(), uint64(0) // twice over, for two places at once
	for i, b := range defined {
		e := &table[b]
		out, from := pairs(places[8*i:8*i+8]), pairs(e.places[:])
		out[0], out[1], out[2], out[3] = from[0]+before, from[1]+before, from[2]+before, from[3]+before
		*(*[8]bool)(nulls[8*i:]) = e.nulls
		before += e.values * (1<<32 + 1)
	}
	return int(uint32(before))
}
