package digest

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Users compare these sketches with ones that Daft has stored, so every bit must agree.

// maxSketch bounds the hashes of a sketch and the length of a run, and so the work for each word.
const maxSketch = 1 << 14

func checkCount(what string, n int64) error {
	if n < 1 || n > maxSketch {
		return fmt.Errorf("the %s must be from 1 to %d, not %d", what, maxSketch, n)
	}
	return nil
}

func algorithmAt(r *function.Row, arg int, fallback string) (Algorithm, error) {
	if arg < r.Count() {
		return AlgorithmNamed(r.Text(arg))
	}
	return AlgorithmNamed(fallback)
}

// runs yields each stretch of text that holds so many of its parts, which gap bytes separate. If there are too few,
// the whole text is a run if short is set.
func runs(text []byte, parts iter.Seq[string], gap, length int, short bool) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if len(text) == 0 {
			return
		}
		starts, count, at := make([]int, length), 0, 0
		for part := range parts {
			starts[count%length], count, at = at, count+1, at+len(part)+gap
			if count >= length && !yield(text[starts[count%length]:at-gap]) {
				return
			}
		}
		if short && count < length {
			yield(text)
		}
	}
}

// wyrand returns count numbers below limit, as Rust's fastrand draws them, and moves the state on.
func wyrand(state *uint64, count int, limit uint64) []uint64 {
	var drawn []uint64
	for len(drawn) < count {
		*state += 0x2d358dccaa6c78a5
		high, low := bits.Mul64(*state, *state^0x8bb84b93962eacc9)
		if n, rest := bits.Mul64(high^low, limit); rest >= -limit%limit {
			drawn = append(drawn, n)
		}
	}
	return drawn
}

// minHash orders the runs in a different way for each place in the result, and keeps the first.
func minHash(ctx context.Context) function.Kernel {
	const mersenne = 1<<61 - 1
	var drawnWith uint64
	var slopes, shifts []uint64
	return function.ByRow(func(r *function.Row) error {
		sum, err := algorithmAt(r, 4, "murmurhash3")
		if err = cmp.Or(err, checkCount("count of hashes", r.Int(1)), checkCount("count of words", r.Int(2))); err != nil {
			return err
		}
		count, seed := int(r.Int(1)), uint64(r.IntOr(3, 1))
		if state := seed; count != len(slopes) || seed != drawnWith {
			slopes, shifts, drawnWith = wyrand(&state, count, math.MaxInt32-1), wyrand(&state, count, math.MaxInt32), seed
		}
		least := slices.Repeat([]uint32{math.MaxUint32}, count)
		for run := range runs(r.Bytes(0), strings.SplitSeq(r.Text(0), " "), 1, int(r.Int(2)), true) {
			if err := ctx.Err(); err != nil {
				return err
			}
			hash := uint64(uint32(sum(run, seed)))
			for i := range least {
				n := hash*(slopes[i]+1) + shifts[i]
				least[i] = min(least[i], uint32(n&mersenne+n>>61))
			}
		}
		for i := 0; i < count && err == nil; i++ {
			err = r.AddValue(types.UintValue(types.Uint32, uint64(least[i])))
		}
		return err
	}, types.Null).NewKernel(ctx)
}

// simHash sets each bit that is set in most of the runs' hashes.
func simHash(r *function.Row) error {
	length := r.IntOr(1, 3)
	sum, err := algorithmAt(r, 2, "xxhash3_64")
	if err = cmp.Or(err, checkCount("length", length)); err != nil {
		return err
	}
	var margins [64]int
	for run := range runs(r.Bytes(0), strings.SplitSeq(r.Text(0), ""), 0, int(length), false) {
		hash := sum(run, 0)
		for bit := range margins {
			margins[bit] += int(hash>>bit&1)*2 - 1
		}
	}
	var fingerprint uint64
	for bit, margin := range margins {
		if margin > 0 {
			fingerprint |= 1 << bit
		}
	}
	return function.Set(r, fingerprint)
}
