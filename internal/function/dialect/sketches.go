package dialect

import (
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Users compare these with sketches that Daft has stored, so every bit must agree.
func sketches() kernels {
	return kernels{"minhash": bindMinHash, "simhash": bindSimHash}
}

// maxSketch bounds the hashes of a sketch and the length of a run, and so the work for each word.
const maxSketch = 1 << 14

// sketchSettings reads the constants that follow the text: the name of an algorithm, a seed, and sizes.
func sketchSettings(args []function.Arg) (a algorithm, seed uint64, sizes []int, err error) {
	if len(args) < 4 || !function.Match(args[:1], types.String) || slices.ContainsFunc(args[1:], func(arg function.Arg) bool { return arg.Constant == nil }) {
		return a, 0, nil, function.Mismatch("VARCHAR, settings")
	}
	for _, arg := range args[3:] {
		size := arg.Constant.Bits.Lo
		if size < 1 || size > maxSketch {
			return a, 0, nil, fmt.Errorf("num_hashes and ngram_size must be from 1 to %d, not %s", maxSketch, arg.Constant)
		}
		sizes = append(sizes, int(size))
	}
	a, err = algorithmOf(args[1])
	return a, args[2].Constant.Bits.Lo, sizes, err
}

func ofText(f function.RowFunc, result types.Type, args []function.Arg) function.Bound {
	return function.ByRow(f, result, append([]types.Type{types.String}, function.Types(args[1:])...)...).FailsIf(true)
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

func bindMinHash(args []function.Arg) (function.Bound, error) {
	a, seed, sizes, err := sketchSettings(args)
	if err != nil {
		return function.Bound{}, err
	}
	const mersenne = 1<<61 - 1
	count, state := sizes[len(sizes)-1], seed
	slopes, shifts := wyrand(&state, count, math.MaxInt32-1), wyrand(&state, count, math.MaxInt32)
	return ofText(func(r *function.Row) (err error) {
		least := slices.Repeat([]uint32{math.MaxUint32}, count)
		for run := range runs(r.Bytes(0), strings.SplitSeq(r.Text(0), " "), 1, sizes[0], true) {
			if err := r.Context.Err(); err != nil {
				return err
			}
			hash := uint64(uint32(a.sum(run, seed)))
			for i := range least {
				n := hash*(slopes[i]+1) + shifts[i]
				least[i] = min(least[i], uint32(n&mersenne+n>>61))
			}
		}
		for i := 0; i < count && err == nil; i++ {
			err = r.AddValue(types.UintValue(types.Uint32, uint64(least[i])))
		}
		return err
	}, types.List(types.Uint32), args), nil
}

func bindSimHash(args []function.Arg) (function.Bound, error) {
	a, seed, sizes, err := sketchSettings(args)
	if err != nil {
		return function.Bound{}, err
	}
	return ofText(func(r *function.Row) error {
		var margins [64]int
		for run := range runs(r.Bytes(0), strings.SplitSeq(r.Text(0), ""), 0, sizes[0], false) {
			hash := a.sum(run, seed)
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
	}, types.Uint64, args), nil
}
