package cast

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// planNested converts lists and maps element by element, and structs field by field. A value
// fails as a whole when any part of it does.
func planNested(from, to types.Type) (conversion, error) {
	if !sameShape(from, to) || from.Kind == types.KindFixedList && to.Kind == types.KindFixedList && from.Size != to.Size {
		return conversion{}, errNoCast
	}
	resizes := to.Kind == types.KindFixedList && from.Kind == types.KindList
	c := conversion{canFail: resizes, lossless: !resizes}
	parts := make([]conversion, len(from.Fields))
	sources := sourceFields(from, to)
	c.lossless = c.lossless && slices.IsSorted(sources)
	for i := range parts {
		var err error
		if parts[i], err = plan(from.Fields[sources[i]].Type, to.Fields[i].Type); err != nil {
			return conversion{}, err
		}
		c.canFail, c.lossless = c.canFail || parts[i].canFail, c.lossless && parts[i].lossless
	}
	if to.Kind == types.KindStruct {
		c.run = func(dst, src *vector.Vector) { convertFields(parts, sources, dst, src) }
	} else {
		c.run = parts[0].convertElements
	}
	return c, nil
}

// sourceFields returns the field of from that each field of to is made from: the one of the same name if
// the types have the same names, in any case, and otherwise the one in the same place.
func sourceFields(from, to types.Type) []int {
	byPlace, byName, places := make([]int, len(to.Fields)), make([]int, 0, len(to.Fields)), map[string]int{}
	for i, field := range from.Fields {
		byPlace[i], places[strings.ToLower(field.Name)] = i, i
	}
	for _, field := range to.Fields {
		name := strings.ToLower(field.Name)
		place, ok := places[name]
		if !ok {
			return byPlace
		}
		delete(places, name)
		byName = append(byName, place)
	}
	return byName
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

func convertFields(fields []conversion, sources []int, dst, src *vector.Vector) {
	for i, field := range fields {
		field.convertPart(dst.Children[i], src.Children[sources[i]])
	}
	for i, field := range fields {
		for row := 0; field.canFail && row < dst.Len; row++ {
			if failed(dst.Children[i], src.Children[sources[i]], row) {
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
	sources := sourceFields(v.Type, to)
	for i := 0; err == nil && i < len(v.Items); i++ {
		if to.Kind == types.KindStruct {
			_, err = Value(v.Items[sources[i]], to.Fields[i].Type)
		} else {
			_, err = Value(v.Items[i], to.Elem())
		}
	}
	return fmt.Errorf("in %s: %w", v.Brief(), err)
}
