// Package write puts rows in files.
//
// One goroutine takes the rows in order and cuts them into runs, each enough for one part of a file, such as a
// row group. So parts are full however small the splits were. Other goroutines encode the runs, several at a
// time, and each appends its part when the one before it has been appended.
//
// The input of a partitioned write is sorted by the partition columns. Only the last few files are therefore
// ever open, however many partitions there are, and it is the sort that spills.
//
// Nothing can be seen of the files until all are whole and their [storage.Transaction] commits.
package write

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Write puts its input in files, and gives the path, rows and bytes of each, in sorted path order.
type Write struct {
	Target      format.Target
	Names       []string // of the input's columns
	PartitionBy []int    // the places of the columns that name directories, and that the files leave out
}

func (w *Write) String() string {
	text := "Write " + w.Target.String()
	if len(w.PartitionBy) > 0 {
		text += "; partitioned by " + strings.Join(at(w.Names, w.PartitionBy), ", ")
	}
	return text
}

// Flow implements [operator.Operator].
func (w *Write) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		written, err := w.run(ctx, q, inputs[0])
		if err != nil {
			return err
		}
		return (&scan.Values{Rows: written}).Flow(q, output, nil)(ctx, to)
	}
}

func (w *Write) run(ctx context.Context, q *operator.Query, input operator.Input) ([][]types.Value, error) {
	f, _ := formats.Named(w.Target.Format)
	if f.NewEncoder == nil {
		return nil, fmt.Errorf("the format %q cannot be written", w.Target.Format)
	}
	schema := make(types.Schema, len(w.Names))
	for i, name := range w.Names {
		schema[i] = types.Field{Name: name, Type: input.Columns[i].Type}
	}
	encoder, err := f.NewEncoder(at(schema, w.stored()), w.Target.Options)
	if err != nil {
		return nil, w.failure(err)
	}
	client, err := q.Tables.Env.Storage.As(w.Target.Profile)
	if err != nil {
		return nil, w.failure(err)
	}
	transaction, err := client.Begin(ctx, storage.Destination{
		Path: w.Target.Path, OneFile: w.Target.FileSize == 0, Mode: w.Target.Mode,
		PartitionBy: at(w.Names, w.PartitionBy), Extension: cmp.Or(w.Target.Extension, printer.Extension(f, w.Target.Options)), IsData: f.Matches,
	})
	if err != nil {
		return nil, w.failure(err)
	}
	defer transaction.Abort()

	files, err := w.stage(ctx, q, input, encoder, transaction)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		if files, err = w.stageEmpty(f, schema, transaction); err != nil {
			return nil, w.failure(err)
		}
	}
	if err := transaction.Commit(); err != nil {
		return nil, w.failure(err)
	}
	return report(files), w.mark(ctx, client)
}

func (w *Write) mark(ctx context.Context, client *storage.Client) error {
	if w.Target.Marker == "" {
		return nil
	}
	marker, err := client.Create(ctx, w.Target.Marker)
	if err == nil {
		err = marker.Commit()
	}
	if err != nil {
		return fmt.Errorf("the data is written, but not %s: %w", storage.Redact(w.Target.Marker), err)
	}
	return nil
}

// stored returns the places of the columns that the files hold.
func (w *Write) stored() (places []int) {
	for i := range w.Names {
		if !slices.Contains(w.PartitionBy, i) {
			places = append(places, i)
		}
	}
	return places
}

// stage writes the input's rows to files of the transaction.
func (w *Write) stage(ctx context.Context, q *operator.Query, input operator.Input, encoder format.Encoder, transaction *storage.Transaction) ([]*file, error) {
	out, ctx := newOutput(ctx, w, q, encoder, transaction)
	in := newCutter(w, input.Columns, out)
	defer in.release()
	err := q.Link("write", input.Columns).InOrder(ctx, input.Flow, in.push)
	if err == nil {
		err = in.endPartition()
	}
	return out.files, out.wait(err)
}

// stageEmpty writes a file with no rows, so that the table can still be read. There is no directory to hold
// the partition columns, so the file does.
func (w *Write) stageEmpty(f format.Format, schema types.Schema, transaction *storage.Transaction) ([]*file, error) {
	encoder, err := f.NewEncoder(schema, w.Target.Options)
	if err != nil {
		return nil, err
	}
	staged, err := transaction.CreateEmpty()
	if err != nil {
		return nil, err
	}
	empty, err := newFile(staged, encoder)
	if err != nil {
		return nil, err
	}
	return []*file{empty}, empty.close()
}

func (w *Write) failure(err error) error {
	return fmt.Errorf("cannot write %s: %w", storage.Redact(w.Target.Path), err)
}

func report(files []*file) (rows [][]types.Value) {
	for _, f := range files {
		if f.staged.Path != "" {
			rows = append(rows, []types.Value{
				types.StringValue(f.staged.Path), types.IntValue(types.Int64, f.rows), types.IntValue(types.Int64, f.staged.Size),
			})
		}
	}
	slices.SortFunc(rows, func(a, b []types.Value) int { return a[0].Compare(b[0]) })
	return rows
}

// at returns the items in the given places.
func at[T any](items []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = items[place]
	}
	return picked
}
