package tailrace

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// encoder writes Go values of one type to vectors. All reflection on types is done in building it.
type encoder struct {
	t types.Type
	// encode sets a row of a flat vector of type t, which was not NULL.
	encode func(v *vector.Vector, row int, src reflect.Value) error
}

func newEncoder(g reflect.Type) (encoder, error) { return encoding{scale: defaultScale}.of(g) }

// vectorOf returns a copy of a slice.
func vectorOf(slice reflect.Value) (*vector.Vector, error) {
	e, err := newEncoder(slice.Type().Elem())
	if err != nil {
		return nil, err
	}
	if slice.Len() > math.MaxInt32 {
		return nil, fmt.Errorf("%d rows are over the limit of %d for one slice", slice.Len(), math.MaxInt32)
	}
	v := vector.New(e.t)
	v.Reset(slice.Len())
	return v, e.encodeAll(v, 0, slice)
}

// valueOf returns a copy of one Go value.
func valueOf(value any) (types.Value, error) {
	switch value := value.(type) {
	case nil:
		return types.NullValue(types.Null), nil
	case Decimal:
		return value.value(), nil
	case *Decimal:
		if value != nil {
			return value.value(), nil
		}
	}
	e, err := newEncoder(reflect.TypeOf(value))
	if err != nil {
		return types.Value{}, err
	}
	return e.value(reflect.ValueOf(value))
}

func (e encoder) value(src reflect.Value) (types.Value, error) {
	v := vector.New(e.t)
	v.Reset(1)
	if err := e.encode(v, 0, src); err != nil {
		return types.Value{}, err
	}
	return v.Value(0), nil
}

// encodeAll writes the elements of a slice or array to the rows from first on.
func (e encoder) encodeAll(v *vector.Vector, first int, sequence reflect.Value) error {
	for i := range sequence.Len() {
		if err := e.encode(v, first+i, sequence.Index(i)); err != nil {
			return fmt.Errorf("index %d: %w", i, err)
		}
	}
	return nil
}

// encoding is where the building of an encoder has got to.
type encoding struct {
	within []reflect.Type
	scale  int
}

func (c encoding) of(g reflect.Type) (encoder, error) {
	if slices.Contains(c.within, g) {
		return encoder{}, fmt.Errorf("%s contains itself, and no column can", g)
	}
	c.within = append(slices.Clip(c.within), g)
	if e, ok := c.plain(g); ok {
		return e, nil
	}
	switch {
	case g.Kind() == reflect.Pointer:
		return c.pointer(g)
	case isSequence(g):
		return c.list(g)
	case g.Kind() == reflect.Map:
		return c.mapping(g)
	case isRecord(g):
		return c.record(g)
	}
	return encoder{}, fmt.Errorf("the Go type %s has no column type", g)
}

func (c encoding) plain(g reflect.Type) (encoder, bool) {
	switch g {
	case timeType:
		return converting(types.TimestampTZ, timestampOf), true
	case durationType:
		return converting(types.Interval, func(d time.Duration) (types.Duration, error) { return types.Duration{Nanos: int64(d)}, nil }), true
	case intervalType:
		return converting(types.Interval, func(i Interval) (types.Duration, error) { return types.Duration(i), nil }), true
	case decimalType:
		return converting(types.Decimal(types.MaxPrecision, c.scale), c.rescale), true
	}
	if isSequence(g) && g.Elem().Kind() == reflect.Uint8 {
		return encoder{types.Binary, encodeBytes}, true
	}
	e, ok := kindEncoders[g.Kind()]
	return e, ok
}

var kindEncoders = map[reflect.Kind]encoder{
	reflect.Int:     number[int64](types.Int64, reflect.Value.Int),
	reflect.Int8:    number[int8](types.Int8, reflect.Value.Int),
	reflect.Int16:   number[int16](types.Int16, reflect.Value.Int),
	reflect.Int32:   number[int32](types.Int32, reflect.Value.Int),
	reflect.Int64:   number[int64](types.Int64, reflect.Value.Int),
	reflect.Uint:    number[uint64](types.Uint64, reflect.Value.Uint),
	reflect.Uint8:   number[uint8](types.Uint8, reflect.Value.Uint),
	reflect.Uint16:  number[uint16](types.Uint16, reflect.Value.Uint),
	reflect.Uint32:  number[uint32](types.Uint32, reflect.Value.Uint),
	reflect.Uint64:  number[uint64](types.Uint64, reflect.Value.Uint),
	reflect.Float32: number[float32](types.Float32, reflect.Value.Float),
	reflect.Float64: number[float64](types.Float64, reflect.Value.Float),
	reflect.Bool: {types.Bool, func(v *vector.Vector, row int, src reflect.Value) error {
		vector.Values[bool](v)[row] = src.Bool()
		return nil
	}},
	reflect.String: {types.String, func(v *vector.Vector, row int, src reflect.Value) error {
		if !utf8.ValidString(src.String()) {
			return fmt.Errorf("the string %.32q is not UTF-8: use []byte for binary data", src.String())
		}
		return setBytes(v, row, []byte(src.String()))
	}},
}

func number[T, Wide types.Number](t types.Type, get func(reflect.Value) Wide) encoder {
	return encoder{t, func(v *vector.Vector, row int, src reflect.Value) error {
		vector.Values[T](v)[row] = T(get(src))
		return nil
	}}
}

// converting returns the encoder of exactly the Go type G, whose elements are what convert gives.
func converting[G, Element any](t types.Type, convert func(G) (Element, error)) encoder {
	return encoder{t, func(v *vector.Vector, row int, src reflect.Value) (err error) {
		value, _ := reflect.TypeAssert[G](src)
		vector.Values[Element](v)[row], err = convert(value)
		return err
	}}
}

func timestampOf(t time.Time) (int64, error) {
	if t.Before(time.UnixMicro(math.MinInt64)) || t.After(time.UnixMicro(math.MaxInt64)) {
		return 0, fmt.Errorf("the time %s is out of range for a timestamp", t)
	}
	return t.UnixMicro(), nil
}

func (c encoding) rescale(d Decimal) (types.Int128, error) {
	scaled, fits := d.unscaled.Rescale(c.scale - d.scale)
	if back, _ := scaled.Rescale(d.scale - c.scale); !fits || back != d.unscaled || !scaled.HasDigits(types.MaxPrecision) {
		return scaled, fmt.Errorf("%s does not fit %s: give a struct's field another scale with a tag such as `tailrace:\",scale=%d\"`",
			d, types.Decimal(types.MaxPrecision, c.scale), d.scale)
	}
	return scaled, nil
}

func encodeBytes(v *vector.Vector, row int, src reflect.Value) error {
	if src.Kind() == reflect.Array && !src.CanAddr() { // reflect gives the bytes of only an addressable array
		addressable := reflect.New(src.Type()).Elem()
		addressable.Set(src)
		src = addressable
	}
	return setBytes(v, row, src.Bytes())
}

func setBytes(v *vector.Vector, row int, value []byte) error {
	if len(value) > vector.MaxValueLen {
		return fmt.Errorf("a value of %d bytes is over the limit of %d", len(value), vector.MaxValueLen)
	}
	v.SetBytes(row, value)
	return nil
}

func (c encoding) pointer(g reflect.Type) (encoder, error) {
	target, err := c.of(g.Elem())
	return encoder{target.t, func(v *vector.Vector, row int, src reflect.Value) error {
		if src.IsNil() {
			v.SetNull(row)
			return nil
		}
		return target.encode(v, row, src.Elem())
	}}, err
}

func (c encoding) list(g reflect.Type) (encoder, error) {
	elem, err := c.of(g.Elem())
	t := types.List(elem.t)
	if g.Kind() == reflect.Array {
		t = types.FixedList(elem.t, g.Len())
	}
	return encoder{t, func(v *vector.Vector, row int, src reflect.Value) error {
		elements := v.Children[0]
		if int64(elements.Len)+int64(src.Len()) > math.MaxUint32 {
			return errors.New("the lists have over 4 billion elements in all: split the rows, and use UnionAll")
		}
		first := elements.Grow(src.Len())
		vector.Values[vector.Span](v)[row] = vector.Span{Start: uint32(first), Len: uint32(src.Len())}
		return elem.encodeAll(elements, first, src)
	}}, err
}

// mapping sorts each map's entries by key, so that equal Go maps become equal values.
func (c encoding) mapping(g reflect.Type) (encoder, error) {
	if holdsNull(g.Key()) {
		return encoder{}, fmt.Errorf("the keys of %s could be NULL, and a map's cannot", g)
	}
	key, keyErr := c.of(g.Key())
	value, valueErr := c.of(g.Elem())
	t := types.Map(key.t, value.t)
	return encoder{t, func(v *vector.Vector, row int, src reflect.Value) error {
		entries := make([]types.Value, 0, src.Len())
		for goKey, goValue := range src.Seq2() {
			k, keyErr := key.value(goKey)
			item, valueErr := value.value(goValue)
			if err := errors.Join(keyErr, valueErr); err != nil {
				return err
			}
			entries = append(entries, types.Value{Type: t.Elem(), Items: []types.Value{k, item}})
		}
		slices.SortFunc(entries, types.Value.Compare)
		v.SetValue(row, types.Value{Type: t, Items: entries})
		return nil
	}}, errors.Join(keyErr, valueErr)
}

func (c encoding) record(g reflect.Type) (encoder, error) {
	fields, err := fieldsOf(g)
	if err != nil {
		return encoder{}, err
	}
	columns, encoders := make([]types.Field, len(fields)), make([]encoder, len(fields))
	for i, field := range fields {
		c.scale = field.scale
		if encoders[i], err = c.of(field.Type); err != nil {
			return encoder{}, fmt.Errorf("field %s: %w", field.Name, err)
		}
		columns[i] = types.Field{Name: field.column, Type: encoders[i].t}
	}
	return encoder{types.Struct(columns...), func(v *vector.Vector, row int, src reflect.Value) error {
		for i := range fields {
			if err := encoders[i].encode(v.Children[i], row, src.FieldByIndex(fields[i].Index)); err != nil {
				return fmt.Errorf("field %s: %w", fields[i].Name, err)
			}
		}
		return nil
	}}, checkUnique(columns)
}
