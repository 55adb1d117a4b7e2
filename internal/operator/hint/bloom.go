package hint

import (
	"math/bits"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

// Bloom is a Bloom filter of hashes. All the bits of one hash are in one word, so a test is one load.
type Bloom struct {
	account *memory.Account
	words   memory.Array[uint64]
	shift   int
}

// NewBloom returns an empty filter for n hashes, with 12 to 24 bits for each.
func NewBloom(n int, account *memory.Account) *Bloom {
	b := &Bloom{account: account, shift: 64 - wordBits(n)}
	b.words.Resize(account, 1<<wordBits(n))
	return b
}

func wordBits(n int) int { return bits.Len(uint(n * 12 / 64)) }

// BloomSize returns how many bytes the filter for n hashes takes.
func BloomSize(n int) int { return 8 << wordBits(n) }

func pattern(hash uint64) uint64 { return 1<<(hash>>8&63) | 1<<(hash>>14&63) | 1<<(hash>>20&63) }

// Add adds hashes. Many goroutines may do so at once.
func (b *Bloom) Add(hashes []uint64) {
	for _, hash := range hashes {
		atomic.OrUint64(&b.words.Items[hash>>b.shift], pattern(hash))
	}
}

// Select writes to sel the rows whose hashes may have been added.
func (b *Bloom) Select(sel []uint32, hashes []uint64) []uint32 {
	words, n := b.words.Items, 0
	for row, hash := range hashes {
		sel[n] = uint32(row)
		if want := pattern(hash); words[hash>>b.shift]&want == want {
			n++
		}
	}
	return sel[:n]
}

// Release frees the filter.
func (b *Bloom) Release() { b.words.Release(b.account) }
