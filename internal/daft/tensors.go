package daft

import (
	"encoding/json"

	"github.com/tailrace-engine/tailrace/internal/types"
)

const sparseTensorName = "tailrace.sparse_tensor"

// isTensor reports whether t is a tensor that is stored as a struct. One of a fixed shape is a list.
func isTensor(t types.Type) bool {
	return t.Kind == types.KindStruct && (t.Is(types.TensorName) || t.Is(sparseTensorName))
}

func hasOffsets(t types.Type) bool {
	var metadata struct {
		Offsets bool `json:"use_offset_indices"`
	}
	return json.Unmarshal(t.Extension.Metadata, &metadata) == nil && metadata.Offsets
}

// fixedShape returns the shape that all values of t have, if there is one.
func fixedShape(t types.Type) (term, bool) {
	lengths := t.Shape()
	if lengths == nil && t.Kind == types.KindFixedList {
		lengths = []int{int(t.Size)}
	}
	shape := types.Value{Type: types.List(types.Uint64)}
	for _, length := range lengths {
		shape.Items = append(shape.Items, types.IntValue(types.Uint64, int64(length)))
	}
	return constant(shape), lengths != nil
}

// ofTensors converts by way of the dense elements and the shape.
func (v conversion) ofTensors(e term, from, t types.Type) term {
	if !isList(from) && !isTensor(from) || !isList(t) && !isTensor(t) {
		return v.sql(e, t)
	}
	return site{name: "cast"}.then(e, func(c *site, x operand) term {
		data, shape := dense(x)
		wanted, fixed := fixedShape(t)
		return c.then(data, func(c *site, data operand) term {
			result := v.fromDense(c, data, shape, t)
			if fixed && t.Shape() != nil {
				result = v.unless(compare(shape, types.Ne, wanted), "a tensor has another shape", result, t)
			}
			return choose(notNull(x), result, nil)
		})
	})
}

func dense(x operand) (data, shape term) {
	shape, fixed := fixedShape(x.Type)
	switch {
	case fixed:
	case isList(x.Type):
		shape = fn("list_value", to(fn("length", x), types.Uint64))
	default:
		shape = fieldOf(x, "shape")
	}
	switch {
	case isList(x.Type):
		return to(x, x.Type.Storage()), shape
	case x.Type.Is(types.TensorName):
		return fieldOf(x, "data"), shape
	}
	return fn("daft.densify", fieldOf(x, "values"), fieldOf(x, "indices"), shape, truth(hasOffsets(x.Type))), shape
}

func (v conversion) fromDense(c *site, data operand, shape term, t types.Type) term {
	if isList(t) {
		return v.of(data, data.Type, t)
	}
	return c.then(v.of(data, data.Type, t.Fields[0].Type), func(_ *site, data operand) term {
		fields := []term{varchar("data"), data}
		if t.Is(sparseTensorName) {
			values := overElements("list_filter", data, func(element, _ term) term { return compare(to(element, types.Float64), types.Ne, double(0)) })
			fields = []term{varchar("values"), values, varchar("indices"), fn("daft.nonzero", data, truth(hasOffsets(t)))}
		}
		if t.Shape() == nil {
			fields = append(fields, varchar("shape"), shape)
		}
		return to(fn("struct_pack", fields...), t)
	})
}
