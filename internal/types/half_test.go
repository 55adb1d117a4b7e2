package types

import "testing"

func TestHalf(t *testing.T) {
	for bits := range 1 << 16 {
		if f := FromHalf(uint16(bits)); f == f && ToHalf(f) != uint16(bits) {
			t.Fatalf("%#x is %v, which became %#x", bits, f, ToHalf(f))
		}
	}
	// From IEEE 754: the largest, the least, and ties, which go to the even neighbour.
	for f, want := range map[float32]uint16{1: 0x3c00, 65504: 0x7bff, 65520: 0x7c00, 0x1p-24: 1, 0x1p-25: 0, 2049: 0x6800, 2051: 0x6802, -2: 0xc000} {
		if got := ToHalf(f); got != want {
			t.Errorf("%v became %#x, want %#x", f, got, want)
		}
	}
}
