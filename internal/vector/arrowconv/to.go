package arrowconv

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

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
	columns := make([]arrow.Array, len(batch.Columns))
	for i, column := range batch.Columns {
		var err error
		if columns[i], err = VectorToArrow(schema.Field(i).Type, column); err != nil {
			return nil, fmt.Errorf("column %q: %w", schema.Field(i).Name, err)
		}
	}
	return array.NewRecordBatch(schema, columns, int64(batch.Len)), nil
}

// VectorToArrow returns a copy of a vector of any form. The type is from [FieldToArrow].
func VectorToArrow(dt arrow.DataType, v *vector.Vector) (arrow.Array, error) {
	data, err := export(dt, vector.New(v.Type).Flatten(v))
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(data), nil
}

// export copies a flat vector.
func export(dt arrow.DataType, v *vector.Vector) (arrow.ArrayData, error) {
	if v.Type.Kind == types.KindNull {
		return array.NewData(dt, v.Len, []*memory.Buffer{nil}, nil, v.Len, 0), nil
	}
	storage := dt
	if extension, ok := dt.(arrow.ExtensionType); ok {
		storage = extension.StorageType()
	}
	contents, children, err := exportElements(storage, v)
	if err != nil {
		return nil, err
	}
	buffers := []*memory.Buffer{nil}
	for _, content := range contents {
		buffers = append(buffers, memory.NewBufferBytes(content))
	}
	nulls := 0
	if v.Nulls != nil {
		valid := pack(v.Nulls[:v.Len], false)
		buffers[0], nulls = memory.NewBufferBytes(valid), v.Len-bitutil.CountSetBits(valid, 0, v.Len)
	}
	return array.NewData(dt, v.Len, buffers, children, nulls, 0), nil
}

// exportElements returns the buffers that follow the validity bitmap, and the children.
func exportElements(dt arrow.DataType, v *vector.Vector) (buffers [][]byte, children []arrow.ArrayData, err error) {
	switch dt := dt.(type) {
	case *arrow.StringType, *arrow.BinaryType:
		buffers, err = exportBytes(v)
	case *arrow.FixedSizeBinaryType:
		buffers, err = exportFixedBytes(v, dt.ByteWidth)
	case *arrow.DurationType:
		buffers, err = exportDurations(v, dt.Unit)
	case *arrow.Float16Type:
		buffers = exportHalves(v)
	case *arrow.StructType:
		children = make([]arrow.ArrayData, len(v.Children))
		for i := 0; i < len(children) && err == nil; i++ {
			children[i], err = export(dt.Field(i).Type, v.Children[i])
		}
	case arrow.ListLikeType:
		return exportList(dt.Elem(), v)
	default:
		buffers = [][]byte{exportFixedWidth(dt, v)}
	}
	return buffers, children, err
}

func exportFixedWidth(dt arrow.DataType, v *vector.Vector) []byte {
	switch layout := v.Type.Layout(); {
	case layout == types.LayoutBool:
		return pack(vector.Values[bool](v)[:v.Len], true)
	case dt.ID() == arrow.TIME32:
		return mapInt64s(v, func(t int64) int32 { return int32(t) })
	case dt.ID() == arrow.DECIMAL128 && layout == types.LayoutInt64:
		return mapInt64s(v, types.Int128From)
	default:
		return slices.Clone(v.Data[:v.Len*layout.Width()])
	}
}

func mapInt64s[T any](v *vector.Vector, f func(int64) T) []byte {
	mapped := make([]T, v.Len)
	for row, n := range vector.Values[int64](v)[:v.Len] {
		mapped[row] = f(n)
	}
	return vector.BytesOf(mapped)
}

// pack returns a bitmap of the flags that equal want.
func pack(flags []bool, want bool) []byte {
	bitmap := make([]byte, bitutil.BytesForBits(int64(len(flags))))
	for i, flag := range flags {
		if flag == want {
			bitutil.SetBit(bitmap, i)
		}
	}
	return bitmap
}

// offsetsOf returns the running totals of the rows' lengths, from 0 to the sum.
func offsetsOf(rows int, length func(row int) uint32) ([]int32, error) {
	offsets := make([]int32, rows+1)
	for row := range rows {
		end := int64(offsets[row]) + int64(length(row))
		if end > math.MaxInt32 {
			return nil, fmt.Errorf("%d rows hold more than Arrow's 32-bit offsets can reach", rows)
		}
		offsets[row+1] = int32(end)
	}
	return offsets, nil
}

func exportBytes(v *vector.Vector) ([][]byte, error) {
	views := vector.Values[vector.View](v)
	offsets, err := offsetsOf(v.Len, func(row int) uint32 {
		if v.IsNull(row) {
			return 0
		}
		return views[row].Len
	})
	if err != nil {
		return nil, err
	}
	data := make([]byte, offsets[v.Len])
	for row := range v.Len {
		copy(data[offsets[row]:offsets[row+1]], views[row].Bytes(v.Buffers))
	}
	return [][]byte{vector.BytesOf(offsets), data}, nil
}

func exportFixedBytes(v *vector.Vector, width int) ([][]byte, error) {
	data := make([]byte, v.Len*width)
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		if len(v.Bytes(row)) != width {
			return nil, fmt.Errorf("a value of %s has %d bytes, and must have %d", v.Type, len(v.Bytes(row)), width)
		}
		copy(data[row*width:], v.Bytes(row))
	}
	return [][]byte{data}, nil
}

// exportList lays the lists' elements end to end. A fixed-size list takes its places even when it is NULL.
func exportList(elem arrow.DataType, v *vector.Vector) ([][]byte, []arrow.ArrayData, error) {
	spans, source := vector.Values[vector.Span](v), v.Children[0]
	offsets, err := offsetsOf(v.Len, func(row int) uint32 {
		if v.IsNull(row) {
			return uint32(v.Type.Size)
		}
		return spans[row].Len
	})
	if err != nil {
		return nil, nil, err
	}
	index := make([]uint32, offsets[v.Len])
	for row := range v.Len {
		if !v.IsNull(row) {
			for i := range spans[row].Len {
				index[uint32(offsets[row])+i] = spans[row].Start + i
			}
		}
	}
	if source.Len == 0 { // the places under NULLs all take element 0, so there must be one
		source = vector.FromValues(source.Type, types.NullValue(source.Type))
	}
	elements := vector.New(source.Type)
	elements.Gather(source, index)
	child, err := export(elem, elements)
	if v.Type.Kind == types.KindFixedList {
		return nil, []arrow.ArrayData{child}, err
	}
	return [][]byte{vector.BytesOf(offsets)}, []arrow.ArrayData{child}, err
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
