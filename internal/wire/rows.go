package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

// Encode returns the body that holds the batches, or only their schema if there are none.
func Encode(schema types.Schema, batches ...*vector.Batch) ([]byte, error) {
	e := NewEncoder(schema)
	for _, batch := range batches {
		if err := e.Append(batch); err != nil {
			return nil, err
		}
	}
	body, err := e.body(len(batches) > 0)
	return bytes.Join(body, nil), err
}

// Encoder gathers the rows of many batches into one body, and reuses its memory for the next.
type Encoder struct {
	*arrowconv.Builder
	schema *arrow.Schema
}

// NewEncoder returns an encoder with no rows.
func NewEncoder(schema types.Schema) *Encoder {
	converted := arrowconv.Large(arrowconv.SchemaToArrow(schema)) // as Daft gives them
	return &Encoder{arrowconv.NewBuilder(converted), converted}
}

// Send sends the rows as the body of a message, and forgets them.
func (e *Encoder) Send(conn *Conn, header any) error {
	body, err := e.body(true)
	if err != nil {
		return err
	}
	return conn.Send(header, body...)
}

func (e *Encoder) body(withRows bool) (body pieces, err error) {
	writer := ipc.NewWriter(&body, ipc.WithSchema(e.schema))
	if withRows {
		err = writer.Write(e.Record())
	}
	err = errors.Join(err, writer.Close())
	return body, err
}

// pieces is a writer that borrows what is large. Arrow's writer reuses only its small buffers.
type pieces [][]byte

const largePiece = 4 << 10

func (p *pieces) Write(data []byte) (int, error) {
	switch last := len(*p) - 1; {
	case len(data) >= largePiece:
		*p = append(*p, data)
	case last >= 0 && len((*p)[last]) < largePiece:
		(*p)[last] = append((*p)[last], data...)
	default:
		*p = append(*p, bytes.Clone(data))
	}
	return len(data), nil
}

// Decode returns the rows in a body, as flat vectors that borrow nothing.
func Decode(body []byte) (types.Schema, []*vector.Batch, error) {
	var batches []*vector.Batch
	schema, err := records(body, func(record arrow.RecordBatch) error {
		batch, err := arrowconv.FromArrow(record)
		batches = append(batches, batch)
		return err
	})
	return schema, batches, err
}

// Decoder reads bodies that all have one schema, with few copies.
type Decoder struct {
	columns types.Type
	batch   vector.Batch
}

// NewDecoder returns a decoder of the schema's rows.
func NewDecoder(schema types.Schema) *Decoder {
	d := &Decoder{columns: types.Struct(schema...)}
	for _, field := range schema {
		d.batch.Columns = append(d.batch.Columns, vector.New(field.Type))
	}
	return d
}

// Each calls f with each batch in a body, until that fails. The batches borrow the body, and may change it.
func (d *Decoder) Each(body []byte, f func(*vector.Batch) error) error {
	_, err := records(body, func(record arrow.RecordBatch) error {
		schema, err := arrowconv.SchemaFromArrow(record.Schema())
		if got := types.Struct(schema...); err == nil && !got.Equal(d.columns) {
			err = errors.New("expected rows of " + d.columns.String() + ", but got " + got.String())
		}
		if err == nil {
			err = arrowconv.Borrow(&d.batch, record)
		}
		if err != nil {
			return err
		}
		return f(&d.batch)
	})
	return err
}

func records(body []byte, f func(arrow.RecordBatch) error) (types.Schema, error) {
	reader, err := ipc.NewReaderFromMessageReader(&messages{body})
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	schema, err := arrowconv.SchemaFromArrow(reader.Schema())
	for err == nil && reader.Next() {
		err = f(reader.RecordBatch())
	}
	return schema, errors.Join(err, reader.Err())
}

// messages cuts up an Arrow IPC stream in place, where Arrow's own reader would copy it. The reader that calls it
// turns a panic over a length that is out of bounds into an error.
type messages struct{ rest []byte }

func (m *messages) Message() (*ipc.Message, error) {
	const prefix = 8 // a marker, and the length of the metadata
	if len(m.rest) < prefix || binary.LittleEndian.Uint32(m.rest[4:]) == 0 {
		return nil, io.EOF
	}
	end := prefix + int64(binary.LittleEndian.Uint32(m.rest[4:]))
	metadata, rest := memory.NewBufferBytes(m.rest[prefix:end:len(m.rest)]), m.rest[end:]
	size := ipc.NewMessage(metadata, metadata).BodyLen()
	m.rest = rest[size:]
	return ipc.NewMessage(metadata, memory.NewBufferBytes(rest[:size:size])), nil
}

func (*messages) Retain()  {}
func (*messages) Release() {}
