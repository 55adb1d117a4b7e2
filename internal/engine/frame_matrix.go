package engine

import (
	"cmp"
	"context"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/format/matrix/systemds"
	"github.com/tailrace-engine/tailrace/internal/frame"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// NewMatrixBuilder returns a builder whose blocks share the room of the session's tables.
func (s *Session) NewMatrixBuilder(blockSize int) (*matrix.Builder, error) {
	return matrix.NewBuilder(s.tables, blockSize)
}

// Matrix returns the numbers of a relation. The blocks of a plain scan are made in parallel, and those of any other as its rows come.
func (s *Session) Matrix(ctx context.Context, blockSize int, relation unbound.Relation, attachments ...*Attachment) (*matrix.Matrix, error) {
	builder, err := s.NewMatrixBuilder(blockSize)
	if err != nil {
		return nil, err
	}
	defer builder.Abort()
	f, result, err := s.scanOrQuery(ctx, relation, attachments)
	if err != nil {
		return nil, err
	} else if f != nil {
		defer f.Close()
		return s.frameMatrix(ctx, f, builder)
	}
	w, err := builder.NewRowWriter(result.Schema)
	if err != nil {
		return nil, err
	}
	for batch, err := range result.Batches {
		if err == nil {
			err = w.Write(batch)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := w.Flush(); err != nil {
		return nil, err
	}
	return builder.Finish(ctx, w.Row(), w.Columns)
}

// frameMatrix has each of a frame's blocks make the matrix's blocks that begin in it. Its rows above the first of
// those belong to another's, and count as exchanged.
func (s *Session) frameMatrix(ctx context.Context, f *frame.Frame, builder *matrix.Builder) (*matrix.Matrix, error) {
	shape, err := builder.NewRowWriter(f.Schema())
	if err != nil {
		return nil, err
	}
	err = s.eachSplit(ctx, f, 0, f.Splits(), allPlaces(f), func(ctx context.Context, block int, reader format.Reader) error {
		w, _ := builder.NewRowWriter(f.Schema()) // as above
		w.MoveTo(f.Offset(block))
		batch := &vector.Batch{Columns: make([]*vector.Vector, len(f.Schema()))}
		for {
			err := cmp.Or(ctx.Err(), format.ReadWindow(reader, w.Window(), batch))
			if err == nil && batch.Len == 0 {
				s.exchanged.Add(w.Moved)
				return w.Flush()
			} else if err == nil {
				err = w.Write(batch)
			}
			if err != nil {
				return err
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return builder.Finish(ctx, f.Len(), shape.Columns)
}

// MatrixFrame returns a matrix as a frame: of its columns or, if vector is a name, of one column whose rows are vectors.
func MatrixFrame(m *matrix.Matrix, vector string, sparse bool) (*frame.Frame, error) {
	view := m.AsColumns
	if vector != "" {
		view = func() (format.Table, error) { return m.AsVectors(vector, sparse) }
	}
	table, err := view()
	if err != nil {
		return nil, err
	}
	return frame.New(frame.Exactly(table))
}

// ReadMatrix reads a matrix in one of SystemDS's formats, which needs naming only if no sidecar or extension tells it.
func (s *Session) ReadMatrix(ctx context.Context, path, formatName string, blockSize int) (*matrix.Matrix, error) {
	m, err := systemds.ReadMatrix(ctx, s.newQuery(ctx, s.catalog.Load(), nil).env.Tables.Env, path, formatName, s.tables, blockSize)
	return m, redact(err)
}

// WriteMatrix writes a matrix in one of SystemDS's formats.
func (s *Session) WriteMatrix(ctx context.Context, m *matrix.Matrix, to systemds.Target) error {
	return systemds.WriteMatrix(ctx, s.storage, to, m)
}
