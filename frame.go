package tailrace

import (
	"context"
	"errors"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/matrix/systemds"
	"github.com/tailrace-engine/tailrace/internal/frame"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// Frame is a table with row numbers. Positions count from 0, and a range leaves out its end.
//
// A frame is immutable, and safe for concurrent use. It only refers to its rows, so it may be larger than memory,
// and slicing, assigning and binding copy none.
type Frame struct {
	frame   *frame.Frame
	session *Session // nil for the default
}

// ToFrame numbers the rows. Those of files that are read as they are, but for the choice and the names of their columns,
// stay in the files, which must not change. Any others are computed now, once, and kept in memory or spilled.
func (df DataFrame) ToFrame(ctx context.Context) (*Frame, error) {
	runner, err := df.runner()
	if err != nil {
		return nil, err
	}
	return df.session.frame(runner.Frame(ctx, df.relation, df.attachments...))
}

func (s *Session) frame(f *frame.Frame, err error) (*Frame, error) {
	if err != nil {
		return nil, err
	}
	return &Frame{f, s}, nil
}

// runner returns the engine of s, or of the default session if s is nil.
func (s *Session) runner() *engine.Session {
	if s == nil {
		return DefaultSession().engine
	}
	return s.engine
}

// Close frees the rows that were kept for the frame, once no other frame refers to them. The garbage collector does
// the same, in its own time, for a frame that is dropped. The frame and its DataFrames cannot be read afterwards.
func (f *Frame) Close() {
	if f != nil {
		f.frame.Close()
	}
}

// Shape returns the numbers of rows and columns.
func (f *Frame) Shape() (rows int64, columns int) { return f.frame.Len(), len(f.frame.Schema()) }

// Schema returns the columns.
func (f *Frame) Schema() (schema Schema) {
	for _, column := range f.frame.Schema() {
		schema = append(schema, Field{column.Name, DataType{t: column.Type}})
	}
	return schema
}

// DataFrame returns the plan that reads the rows in order.
func (f *Frame) DataFrame() DataFrame {
	relation, table := engine.ScanFrame(f.frame)
	return DataFrame{f.session, relation, baggage{attachments: []*engine.Attachment{table}, err: f.frame.Check()}}
}

// Slice returns the rows [top, bottom) of the columns [left, right). Reading it touches only the blocks, or the row
// groups of a file, that it overlaps.
func (f *Frame) Slice(top, bottom int64, left, right int) (*Frame, error) {
	return f.session.frame(f.frame.Slice(frame.Range{Top: top, Bottom: bottom, Left: left, Right: right}))
}

// Select returns the columns that have the given names, in that order.
func (f *Frame) Select(names ...string) (*Frame, error) {
	return f.session.frame(f.frame.Select(names))
}

// Rename returns the frame with a new name for each of its columns.
func (f *Frame) Rename(names ...string) (*Frame, error) {
	return f.session.frame(f.frame.Rename(names))
}

// Assign returns a frame that has values in place of the range that [Frame.Slice] would give, and of the same shape.
// The names and types stay, so values of other types are cast. Those are read now, and one that cannot be is an error.
func (f *Frame) Assign(ctx context.Context, top, bottom int64, left, right int, values *Frame) (*Frame, error) {
	frames, err := f.with(values)
	if err != nil {
		return nil, err
	}
	r := frame.Range{Top: top, Bottom: bottom, Left: left, Right: right}
	return f.session.frame(f.session.runner().Assign(ctx, f.frame, r, frames[1]))
}

// Rbind returns the rows of f and then those of the others, which must have as many columns. Columns match by position,
// keep the names of f, and widen to a type that holds all their values.
func (f *Frame) Rbind(others ...*Frame) (*Frame, error) { return f.bind(frame.Rbind, others) }

// Cbind returns the columns of f and then those of the others, which must have as many rows, and other names.
func (f *Frame) Cbind(others ...*Frame) (*Frame, error) { return f.bind(frame.Cbind, others) }

func (f *Frame) bind(bind func(...*frame.Frame) (*frame.Frame, error), others []*Frame) (*Frame, error) {
	frames, err := f.with(others...)
	if err != nil {
		return nil, err
	}
	return f.session.frame(bind(frames...))
}

func (f *Frame) with(others ...*Frame) ([]*frame.Frame, error) {
	frames := []*frame.Frame{f.frame}
	for _, other := range others {
		if other == nil {
			return nil, errors.New("one of the frames is nil")
		}
		frames = append(frames, other.frame)
	}
	return frames, nil
}

// BytesExchanged returns how many bytes the session has moved between partitions: those that went into the exchanges of
// its plans, and the rows that straddled a block's border when a matrix was made.
func (s *Session) BytesExchanged() int64 { return s.engine.BytesExchanged() }

// ReadSystemDS is the rows of a frame or a matrix in one of Apache SystemDS's formats, as its .mtd sidecar describes it.
// A matrix has the DOUBLE columns C1, C2 and so on.
func ReadSystemDS(path string) DataFrame { return read("read_systemds", nil, []string{path}) }

// SystemDSOptions say how to write a frame or a matrix for Apache SystemDS. The zero value is ready to use.
type SystemDSOptions struct {
	// Format is "binary", "csv" or "text", and for a matrix also "mm" or "libsvm". By default it is what the path's
	// extension says (.csv, .ijv, .mtx or .libsvm), or else binary.
	Format string
	// Mode is ErrorIfExists, the default, or Overwrite.
	Mode WriteMode
}

func (o SystemDSOptions) target(path string) systemds.Target {
	return systemds.Target{Path: path, Format: o.Format, Mode: storage.Mode(o.Mode)}
}

// WriteSystemDS writes the frame as one file, and its .mtd sidecar. Dates, decimals and other types that SystemDS
// lacks become text.
func (f *Frame) WriteSystemDS(ctx context.Context, path string, options SystemDSOptions) error {
	return f.session.runner().WriteFrame(ctx, f.frame, options.target(path))
}

// SparkOptions say how [Frame.WriteSpark] writes. The zero value is ready to use.
type SparkOptions struct {
	// Index puts first SystemDS's column __INDEX, which numbers the rows from 1.
	Index bool
	// PartSize is about how many bytes each part gets: 128 MiB by default.
	PartSize int64
	// Mode is ErrorIfExists, the default, or Overwrite.
	Mode WriteMode
}

// WriteSpark writes the frame as a directory of Parquet parts, with a _manifest.json that lists them in order. Vector
// columns are stored as Spark ML's are.
func (f *Frame) WriteSpark(ctx context.Context, directory string, options SparkOptions) error {
	to := engine.SparkTarget{Path: directory, Mode: storage.Mode(options.Mode), Index: options.Index, PartSize: options.PartSize}
	_, err := f.session.runner().WriteSpark(ctx, f.frame, to)
	return err
}

// ReadSpark returns the frame of a directory of Parquet parts that Spark or [Frame.WriteSpark] wrote. Its rows are in
// the order of the parts or, if there is a column __INDEX, in that column's, which is then dropped.
func (s *Session) ReadSpark(ctx context.Context, directory string) (*Frame, error) {
	return s.frame(s.engine.ReadSpark(ctx, directory, true))
}
