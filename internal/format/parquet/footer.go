package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

// Nearly all of a footer describes column chunks. Those are decoded here, as the library's reflection would take longer
// than a short query does.

// footer is what is used of parquet.thrift's FileMetaData.
type footer struct {
	root     *node
	rows     []int64 // of each row group
	chunks   chunks
	metadata thrift.Slice[keyValue]
	orders   thrift.Slice[columnOrder]
}

func decodeFooter(data []byte) (meta footer, err error) {
	var library thriftReader
	if meta.root, err = decodeSchema(&cursor{data: data}, &library); err != nil {
		return meta, err
	}
	c := cursor{data: data}
	for f := (field{}); err == nil && c.next(&f); {
		switch f {
		case field{4, thrift.LIST}:
			err = meta.decodeRowGroups(&c)
		case field{5, thrift.LIST}:
			library.take(&c, f.kind, &meta.metadata)
		case field{7, thrift.LIST}:
			library.take(&c, f.kind, &meta.orders)
		default:
			c.skip(f.kind, 1)
		}
	}
	if meta.rows == nil && err == nil {
		c.fail(errors.New("it has no list of row groups"))
	}
	if c.err != nil {
		return meta, corrupt("footer: %w", c.err)
	}
	return meta, err
}

func decodeSchema(c *cursor, library *thriftReader) (*node, error) {
	var schema thrift.Slice[spec.SchemaElement]
	for f := (field{}); schema == nil && c.next(&f); {
		if f == (field{2, thrift.LIST}) {
			library.take(c, f.kind, &schema)
		} else {
			c.skip(f.kind, 1)
		}
	}
	if c.err != nil {
		return nil, corrupt("footer: %w", c.err)
	}
	return parseSchema(schema)
}

// decodeRowGroups fails if one does not fit the schema. It leaves faults in the Thrift with the cursor.
func (f *footer) decodeRowGroups(c *cursor) error {
	group, leaves := rowGroup{}, f.root.leaves
	f.rows, f.chunks = []int64{}, chunks{data: c.data, leaves: len(leaves)}
	for i := range c.structs() {
		if group.decode(c, len(leaves)); c.err != nil {
			return nil
		}
		if err := group.check(leaves); err != nil {
			return fmt.Errorf("row group %d: %w", i, err)
		}
		f.rows = append(f.rows, group.Rows)
		f.chunks.starts = append(f.chunks.starts, group.starts...)
	}
	return nil
}

func (g *rowGroup) decode(c *cursor, leaves int) {
	g.Columns, g.starts, g.Rows = g.Columns[:0], g.starts[:0], -1
	for f := (field{}); c.next(&f); {
		switch f {
		case field{1, thrift.LIST}:
			columns := c.structs()
			if columns != leaves {
				c.fail(fmt.Errorf("%d columns, where the schema has %d", columns, leaves))
				return
			}
			scratch(&g.Columns, columns)
			for i := range scratch(&g.starts, columns) {
				g.starts[i] = uint32(c.at)
				g.Columns[i].decode(c, false)
			}
		case field{3, thrift.I64}:
			g.Rows = c.int()
		default:
			c.skip(f.kind, 0)
		}
	}
}

// decode leaves out the statistics unless it is to be whole.
func (k *columnChunk) decode(c *cursor, whole bool) {
	*k = columnChunk{}
	described := false
	for f := (field{}); c.next(&f); {
		switch f {
		case field{1, thrift.BINARY}:
			k.InOtherFile = len(c.bytes(c.uint())) > 0
		case field{3, thrift.STRUCT}:
			described = k.Meta.decode(c, whole)
		case field{4, thrift.I64}:
			k.OffsetIndex = c.int()
		case field{5, thrift.I32}:
			k.OffsetIndexLength = c.int32()
		case field{6, thrift.I64}:
			k.ColumnIndex = c.int()
		case field{7, thrift.I32}:
			k.ColumnIndexLength = c.int32()
		default:
			c.skip(f.kind, 0)
		}
	}
	if !described {
		c.fail(errors.New("a column chunk lacks a required field"))
	}
}

// decode reports whether the required fields were all there.
func (m *chunk) decode(c *cursor, whole bool) bool {
	const required = 1<<1 | 1<<4 | 1<<5 | 1<<6 | 1<<7 | 1<<9
	found := 0
	for f := (field{}); c.next(&f); {
		switch f {
		case field{1, thrift.I32}:
			m.Type = spec.Type(c.int32())
		case field{4, thrift.I32}:
			m.Codec = spec.CompressionCodec(c.int32())
		case field{5, thrift.I64}:
			m.Entries = c.int()
		case field{6, thrift.I64}:
			m.UncompressedSize = c.int()
		case field{7, thrift.I64}:
			m.CompressedSize = c.int()
		case field{9, thrift.I64}:
			m.DataOffset = c.int()
		case field{11, thrift.I64}:
			m.DictionaryOffset = c.int()
		case field{12, thrift.STRUCT}:
			if whole {
				m.Statistics.decode(c)
			} else {
				c.skip(f.kind, 0)
			}
		case field{14, thrift.I64}:
			m.BloomOffset = c.int()
		case field{15, thrift.I32}:
			m.BloomLength = c.int32()
		case field{16, thrift.STRUCT}:
			m.Sizes.decode(c)
		default:
			c.skip(f.kind, 0)
			continue
		}
		found |= 1 << f.id
	}
	return found&required == required
}

func (s *statistics) decode(c *cursor) {
	for f := (field{}); c.next(&f); {
		switch f {
		case field{1, thrift.BINARY}:
			s.LegacyMax = c.bytes(c.uint())
		case field{2, thrift.BINARY}:
			s.LegacyMin = c.bytes(c.uint())
		case field{3, thrift.I64}:
			s.Nulls = thrift.New(c.int())
		case field{4, thrift.I64}:
			s.Distinct = c.int()
		case field{5, thrift.BINARY}:
			s.Max = c.bytes(c.uint())
		case field{6, thrift.BINARY}:
			s.Min = c.bytes(c.uint())
		case field{9, thrift.I64}:
			s.NaNs = thrift.New(c.int())
		default:
			c.skip(f.kind, 0)
		}
	}
}

func (s *sizeStatistics) decode(c *cursor) {
	for f := (field{}); c.next(&f); {
		if f == (field{1, thrift.I64}) {
			s.ValueBytes = c.int()
		} else {
			c.skip(f.kind, 0)
		}
	}
}
