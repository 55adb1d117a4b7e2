package dialect

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/digest"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func hashes() kernels {
	integer := types.Int64
	return kernels{
		"hash":  bindHash,
		"drawn": function.Forms(function.ByRow(drawn, integer, integer, integer, integer, integer).FailsIf(true)),
	}
}

// drawn takes a row's number, a seed, and the least and greatest results.
func drawn(r *function.Row) error {
	low, high := r.Int(2), r.Int(3)
	if low > high {
		return fmt.Errorf("the low bound %d is above the high bound %d", low, high)
	}
	n := xxh3.HashSeed(binary.LittleEndian.AppendUint64(r.Buffer(), uint64(r.Int(0))), uint64(r.Int(1)))
	if count := uint64(high-low) + 1; count != 0 {
		n, _ = bits.Mul64(n, count)
	}
	return function.Set(r, low+int64(n))
}

// algorithm is a hash function, with the seed that it takes if none is given.
type algorithm struct {
	sum       digest.Algorithm
	seed      uint64
	seedless  bool // a seed that is given goes before a value's bytes
	seedsNull bool // it takes the seed for a NULL of a fixed width too
}

// seeded is a seed, and whether one was given.
type seeded struct {
	seed  uint64
	given bool
}

func algorithmOf(arg function.Arg) (_ algorithm, err error) {
	name, _ := arg.Text()
	a := map[string]algorithm{"murmurhash3": {seed: 42, seedsNull: true}, "sha1": {seedless: true, seedsNull: true}}[name]
	a.sum, err = digest.AlgorithmNamed(cmp.Or(name, "xxhash"))
	return a, err
}

// bindHash takes a value, a seed that may be NULL, and the name of an algorithm. Its results are Daft's, which
// users may have stored.
func bindHash(args []function.Arg) (function.Bound, error) {
	if len(args) != 3 {
		return function.Bound{}, function.Mismatch("value, seed, algorithm")
	}
	a, err := algorithmOf(args[2])
	if err != nil {
		return function.Bound{}, err
	}
	kernel := func(result *vector.Vector, args []*vector.Vector) error {
		hashes, seeds := vector.Values[uint64](result), vector.Values[uint64](args[1])
		for row := range hashes {
			seed := seeded{seeds[row], true}
			if args[1].IsNull(row) {
				seed = seeded{seed: a.seed}
			}
			if hashes[row] = a.of(args[0], row, seed); args[0].Type.IsNested() && args[0].IsNull(row) {
				result.SetNull(row)
			}
		}
		return nil
	}
	return function.Bound{Args: []types.Type{args[0].Type, types.Uint64, types.String}, Result: types.Uint64, NewKernel: function.Flat(kernel)}, nil
}

func (a algorithm) of(v *vector.Vector, row int, s seeded) uint64 {
	layout := v.Type.Layout()
	if v.IsNull(row) {
		if !a.seedsNull && layout != types.LayoutView && v.Type.Kind != types.KindNull {
			s = seeded{}
		}
		return a.ofBytes(nil, s)
	}
	v, row = v.Locate(row)
	switch layout {
	case types.LayoutStruct:
		for _, field := range v.Children {
			s = seeded{a.of(field, row, s), true}
		}
		return s.seed
	case types.LayoutSpan:
		var data []byte
		span := vector.Values[vector.Span](v)[row]
		for i := range span.Len {
			data = binary.LittleEndian.AppendUint64(data, a.of(v.Children[0], int(span.Start+i), s))
		}
		return a.sum(data, s.seed)
	}
	return a.ofBytes(hashedBytes(v, row), s)
}

func (a algorithm) ofBytes(data []byte, s seeded) uint64 {
	if a.seedless && s.given {
		data = append(binary.LittleEndian.AppendUint64(nil, s.seed), data...)
	}
	return a.sum(data, s.seed)
}

func hashedBytes(v *vector.Vector, row int) []byte {
	switch v.Type.Kind {
	case types.KindString, types.KindBinary:
		return v.Bytes(row)
	case types.KindBool:
		return []byte{'0' + v.Data[row]}
	case types.KindDecimal:
		return v.Value(row).AppendText(nil)
	case types.KindInterval:
		if unit, ok := v.Type.DurationUnit(); ok {
			count, _ := v.Value(row).Duration().Count(unit) // it came as a count
			return binary.LittleEndian.AppendUint64(nil, uint64(count))
		}
	}
	width := v.Type.Layout().Width()
	return v.Data[row*width:][:width]
}
