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
type lanes[S any] [laneGroups * laneCount]S

// at returns a row's lane. There are 256 in all, so a byte indexes them with no bounds check.
func (l *lanes[S]) at(group uint32, row int) *S {
	return &l[uint8(group*laneCount+uint32(row)%laneCount)]
}

func (l *lanes[S]) of(group int) []S { return l[group*laneCount:][:laneCount] }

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
	tooWide bool                   // a value did not fit, so later batches do not try
	sums    [laneGroups]partialSum // of the last batch
}

// partialSum is what a batch adds to a group.
type partialSum struct{ sum, count int64 }

// unpack empties the lanes into sums, unless some value did not fit.
func (p *packer) unpack(groupCount int, packed *lanes[uint64], bias uint64, fits bool) bool {
	p.tooWide = !fits
	for group := range groupCount {
		var partial partialSum
		for _, lane := range packed.of(group) {
			count := lane >> countShift
			partial.sum += int64(lane%(1<<countShift) - count*bias)
			partial.count += int64(count)
		}
		p.sums[group] = partial
	}
	return fits
}

// packIntegers adds up a batch in the packer's sums, if that is possible and pays, and reports whether it did.
func packIntegers[T types.Integer](p *packer, groupCount int, groups []uint32, values []T) bool {
	if p.tooWide || !lanesPay(groupCount, len(values)) {
		return false
	}
	var packed lanes[uint64]
	var bias uint64
	if isSigned[T]() {
		bias = signedBias
	}
	return p.unpack(groupCount, &packed, bias, addIntegers(&packed, groups, values, bias, 1<<countShift))
}

// packDecimals is packIntegers for wide decimals, most of which hold small numbers.
func packDecimals(p *packer, groupCount int, groups []uint32, values []types.Int128) bool {
	if p.tooWide || !lanesPay(groupCount, len(values)) {
		return false
	}
	var packed lanes[uint64]
	return p.unpack(groupCount, &packed, signedBias, addDecimals(&packed, groups, values, signedBias, 1<<countShift))
}

// The next two loops stand alone, and take their constants as parameters, so that all stays in registers.

//go:noinline
func addIntegers[T types.Integer](packed *lanes[uint64], groups []uint32, values []T, bias, oneRow uint64) (fits bool) {
	var all uint64
	add := func(group uint32, lane int, value T) {
		word := uint64(value) + bias
		all |= word
		*packed.at(group, lane) += word + oneRow
	}
	groups = groups[:len(values)]
	for row := 0; row < len(values)-3; row += laneCount {
		add(groups[row], 0, values[row])
		add(groups[row+1], 1, values[row+1])
		add(groups[row+2], 2, values[row+2])
		add(groups[row+3], 3, values[row+3])
	}
	for row := len(values) &^ 3; row < len(values); row++ {
		add(groups[row], row, values[row])
	}
	return all>>valueBits == 0
}

//go:noinline
func addDecimals(packed *lanes[uint64], groups []uint32, values []types.Int128, bias, oneRow uint64) (fits bool) {
	var all, high uint64
	groups = groups[:len(values)]
	for row, value := range values {
		word, carry := bits.Add64(value.Lo, bias, 0)
		hi, _ := bits.Add64(uint64(value.Hi), 0, carry)
		all, high = all|word, high|hi
		*packed.at(groups[row], row) += word + oneRow
	}
	return all>>valueBits|high == 0
}
