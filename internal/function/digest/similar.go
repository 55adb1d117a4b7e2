package digest

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Limits on the work for each word or character of a text.
const (
	maxHashes    = 1 << 14
	maxRunLength = 256
)

func checkCount(what string, n, limit int64) error {
	if n < 1 || n > limit {
		return fmt.Errorf("the %s must be from 1 to %d, not %d", what, limit, n)
	}
	return nil
}

// runHashes yields the hash of each run of so many parts, joined by the separator. If there are fewer parts,
// but some, they are the one run.
func runHashes(parts iter.Seq[string], length int, separator string, seed uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		var run []byte
		var sizes []int
		for part := range parts {
			if len(sizes) == length {
				if !yield(xxh3.HashSeed(run[len(separator):], seed)) {
					return
				}
				run, sizes = slices.Delete(run, 0, sizes[0]), slices.Delete(sizes, 0, 1)
			}
			run, sizes = append(append(run, separator...), part...), append(sizes, len(separator)+len(part))
		}
		if len(sizes) > 0 {
			yield(xxh3.HashSeed(run[len(separator):], seed))
		}
	}
}

// minHash orders the runs in a different way for each place in the result, and keeps the first.
func minHash(r *function.Row) error {
	if err := checkCount("count of hashes", r.Int(1), maxHashes); err != nil {
		return err
	}
	if err := checkCount("count of words", r.Int(2), maxRunLength); err != nil {
		return err
	}
	least := slices.Repeat([]uint32{math.MaxUint32}, int(r.Int(1)))
	for hash := range runHashes(strings.FieldsSeq(r.Text(0)), int(r.Int(2)), " ", uint64(r.IntOr(3, 1))) {
		if err := r.Context.Err(); err != nil {
			return err
		}
		for i := range least {
			least[i] = min(least[i], uint32(splitMix(hash, i)>>32))
		}
	}
	for _, hash := range least {
		if err := r.AddValue(types.UintValue(types.Uint32, uint64(hash))); err != nil {
			return err
		}
	}
	return nil
}

// splitMix returns output i, from 0, of the SplitMix64 generator that starts at seed.
func splitMix(seed uint64, i int) uint64 {
	z := seed + uint64(i+1)*0x9E3779B97F4A7C15
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// simHash sets each bit that is set in most of the runs' hashes.
func simHash(r *function.Row) error {
	length := r.IntOr(1, 3)
	if err := checkCount("length", length, maxRunLength); err != nil {
		return err
	}
	var votes [64]int
	for hash := range runHashes(strings.SplitSeq(r.Text(0), ""), int(length), "", 0) {
		for bit := range votes {
			votes[bit] += int(hash>>bit&1)*2 - 1
		}
	}
	var fingerprint uint64
	for bit, margin := range votes {
		if margin > 0 {
			fingerprint |= 1 << bit
		}
	}
	return function.Set(r, fingerprint)
}
