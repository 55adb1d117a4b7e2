package aggregate

import (
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/types"
)

const (
	laneCount  = 4  // enough additions in flight to hide the wait for a store
	laneGroups = 64 // with more, neighbouring rows seldom share a group, and emptying the lanes costs too much
	laneRows   = 2048
)

// lanes gives each of a few groups several partial results for one batch. Rows take the lanes in turn, so
// neighbours never add to the same one.
type lanes[S any] [laneGroups][laneCount]S

// lanesPay reports whether a batch has enough rows to make up for emptying the lanes of so many groups.
func lanesPay(groups, rows int) bool {
	return groups <= laneGroups && groups*laneCount*4 <= rows && rows <= laneRows
}

// A lane of integers is one word, so that a row costs one addition. Its top bits count the rows, of which
// there are at most 512. The rest is the sum of their values, each made positive by a bias.
const (
	countShift = 54
	valueBits  = countShift - 9
	signedBias = 1 << (valueBits - 1)
)

// packer adds up batches of integers in lanes, for as long as they are small enough.
type packer struct {
	tooWide bool // a value did not fit, so later batches do not try
}

// partialSums is what a batch adds to each group.
type partialSums [laneGroups]struct{ sum, count int64 }

func (p *packer) worthTrying(groups, rows int) bool { return !p.tooWide && lanesPay(groups, rows) }

// unpack empties the lanes into sums, unless excess shows that some value had bits which do not fit.
func (p *packer) unpack(sums *partialSums, packed [][laneCount]uint64, bias, excess uint64) bool {
	p.tooWide = excess != 0
	for group := range packed {
		for _, lane := range packed[group] {
			count := lane >> countShift
			sums[group].sum += int64(lane%(1<<countShift) - count*bias)
			sums[group].count += int64(count)
		}
	}
	return !p.tooWide
}

// packIntegers adds up a batch for groupCount groups, and reports whether sums is now valid.
func packIntegers[T types.Integer](p *packer, sums *partialSums, groupCount int, groups []uint32, values []T) bool {
	var packed lanes[uint64]
	var bias, all uint64
	if isSigned[T]() {
		bias = signedBias
	}
	add := func(group uint32, lane int, value T) {
		word := uint64(value) + bias
		all |= word
		packed[group%laneGroups][lane] += word + 1<<countShift
	}
	row := 0
	for ; row+laneCount <= len(values); row += laneCount {
		g, v := (*[laneCount]uint32)(groups[row:]), (*[laneCount]T)(values[row:])
		add(g[0], 0, v[0])
		add(g[1], 1, v[1])
		add(g[2], 2, v[2])
		add(g[3], 3, v[3])
	}
	for ; row < len(values); row++ {
		add(groups[row], row%laneCount, values[row])
	}
	return p.unpack(sums, packed[:groupCount], bias, all>>valueBits)
}

// packDecimals is packIntegers for wide decimals, most of which hold small numbers.
func packDecimals(p *packer, sums *partialSums, groupCount int, groups []uint32, values []types.Int128) bool {
	var packed lanes[uint64]
	var all, high uint64
	groups = groups[:len(values)]
	for row, value := range values {
		word, carry := bits.Add64(value.Lo, signedBias, 0)
		hi, _ := bits.Add64(uint64(value.Hi), 0, carry)
		all, high = all|word, high|hi
		packed[groups[row]%laneGroups][row%laneCount] += word + 1<<countShift
	}
	return p.unpack(sums, packed[:groupCount], signedBias, all>>valueBits|high)
}
