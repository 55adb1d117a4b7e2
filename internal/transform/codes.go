package transform

import (
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// coder returns the function that gives the cells of a column of type t their codes, and 0 to a missing one.
func (c *Column) coder(t types.Type) (cellFunc[uint32], error) {
	switch c.Base {
	case Bin:
		return c.binner(t), nil
	case Hash:
		return c.hasher(t)
	}
	kind := kindOf(t)
	if kind == textKeys && isSpelledNumber(c.Type) && holdsNumbers(t) && !t.Equal(c.Type) {
		return c.castingCoder(t), nil
	} else if kind == textKeys {
		kind = kindOf(c.Type)
	}
	keys, f := keyReader(t, kind), &finder{dictionary: c.index(kind)}
	return func(codes []uint32, v *vector.Vector) error {
		f.find(codes, keys(v))
		return nil
	}, nil
}

// castingCoder first casts cells to the type that was fitted, so that 1.5 finds the category 1.50.
func (c *Column) castingCoder(t types.Type) cellFunc[uint32] {
	convert, _ := newExactConverter(t, c.Type) // both hold numbers
	keys, f := keyReader(c.Type, textKeys), &finder{dictionary: c.index(textKeys)}
	return func(codes []uint32, v *vector.Vector) error {
		cast := convert(v)
		f.find(codes, keys(cast))
		for row, null := range cast.Nulls {
			if null && !isMissing(v, row) {
				codes[row] = unseen
			}
		}
		return nil
	}
}

// filling returns what a missing cell becomes: a number if the column passes through, and otherwise a code.
func (c *Column) filling() (number float64, code uint32, err error) {
	if c.Impute == "" {
		return math.NaN(), 0, nil
	}
	fill, codes := vector.FromValues(types.String, types.StringValue(c.Fill)), make([]uint32, 1)
	number, ok := matrix.Number(c.Fill)
	switch {
	case c.Base == "":
	case c.hasTokens():
		ok = !(&finder{dictionary: c.index(textKeys)}).find(codes, fill)
	default:
		coder, _ := c.coder(types.String) // text can be cast to any type
		ok = coder(codes, fill) == nil
	}
	if !ok {
		return 0, 0, c.fail("the value to impute, %.64q, is not one that it can hold", c.Fill)
	}
	return number, codes[0] &^ clamped, nil
}

func (c *Column) binner(t types.Type) cellFunc[uint32] {
	var numbers []float64
	read, bins := c.numberReader(t), c.levels()
	low, high := c.Edges[0], c.Edges[bins]
	// Rounding can leave the last edge just short of the largest number that fitting saw.
	beyond := high + float64(max(-low, high)*0x1p-50)
	return func(codes []uint32, v *vector.Vector) error {
		numbers = vector.Resize(numbers, v.Len)
		if err := read(numbers, v); err != nil {
			return err
		}
		for i, x := range numbers {
			switch {
			case x < low:
				codes[i] = 1 | clamped
			case x > beyond:
				codes[i] = uint32(bins) | clamped
			case math.IsNaN(x):
				codes[i] = 0
			case c.Binning == equiHeight || low == high:
				at, _ := slices.BinarySearch(c.Edges[1:bins], x)
				codes[i] = uint32(at + 1)
			default: // in SystemDS's order of operations, which decides a number on an edge
				codes[i] = uint32(max(1, min(bins, int(math.Ceil((x-low)/(high-low)*float64(bins))))))
			}
		}
		return nil
	}
}

// hasher hashes as Java does. That depends on the type, so cells are first cast to the one that was fitted.
func (c *Column) hasher(t types.Type) (cellFunc[uint32], error) {
	fitted := c.Type
	if fitted.Kind == types.KindNull {
		fitted = t
	}
	convert, err := newExactConverter(t, fitted)
	if err != nil {
		return nil, c.fail("it was fitted as %s, but is %s", fitted, t)
	}
	kind := kindOf(fitted)
	keysOf, buckets := keyReader(fitted, kind), uint32(c.Buckets)
	isShort := fitted.Layout().Width() <= 4
	return func(codes []uint32, v *vector.Vector) error {
		cast := convert(v)
		keys := keysOf(cast)
		views := vector.Values[vector.View](keys)[:len(codes)]
		for i := range views {
			var hash int32
			switch key := &views[i]; {
			case key.Len > 0 && kind == textKeys:
				hash = javaHash(key.Bytes(keys.Buffers))
			case key.Len > 0 && kind == floatKeys:
				hash = int32(math.Float32bits(float32(math.Float64frombits(uint64(key.Buffer)<<32 | uint64(key.Prefix)))))
			case key.Len > 0 && isShort:
				hash = int32(key.Prefix)
			case key.Len > 0:
				hash = int32(key.Prefix ^ key.Buffer)
			case cast.IsNull(i) && !isMissing(v, i):
				return c.failAt(i, "%s is not of the type %s that was fitted", v.Value(i).Brief(), fitted)
			case cast.IsNull(i) || c.Impute != "":
				codes[i] = 0
				continue
			}
			codes[i] = uint32(max(int64(hash), -int64(hash)))%buckets + 1
		}
		return nil
	}, nil
}

// javaHash is the hash of a Java string, which is made of UTF-16 code units.
func javaHash(text []byte) (hash int32) {
	const highBits = 0x80808080
	for ; len(text) >= 4 && binary.LittleEndian.Uint32(text)&highBits == 0; text = text[4:] {
		hash = 31*31*31*31*hash + 31*31*31*int32(text[0]) + 31*31*int32(text[1]) + 31*int32(text[2]) + int32(text[3])
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		if r > 0xffff {
			first, second := utf16.EncodeRune(r)
			hash, r = 31*hash+first, second
		}
		hash = 31*hash + r
	}
	return hash
}
