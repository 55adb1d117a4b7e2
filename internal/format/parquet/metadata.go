package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

// The Thrift structures below are parquet.thrift's, cut down to the fields in use. Unlike the library's
// own, they tell an absent count or checksum from one that is zero. Those without tags are decoded in footer.go.

type keyValue struct {
	Key   []byte `thrift:"1,required"`
	Value []byte `thrift:"2"`
}

// columnOrder is a union. Its two orders agree on all but NaN and the sign of zero.
type columnOrder struct {
	OfType       thrift.Null[struct{}] `thrift:"1"`
	IEEE754Total thrift.Null[struct{}] `thrift:"2"`
}

type rowGroup struct {
	Columns []columnChunk
	starts  []uint32 // of those in the footer
	Rows    int64
}

type columnChunk struct {
	InOtherFile       bool
	Meta              chunk
	OffsetIndex       int64
	OffsetIndexLength int32
	ColumnIndex       int64
	ColumnIndexLength int32
}

func (c *columnChunk) offsetIndex() storage.Range {
	return storage.Range{Offset: c.OffsetIndex, Length: int64(c.OffsetIndexLength)}
}

func (c *columnChunk) columnIndex() storage.Range {
	return storage.Range{Offset: c.ColumnIndex, Length: int64(c.ColumnIndexLength)}
}

// chunk describes the pages of one leaf column in one row group.
type chunk struct {
	Type             spec.Type
	Codec            spec.CompressionCodec
	Entries          int64
	UncompressedSize int64
	CompressedSize   int64
	DataOffset       int64
	DictionaryOffset int64
	Statistics       statistics
	BloomOffset      int64
	BloomLength      int32
	Sizes            sizeStatistics
}

// start returns the offset of the first page.
func (c *chunk) start() int64 {
	if c.DictionaryOffset > 0 && c.DictionaryOffset < c.DataOffset {
		return c.DictionaryOffset
	}
	return c.DataOffset
}

type columnIndex struct {
	NullPages thrift.Slice[bool]   `thrift:"1,required"`
	Min       thrift.Slice[[]byte] `thrift:"2,required"`
	Max       thrift.Slice[[]byte] `thrift:"3,required"`
	Nulls     thrift.Slice[int64]  `thrift:"5"`
	NaNs      thrift.Slice[int64]  `thrift:"8"`
}

type statistics struct {
	LegacyMax []byte
	LegacyMin []byte
	Nulls     thrift.Null[int64]
	Distinct  int64
	Max       []byte
	Min       []byte
	NaNs      thrift.Null[int64]
}

type sizeStatistics struct {
	ValueBytes int64 // of byte arrays, without their lengths
}

type pageHeader struct {
	Type             spec.PageType      `thrift:"1,required"`
	UncompressedSize int32              `thrift:"2,required"`
	CompressedSize   int32              `thrift:"3,required"`
	Checksum         thrift.Null[int32] `thrift:"4"`
	V1               pageHeaderV1       `thrift:"5"`
	Dictionary       dictionaryHeader   `thrift:"7"`
	V2               pageHeaderV2       `thrift:"8"`
}

type pageHeaderV1 struct {
	Entries     int32         `thrift:"1,required"`
	Encoding    spec.Encoding `thrift:"2,required"`
	Definitions spec.Encoding `thrift:"3,required"`
	Repetitions spec.Encoding `thrift:"4,required"`
}

type dictionaryHeader struct {
	Entries  int32         `thrift:"1,required"`
	Encoding spec.Encoding `thrift:"2,required"`
}

type pageHeaderV2 struct {
	Entries         int32             `thrift:"1,required"`
	Encoding        spec.Encoding     `thrift:"4,required"`
	DefinitionBytes int32             `thrift:"5,required"`
	RepetitionBytes int32             `thrift:"6,required"`
	Compressed      thrift.Null[bool] `thrift:"7"`
}

// data returns the number of entries in a data page of either version, and the encoding of its values.
func (h *pageHeader) data() (int, spec.Encoding) {
	if h.Type == spec.DataPageV2 {
		return int(h.V2.Entries), h.V2.Encoding
	}
	return int(h.V1.Entries), h.V1.Encoding
}
