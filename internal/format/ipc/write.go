package ipc

import (
	"io"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	_ "github.com/apache/arrow-go/v18/arrow/extensions" // so that a UUID is written as 16 bytes, as Arrow demands
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/arrowschema"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

// Bounds on a record batch, which its reader must hold whole. The rows are PyArrow's choice for Feather.
const (
	recordRows  = 64 << 10
	recordBytes = 16 << 20
)

type encoder struct {
	columns []types.Type
	schema  *arrow.Schema
	options []arrowipc.Option
	stream  bool
}

func newEncoder(schema types.Schema, options format.Options, stream bool) *encoder {
	version := arrow.NewMetadata([]string{arrowschema.VersionKey}, []string{strconv.Itoa(arrowschema.Version)})
	e := &encoder{schema: arrow.NewSchema(arrowconv.SchemaToArrow(schema).Fields(), &version), stream: stream}
	for _, field := range schema {
		e.columns = append(e.columns, field.Type)
	}
	e.options = []arrowipc.Option{arrowipc.WithSchema(e.schema)}
	switch options.String("compression", "none") {
	case "lz4":
		e.options = append(e.options, arrowipc.WithLZ4())
	case "zstd":
		e.options = append(e.options, arrowipc.WithZstd())
	}
	return e
}

func (e *encoder) PartRows() int { return recordRows }

func (e *encoder) NewFile(w io.Writer) (format.FileWriter, error) {
	if e.stream {
		return &fileWriter{e, arrowipc.NewWriter(w, e.options...)}, nil
	}
	records, err := arrowipc.NewFileWriter(w, e.options...)
	return &fileWriter{e, records}, err
}

type recordWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

type fileWriter struct {
	encoder *encoder
	recordWriter
}

func (f *fileWriter) NewPart(account *memory.Account) format.Part {
	return &part{encoder: f.encoder, account: account, rows: vector.NewBatch(f.encoder.columns)}
}

func (f *fileWriter) Append(sealed format.Part) error {
	for _, record := range sealed.(*part).records {
		if err := f.Write(record); err != nil {
			return err
		}
	}
	return nil
}

// part is one record batch, or several if its rows are large.
type part struct {
	encoder *encoder
	account *memory.Account
	records []arrow.RecordBatch
	rows    *vector.Batch // those that are not yet in a record

	rowBytes, size int
}

func (p *part) Write(batch *vector.Batch) error {
	size := batch.Size(0, batch.Len)
	p.account.Charge(size)
	p.rows.Append(batch, 0, batch.Len)
	if p.size, p.rowBytes = p.size+size, p.rowBytes+size; p.rowBytes < recordBytes {
		return nil
	}
	return p.Seal()
}

func (p *part) Size() int { return p.size }

func (p *part) Seal() error {
	if p.rows.Len == 0 {
		return nil
	}
	record, err := arrowconv.ToArrow(p.encoder.schema, p.rows)
	p.records, p.rows, p.rowBytes = append(p.records, record), vector.NewBatch(p.encoder.columns), 0
	return err
}

func (p *part) Release() {
	p.account.Charge(-p.size)
	p.records, p.size = nil, 0
}
