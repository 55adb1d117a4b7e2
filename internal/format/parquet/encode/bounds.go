package encode

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// maxBoundLength is where the bounds of byte arrays are cut short.
const maxBoundLength = 64

// bound is a PLAIN value, without its length if it is a byte array. The value is nil if there is no bound.
type bound struct {
	value     []byte
	shortened bool
}

// order is the way that the format compares the values of a type.
type order interface {
	// bounds returns those of at least one PLAIN value. They borrow nothing.
	bounds(plain []byte) (least, most bound)
	compare(a, b []byte) int
}

func boundOf[T any](value T) bound { return bound{value: vector.BytesOf([]T{value})} }

type numbers[T types.Number] struct{}

func (numbers[T]) bounds(plain []byte) (bound, bound) {
	values := elements[T](plain)
	least, most := values[0], values[0]
	for _, value := range values {
		least, most = min(least, value), max(most, value)
	}
	return boundOf(least), boundOf(most)
}

func (numbers[T]) compare(a, b []byte) int { return cmp.Compare(elements[T](a)[0], elements[T](b)[0]) }

type floats[T types.Float] struct{ numbers[T] }

// bounds gives none if there is a NaN. The format would have it left out, but readers for which NaN is the
// largest number would then skip rows that they want.
func (floats[T]) bounds(plain []byte) (bound, bound) {
	values := elements[T](plain)
	least, most := values[0], values[0]
	for _, value := range values {
		if math.IsNaN(float64(value)) {
			return bound{}, bound{}
		}
		if value < least {
			least = value
		}
		if value > most {
			most = value
		}
	}
	if least == 0 { // a bound must cover both zeros
		least = T(math.Copysign(0, -1))
	}
	if most == 0 {
		most = 0
	}
	return boundOf(least), boundOf(most)
}

// bigEndian orders wide decimals.
type bigEndian struct{}

func (o bigEndian) bounds(plain []byte) (bound, bound) {
	compare := func(a, b [16]byte) int { return o.compare(a[:], b[:]) }
	values := elements[[16]byte](plain)
	return boundOf(slices.MinFunc(values, compare)), boundOf(slices.MaxFunc(values, compare))
}

func (bigEndian) compare(a, b []byte) int {
	return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b))
}

type byteArrays struct {
	width  int
	isText bool // its bounds must be valid UTF-8 too
}

func (byteArrays) compare(a, b []byte) int { return bytes.Compare(a, b) }

func (o byteArrays) bounds(plain []byte) (bound, bound) {
	least, _ := cut(plain, o.width)
	most := least
	for len(plain) > 0 {
		value, next := cut(plain, o.width)
		plain = plain[next:]
		if len(value) > 0 && len(least) > 0 && least[0] < value[0] && value[0] < most[0] {
			continue
		}
		if bytes.Compare(value, least) < 0 {
			least = value
		} else if bytes.Compare(value, most) > 0 {
			most = value
		}
	}
	upper := o.prefix(most)
	if upper.shortened {
		upper.value = o.successor(upper.value)
	}
	return o.prefix(least), upper
}

func (o byteArrays) prefix(value []byte) bound {
	n := min(len(value), maxBoundLength)
	for o.isText && n > 0 && n < len(value) && !utf8.RuneStart(value[n]) {
		n--
	}
	return bound{append([]byte{}, value[:n]...), n < len(value)}
}

// successor returns a value above all that start with prefix, which it overwrites, or nil if there is none.
func (o byteArrays) successor(prefix []byte) []byte {
	for len(prefix) > 0 {
		last, size := rune(prefix[len(prefix)-1]), 1
		if o.isText {
			last, size = utf8.DecodeLastRune(prefix)
		}
		prefix = prefix[:len(prefix)-size]
		if o.isText && utf8.ValidRune(last+1) {
			return utf8.AppendRune(prefix, last+1)
		} else if !o.isText && last < math.MaxUint8 {
			return append(prefix, byte(last+1))
		}
	}
	return nil
}
