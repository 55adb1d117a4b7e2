package dialect

import (
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/twmb/murmur3"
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
	sum       func(data []byte, seed uint64) uint64
	seed      uint64
	seedless  bool // a seed that is given goes before a value's bytes
	seedsNull bool // it takes the seed for a NULL of a fixed width too
}

// seeded is a seed, and whether one was given.
type seeded struct {
	seed  uint64
	given bool
}

var algorithms = map[string]algorithm{
	"": {sum: xxh3.HashSeed}, "xxhash": {sum: xxh3.HashSeed}, "xxhash3_64": {sum: xxh3.HashSeed},
	"xxhash32":    {sum: func(data []byte, seed uint64) uint64 { return uint64(xxh32(data, uint32(seed))) }},
	"xxhash64":    {sum: digest.XXH64},
	"murmurhash3": {seed: 42, seedsNull: true, sum: func(data []byte, seed uint64) uint64 { return uint64(murmur3.SeedSum32(uint32(seed), data)) }},
	"sha1":        {seedless: true, seedsNull: true, sum: func(data []byte, _ uint64) uint64 { sum := sha1.Sum(data); return binary.LittleEndian.Uint64(sum[:]) }},
}

func algorithmOf(arg function.Arg) (algorithm, error) {
	name, _ := arg.Text()
	a, ok := algorithms[name]
	if !ok {
		return a, fmt.Errorf("the hash function must be xxhash, xxhash32, xxhash64, xxhash3_64, murmurhash3 or sha1, not %s", function.Brief(name))
	}
	return a, nil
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

// xxh32 is XXH32, as its specification gives it.
func xxh32(data []byte, seed uint32) uint32 {
	const p1, p2, p3, p4, p5 uint32 = 2654435761, 2246822519, 3266489917, 668265263, 374761393
	h, length := seed+p5, uint32(len(data))
	if len(data) >= 16 {
		lanes := [4]uint32{seed + p1 + p2, seed + p2, seed, seed - p1}
		for ; len(data) >= 16; data = data[16:] {
			for i, lane := range lanes {
				lanes[i] = bits.RotateLeft32(lane+binary.LittleEndian.Uint32(data[4*i:])*p2, 13) * p1
			}
		}
		h = bits.RotateLeft32(lanes[0], 1) + bits.RotateLeft32(lanes[1], 7) + bits.RotateLeft32(lanes[2], 12) + bits.RotateLeft32(lanes[3], 18)
	}
	for h += length; len(data) >= 4; data = data[4:] {
		h = bits.RotateLeft32(h+binary.LittleEndian.Uint32(data)*p3, 17) * p4
	}
	for _, b := range data {
		h = bits.RotateLeft32(h+uint32(b)*p5, 11) * p1
	}
	h = (h ^ h>>15) * p2
	h = (h ^ h>>13) * p3
	return h ^ h>>16
}
