package server

import (
	"errors"

	"github.com/tailrace-engine/tailrace/internal/daft"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/format/matrix/systemds"
	"github.com/tailrace-engine/tailrace/internal/frame"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

var frameCalls = map[string]handler{
	"frame":        handle(newFrame),
	"frame_slice":  onFrames(func(_ *call, f []*frame.Frame, args indexing) (*frame.Frame, error) { return f[0].Slice(args.Range) }),
	"frame_select": onFrames(func(_ *call, f []*frame.Frame, args indexing) (*frame.Frame, error) { return f[0].Select(args.Names) }),
	"frame_rename": onFrames(func(_ *call, f []*frame.Frame, args indexing) (*frame.Frame, error) { return f[0].Rename(args.Names) }),
	"frame_rbind":  onFrames(func(_ *call, f []*frame.Frame, _ indexing) (*frame.Frame, error) { return frame.Rbind(f...) }),
	"frame_cbind":  onFrames(func(_ *call, f []*frame.Frame, _ indexing) (*frame.Frame, error) { return frame.Cbind(f...) }),
	"frame_assign": onFrames(func(c *call, f []*frame.Frame, args indexing) (*frame.Frame, error) {
		return c.session.Assign(c.ctx, f[0], args.Range, f[1])
	}),
	"frame_read": handle(readFrame), "frame_write": handle(writeFrame),
	"spark_read": handle(readSpark), "spark_write": handle(writeSpark),
	"matrix": handle(newMatrix), "matrix_frame": handle(matrixFrame),
	"matrix_read": handle(readMatrix), "matrix_write": handle(writeMatrix),
	"bytes_exchanged": func(c *call) (any, error) { return c.session.BytesExchanged(), nil },
}

// heldAs returns what Python knows by a number.
func heldAs[T any](c *call, id int64) (T, error) {
	thing, err := c.find(id)
	value, ok := thing.value.(T)
	if err == nil && !ok {
		err = errors.New("internal error: a frame or a matrix was expected")
	}
	return value, err
}

// holdFrame returns the result from which Python makes a Frame. It is that of any other rows.
func (c *call) holdFrame(f *frame.Frame, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	relation, attachment := engine.ScanFrame(f)
	id := c.hold(held{Held: daft.Held{Table: relation, Attachments: []*engine.Attachment{attachment}}, value: f, free: f.Close})
	return map[string]any{"id": id, "rows": f.Len(), "schema": wire.Schema(f.Schema())}, nil
}

func newFrame(c *call, args planned) (any, error) {
	relation, attachments, err := c.build(args.Plan)
	if err != nil {
		return nil, err
	}
	return c.holdFrame(c.session.Frame(c.ctx, relation, attachments...))
}

// indexing is the arguments of a call that makes a frame out of others.
type indexing struct {
	Frames []int64
	frame.Range
	Names []string
}

func onFrames(derive func(*call, []*frame.Frame, indexing) (*frame.Frame, error)) handler {
	return handle(func(c *call, args indexing) (_ any, err error) {
		frames := make([]*frame.Frame, len(args.Frames))
		for i, id := range args.Frames {
			if frames[i], err = heldAs[*frame.Frame](c, id); err != nil {
				return nil, err
			}
		}
		return c.holdFrame(derive(c, frames, args))
	})
}

func readFrame(c *call, args struct{ Path string }) (any, error) {
	path := &unbound.Literal{Value: types.StringValue(args.Path)}
	return c.holdFrame(c.session.Frame(c.ctx, &unbound.TableCall{Function: "read_systemds", Args: []unbound.Expr{path}}))
}

// writing is the arguments of a call that writes what is held.
type writing[T any] struct {
	Held int64
	To   T
}

func writeFrame(c *call, args writing[systemds.Target]) (any, error) {
	f, err := heldAs[*frame.Frame](c, args.Held)
	if err != nil {
		return nil, err
	}
	return nil, c.session.WriteFrame(c.ctx, f, args.To)
}

func readSpark(c *call, args struct {
	Path    string
	InPlace bool
},
) (any, error) {
	return c.holdFrame(c.session.ReadSpark(c.ctx, args.Path, args.InPlace))
}

func writeSpark(c *call, args writing[engine.SparkTarget]) (any, error) {
	f, err := heldAs[*frame.Frame](c, args.Held)
	if err != nil {
		return nil, err
	}
	return c.session.WriteSpark(c.ctx, f, args.To)
}

// holdMatrix returns the result from which Python makes a Matrix.
func (c *call) holdMatrix(m *matrix.Matrix, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	dense, sparse := m.Census()
	return map[string]any{
		"id": c.hold(held{value: m, free: m.Close}), "rows": m.Rows, "columns": m.Columns, "nnz": m.NonZeros,
		"block_size": m.BlockSize, "dense_blocks": dense, "sparse_blocks": sparse, "is_sparse": m.IsSparse(),
	}, nil
}

func newMatrix(c *call, args struct {
	planned
	BlockSize int
},
) (any, error) {
	relation, attachments, err := c.build(args.Plan)
	if err != nil {
		return nil, err
	}
	return c.holdMatrix(c.session.Matrix(c.ctx, args.BlockSize, relation, attachments...))
}

func matrixFrame(c *call, args struct {
	Held   int64
	Vector string
	Sparse bool
},
) (any, error) {
	m, err := heldAs[*matrix.Matrix](c, args.Held)
	if err != nil {
		return nil, err
	}
	return c.holdFrame(engine.MatrixFrame(m, args.Vector, args.Sparse))
}

func readMatrix(c *call, args struct {
	Path, Format string
	BlockSize    int
},
) (any, error) {
	return c.holdMatrix(c.session.ReadMatrix(c.ctx, args.Path, args.Format, args.BlockSize))
}

func writeMatrix(c *call, args writing[systemds.Target]) (any, error) {
	m, err := heldAs[*matrix.Matrix](c, args.Held)
	if err != nil {
		return nil, err
	}
	return nil, c.session.WriteMatrix(c.ctx, m, args.To)
}
