package frame

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Range is the rows [Top, Bottom) and the columns [Left, Right).
type Range struct {
	Top, Bottom int64
	Left, Right int
}

func (f *Frame) checkRange(r Range) error {
	switch {
	case r.Top < 0 || r.Top > r.Bottom || r.Bottom > f.Len():
		return fmt.Errorf("rows %d:%d are out of range: the frame has rows 0:%d", r.Top, r.Bottom, f.Len())
	case r.Left < 0 || r.Left > r.Right || r.Right > len(f.schema):
		return fmt.Errorf("columns %d:%d are out of range: the frame has columns 0:%d", r.Left, r.Right, len(f.schema))
	}
	return f.Check()
}

// Slice returns a range of the frame.
func (f *Frame) Slice(r Range) (*Frame, error) {
	if err := f.checkRange(r); err != nil {
		return nil, err
	}
	return build(f.schema[r.Left:r.Right], f.blocks.slice(r.Top, r.Bottom).pick(span{from: r.Left, to: r.Right}))
}

// Select returns the columns that have the given names.
func (f *Frame) Select(names []string) (*Frame, error) {
	known := make(map[string]int, len(f.schema))
	for i, field := range f.schema {
		known[field.Name] = i
	}
	places := make([]int, len(names))
	for i, name := range names {
		place, ok := known[name]
		if places[i] = place; !ok {
			return nil, fmt.Errorf("the frame has no column %q: its columns are %s", name, f.someNames())
		}
	}
	return f.Pick(places, nil)
}

func (f *Frame) someNames() string {
	const most = 12
	var names []string
	for _, field := range f.schema[:min(most, len(f.schema))] {
		names = append(names, strconv.Quote(field.Name))
	}
	if len(f.schema) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// Pick returns the columns at some places, under the given names or, if those are nil, their own.
func (f *Frame) Pick(places []int, names []string) (*Frame, error) {
	if names != nil && len(names) != len(places) {
		return nil, fmt.Errorf("%d names were given for %d columns", len(names), len(places))
	}
	var spans []span
	schema := make(types.Schema, len(places))
	for i, place := range places {
		if place < 0 || place >= len(f.schema) {
			return nil, fmt.Errorf("column %d is out of range: the frame has columns 0:%d", place, len(f.schema))
		}
		if spans, schema[i] = extend(spans, place), f.schema[place]; names != nil {
			schema[i].Name = names[i]
		}
	}
	if err := cmp.Or(f.Check(), CheckNames(schema)); err != nil {
		return nil, err
	}
	return build(schema, f.blocks.pick(spans...))
}

// Rename returns the frame with a new name for each column.
func (f *Frame) Rename(names []string) (*Frame, error) {
	places := make([]int, len(f.schema))
	for i := range places {
		places[i] = i
	}
	return f.Pick(places, append([]string{}, names...))
}

// Assign returns the frame with values, which must have the range's shape, in place of that range. They are cast to
// the frame's types as they are read.
func (f *Frame) Assign(r Range, values *Frame) (*Frame, error) {
	if err := cmp.Or(f.checkRange(r), values.Check()); err != nil {
		return nil, err
	}
	if values.Len() != r.Bottom-r.Top || len(values.schema) != r.Right-r.Left {
		return nil, fmt.Errorf("cannot assign %d by %d values to rows %d:%d and columns %d:%d, which are %d by %d",
			values.Len(), len(values.schema), r.Top, r.Bottom, r.Left, r.Right, r.Bottom-r.Top, r.Right-r.Left)
	}
	given, err := values.as(f.schema[r.Left:r.Right])
	if err != nil {
		return nil, err
	}
	rows := f.blocks.slice(r.Top, r.Bottom)
	rows = beside(beside(rows.pick(span{to: r.Left}), given), rows.pick(span{from: r.Right, to: len(f.schema)}))
	return build(f.schema, stack(f.blocks.slice(0, r.Top), rows, f.blocks.slice(r.Bottom, f.Len())))
}

// as returns the frame's blocks with the types of another schema.
func (f *Frame) as(schema types.Schema) (blocks, error) {
	for i, field := range schema {
		if from := f.schema[i].Type; !from.Equal(field.Type) {
			if _, err := newConverter(from, field.Type); err != nil {
				return nil, fmt.Errorf("column %q: %w", field.Name, err)
			}
		}
	}
	return f.blocks.retype(f.schema, schema), nil
}

// Cast returns the frame with each column in the type that typeOf picks.
func (f *Frame) Cast(typeOf func(place int, field types.Field) types.Type) (*Frame, error) {
	schema := slices.Clone(f.schema)
	for i, field := range schema {
		schema[i].Type = typeOf(i, field)
	}
	all, err := f.as(schema)
	if err = cmp.Or(f.Check(), err); err != nil {
		return nil, err
	}
	return build(schema, all)
}

// maxBlocks bounds the list of blocks, which cannot spill, and which each Rbind could double.
const maxBlocks = 1 << 21

// Rbind returns the rows of some frames, one after another. Columns match by place, and keep the first frame's names.
// Their types widen to hold all values.
func Rbind(frames ...*Frame) (*Frame, error) {
	schema, count := slices.Clone(frames[0].schema), 0
	for n, f := range frames {
		if count += len(f.blocks); count > maxBlocks {
			return nil, fmt.Errorf("the frame would have %d blocks, and the limit is %d: write the frames to files first", count, maxBlocks)
		}
		if len(f.schema) != len(schema) {
			return nil, fmt.Errorf("rbind needs as many columns in each frame, but frame 0 has %d and frame %d has %d", len(schema), n, len(f.schema))
		}
		for i, field := range f.schema {
			wider, ok := widen(schema[i].Type, field.Type)
			if !ok {
				return nil, fmt.Errorf("column %q is of type %s, but in frame %d of type %s: cast one to the other", schema[i].Name, schema[i].Type, n, field.Type)
			}
			schema[i].Type = wider
		}
	}
	lists := make([]blocks, len(frames))
	for n, f := range frames {
		all, err := f.as(schema)
		if lists[n], err = all, cmp.Or(f.Check(), err); err != nil {
			return nil, err
		}
	}
	return build(schema, stack(lists...))
}

// widen goes further than SQL, as SystemDS does: a boolean widens to a number, and either to text.
func widen(a, b types.Type) (types.Type, bool) {
	if common, ok := cast.Common(a, b); ok {
		return common, true
	}
	if a.Kind > b.Kind {
		a, b = b, a
	}
	if a.Kind == types.KindBool && b.Kind == types.KindDecimal {
		return cast.Common(types.Decimal(1, 0), b) // which may have had no room for a 1
	}
	isNumber := a.Kind == types.KindBool || a.IsNumeric()
	return b, isNumber && (b.IsNumeric() || b.Equal(types.String))
}

// Cbind returns the columns of some frames, side by side.
func Cbind(frames ...*Frame) (*Frame, error) {
	schema, all := slices.Clone(frames[0].schema), frames[0].blocks
	for n, f := range frames {
		if err := f.Check(); err != nil {
			return nil, err
		}
		if f.Len() != frames[0].Len() {
			return nil, fmt.Errorf("cbind needs as many rows in each frame, but frame 0 has %d and frame %d has %d", frames[0].Len(), n, f.Len())
		}
		if n > 0 {
			schema, all = append(schema, f.schema...), beside(all, f.blocks)
		}
	}
	if err := CheckNames(schema); err != nil {
		return nil, err
	}
	return build(schema, all)
}
