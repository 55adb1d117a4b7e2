package digest

import (
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/murmur3"
	"github.com/zeebo/xxh3"

	"github.com/tailrace-engine/tailrace/internal/function"
)

// Algorithm is a hash function that a call chooses by name. SHA-1 ignores the seed.
type Algorithm func(data []byte, seed uint64) uint64

// AlgorithmNamed returns the algorithm of that name.
func AlgorithmNamed(name string) (Algorithm, error) {
	switch name {
	case "xxhash", "xxhash3_64":
		return xxh3.HashSeed, nil
	case "xxhash32":
		return func(data []byte, seed uint64) uint64 { return uint64(xxh32(data, uint32(seed))) }, nil
	case "xxhash64":
		return xxh64, nil
	case "murmurhash3":
		return func(data []byte, seed uint64) uint64 { return uint64(murmur3.SeedSum32(uint32(seed), data)) }, nil
	case "sha1":
		return func(data []byte, _ uint64) uint64 { sum := sha1.Sum(data); return binary.LittleEndian.Uint64(sum[:]) }, nil
	}
	return nil, fmt.Errorf("the hash function must be xxhash, xxhash32, xxhash64, xxhash3_64, murmurhash3 or sha1, not %s", function.Brief(name))
}

func xxh64(data []byte, seed uint64) uint64 {
	var state xxhash.Digest
	state.ResetWithSeed(seed)
	_, _ = state.Write(data) // which never fails
	return state.Sum64()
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
