package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

// The Thrift structures below are parquet.thrift's, cut down to the fields in use. Unlike the library's
// own, they tell an absent count or checksum from one that is zero.

type footer struct {
	Schema    thrift.Slice[spec.SchemaElement] `thrift:"2,required"`
	RowGroups thrift.Slice[rowGroup]           `thrift:"4,required"`
	Metadata  thrift.Slice[keyValue]           `thrift:"5"`
	Orders    thrift.Slice[columnOrder]        `thrift:"7"`
}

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
	Columns thrift.Slice[columnChunk] `thrift:"1,required"`
	Rows    int64                     `thrift:"3,required"`
}

type columnChunk struct {
	OtherFile         string `thrift:"1"`
	Meta              chunk  `thrift:"3,required"`
	OffsetIndex       int64  `thrift:"4"`
	OffsetIndexLength int32  `thrift:"5"`
	ColumnIndex       int64  `thrift:"6"`
	ColumnIndexLength int32  `thrift:"7"`
}

func (c *columnChunk) offsetIndex() storage.Range {
	return storage.Range{Offset: c.OffsetIndex, Length: int64(c.OffsetIndexLength)}
}

func (c *columnChunk) columnIndex() storage.Range {
	return storage.Range{Offset: c.ColumnIndex, Length: int64(c.ColumnIndexLength)}
}

// chunk describes the pages of one leaf column in one row group.
type chunk struct {
	Type             spec.Type             `thrift:"1,required"`
	Codec            spec.CompressionCodec `thrift:"4,required"`
	Entries          int64                 `thrift:"5,required"`
	UncompressedSize int64                 `thrift:"6,required"`
	CompressedSize   int64                 `thrift:"7,required"`
	DataOffset       int64                 `thrift:"9,required"`
	DictionaryOffset int64                 `thrift:"11"`
	Statistics       statistics            `thrift:"12"`
	BloomOffset      int64                 `thrift:"14"`
	BloomLength      int32                 `thrift:"15"`
	Sizes            sizeStatistics        `thrift:"16"`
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
	LegacyMax []byte             `thrift:"1"`
	LegacyMin []byte             `thrift:"2"`
	Nulls     thrift.Null[int64] `thrift:"3"`
	Distinct  int64              `thrift:"4"`
	Max       []byte             `thrift:"5"`
	Min       []byte             `thrift:"6"`
	NaNs      thrift.Null[int64] `thrift:"9"`
}

type sizeStatistics struct {
	ValueBytes int64 `thrift:"1"` // of byte arrays, without their lengths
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

// Limits on metadata. Parquet's own structures nest 8 deep, and its long lists are of columns and row groups.
const (
	maxThriftDepth = 32
	maxThriftList  = 1 << 20
)

// thriftReader decodes Thrift that may be corrupt. The library allocates a list as soon as it reads its
// size and recurses as deep as its input does, so this stands between it and the bytes.
type thriftReader struct {
	thrift.BytesReader
	decoder *thrift.Decoder
	size    int
	open    []int32 // for each level of nesting, how many structs have yet to end
}

// decode fills the struct that into points to, which borrows data, and returns how many bytes it took.
func (r *thriftReader) decode(data []byte, into any) (int, error) {
	if r.decoder == nil {
		r.BytesReader = new(thrift.CompactProtocol).NewReaderFromBytes(nil)
		r.decoder = thrift.NewDecoder(r)
	}
	r.ResetBytes(data)
	r.size, r.open = len(data), append(r.open[:0], 1)
	err := r.decoder.Decode(into)
	return r.BytesRead(), err
}

func (r *thriftReader) enter(structs int32) error {
	if len(r.open) == maxThriftDepth {
		return fmt.Errorf("structures nest more than %d deep", maxThriftDepth)
	}
	r.open = append(r.open, structs)
	return nil
}

func (r *thriftReader) ReadField() (thrift.Field, error) {
	field, err := r.BytesReader.ReadField()
	switch last := len(r.open) - 1; {
	case err != nil:
	case field.Type == thrift.STRUCT:
		err = r.enter(1)
	case field.Type == thrift.SET || field.Type == thrift.MAP:
		err = errors.New("unexpected set or map")
	case field.Type == thrift.STOP && last >= 0:
		if r.open[last]--; r.open[last] == 0 {
			r.open = r.open[:last]
		}
	}
	return field, err
}

func (r *thriftReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	switch {
	case err != nil || list.Size == 0:
	case list.Size < 0 || int(list.Size) > r.size-r.BytesRead():
		err = io.ErrUnexpectedEOF
	case list.Size > maxThriftList:
		err = fmt.Errorf("a list has more than %d items", maxThriftList)
	case list.Type == thrift.LIST || list.Type == thrift.SET || list.Type == thrift.MAP:
		err = errors.New("unexpected list of collections")
	case list.Type == thrift.STRUCT:
		err = r.enter(list.Size)
	}
	return list, err
}

// Discard lets the library skip a string in place.
func (r *thriftReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
