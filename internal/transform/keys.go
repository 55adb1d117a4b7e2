package transform

import (
	"context"
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// keyKind is how cells are looked up. A model stores each category as text, but the key of a number is its eight
// bytes, so that no cell is ever formatted. That also lets a column change its type between fitting and use.
type keyKind uint8

const (
	textKeys keyKind = iota
	boolKeys
	integerKeys
	floatKeys
	doubleKeys
	keyKinds
)

func kindOf(t types.Type) keyKind {
	switch {
	case t.Kind == types.KindBool:
		return boolKeys
	case t.IsInteger() && t.Kind != types.KindUint64:
		return integerKeys
	case t.Kind == types.KindFloat32:
		return floatKeys
	case t.Kind == types.KindFloat64:
		return doubleKeys
	}
	return textKeys
}

// isSpelledNumber reports whether t has numbers whose keys are their text, which depends on the type.
func isSpelledNumber(t types.Type) bool { return t.IsNumeric() && kindOf(t) == textKeys }

func numberKey(bits uint64) vector.View {
	return vector.View{Len: 8, Prefix: uint32(bits), Buffer: uint32(bits >> 32)}
}

func floatKey(x float64) vector.View {
	if math.IsNaN(x) {
		return numberKey(0x7ff8 << 48) // they are all one category, with the bits that Java hashes
	}
	return numberKey(math.Float64bits(x))
}

// noNumber is the key of text that no number of the wanted kind is spelled as.
var noNumber = vector.View{Len: 1}

func (k keyKind) parse(text string) vector.View {
	if text == "" {
		return vector.View{}
	}
	if k == integerKeys {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return numberKey(uint64(n))
		}
	}
	switch x, ok := matrix.Number(text); {
	case !ok:
	case k == doubleKeys:
		return floatKey(x)
	case k == floatKeys:
		return floatKey(float64(float32(x)))
	case x == math.Trunc(x) && math.Abs(x) < 1<<53:
		return numberKey(uint64(int64(x)))
	}
	return noNumber
}

// parseAll returns the keys of a flat vector of text.
func (k keyKind) parseAll(text *vector.Vector) *vector.Vector {
	if k == textKeys {
		return text
	}
	return k.parseInto(vector.New(types.Binary), text)
}

func (k keyKind) parseInto(keys, text *vector.Vector) *vector.Vector {
	keys.Reset(text.Len)
	for i, views := 0, vector.Values[vector.View](keys); i < text.Len; i++ {
		views[i] = k.parse(function.TextAt(text, i))
	}
	return keys
}

// appendToken appends the text of a key, spelled as SystemDS spells it.
func (k keyKind) appendToken(dst, key []byte) []byte {
	if k == textKeys {
		return append(dst, key...)
	}
	switch bits := binary.LittleEndian.Uint64(key); k {
	case boolKeys:
		return strconv.AppendBool(dst, bits != 0)
	case integerKeys:
		return strconv.AppendInt(dst, int64(bits), 10)
	case floatKeys:
		return append(dst, javaFloat(math.Float64frombits(bits), 32)...)
	default:
		return append(dst, javaFloat(math.Float64frombits(bits), 64)...)
	}
}

// javaFloat spells a number with at least one decimal, and as 1.0E7 outside [0.001, 10000000).
func javaFloat(x float64, bitSize int) string {
	if notFinite(x) {
		return strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(strconv.FormatFloat(x, 'f', -1, 64))
	}
	form := byte('E')
	if size := math.Abs(x); size == 0 || 1e-3 <= size && size < 1e7 {
		form = 'f'
	}
	digits, exponent, scaled := strings.Cut(strconv.FormatFloat(x, form, -1, bitSize), "E")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if power, _ := strconv.Atoi(exponent); scaled {
		digits += "E" + strconv.Itoa(power)
	}
	return digits
}

// converter casts flat vectors, with NULL for what cannot be cast.
type converter func(*vector.Vector) *vector.Vector

func newConverter(from, to types.Type) (converter, error) {
	if from.Equal(to) {
		return func(v *vector.Vector) *vector.Vector { return v }, nil
	}
	bound, err := cast.Bind(from, to, true)
	if err != nil {
		return nil, err
	}
	run, result, args := bound.NewKernel(context.Background()), vector.New(to), make([]*vector.Vector, 1)
	return func(v *vector.Vector) *vector.Vector {
		result.Reset(v.Len)
		args[0] = v
		_ = run(result, args) // a cast that only tries cannot fail
		for row, null := range v.Nulls {
			if null {
				result.SetNull(row)
			}
		}
		return result
	}, nil
}

// newExactConverter also gives NULL for a number that the cast would round.
func newExactConverter(from, to types.Type) (converter, error) {
	convert, err := newConverter(from, to)
	if err != nil || from.Equal(to) || !holdsNumbers(from) || !holdsNumbers(to) || to.IsFloat() || to.Kind == types.KindString {
		return convert, err
	}
	before, _ := newConverter(from, types.Float64) // both hold numbers
	after, _ := newConverter(to, types.Float64)
	precision := 0x1p-50
	if from.Kind == types.KindFloat32 {
		precision = 0x1p-23
	}
	return func(v *vector.Vector) *vector.Vector {
		result := convert(v)
		had, has := before(v), after(result)
		for row := range v.Len {
			if x := numberAt(had, row); math.Abs(numberAt(has, row)-x) > precision*math.Abs(x) {
				result.SetNull(row)
			}
		}
		return result
	}, nil
}

// valueOf returns the value of type t that text spells, and whether there is one.
func valueOf(text string, t types.Type) (types.Value, bool) {
	convert, _ := newExactConverter(types.String, t) // text can be cast to any type
	v := convert(vector.FromValues(types.String, types.StringValue(text)))
	return v.Value(0), !v.IsNull(0)
}

// keyReader returns the function that turns flat vectors of type t into keys of a kind: t's own, or any if t's is text.
func keyReader(t types.Type, kind keyKind) converter {
	own := kindOf(t)
	wide := [keyKinds]types.Type{types.String, types.Int64, types.Int64, types.Float64, types.Float64}[own]
	widen, _ := newConverter(t, wide) // every type has its text, and every number its widest form
	keys, parsed := vector.New(types.Binary), vector.New(types.Binary)
	return func(v *vector.Vector) *vector.Vector {
		if v = widen(v); own != textKeys || v.Nulls != nil {
			keys.Reset(v.Len)
			setKeys(keys, v)
			v = keys
		}
		if kind != own {
			return kind.parseInto(parsed, v)
		}
		return v
	}
}

func setKeys(keys, v *vector.Vector) {
	views := vector.Values[vector.View](keys)
	switch v.Type.Kind {
	case types.KindInt64:
		for i, n := range vector.Values[uint64](v)[:len(views)] {
			views[i] = numberKey(n)
		}
	case types.KindFloat64:
		for i, x := range vector.Values[float64](v)[:len(views)] {
			views[i] = floatKey(x)
		}
	default:
		copy(views, vector.Values[vector.View](v))
		keys.ShareBuffers(v.Buffers)
	}
	for row, null := range v.Nulls {
		if null {
			views[row] = vector.View{}
		}
	}
}
