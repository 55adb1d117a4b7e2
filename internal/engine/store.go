package engine

import (
	"iter"

	"github.com/tailrace-engine/tailrace/internal/format/stored"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Store keeps rows as CREATE TABLE does, but under no name. The caller must release the table.
func (s *Session) Store(schema types.Schema, batches iter.Seq2[*vector.Batch, error]) (*stored.Table, error) {
	return stored.New(schema, batches, s.tables)
}
