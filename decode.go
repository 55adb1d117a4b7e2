package tailrace

import (
	"fmt"
	"reflect"
	"time"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// decoder sets dst to a copy of one row of a vector. All reflection on types is done in building it. It
// shares nothing with what dst held before, so one dst can serve every row.
type decoder func(dst reflect.Value, v *vector.Vector, row int) error

// newDecoder returns the decoder from vectors of type t, in any form, to Go values of type g.
func newDecoder(t types.Type, g reflect.Type) (decoder, error) {
	decode, err := elementDecoder(t, g)
	nullable := holdsNull(g)
	return func(dst reflect.Value, v *vector.Vector, row int) error {
		switch v, row := v.Locate(row); {
		case v.Nulls == nil || !v.Nulls[row]:
			return decode(dst, v, row)
		case nullable:
			dst.SetZero()
			return nil
		}
		return fmt.Errorf("a Go %s cannot hold NULL: use *%[1]s", g)
	}, err
}

// elementDecoder returns a decoder that takes only elements that are not NULL, of flat or constant vectors.
func elementDecoder(t types.Type, g reflect.Type) (decode decoder, err error) {
	switch {
	case t.Kind == types.KindNull: // there is no such element
		return nil, nil
	case g.Kind() == reflect.Pointer && g.Elem().Kind() != reflect.Pointer:
		return indirectDecoder(t, g.Elem(), func(pointer reflect.Value) reflect.Value { return pointer })
	case g.Kind() == reflect.Interface && g.NumMethod() == 0:
		return indirectDecoder(t, naturalGoType(t), reflect.Value.Elem)
	case t.IsNested():
		decode, err = nestedDecoder(t, g)
	case t.IsNumeric():
		decode = numberDecoder(t, g)
	case t.Layout() == types.LayoutView:
		decode = bytesDecoder(t, g)
	case t.Kind == types.KindBool && g.Kind() == reflect.Bool:
		decode = decodeBool
	case g == timeType:
		decode, err = timeDecoder(t)
	default:
		decode = spanDecoder(t, g)
	}
	if decode == nil && err == nil {
		err = fmt.Errorf("cannot read %s into a Go %s: use %s, or cast it", t, g, naturalGoType(t))
	}
	return decode, err
}

// indirectDecoder decodes into a new g, and stores what pick makes of the pointer to it.
func indirectDecoder(t types.Type, g reflect.Type, pick func(reflect.Value) reflect.Value) (decoder, error) {
	decode, err := elementDecoder(t, g)
	return func(dst reflect.Value, v *vector.Vector, row int) error {
		pointer := reflect.New(g)
		err := decode(pointer.Elem(), v, row)
		dst.Set(pick(pointer))
		return err
	}, err
}

// set stores a value of exactly dst's type, without the allocation that reflect.ValueOf would make.
func set[G any](dst reflect.Value, value G) {
	pointer, _ := reflect.TypeAssert[*G](dst.Addr())
	*pointer = value
}

func misfit(v *vector.Vector, row int, g reflect.Type) error {
	return fmt.Errorf("%s does not fit in a Go %s", v.Value(row).Brief(), g)
}

func decodeBool(dst reflect.Value, v *vector.Vector, row int) error {
	dst.SetBool(vector.Values[bool](v)[row])
	return nil
}

// exactReaders widen an element of an integer or decimal.
var exactReaders = [...]func(v *vector.Vector, row int) types.Int128{
	types.LayoutInt8: widen[int8], types.LayoutInt16: widen[int16], types.LayoutInt32: widen[int32], types.LayoutInt64: widen[int64],
	types.LayoutUint8: widen[uint8], types.LayoutUint16: widen[uint16], types.LayoutUint32: widen[uint32],
	types.LayoutUint64: func(v *vector.Vector, row int) types.Int128 { return types.Int128{Lo: vector.Values[uint64](v)[row]} },
	types.LayoutInt128: func(v *vector.Vector, row int) types.Int128 { return vector.Values[types.Int128](v)[row] },
}

func widen[T types.Integer](v *vector.Vector, row int) types.Int128 {
	return types.Int128From(int64(vector.Values[T](v)[row]))
}

// numberDecoder returns nil if g does not suit t, as do the functions like it.
func numberDecoder(t types.Type, g reflect.Type) decoder {
	read, scale, zero := exactReaders[t.Layout()], int(t.Scale), reflect.Zero(g)
	switch {
	case zero.CanFloat():
		return floatDecoder(t, g)
	case t.IsFloat(), g == durationType:
	case g == decimalType:
		return func(dst reflect.Value, v *vector.Vector, row int) error {
			set(dst, Decimal{read(v, row), scale})
			return nil
		}
	case scale == 0 && zero.CanInt():
		return func(dst reflect.Value, v *vector.Vector, row int) error {
			if n := read(v, row); n.IsInt64() && !dst.OverflowInt(int64(n.Lo)) {
				dst.SetInt(int64(n.Lo))
				return nil
			}
			return misfit(v, row, g)
		}
	case scale == 0 && zero.CanUint():
		return func(dst reflect.Value, v *vector.Vector, row int) error {
			if n := read(v, row); n.Hi == 0 && !dst.OverflowUint(n.Lo) {
				dst.SetUint(n.Lo)
				return nil
			}
			return misfit(v, row, g)
		}
	}
	return nil
}

func floatDecoder(t types.Type, g reflect.Type) decoder {
	layout, scale := t.Layout(), int(t.Scale)
	return func(dst reflect.Value, v *vector.Vector, row int) error {
		var f float64
		switch layout {
		case types.LayoutFloat32:
			f = float64(vector.Values[float32](v)[row])
		case types.LayoutFloat64:
			f = vector.Values[float64](v)[row]
		default:
			f = exactReaders[layout](v, row).Float64(scale)
		}
		if dst.OverflowFloat(f) {
			return misfit(v, row, g)
		}
		dst.SetFloat(f)
		return nil
	}
}

func bytesDecoder(t types.Type, g reflect.Type) decoder {
	switch {
	case g.Kind() == reflect.String && t.Kind == types.KindString:
		return func(dst reflect.Value, v *vector.Vector, row int) error {
			dst.SetString(string(v.Bytes(row)))
			return nil
		}
	case isSequence(g) && g.Elem().Kind() == reflect.Uint8:
		return func(dst reflect.Value, v *vector.Vector, row int) error {
			value := v.Bytes(row)
			if g.Kind() == reflect.Slice {
				dst.SetBytes(append([]byte{}, value...))
			} else if copy(dst.Bytes(), value); len(value) != g.Len() {
				return misfit(v, row, g)
			}
			return nil
		}
	}
	return nil
}

func timeDecoder(t types.Type) (decoder, error) {
	switch t.Kind {
	case types.KindDate:
		return func(dst reflect.Value, v *vector.Vector, row int) error {
			set(dst, time.Unix(int64(vector.Values[int32](v)[row])*types.SecondsPerDay, 0).UTC())
			return nil
		}, nil
	case types.KindTimestamp:
		clock, err := t.Clock()
		return func(dst reflect.Value, v *vector.Vector, row int) error {
			seconds, units := types.FloorDivMod(vector.Values[int64](v)[row], t.Unit.PerSecond())
			set(dst, time.Unix(seconds, units*t.Unit.Nanos()).In(clock.Location()))
			return nil
		}, err
	}
	return nil, nil
}

// spanDecoder reads lengths of time.
func spanDecoder(t types.Type, g reflect.Type) decoder {
	switch {
	case t.Kind == types.KindTime && g == durationType:
		return func(dst reflect.Value, v *vector.Vector, row int) error {
			dst.SetInt(vector.Values[int64](v)[row] * t.Unit.Nanos())
			return nil
		}
	case t.Kind == types.KindInterval && g == intervalType:
		return func(dst reflect.Value, v *vector.Vector, row int) error {
			set(dst, Interval(vector.Values[types.Duration](v)[row]))
			return nil
		}
	case t.Kind == types.KindInterval && g == durationType:
		return func(dst reflect.Value, v *vector.Vector, row int) error {
			interval := vector.Values[types.Duration](v)[row]
			nanos := types.Mul64(int64(interval.Days), types.NanosPerDay).Add(types.Int128From(interval.Nanos))
			if interval.Months != 0 || !nanos.IsInt64() { // a month has no one length
				return misfit(v, row, g)
			}
			dst.SetInt(int64(nanos.Lo))
			return nil
		}
	}
	return nil
}
