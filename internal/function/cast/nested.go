package cast

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// planNested converts lists and maps element by element, and structs field by field, in order. A value
// fails as a whole when any part of it does.
func planNested(from, to types.Type) (conversion, error) {
	if !sameShape(from, to) || from.Kind == types.KindFixedList && to.Kind == types.KindFixedList && from.Size != to.Size {
		return conversion{}, errNoCast
	}
	resizes := to.Kind == types.KindFixedList && from.Kind == types.KindList
	c := conversion{canFail: resizes, lossless: !resizes}
	parts := make([]conversion, len(from.Fields))
	for i := range parts {
		var err error
		if parts[i], err = plan(from.Fields[i].Type, to.Fields[i].Type); err != nil {
			return conversion{}, err
		}
		c.canFail, c.lossless = c.canFail || parts[i].canFail, c.lossless && parts[i].lossless
	}
	if to.Kind == types.KindStruct {
		c.run = func(dst, src *vector.Vector) { convertFields(parts, dst, src) }
	} else {
		c.run = parts[0].convertElements
	}
	return c, nil
}

// sameShape reports whether the parts of two nested types correspond.
func sameShape(a, b types.Type) bool {
	isList := func(t types.Type) bool { return t.Kind == types.KindList || t.Kind == types.KindFixedList }
	return isList(a) && isList(b) || a.Kind == b.Kind && len(a.Fields) == len(b.Fields)
}

// convertPart runs c, and then copies the NULLs of src, as the caller of a kernel does for a whole value.
func (c conversion) convertPart(dst, src *vector.Vector) {
	c.run(dst, src)
	for row, null := range src.Nulls {
		if null {
			dst.SetNull(row)
		}
	}
}

func convertFields(fields []conversion, dst, src *vector.Vector) {
	for i, field := range fields {
		field.convertPart(dst.Children[i], src.Children[i])
	}
	for i, field := range fields {
		for row := 0; field.canFail && row < dst.Len; row++ {
			if failed(dst.Children[i], src.Children[i], row) {
				dst.SetNull(row)
			}
		}
	}
}

// convertElements converts only the elements that rows refer to, for the child may hold many more.
func (c conversion) convertElements(dst, src *vector.Vector) {
	var index []uint32
	spans := vector.Values[vector.Span](dst)
	for row, span := range vector.Values[vector.Span](src) {
		if src.IsNull(row) || dst.Type.Kind == types.KindFixedList && span.Len != uint32(dst.Type.Size) {
			dst.SetNull(row)
			continue
		}
		spans[row] = vector.Span{Start: uint32(len(index)), Len: span.Len}
		for i := range span.Len {
			index = append(index, span.Start+i)
		}
	}
	elements, converted := vector.New(src.Type.Elem()), dst.Children[0]
	elements.Gather(src.Children[0], index)
	converted.Reset(len(index))
	c.convertPart(converted, elements)
	if !c.canFail || converted.Nulls == nil {
		return
	}
	for row, span := range spans {
		for i := range span.Len {
			if failed(converted, elements, int(span.Start+i)) {
				dst.SetNull(row)
			}
		}
	}
}

// itemFailure returns the error of the part of v that cannot be cast.
func itemFailure(v types.Value, to types.Type) error {
	var err error
	for i := 0; err == nil && i < len(v.Items); i++ {
		_, err = Value(v.Items[i], to.Fields[min(i, len(to.Fields)-1)].Type)
	}
	return fmt.Errorf("in %s: %w", v.Brief(), err)
}
