package kernel

import "encoding/binary"

//go:generate go -C asmgen run . -pkg kernel -out ../huffman_avx2_amd64.s -stubs ../huffman_avx2_amd64.go huffman

// Bits reads bits from the top of each byte down. Its Data must go on for 8 bytes past the last that is read.
type Bits struct {
	Data  []byte
	Next  int
	Ahead uint64 // the next Count bits, from the top
	Count uint
}

// Fill leaves at least 56 bits ahead.
func (b *Bits) Fill() {
	b.Ahead |= binary.BigEndian.Uint64(b.Data[b.Next:]) >> (b.Count & 63)
	b.Next += int(63-b.Count) >> 3
	b.Count |= 56
}

// Skip drops bits that are ahead.
func (b *Bits) Skip(n uint8) { b.Ahead, b.Count = b.Ahead<<(n&63), b.Count-uint(n) }

const (
	// LookupBits is how many bits choose a step.
	LookupBits = 11
	// MostStepBits bounds a step, so that one fill serves three.
	MostStepBits = 18
	// EndOfBlock is an advance past the last place.
	EndOfBlock = 64
	// NoStep is an advance further still, for bits that a table leaves to its user.
	NoStep = 128
)

// Step is a JPEG's next coefficient: the Advance to its place in the scan, and how many Bits hold that and its value.
// Read as a number, those bits are the value less the Offset.
type Step struct {
	Bits, Advance uint8
	Offset        int16
}

// Take reads the value of a step.
func (b *Bits) Take(s Step) int16 {
	value := int16(b.Ahead>>(-s.Bits&63)) + s.Offset
	b.Skip(s.Bits)
	return value
}

// StepTable has the step that each pattern of bits starts with.
type StepTable [1 << LookupBits]Step

// ReadCoefficients takes steps from place k, which is below 63, until it gets to 63 or beyond, and returns where that is.
// Each value goes to the element of the block that places has for it, which must be below 64.
func ReadCoefficients(block *Block, from *Bits, table *StepTable, places *[256]uint8, k uint8) uint8 {
	if k, done := readCoefficientsTwin(block, from, table, places, k); done {
		return k
	}
	ahead, count := from.Ahead, from.Count // in registers
	for k < 63 {
		if count < MostStepBits {
			from.Ahead, from.Count = ahead, count
			from.Fill()
			ahead, count = from.Ahead, from.Count
		}
		s := table[ahead>>(64-LookupBits)]
		k += s.Advance
		block[places[k]&63] = int16(ahead>>(-s.Bits&63)) + s.Offset
		ahead, count = ahead<<(s.Bits&63), count-uint(s.Bits)
	}
	from.Ahead, from.Count = ahead, count
	return k
}
