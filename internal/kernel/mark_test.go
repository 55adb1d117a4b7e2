package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMarkBytes(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		alphabet := []byte{0, 1, ',', ',' + 1, ',' | 0x80, '\n', 0x7f, 0x80, 0xff}
		pick := func() byte { return alphabet[r.IntN(len(alphabet))] }
		for _, n := range lengths() {
			text, wanted := generate(t, n, pick), [4]byte{pick(), pick(), pick(), pick()}
			want := make([]uint64, (n+63)/64)
			for i, b := range text {
				if slices.Contains(wanted[:], b) {
					want[i/64] |= 1 << (i % 64)
				}
			}
			if got := MarkBytes(generate(t, len(want), r.Uint64), text, wanted); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: got %x, want %x", wanted, text, got, want)
			}
		}
	})
}
