package json

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// WriteOptions returns the options that [NewEncoder] takes.
func WriteOptions() []format.Option {
	return []format.Option{{Name: "omit_nulls", Type: types.Bool, Doc: "whether a column that is NULL is left out of its row"}, printer.CompressionOption()}
}

// NewEncoder returns an encoder of files that have an object on each line.
func NewEncoder(schema types.Schema, options format.Options) (format.Encoder, error) {
	return printer.NewJSONEncoder(schema, options), nil
}
