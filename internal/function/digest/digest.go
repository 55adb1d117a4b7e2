// Package digest declares the hash functions.
//
// Users store their results, so none may ever change: each is a published algorithm, or is defined here in
// terms of one. The engine's own tables and partitions hash in other ways.
package digest

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math"

	"github.com/twmb/murmur3"
	"github.com/zeebo/xxh3"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	doc, text, integer := function.Describe, types.String, types.Int64
	return []function.Scalar{
		{Name: "md5", Bind: inHex(func(dst, data []byte) []byte { sum := md5.Sum(data); return hex.AppendEncode(dst, sum[:]) }),
			Doc: doc("md5(data)", "The MD5 digest, in hexadecimal.", "md5('abc')", "900150983cd24fb0d6963f7d28e17f72")},
		{Name: "sha1", Bind: inHex(func(dst, data []byte) []byte { sum := sha1.Sum(data); return hex.AppendEncode(dst, sum[:]) }),
			Doc: doc("sha1(data)", "The SHA-1 digest, in hexadecimal.", "sha1('abc')", "a9993e364706816aba3e25717850c26c9cd0d89d")},
		{Name: "sha256", Bind: inHex(func(dst, data []byte) []byte { sum := sha256.Sum256(data); return hex.AppendEncode(dst, sum[:]) }),
			Doc: doc("sha256(data)", "The SHA-256 digest, in hexadecimal.", "left(sha256('abc'), 16)", "ba7816bf8f01cfea")},
		{Name: "sha512", Bind: inHex(func(dst, data []byte) []byte { sum := sha512.Sum512(data); return hex.AppendEncode(dst, sum[:]) }),
			Doc: doc("sha512(data)", "The SHA-512 digest, in hexadecimal.", "left(sha512('abc'), 16)", "ddaf35a193617aba")},
		{Name: "crc32", Bind: function.OfBytes(function.ByRow(func(r *function.Row) error { return function.Set(r, crc32.ChecksumIEEE(r.Bytes(0))) }, types.Uint32, text)),
			Doc: doc("crc32(data)", "The CRC-32 that gzip uses.", "hex(crc32('123456789'))", "CBF43926")},
		{Name: "murmur3_32", Aliases: []string{"murmurhash3"}, Bind: seeded(types.Uint32, func(data []byte, seed uint64) uint32 { return murmur3.SeedSum32(uint32(seed), data) }),
			Doc: doc("murmur3_32(data[, seed])", "The 32-bit MurmurHash3. The seed is 0 by default.", "murmur3_32('hello')", "613153351")},
		{Name: "xxhash64", Bind: seeded(types.Uint64, xxh64),
			Doc: doc("xxhash64(data[, seed])", "The XXH64 hash.", "hex(xxhash64('abc'))", "44BC2CF5AD770999")},
		{Name: "xxhash3_64", Aliases: []string{"xxhash"}, Bind: seeded(types.Uint64, xxh3.HashSeed),
			Doc: doc("xxhash3_64(data[, seed])", "The 64-bit XXH3 hash.", "hex(xxhash3_64('abc'))", "78AF5F94892F3950")},
		{Name: "hash", Bind: bindHash,
			Doc: doc("hash(value, ...)", "A UBIGINT from values of any type, NULL included. Equal values of one type, and equal integers of any, hash alike. For one text it is XXH3.",
				"hex(hash('abc'))", "78AF5F94892F3950").InDuckDB("the hash is another, and may change between versions")},
		{Name: "iceberg_bucket", Bind: bindBucket,
			Doc: doc("iceberg_bucket(value, count)", "Which of so many buckets Apache Iceberg puts a value in, from 0.", "iceberg_bucket('iceberg', 2147483647)", "1210000089")},
		{Name: "minhash", Bind: function.Forms(function.Strict(minHash, types.List(types.Uint32), text, integer, integer, integer, text).FailsIf(true).Optional(3)...),
			Doc: doc("minhash(text, count, words[, seed[, hash]])",
				"A list of count hashes of the runs of so many words, which spaces separate. Two lists agree in about the share of runs that their texts have in common. "+
					"The seed is 1 by default. The hash is `murmurhash3`, unless it is `xxhash3_64`, `xxhash32`, `xxhash64` or `sha1`. The results are Daft's.",
				"minhash('to be or to be', 8, 1) = minhash('or to be', 8, 1)", "true")},
		{Name: "simhash", Bind: function.Forms(function.ByRow(simHash, types.Uint64, text, integer, text).FailsIf(true).Optional(1)...),
			Doc: doc("simhash(text[, length[, hash]])", "A fingerprint of the runs of so many characters, by default 3. Similar texts differ in few bits: `bit_count(xor(a, b))`. "+
				"The hash is `xxhash3_64` by default. The results are Daft's.", "simhash('aaaaa') = xxhash3_64('aaa')", "true")},
	}
}

func inHex(appendSum func(dst, data []byte) []byte) function.Binder {
	return function.OfBytes(function.ByRow(func(r *function.Row) error {
		return r.SetBytes(appendSum(r.Buffer(), r.Bytes(0)))
	}, types.String, types.String))
}

func seeded[T uint32 | uint64](result types.Type, sum func(data []byte, seed uint64) T) function.Binder {
	return function.OfBytes(function.ByRow(func(r *function.Row) error {
		return function.Set(r, sum(r.Bytes(0), uint64(r.IntOr(1, 0))))
	}, result, types.String, types.Int64).Optional(1)...)
}

func bindHash(args []function.Arg) (function.Bound, error) {
	if len(args) == 0 {
		return function.Bound{}, function.Mismatch("value, ...")
	}
	kernel := func(result *vector.Vector, args []*vector.Vector) error {
		hashes := vector.Values[uint64](result)
		clear(hashes)
		for _, arg := range args {
			for row, seed := range hashes {
				hashes[row] = hashRow(arg, row, seed)
			}
		}
		return nil
	}
	return function.Bound{Args: function.Types(args), Result: types.Uint64, NewKernel: function.Stateless(kernel)}, nil
}

// hashRow is XXH3 of a value's bytes. Each part of a nested value is seeded with the hash of those before it.
func hashRow(v *vector.Vector, row int, seed uint64) uint64 {
	if v.IsNull(row) {
		return xxh3.HashSeed(nil, ^seed)
	}
	v, row = v.Locate(row)
	switch v.Type.Layout() {
	case types.LayoutView:
		return xxh3.HashSeed(v.Bytes(row), seed)
	case types.LayoutStruct:
		for _, field := range v.Children {
			seed = hashRow(field, row, seed)
		}
		return seed
	case types.LayoutSpan:
		span := vector.Values[vector.Span](v)[row]
		seed = hashWords(types.Int128From(int64(span.Len)), seed)
		for i := range span.Len {
			seed = hashRow(v.Children[0], int(span.Start+i), seed)
		}
		return seed
	}
	return hashWords(canonical(v.Value(row)), seed)
}

// canonical returns the same number for all values that are equal.
func canonical(v types.Value) types.Int128 {
	switch {
	case v.Type.Kind == types.KindInterval:
		days, nanos := v.Duration().Length()
		return types.Int128{Hi: days, Lo: uint64(nanos)}
	case !v.Type.IsFloat():
		return v.Bits
	case v.Float() == 0:
		return types.Int128{}
	case math.IsNaN(v.Float()):
		return types.Int128From(int64(math.Float64bits(math.NaN())))
	}
	return types.Int128From(int64(math.Float64bits(v.Float())))
}

// hashWords hashes the eight little-endian bytes of n, or all sixteen if it needs them.
func hashWords(n types.Int128, seed uint64) uint64 {
	var data [16]byte
	binary.LittleEndian.PutUint64(data[:], n.Lo)
	if n.IsInt64() {
		return xxh3.HashSeed(data[:8], seed)
	}
	binary.LittleEndian.PutUint64(data[8:], uint64(n.Hi))
	return xxh3.HashSeed(data[:], seed)
}
