package arrowconv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// ToArrow returns a copy of a batch, whose vectors may have any form. The schema is from [SchemaToArrow].
func ToArrow(schema *arrow.Schema, batch *vector.Batch) (arrow.RecordBatch, error) {
	b := NewBuilder(schema)
	if err := b.Append(batch); err != nil {
		return nil, err
	}
	return b.Record(), nil
}

// VectorToArrow returns a copy of a vector of any form. The type is from [FieldToArrow].
func VectorToArrow(dt arrow.DataType, v *vector.Vector) (arrow.Array, error) {
	c := newColumn(dt)
	if err := c.add(v, 0, v.Len); err != nil {
		return nil, err
	}
	return array.MakeFromData(c.take()), nil
}

// Builder copies many batches into one record, and reuses its memory for the next.
type Builder struct {
	schema  *arrow.Schema
	columns []*column
	rows    int
}

// NewBuilder returns an empty builder. The schema is from [SchemaToArrow].
func NewBuilder(schema *arrow.Schema) *Builder {
	b := &Builder{schema: schema}
	for _, field := range schema.Fields() {
		b.columns = append(b.columns, newColumn(field.Type))
	}
	return b
}

// Append adds a batch, whose vectors may have any form. After an error the builder is of no use.
func (b *Builder) Append(batch *vector.Batch) error {
	for i, c := range b.columns {
		if err := c.add(batch.Columns[i], 0, batch.Len); err != nil {
			return fmt.Errorf("column %q: %w", b.schema.Field(i).Name, err)
		}
	}
	b.rows += batch.Len
	return nil
}

// Borrow is [Builder.Append] for the only batch of a record, which must not change while that is in use.
func (b *Builder) Borrow(batch *vector.Batch) error {
	for i, c := range b.columns {
		c.borrows = batch.Columns[i].Form == vector.Flat
	}
	return b.Append(batch)
}

// Len returns the number of rows.
func (b *Builder) Len() int { return b.rows }

// Size returns about how many bytes the rows take.
func (b *Builder) Size() int { return sizeOf(b.columns) }

// Record returns the rows, which are valid until the next Append, and empties the builder.
func (b *Builder) Record() arrow.RecordBatch {
	arrays, rows := make([]arrow.Array, len(b.columns)), b.rows
	for i, c := range b.columns {
		arrays[i] = array.MakeFromData(c.take())
	}
	b.rows = 0
	return array.NewRecordBatch(b.schema, arrays, int64(rows))
}

// column is an array that is being built.
type column struct {
	dt, storage arrow.DataType
	rows        int
	nulls       []bool  // up to the last row that may be NULL
	offsets     []int32 // from 0, of text and lists
	large       []int64 // the same, where the type wants them so
	data        []byte  // with a byte for each boolean
	borrows     bool    // its next elements, if they are laid out as Arrow's
	borrowed    []byte  // in place of data
	children    []*column
	flat, pad   *vector.Vector
}

func newColumn(dt arrow.DataType) *column {
	c := &column{dt: dt, storage: dt}
	if extension, ok := dt.(arrow.ExtensionType); ok {
		c.storage = extension.StorageType()
	}
	switch c.storage.ID() {
	case arrow.STRING, arrow.BINARY, arrow.LIST, arrow.MAP:
		c.offsets = []int32{0}
	case arrow.LARGE_STRING, arrow.LARGE_BINARY, arrow.LARGE_LIST:
		c.offsets, c.large = []int32{0}, []int64{}
	}
	if nested, ok := c.storage.(arrow.NestedType); ok {
		for _, field := range nested.Fields() {
			c.children = append(c.children, newColumn(field.Type))
		}
	}
	return c
}

func sizeOf(columns []*column) (size int) {
	for _, c := range columns {
		size += len(c.data) + 4*len(c.offsets) + sizeOf(c.children)
	}
	return size
}

// add copies the rows [from, to) of v.
func (c *column) add(v *vector.Vector, from, to int) (err error) {
	if v.Form != vector.Flat {
		if c.flat == nil {
			c.flat = vector.New(v.Type)
		}
		v = c.flat.Flatten(v)
	}
	// The rows as a vector of their own, but for a struct's fields.
	width := v.Type.Layout().Width()
	part := vector.Vector{Type: v.Type, Len: to - from, Data: v.Data[from*width : to*width], Buffers: v.Buffers, Children: v.Children}
	if v.Nulls != nil {
		part.Nulls = v.Nulls[from:to]
		c.nulls = append(c.allNulls(), part.Nulls...)
	}
	c.rows += part.Len
	switch dt := c.storage.(type) {
	case *arrow.NullType:
	case arrow.BinaryDataType:
		return c.addBytes(&part)
	case *arrow.FixedSizeBinaryType:
		return c.addFixedBytes(&part, dt.ByteWidth)
	case *arrow.StructType:
		for i := 0; i < len(c.children) && err == nil; i++ {
			err = c.children[i].add(v.Children[i], from, to)
		}
	case arrow.UnionType:
		return c.addUnion(dt, v, from, to)
	case *arrow.MapType:
		entries := c.children[0]
		before := entries.rows
		if err = c.addLists(&part); err == nil && (entries.hasNull(before) || entries.children[0].hasNull(before)) {
			err = errors.New("a map has a NULL key, which Arrow cannot hold")
		}
	case arrow.ListLikeType:
		return c.addLists(&part)
	default:
		return c.addFixedWidth(&part)
	}
	return err
}

func (c *column) hasNull(from int) bool {
	return slices.Contains(c.nulls[min(from, len(c.nulls)):], true)
}

func (c *column) allNulls() []bool { return append(c.nulls, make([]bool, c.rows-len(c.nulls))...) }

// extend adds n elements to the column's data, and returns them to be set.
func extend[T any](c *column, n int) []T {
	var element T
	start, size := len(c.data), n*int(unsafe.Sizeof(element))
	c.data = slices.Grow(c.data, size)[:start+size]
	return vector.Values[T](&vector.Vector{Data: c.data[start:]})
}

func (c *column) addFixedWidth(v *vector.Vector) (err error) {
	switch id := c.storage.ID(); {
	case id == arrow.DURATION:
		counts, unit := extend[int64](c, v.Len), types.Unit(c.storage.(*arrow.DurationType).Unit)
		for row, d := range vector.Values[types.Duration](v) {
			if counts[row] = 0; err == nil && !v.IsNull(row) {
				counts[row], err = d.Count(unit)
			}
		}
	case id == arrow.FLOAT16:
		addMapped(c, v, types.ToHalf)
	case id == arrow.TIME32:
		addMapped(c, v, func(t int64) int32 { return int32(t) })
	case id == arrow.DECIMAL128 && v.Type.Layout() == types.LayoutInt64:
		addMapped(c, v, types.Int128From)
	case c.borrows && id != arrow.BOOL:
		c.borrowed = v.Data
	default:
		c.data = append(c.data, v.Data...)
	}
	return err
}

func addMapped[From, To any](c *column, v *vector.Vector, f func(From) To) {
	mapped := extend[To](c, v.Len)
	for row, element := range vector.Values[From](v) {
		mapped[row] = f(element)
	}
}

func (c *column) errTooLarge() error {
	return fmt.Errorf("%d rows hold more than Arrow's 32-bit offsets can reach", c.rows)
}

func (c *column) addBytes(v *vector.Vector) error {
	views, end := vector.Values[vector.View](v), int64(len(c.data))
	first := len(c.offsets) - 1
	c.offsets = slices.Grow(c.offsets, len(views))[:first+1+len(views)]
	offsets := c.offsets[first:]
	for row := range views {
		if v.Nulls == nil || !v.Nulls[row] {
			end += int64(views[row].Len)
		}
		offsets[row+1] = int32(end)
	}
	if end > math.MaxInt32 {
		return c.errTooLarge()
	}
	// A short value is copied with its padding, which the next one overwrites.
	data := slices.Grow(c.data, int(end)-len(c.data)+vector.MaxInline)[:end+vector.MaxInline]
	for row := range views {
		if view := &views[row]; view.Len <= vector.MaxInline {
			*(*[vector.MaxInline]byte)(data[offsets[row]:]) = *(*[vector.MaxInline]byte)(unsafe.Pointer(&view.Prefix))
		} else {
			copy(data[offsets[row]:offsets[row+1]], v.Buffers[view.Buffer][view.Offset:])
		}
	}
	c.data = data[:end]
	return nil
}

func (c *column) addFixedBytes(v *vector.Vector, width int) error {
	data := extend[byte](c, v.Len*width)
	clear(data)
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		if len(v.Bytes(row)) != width {
			return fmt.Errorf("a value of %s has %d bytes, and must have %d", v.Type, len(v.Bytes(row)), width)
		}
		copy(data[row*width:], v.Bytes(row))
	}
	return nil
}

// addLists lays the lists' elements end to end. A fixed-size list takes its places even when it is NULL.
func (c *column) addLists(v *vector.Vector) error {
	elements, source := c.children[0], v.Children[0]
	var from, to int // elements that follow each other in source, and are copied as one
	for row, span := range vector.Values[vector.Span](v) {
		null := v.IsNull(row)
		if null {
			span.Len = 0
		}
		if null && c.offsets == nil || span.Len > 0 && int(span.Start) != to {
			if err := elements.add(source, from, to); err != nil {
				return err
			}
			from, to = int(span.Start), int(span.Start)
		}
		to += int(span.Len)
		if end := int64(elements.rows + to - from); end > math.MaxInt32 {
			return c.errTooLarge()
		} else if c.offsets != nil {
			c.offsets = append(c.offsets, int32(end))
		} else if null {
			if from, to = 0, 0; elements.add(c.padding(v), 0, int(v.Type.Size)) != nil {
				return c.errTooLarge()
			}
		}
	}
	return elements.add(source, from, to)
}

// padding returns the elements to put under a NULL list of a fixed size. Numbers are not NULL, so that their array
// can be read as a tensor.
func (c *column) padding(lists *vector.Vector) *vector.Vector {
	if c.pad == nil {
		c.pad = vector.New(lists.Children[0].Type)
		c.pad.Reset(int(lists.Type.Size))
		for row := 0; row < c.pad.Len && c.pad.Type.Layout() >= types.LayoutView; row++ {
			c.pad.SetNull(row)
		}
	}
	return c.pad
}

// take returns the array, which borrows the column's memory, and empties the column.
func (c *column) take() arrow.ArrayData {
	if union, ok := c.storage.(arrow.UnionType); ok {
		return c.takeUnion(union)
	}
	buffers, nulls := []*memory.Buffer{nil}, 0
	if c.storage.ID() == arrow.NULL {
		nulls = c.rows
	} else if len(c.nulls) > 0 {
		c.nulls = c.allNulls()
		valid := pack(vector.BytesOf(c.nulls), 0xff)
		buffers[0], nulls = memory.NewBufferBytes(valid), c.rows-bitutil.CountSetBits(valid, 0, c.rows)
	}
	if c.large != nil {
		c.large = slices.Grow(c.large[:0], len(c.offsets))[:len(c.offsets)]
		for i, offset := range c.offsets {
			c.large[i] = int64(offset)
		}
		buffers, c.offsets = append(buffers, memory.NewBufferBytes(vector.BytesOf(c.large))), c.offsets[:1]
	} else if c.offsets != nil {
		buffers, c.offsets = append(buffers, memory.NewBufferBytes(vector.BytesOf(c.offsets))), c.offsets[:1]
	}
	if _, nested := c.storage.(arrow.NestedType); c.storage.ID() == arrow.BOOL {
		buffers = append(buffers, memory.NewBufferBytes(pack(c.data, 0)))
	} else if c.borrowed != nil {
		buffers = append(buffers, memory.NewBufferBytes(c.borrowed))
	} else if !nested && c.storage.ID() != arrow.NULL {
		buffers = append(buffers, memory.NewBufferBytes(c.data))
	}
	var children []arrow.ArrayData
	for _, child := range c.children {
		children = append(children, child.take())
	}
	data := array.NewData(c.dt, c.rows, buffers, children, nulls, 0)
	c.rows, c.nulls, c.data, c.borrows, c.borrowed = 0, c.nulls[:0], c.data[:0], false, nil
	return data
}

// pack returns a bitmap of flags that are 0 or 1, with each byte XORed with flip.
func pack(flags []byte, flip byte) []byte {
	const gatherLowBits = 0x0102040810204080 // moves the low bit of each byte into the top byte
	bitmap := make([]byte, (len(flags)+7)/8)
	for i := range bitmap {
		var eight [8]byte
		copy(eight[:], flags[8*i:])
		bitmap[i] = byte(binary.LittleEndian.Uint64(eight[:])*gatherLowBits>>56) ^ flip
	}
	return bitmap
}

// ThroughIPC returns the batch as another process would have it after reading it from an Arrow IPC stream.
func ThroughIPC(batch *vector.Batch) (*vector.Batch, error) {
	columns := make(types.Schema, len(batch.Columns))
	for i, column := range batch.Columns {
		columns[i] = types.Field{Name: strconv.Itoa(i), Type: column.Type}
	}
	record, err := ToArrow(SchemaToArrow(columns), batch)
	if err != nil {
		return nil, err
	}
	var stream bytes.Buffer
	if err := ipc.NewWriter(&stream, ipc.WithSchema(record.Schema())).Write(record); err != nil {
		return nil, err
	}
	reader, err := ipc.NewReader(&stream)
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	if record, err = reader.Read(); err != nil {
		return nil, err
	}
	return FromArrow(record)
}
