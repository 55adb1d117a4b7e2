package arrowconv

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// A union is stored as a struct of a tag and the members, of which only the one that the tag picks is not NULL.
const (
	unionName = "tailrace.union"
	tagField  = "tag"
)

// unionLayout is what the label remembers.
type unionLayout struct {
	Dense bool
	Tags  []arrow.UnionTypeCode // of the members
}

func unionFromArrow(dt arrow.UnionType) (types.Type, error) {
	members, err := fieldsFromArrow("member", dt.Fields()...)
	storage := types.Struct(append([]types.Field{{Name: tagField, Type: types.Int8}}, members...)...)
	return storage.Labelled(unionName, unionLayout{dt.Mode() == arrow.DenseMode, dt.TypeCodes()}), err
}

// unionToArrow returns nil unless t is a union. A file may have put the label on anything.
func unionToArrow(t types.Type) arrow.DataType {
	var layout unionLayout
	if !t.Is(unionName) || json.Unmarshal(t.Extension.Metadata, &layout) != nil || len(layout.Tags) == 0 || slices.Min(layout.Tags) < 0 ||
		len(t.Fields) != 1+len(layout.Tags) || !t.Fields[0].Type.Equal(types.Int8) {
		return nil
	}
	if layout.Dense {
		return arrow.DenseUnionOf(fieldsToArrow(t.Fields[1:]), layout.Tags)
	}
	return arrow.SparseUnionOf(fieldsToArrow(t.Fields[1:]), layout.Tags)
}

func fillUnion(v *vector.Vector, values array.Union) error {
	copy(vector.Values[int8](v.Children[0]), values.RawTypeCodes())
	index := make([]uint32, v.Len)
	for i, member := range v.Children[1:] {
		all, err := VectorFromArrow(member.Type, values.Field(i))
		if err != nil {
			return err
		}
		absent := all.Grow(1)
		all.SetValue(absent, types.NullValue(member.Type))
		for row := range index {
			at := row
			if dense, ok := values.(*array.DenseUnion); ok {
				at = int(dense.RawValueOffsets()[row])
			}
			if values.UnionType().ChildIDs()[values.RawTypeCodes()[row]] != i {
				at = absent
			} else if at < 0 || at >= absent {
				return errors.New("malformed Arrow array: a union's offset is out of range")
			}
			index[row] = uint32(at)
		}
		member.Gather(all, index)
	}
	return nil
}

// addUnion gives each member a place in every row. A union has no NULL flags, so a NULL is one of its first member.
func (c *column) addUnion(dt arrow.UnionType, v *vector.Vector, from, to int) error {
	tags := extend[int8](c, to-from)
	copy(tags, vector.Values[int8](v.Children[0])[from:to])
	for i, child := range c.children {
		member := vector.New(v.Children[1+i].Type)
		member.Gather(v.Children[1+i], vector.Sequence(from, to))
		for row := 0; i == 0 && row < len(tags); row++ {
			if v.IsNull(from+row) || !slices.Contains(dt.TypeCodes(), tags[row]) {
				tags[row] = dt.TypeCodes()[0]
				member.SetNull(row)
			}
		}
		if err := child.add(member, 0, member.Len); err != nil {
			return err
		}
	}
	return nil
}

func (c *column) takeUnion(dt arrow.UnionType) arrow.ArrayData {
	buffers, members := []*memory.Buffer{nil, memory.NewBufferBytes(c.data)}, make([]arrow.ArrayData, len(c.children))
	if dt.Mode() == arrow.DenseMode {
		buffers = append(buffers, memory.NewBufferBytes(vector.BytesOf(slices.Clone(vector.Sequence(0, c.rows)))))
	}
	for i, child := range c.children {
		members[i] = child.take()
	}
	data := array.NewData(c.dt, c.rows, buffers, members, 0, 0)
	c.rows, c.nulls, c.data = 0, c.nulls[:0], c.data[:0]
	return data
}
