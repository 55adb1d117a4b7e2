package kernel

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

func TestValidUTF8(t *testing.T) {
	edges := []byte{0, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff}
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		check := func(text []byte) {
			if got := ValidUTF8(text); got != utf8.Valid(text) {
				t.Fatalf("%x: got %v", text, got)
			}
		}
		text := generate(t, 70, func() byte { return 'a' })
		for n, k := 0, len(edges); n < k*k*k*k; n++ {
			place := text[r.IntN(len(text)-3):]
			copy(place, []byte{edges[n%k], edges[n/k%k], edges[n/k/k%k], edges[n/k/k/k]})
			check(text)
			copy(place, "aaaa")
		}
		for _, n := range lengths() {
			var whole []byte
			for len(whole) < n {
				whole = utf8.AppendRune(whole, r.Int32N(utf8.MaxRune>>r.IntN(16)))
			}
			text := generate(t, n, func() byte { return 0 })
			copy(text, whole)
			check(text)
		}
	})
}

func TestIndex(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		pick := func() byte { return "ab\xff"[r.IntN(3)] }
		for _, n := range lengths() {
			for size := 1; size < 12; size++ {
				text, word := generate(t, n, pick), generate(t, size, pick)
				if got, want := Index(text, word), bytes.Index(text, word); got != want {
					t.Fatalf("%q in %q: got %d, want %d", word, text, got, want)
				}
			}
		}
	})
}

func BenchmarkText(b *testing.B) {
	text := bytes.Repeat([]byte("kayaking к югу: a backpack, "), 4096)
	for name, run := range map[string]func(){
		"ValidUTF8": func() { ValidUTF8(text) }, "utf8.Valid": func() { utf8.Valid(text) },
		"Index": func() { Index(text, []byte("kitchen")) }, "bytes.Index": func() { _ = bytes.Index(text, []byte("kitchen")) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(int64(len(text))); b.Loop(); {
				run()
			}
		})
	}
}
