package encode

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

// These are the structures of parquet.thrift for which the library's will not do. Those lack the marks on
// shortened bounds and the counts of NaN, and would give every page a count of zero NULLs.

type footer struct {
	Version   int32                `thrift:"1,required"`
	Schema    []spec.SchemaElement `thrift:"2,required"`
	Rows      int64                `thrift:"3,required"`
	RowGroups []rowGroup           `thrift:"4,required"`
	Metadata  []spec.KeyValue      `thrift:"5"`
	CreatedBy string               `thrift:"6"`
	Orders    []spec.ColumnOrder   `thrift:"7"`
}

type rowGroup struct {
	Columns          []columnChunk `thrift:"1,required"`
	UncompressedSize int64         `thrift:"2,required"`
	Rows             int64         `thrift:"3,required"`
}

type columnChunk struct {
	Unused            int64     `thrift:"2,required"`
	Meta              chunkMeta `thrift:"3,required"`
	OffsetIndex       int64     `thrift:"4"`
	OffsetIndexLength int32     `thrift:"5"`
	ColumnIndex       int64     `thrift:"6"`
	ColumnIndexLength int32     `thrift:"7"`
}

type chunkMeta struct {
	Type             spec.Type                `thrift:"1,required"`
	Encodings        []spec.Encoding          `thrift:"2,required"`
	Path             []string                 `thrift:"3,required"`
	Codec            spec.CompressionCodec    `thrift:"4,required"`
	Entries          int64                    `thrift:"5,required"`
	UncompressedSize int64                    `thrift:"6,required"`
	CompressedSize   int64                    `thrift:"7,required"`
	DataOffset       int64                    `thrift:"9,required"`
	DictionaryOffset int64                    `thrift:"11"`
	Statistics       statistics               `thrift:"12"`
	PageEncodings    []spec.PageEncodingStats `thrift:"13"`
	Sizes            spec.SizeStatistics      `thrift:"16"`
}

type statistics struct {
	Nulls    thrift.Null[int64] `thrift:"3"`
	Distinct int64              `thrift:"4"`
	Max      []byte             `thrift:"5"`
	Min      []byte             `thrift:"6"`
	MaxExact thrift.Null[bool]  `thrift:"7"`
	MinExact thrift.Null[bool]  `thrift:"8"`
	NaNs     thrift.Null[int64] `thrift:"9"`
}

type columnIndex struct {
	NullPages []bool             `thrift:"1,required"`
	Min       [][]byte           `thrift:"2,required"`
	Max       [][]byte           `thrift:"3,required"`
	Order     spec.BoundaryOrder `thrift:"4,required"`
	Nulls     []int64            `thrift:"5"`
	NaNs      []int64            `thrift:"8"`
}

type pageHeader struct {
	Type             spec.PageType                          `thrift:"1,required"`
	UncompressedSize int32                                  `thrift:"2,required"`
	CompressedSize   int32                                  `thrift:"3,required"`
	Checksum         int32                                  `thrift:"4,required"`
	Data             dataHeader                             `thrift:"5"`
	Dictionary       thrift.Null[spec.DictionaryPageHeader] `thrift:"7"`
}

type dataHeader struct {
	Entries     int32         `thrift:"1,required"`
	Encoding    spec.Encoding `thrift:"2,required"`
	Definitions spec.Encoding `thrift:"3,required"`
	Repetitions spec.Encoding `thrift:"4,required"`
}

func marshal(structure any) ([]byte, error) {
	return thrift.Marshal(new(thrift.CompactProtocol), structure)
}
