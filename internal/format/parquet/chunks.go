package parquet

import (
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/format"
)

// chunks is the metadata of every column chunk, by row group and then by leaf. It starts as the footer itself, as most
// chunks of a wide table are never asked for.
type chunks struct {
	data   []byte
	starts []uint32
	leaves int
	packed bool
}

// pack keeps only the fields in use, as varints. A query keeps the footers of all its files, which may be very many.
func (p *chunks) pack() {
	if p.packed {
		return
	}
	data, chunk := make([]byte, 0, len(p.data)/2), new(columnChunk)
	for i, start := range p.starts {
		p.starts[i] = uint32(len(data))
		chunk.decode(&cursor{data: p.data, at: int(start)}, true)
		chunk.visit(func(n int64) int64 {
			data = binary.AppendVarint(data, n)
			return n
		}, func(value []byte) []byte {
			data = append(data, value...)
			return value
		})
	}
	p.data, p.starts, p.packed = slices.Clone(data), slices.Clone(p.starts), true
}

// at returns a chunk, whose statistics borrow from p.
func (p *chunks) at(group int, leaf *node) *columnChunk {
	return p.unpack(new(columnChunk), group, leaf)
}

// unpack is at, with the room given.
func (p *chunks) unpack(c *columnChunk, group int, leaf *node) *columnChunk {
	*c = columnChunk{}
	data := p.data[p.starts[group*p.leaves+leaf.ordinal]:]
	if !p.packed {
		c.decode(&cursor{data: data}, true) // it was checked when the file was opened
		return c
	}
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

// Shrink is for a table that is one of many. It packs its chunks, and drops its schema for that of another table if they
// are the same, which it reports.
func (t *table) Shrink(with format.Table) (sharesSchema bool) {
	t.chunks.pack()
	other, ok := with.(*table)
	if ok = ok && reflect.DeepEqual(t.columns, other.columns); ok {
		t.columns, t.schema = other.columns, other.schema
	}
	return ok
}
