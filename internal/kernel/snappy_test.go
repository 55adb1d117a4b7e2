package kernel

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

// randomSnappy returns a block with elements of every kind, length and overlap.
func randomSnappy(random *rand.Rand) []byte {
	var elements []byte
	size, longest := 0, []int{8, 20, 64}[random.IntN(3)]
	for range 1 + random.IntN([]int{6000, 40000}[random.IntN(2)]) { // the twin has another way for the middle of long blocks
		length := 1 + random.IntN(longest)
		offset := 1 + random.IntN(max(1, min(size, []int{8, 70, 300, 2047, 1<<16 - 1, 1 << 20}[random.IntN(6)])))
		switch kind := random.IntN(4); {
		case kind == snappyLiteral || size == 0:
			if length > maxTagLiteral {
				length *= 1 + random.IntN(9)
				elements = binary.LittleEndian.AppendUint16(append(elements, 61<<2), uint16(length-1))
			} else {
				elements = append(elements, byte(length-1)<<2)
			}
			for range length {
				elements = append(elements, byte(random.Uint32()))
			}
		case kind == snappyCopy1 && offset < 2048:
			length = 4 + length%8
			elements = append(elements, byte(offset>>8<<5|(length-4)<<2|snappyCopy1), byte(offset))
		case kind == snappyCopy2 && offset < 1<<16:
			elements = binary.LittleEndian.AppendUint16(append(elements, byte(length-1)<<2|snappyCopy2), uint16(offset))
		default:
			elements = binary.LittleEndian.AppendUint32(append(elements, byte(length-1)<<2|snappyCopy4), uint32(offset))
		}
		size += length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), elements...)
}

func TestUnsnappyAgreesWithTheLibrary(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 0))
		block := randomSnappy(random)
		size, header := binary.Uvarint(block)
		switch seed % 4 {
		case 1:
			block[header+random.IntN(len(block)-header)] = byte(random.Uint32())
		case 2:
			block = block[:header+random.IntN(len(block)-header)]
		case 3:
			size = random.Uint64N(size)
			block = append(binary.AppendUvarint(nil, size), block[header:]...)
		}
		src, dst := fenced[byte](t, len(block)), fenced[byte](t, int(size))
		copy(src, block)
		ok := Unsnappy(dst, src)
		want, err := snappy.DecodeStrict(nil, block)
		if err != nil && ok { // the portable form also takes an offset of 0, which the library's own format has
			want, err = snappy.Decode(nil, block)
		}
		if ok != (err == nil) || ok && !bytes.Equal(dst, want) || seed%4 == 0 && !ok {
			t.Fatalf("seed %d: got %t, and the library's error is %v", seed, ok, err)
		}
	}
}
