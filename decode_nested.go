package tailrace

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// rowDecoder returns the decoder for [Rows]. Like [tupleDecoder]'s, it takes a batch's columns as the children of a vector.
func rowDecoder(columns types.Schema, g reflect.Type) (decoder, error) {
	target := g
	if g.Kind() == reflect.Pointer {
		target = g.Elem()
	}
	asRow, rowErr := elementDecoder(types.Struct(columns...), g)
	if len(columns) != 1 {
		if rowErr != nil && !isRecord(target) && target.Kind() != reflect.Map {
			rowErr = fmt.Errorf("cannot read %d columns into a Go %s: use a struct, or select one column", len(columns), g)
		}
		return asRow, rowErr
	}
	only, err := newColumnDecoder(columns, 0, g)
	switch {
	case isRecord(target) && (rowErr == nil || columns[0].Type.Kind != types.KindStruct):
		return asRow, rowErr
	case err != nil && rowErr == nil:
		return asRow, nil
	}
	return only.decode, err
}

// tupleDecoder reads rows into a []any.
func tupleDecoder(columns types.Schema) (decoder, error) {
	decoders, err := columnDecoders(columns, reflect.TypeFor[any]())
	return func(dst reflect.Value, v *vector.Vector, row int) error {
		set(dst, make([]any, len(decoders)))
		for i := range decoders {
			if err := decoders[i].decode(dst.Index(i), v, row); err != nil {
				return err
			}
		}
		return nil
	}, err
}

// columnDecoder reads one field of a struct vector, and names it in errors.
type columnDecoder struct {
	name  string
	index int
	child decoder
}

func newColumnDecoder(columns []types.Field, index int, g reflect.Type) (columnDecoder, error) {
	child, err := newDecoder(columns[index].Type, g)
	d := columnDecoder{columns[index].Name, index, child}
	return d, d.locate(err)
}

func columnDecoders(columns []types.Field, g reflect.Type) (decoders []columnDecoder, err error) {
	decoders = make([]columnDecoder, len(columns))
	for i := 0; i < len(columns) && err == nil; i++ {
		decoders[i], err = newColumnDecoder(columns, i, g)
	}
	return decoders, err
}

func (d *columnDecoder) decode(dst reflect.Value, v *vector.Vector, row int) error {
	return d.locate(d.child(dst, v.Children[d.index], row))
}

func (d *columnDecoder) locate(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("column %q: %w", d.name, err)
}

func nestedDecoder(t types.Type, g reflect.Type) (decoder, error) {
	switch {
	case t.Kind == types.KindStruct && isRecord(g):
		return recordDecoder(t.Fields, g)
	case t.Kind == types.KindStruct && g.Kind() == reflect.Map && g.Key().Kind() == reflect.String:
		return fieldMapDecoder(t.Fields, g)
	case t.Kind == types.KindMap && g.Kind() == reflect.Map:
		return mapDecoder(t.Elem().Fields, g)
	case t.Kind != types.KindStruct && isSequence(g):
		return listDecoder(t.Elem(), g)
	}
	return nil, nil
}

func recordDecoder(columns []types.Field, g reflect.Type) (decoder, error) {
	fields, err := fieldsOf(g)
	if err != nil {
		return nil, err
	}
	decoders := make([]columnDecoder, len(fields))
	for i, field := range fields {
		index, err := field.find(columns)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", g, err)
		}
		if decoders[i], err = newColumnDecoder(columns, index, field.Type); err != nil {
			return nil, err
		}
	}
	return func(dst reflect.Value, v *vector.Vector, row int) error {
		for i := range fields {
			if err := decoders[i].decode(dst.FieldByIndex(fields[i].Index), v, row); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// fieldMapDecoder reads a struct into a map from the names of its fields.
func fieldMapDecoder(columns []types.Field, g reflect.Type) (decoder, error) {
	decoders, err := columnDecoders(columns, g.Elem())
	return func(dst reflect.Value, v *vector.Vector, row int) error {
		dst.Set(reflect.MakeMapWithSize(g, len(decoders)))
		key, value := reflect.New(g.Key()).Elem(), reflect.New(g.Elem()).Elem()
		for i := range decoders {
			if err := decoders[i].decode(value, v, row); err != nil {
				return err
			}
			key.SetString(decoders[i].name)
			dst.SetMapIndex(key, value)
		}
		return nil
	}, errors.Join(err, checkUnique(columns))
}

func mapDecoder(entry []types.Field, g reflect.Type) (decoder, error) {
	decodeKey, keyErr := newDecoder(entry[0].Type, g.Key())
	decodeValue, valueErr := newDecoder(entry[1].Type, g.Elem())
	return func(dst reflect.Value, v *vector.Vector, row int) error {
		span, entries := vector.Values[vector.Span](v)[row], v.Children[0]
		dst.Set(reflect.MakeMapWithSize(g, int(span.Len)))
		key, value := reflect.New(g.Key()).Elem(), reflect.New(g.Elem()).Elem()
		for at := int(span.Start); at < int(span.Start+span.Len); at++ {
			if err := errors.Join(decodeKey(key, entries.Children[0], at), decodeValue(value, entries.Children[1], at)); err != nil {
				return err
			}
			if !key.Comparable() {
				return fmt.Errorf("a Go map cannot have a key of %s: read the map into a slice of entries", entry[0].Type)
			}
			dst.SetMapIndex(key, value)
		}
		return nil
	}, errors.Join(keyErr, valueErr)
}

func listDecoder(elem types.Type, g reflect.Type) (decoder, error) {
	decode, err := newDecoder(elem, g.Elem())
	return func(dst reflect.Value, v *vector.Vector, row int) error {
		span := vector.Values[vector.Span](v)[row]
		n := int(span.Len)
		if g.Kind() == reflect.Slice {
			dst.Set(reflect.MakeSlice(g, n, n))
		} else if n != g.Len() {
			return fmt.Errorf("a list of %d elements does not fit in a Go %s", n, g)
		}
		for i := range n {
			if err := decode(dst.Index(i), v.Children[0], int(span.Start)+i); err != nil {
				return fmt.Errorf("element %d: %w", i+1, err)
			}
		}
		return nil
	}, err
}
