package systemds

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// The tags that begin the arrays of a frame's block.
const (
	stringArray = iota // a hint of its size in memory, then a text for each row; an empty one is NULL
	boolArray
	bitsetArray // its rows, its number of 64-bit words, and those
	int32Array
	int64Array
	float32Array
	float64Array
	characterArray
	raggedArray   // its rows, how many of them are stored, and an array of those
	optionalArray // an array of values, then one of booleans that is false for NULL
	dictionaryArray
	hash64Array
	hash32Array
)

// fixedArrays are those that hold their elements as a vector does, but big-endian.
var fixedArrays = map[int]types.Type{int32Array: types.Int32, int64Array: types.Int64, float32Array: types.Float32, float64Array: types.Float64}

// array reads an array into v, which takes its type, or passes over it if v is nil.
func (d *decoder) array(v *vector.Vector, rows, depth int) {
	tag := d.int8()
	switch t, isFixed := fixedArrays[tag]; {
	case d.err != nil:
	case isFixed:
		width := t.Layout().Width()
		if data := d.take(rows, width); d.begin(v, t, rows) {
			swapBytes(v.Data, data, width)
		}
	case tag == boolArray || tag == bitsetArray:
		d.booleans(v, rows, tag == bitsetArray)
	case tag == stringArray:
		d.strings(v, rows)
	case tag == characterArray || tag == hash32Array || tag == hash64Array:
		d.spelled(v, rows, map[int]int{characterArray: 2, hash32Array: 4, hash64Array: 8}[tag])
	case tag == raggedArray && depth < 2:
		all, stored := d.int32(), d.int32()
		if all != rows || stored < 0 || stored > rows {
			d.fail(damaged("an array has %d of %d rows in a block of %d", stored, all, rows))
		}
		if d.array(v, stored, depth+1); v != nil && d.err == nil {
			padWithNulls(v, rows)
		}
	case tag == optionalArray && depth < 2:
		d.optional(v, rows, depth+1)
	case tag == dictionaryArray:
		d.fail(errors.New("a column is compressed, which is not supported: write the frame again without compressing it"))
	default:
		d.fail(damaged("an array is of the unknown kind %d", tag))
	}
}

// begin readies v for some rows, and reports whether they are to be decoded.
func (d *decoder) begin(v *vector.Vector, t types.Type, rows int) bool {
	if v == nil || d.err != nil {
		return false
	}
	v.Type = t
	v.Reset(rows)
	return true
}

// swapBytes copies elements of a width between this machine's byte order and big-endian.
func swapBytes(dst, src []byte, width int) {
	for at := 0; at < len(src); at += width {
		if width == 4 {
			binary.NativeEndian.PutUint32(dst[at:], bigEndian.Uint32(src[at:]))
		} else {
			binary.NativeEndian.PutUint64(dst[at:], bigEndian.Uint64(src[at:]))
		}
	}
}

func padWithNulls(v *vector.Vector, rows int) {
	for row := v.Grow(rows - v.Len); row < rows; row++ {
		v.SetNull(row)
	}
}

func (d *decoder) booleans(v *vector.Vector, rows int, packed bool) {
	var data []byte
	if !packed {
		data = d.take(rows, 1)
	} else if own := d.int32(); own != rows {
		d.fail(damaged("an array has %d rows in a block of %d", own, rows))
	} else if data = d.take(d.int32(), 8); len(data) < (rows+7)/8 {
		d.fail(errShort)
	}
	if !d.begin(v, types.Bool, rows) {
		return
	}
	for row := range rows {
		if packed {
			vector.Values[bool](v)[row] = bigEndian.Uint64(data[row/64*8:])>>(row%64)&1 != 0
		} else {
			vector.Values[bool](v)[row] = data[row] != 0
		}
	}
}

func (d *decoder) strings(v *vector.Vector, rows int) {
	if d.int64(); rows > len(d.data)/2 {
		d.fail(errShort)
	}
	decodes := d.begin(v, types.String, rows)
	var text []byte
	for row := 0; row < rows && d.err == nil; row++ {
		if !decodes {
			d.take(int(d.unsigned(2)), 1)
		} else if text = d.utf(text[:0]); len(text) > 0 {
			v.SetBytes(row, text)
		} else {
			v.SetNull(row)
		}
	}
}

// spelled reads characters, or hashes, which stand for their hexadecimal digits.
func (d *decoder) spelled(v *vector.Vector, rows, width int) {
	elements := decoder{data: d.take(rows, width)}
	if !d.begin(v, types.String, rows) {
		return
	}
	var text []byte
	for row := range rows {
		if n := elements.unsigned(width); width == 2 {
			text = utf8.AppendRune(text[:0], rune(n))
		} else {
			text = strconv.AppendUint(text[:0], n, 16)
		}
		v.SetBytes(row, text)
	}
}

func (d *decoder) optional(v *vector.Vector, rows, depth int) {
	if d.array(v, rows, depth); v == nil {
		d.array(nil, rows, depth)
		return
	}
	present := vector.New(types.Bool)
	if d.array(present, rows, depth); present.Type.Kind != types.KindBool {
		d.fail(damaged("an array's NULL flags are not booleans"))
	}
	for row := 0; row < rows && d.err == nil; row++ {
		if !vector.Values[bool](present)[row] {
			v.SetNull(row)
		}
	}
}

// utf appends a text in Java's modified UTF-8, where NUL takes two bytes and each half of a surrogate pair three.
func (d *decoder) utf(dst []byte) []byte {
	text := d.take(int(d.unsigned(2)), 1)
	if utf8.Valid(text) {
		return append(dst, text...)
	}
	half := func(b []byte) rune { return rune(b[0]&0x0F)<<12 | rune(b[1]&0x3F)<<6 | rune(b[2]&0x3F) }
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r != utf8.RuneError || size > 1:
		case len(text) >= 2 && text[0] == 0xC0 && text[1] == 0x80:
			r, size = 0, 2
		case len(text) >= 6 && text[0] == 0xED && text[3] == 0xED && utf16.DecodeRune(half(text), half(text[3:])) != utf8.RuneError:
			r, size = utf16.DecodeRune(half(text), half(text[3:])), 6
		default:
			d.fail(damaged("a text is not Unicode"))
			return dst
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst
}

func appendUTF(dst, text []byte) ([]byte, error) {
	start := len(dst)
	dst = append(dst, 0, 0)
	if !slices.ContainsFunc(text, func(b byte) bool { return b == 0 || b >= 0xF0 }) {
		dst, text = append(dst, text...), nil
	}
	for _, r := range string(text) {
		switch high, low := utf16.EncodeRune(r); {
		case r == 0:
			dst = append(dst, 0xC0, 0x80)
		case r <= math.MaxUint16:
			dst = utf8.AppendRune(dst, r)
		default:
			for _, half := range [...]rune{high, low} {
				dst = append(dst, 0xED, 0x80|byte(half>>6&0x3F), 0x80|byte(half&0x3F))
			}
		}
	}
	size := len(dst) - start - 2
	if size > math.MaxUint16 {
		return nil, fmt.Errorf("the text takes %d bytes, and the binary format holds at most %d: write CSV", size, math.MaxUint16)
	}
	bigEndian.PutUint16(dst[start:], uint16(size))
	return dst, nil
}

// appendArray appends a flat vector. With an error it returns the row.
func appendArray(dst []byte, tag byte, v *vector.Vector) (_ []byte, row int, err error) {
	if tag == stringArray {
		dst = appendInt64(append(dst, tag), unknown)
		for row := range v.Len {
			var text []byte
			if !v.IsNull(row) {
				if text = v.Bytes(row); len(text) == 0 {
					return nil, row, errEmptyText
				}
			}
			if dst, err = appendUTF(dst, text); err != nil {
				return nil, row, err
			}
		}
		return dst, 0, nil
	}
	isOptional := slices.Contains(v.Nulls, true)
	if isOptional {
		dst = append(dst, optionalArray)
	}
	if dst = append(append(dst, tag), v.Data...); tag != boolArray {
		swapBytes(dst[len(dst)-len(v.Data):], v.Data, v.Type.Layout().Width())
	}
	if isOptional {
		dst = append(dst, boolArray)
		for _, null := range v.Nulls {
			dst = append(dst, 1)
			if null {
				dst[len(dst)-1] = 0
			}
		}
	}
	return dst, 0, nil
}
