package wire

import (
	"bytes"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

// Encode returns the body that holds the batches, or only their schema if there are none.
func Encode(schema types.Schema, batches ...*vector.Batch) ([]byte, error) {
	var body bytes.Buffer
	arrowSchema := arrowconv.SchemaToArrow(schema)
	writer := ipc.NewWriter(&body, ipc.WithSchema(arrowSchema))
	for _, batch := range batches {
		record, err := arrowconv.ToArrow(arrowSchema, batch)
		if err == nil {
			err = writer.Write(record)
		}
		if err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return body.Bytes(), err
}

// Decode returns the rows in a body, as flat vectors that borrow nothing.
func Decode(body []byte) (types.Schema, []*vector.Batch, error) {
	reader, err := ipc.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	defer reader.Release()
	schema, err := arrowconv.SchemaFromArrow(reader.Schema())
	var batches []*vector.Batch
	for err == nil && reader.Next() {
		var batch *vector.Batch
		batch, err = arrowconv.FromArrow(reader.RecordBatch())
		batches = append(batches, batch)
	}
	return schema, batches, errors.Join(err, reader.Err())
}
