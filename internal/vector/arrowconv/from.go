package arrowconv

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// FromArrow returns a copy of a record batch, in flat vectors.
func FromArrow(record arrow.RecordBatch) (*vector.Batch, error) {
	schema, err := SchemaFromArrow(record.Schema())
	if err != nil {
		return nil, err
	}
	batch := &vector.Batch{}
	for _, field := range schema {
		batch.Columns = append(batch.Columns, vector.New(field.Type))
	}
	return batch, importer{}.batch(batch, record)
}

// Borrow makes batch, whose vectors have the record's types, the rows of a record. Where the layouts agree it borrows
// their memory, in which it may clear the elements under NULLs.
func Borrow(batch *vector.Batch, record arrow.RecordBatch) error {
	return importer{borrows: true}.batch(batch, record)
}

// VectorFromArrow returns a flat copy of an array, whose type [TypeFromArrow] maps to t.
func VectorFromArrow(t types.Type, values arrow.Array) (*vector.Vector, error) {
	v := vector.New(t)
	return v, importer{}.set(v, values, 0, int64(values.Len()))
}

type importer struct{ borrows bool }

func (im importer) batch(batch *vector.Batch, record arrow.RecordBatch) error {
	batch.Len = int(record.NumRows())
	for i, column := range batch.Columns {
		if err := im.set(column, record.Column(i), 0, record.NumRows()); err != nil {
			return fmt.Errorf("column %q: %w", record.ColumnName(i), err)
		}
	}
	return nil
}

// set makes v the elements [from, to) of an array.
func (im importer) set(v *vector.Vector, values arrow.Array, from, to int64) (err error) {
	defer func() { // Arrow's accessors panic on offsets that are out of bounds
		if p := recover(); p != nil {
			err = fmt.Errorf("malformed Arrow array: %v", p)
		}
	}()
	if to-from > math.MaxInt32 {
		return fmt.Errorf("an Arrow array of %d elements is over the limit of %d: use smaller batches", to-from, math.MaxInt32)
	}
	if extension, ok := values.(array.ExtensionArray); ok {
		values = extension.Storage()
	}
	values = array.NewSlice(values, from, to)
	defer values.Release()

	v.Reset(values.Len())
	if err := im.fill(v, values); err != nil {
		return err
	}
	if v.Type.Kind == types.KindNull {
		for row := range v.Len {
			v.SetNull(row)
		}
	} else if values.NullN() > 0 {
		setNulls(v, values.NullBitmapBytes(), values.Data().Offset())
	}
	return nil
}

// setNulls takes the rows whose bits are clear, from the bit at offset on.
func setNulls(v *vector.Vector, valid []byte, offset int) {
	var word [8]byte
	for first := -(offset % 8); first < v.Len; first += 64 {
		copy(word[:], valid[(offset+first)/8:(offset+v.Len+7)/8])
		for missing := ^binary.LittleEndian.Uint64(word[:]); missing != 0; missing &= missing - 1 {
			if row := first + bits.TrailingZeros64(missing); 0 <= row && row < v.Len {
				v.SetNull(row)
			}
		}
	}
}

// fill sets the elements of v, other than those under NULLs.
func (im importer) fill(v *vector.Vector, values arrow.Array) error {
	if v.Len == 0 { // and there may be no buffers
		return nil
	}
	switch values := values.(type) {
	case *array.Null:
	case *array.Boolean:
		for row := range v.Len {
			vector.Values[bool](v)[row] = values.Value(row)
		}
	case *array.Dictionary:
		return fillFromDictionary(v, values)
	case *array.Struct:
		return im.fillStruct(v, values)
	case array.Union:
		return fillUnion(v, values)
	case array.ListLike:
		return im.fillList(v, values)
	case *array.String:
		return fillViews(v, values.ValueOffsets(), im.buffer(values.ValueBytes()))
	case *array.LargeString:
		return fillViews(v, values.ValueOffsets(), im.buffer(values.ValueBytes()))
	case *array.Binary:
		return fillViews(v, values.ValueOffsets(), im.buffer(values.ValueBytes()))
	case *array.LargeBinary:
		return fillViews(v, values.ValueOffsets(), im.buffer(values.ValueBytes()))
	case arrow.TypedArray[string]:
		return fillBytes(v, values, func(row int) []byte {
			text := values.Value(row)
			return unsafe.Slice(unsafe.StringData(text), len(text)) // only read, and saves a copy
		})
	case arrow.TypedArray[[]byte]:
		return fillBytes(v, values, values.Value)
	default:
		return im.fillFixedWidth(v, values)
	}
	return nil
}

func (im importer) fillFixedWidth(v *vector.Vector, values arrow.Array) error {
	const millisPerDay = types.NanosPerDay / 1_000_000
	switch values := values.(type) {
	case *array.Float16:
		return convert(v, values, func(f float16.Num) (float32, bool) { return types.FromHalf(f.Uint16()), true })
	case *array.Date64:
		return convert(v, values, func(millis arrow.Date64) (int32, bool) {
			days := math.Floor(float64(millis) / millisPerDay)
			return int32(days), math.Abs(days) <= math.MaxInt32
		})
	case *array.Time32:
		return convert(v, values, func(t arrow.Time32) (int64, bool) { return int64(t), true })
	case *array.Duration:
		unit := int64(values.DataType().(*arrow.DurationType).Unit.Multiplier())
		return convert(v, values, func(d arrow.Duration) (types.Duration, bool) {
			nanos := int64(d) * unit
			return types.Duration{Nanos: nanos}, nanos/unit == int64(d)
		})
	case *array.MonthInterval:
		return convert(v, values, func(months arrow.MonthInterval) (types.Duration, bool) {
			return types.Duration{Months: int32(months)}, true
		})
	case *array.DayTimeInterval:
		return convert(v, values, func(i arrow.DayTimeInterval) (types.Duration, bool) {
			return types.Duration{Days: i.Days, Nanos: int64(i.Milliseconds) * 1_000_000}, true
		})
	case *array.Decimal32:
		return convert(v, values, func(d decimal.Decimal32) (int64, bool) { return int64(d), true })
	case *array.Decimal128:
		if v.Type.Layout() == types.LayoutInt64 {
			return convert(v, values, func(d decimal.Decimal128) (int64, bool) {
				return int64(d.LowBits()), types.Int128{Lo: d.LowBits(), Hi: d.HighBits()}.IsInt64()
			})
		}
	}
	if values.NullN() < v.Len { // the layouts are the same; with only NULLs there may be no buffer
		data := values.Data()
		if elements := data.Buffers()[1].Bytes()[data.Offset()*v.Type.Layout().Width():][:len(v.Data)]; im.borrows {
			v.Data = elements
		} else {
			copy(v.Data, elements)
		}
	}
	return nil
}

// convert sets each element to f's result, which is false for a value that v cannot hold.
func convert[From arrow.ValueType, To any](v *vector.Vector, values arrow.TypedArray[From], f func(From) (To, bool)) error {
	elements := vector.Values[To](v)
	for row := range elements {
		if values.IsNull(row) {
			continue
		}
		var ok bool
		if elements[row], ok = f(values.Value(row)); !ok {
			return fmt.Errorf("the %s value %v is out of range for %s", values.DataType(), values.Value(row), v.Type)
		}
	}
	return nil
}

func (im importer) buffer(data []byte) []byte {
	if im.borrows {
		return data
	}
	return slices.Clone(data)
}

// fillViews points v at values that lie end to end in data, which begins at the first offset.
func fillViews[Offset int32 | int64](v *vector.Vector, offsets []Offset, data []byte) error {
	views, base := vector.Values[vector.View](v), offsets[0]
	buffer := v.AddBuffer(data)
	words, quickEnd := vector.Values[[2]uint64](v), uint(0)
	if buffer == 0 && len(data) <= math.MaxInt32 {
		quickEnd = uint(max(len(data)-vector.MaxInline, 0))
	}
	for row := range views {
		start, end := int(offsets[row]-base), int(offsets[row+1]-base)
		if uint(start) <= uint(end) && uint(end) < quickEnd {
			words[row][0], words[row][1] = vector.ViewWords(data, uint64(start), uint64(end-start))
			continue
		}
		if end-start > vector.MaxValueLen {
			return errLongValue(end - start)
		}
		if end > math.MaxInt32 { // a view's offset would soon overflow
			data, base, start, end = data[start:], offsets[row], 0, end-start
			buffer = v.AddBuffer(data)
		}
		views[row] = vector.NewView(data[start:end:len(data)], buffer, start)
	}
	return nil
}

func errLongValue(size int) error {
	return fmt.Errorf("a value of %d bytes is over the limit of %d", size, vector.MaxValueLen)
}

func fillBytes(v *vector.Vector, values arrow.Array, at func(row int) []byte) error {
	for row := range v.Len {
		if values.IsNull(row) {
			continue
		}
		value := at(row)
		if len(value) > vector.MaxValueLen {
			return errLongValue(len(value))
		}
		v.SetBytes(row, value)
	}
	return nil
}

func (im importer) fillStruct(v *vector.Vector, values *array.Struct) error {
	for i, field := range v.Children {
		if err := im.set(field, values.Field(i), 0, int64(v.Len)); err != nil {
			return err
		}
	}
	return nil
}

// fillList copies only the stretch of elements that the lists cover, since a slice keeps all of its parent's.
func (im importer) fillList(v *vector.Vector, lists array.ListLike) error {
	first, last := int64(math.MaxInt64), int64(0)
	for row := range v.Len {
		if start, end := bounds(lists, row); start < end {
			first, last = min(first, start), max(last, end)
		}
	}
	if err := im.set(v.Children[0], lists.ListValues(), min(first, last), last); err != nil {
		return err
	}
	for row := range v.Len {
		var span vector.Span
		if start, end := bounds(lists, row); start < end {
			span = vector.Span{Start: uint32(start - first), Len: uint32(end - start)}
		}
		vector.Values[vector.Span](v)[row] = span
	}
	return nil
}

func bounds(lists array.ListLike, row int) (start, end int64) {
	if lists.IsNull(row) {
		return 0, 0
	}
	return lists.ValueOffsets(row)
}

func fillFromDictionary(v *vector.Vector, codes *array.Dictionary) error {
	if codes.NullN() == codes.Len() { // and so there may be no entry to stand under a NULL
		return nil
	}
	entries, err := VectorFromArrow(v.Type, codes.Dictionary())
	if err != nil {
		return err
	}
	index := make([]uint32, v.Len)
	for row := range index {
		if codes.IsNull(row) {
			continue
		}
		code := codes.GetValueIndex(row)
		if code < 0 || code >= entries.Len {
			return errors.New("malformed Arrow array: a dictionary code is out of range")
		}
		index[row] = uint32(code)
	}
	v.Gather(entries, index)
	return nil
}
