package parquet

import (
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/format"
)

// A query keeps the footers of all its files, which may be very many. So a table keeps its chunks packed, in a
// tenth of the room that they take as Thrift structures, and files with one schema share it.

// chunks is the metadata of every column chunk, by row group and then by leaf, as varints.
type chunks struct {
	data   []byte
	starts []uint32
	leaves int
}

func (p *chunks) add(group []columnChunk) {
	for i := range group {
		p.starts = append(p.starts, uint32(len(p.data)))
		group[i].visit(func(n int64) int64 {
			p.data = binary.AppendVarint(p.data, n)
			return n
		}, func(value []byte) []byte {
			p.data = append(p.data, value...)
			return value
		})
	}
}

// trimmed returns the chunks without their room to grow.
func (p *chunks) trimmed() chunks {
	return chunks{slices.Clone(p.data), slices.Clone(p.starts), p.leaves}
}

// at returns a chunk, whose statistics borrow from p.
func (p *chunks) at(group int, leaf *node) *columnChunk {
	return p.unpack(new(columnChunk), group, leaf)
}

// unpack is at, with the room given.
func (p *chunks) unpack(c *columnChunk, group int, leaf *node) *columnChunk {
	*c = columnChunk{}
	data := p.data[p.starts[group*p.leaves+leaf.ordinal]:]
	var last int64
	c.visit(func(int64) int64 {
		var size int
		last, size = binary.Varint(data)
		data = data[size:]
		return last
	}, func([]byte) (value []byte) {
		value, data = data[:last:last], data[last:]
		return value
	})
	return c
}

// visit replaces each field that is kept with what number or bytes makes of it. Bytes follow their length.
func (c *columnChunk) visit(number func(int64) int64, bytes func([]byte) []byte) {
	m, s := &c.Meta, &c.Meta.Statistics
	m.Codec = spec.CompressionCodec(number(int64(m.Codec)))
	for _, n := range [...]*int64{
		&c.OffsetIndex, &c.ColumnIndex, &m.Entries, &m.UncompressedSize, &m.CompressedSize, &m.DataOffset,
		&m.DictionaryOffset, &m.BloomOffset, &m.Sizes.ValueBytes, &s.Distinct,
	} {
		*n = number(*n)
	}
	for _, n := range [...]*int32{&c.OffsetIndexLength, &c.ColumnIndexLength, &m.BloomLength} {
		*n = int32(number(int64(*n)))
	}
	given := func(is bool) bool {
		if is {
			return number(1) == 1
		}
		return number(0) == 1
	}
	for _, n := range [...]*thrift.Null[int64]{&s.Nulls, &s.NaNs} {
		if n.Valid = given(n.Valid); n.Valid {
			n.V = number(n.V)
		}
	}
	if s.Min != nil || s.Max != nil {
		s.LegacyMin, s.LegacyMax = nil, nil // which are then never read
	}
	for _, value := range [...]*[]byte{&s.Min, &s.Max, &s.LegacyMin, &s.LegacyMax} {
		if given(*value != nil) {
			number(int64(len(*value)))
			*value = bytes(*value)
		}
	}
}

// ShareSchema drops the table's schema for that of another if they are the same, and reports whether they are.
func (t *table) ShareSchema(with format.Table) bool {
	other, ok := with.(*table)
	if ok = ok && reflect.DeepEqual(t.columns, other.columns); ok {
		t.columns, t.schema = other.columns, other.schema
	}
	return ok
}
