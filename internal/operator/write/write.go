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
//
// A write with a [storage.Checkpoint] runs the whole flow beneath it once for each split, several at a time, and
// records each split's files as it ends. A waiting stage can then number its batches as it likes, and a split that
// gives no rows still finishes.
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
	Names       []string   // of the input's columns
	PartitionBy []int      // the places of the columns that name directories, and that the files leave out
	Resumable   *Resumable `json:",omitempty"` // set if the target has a checkpoint
}

func (w *Write) String() string {
	text := "Write " + w.Target.String()
	if len(w.PartitionBy) > 0 {
		text += "; partitioned by " + strings.Join(at(w.Names, w.PartitionBy), ", ")
	}
	if w.Target.Checkpoint != "" {
		text += "; checkpoint: " + storage.Redact(w.Target.Checkpoint)
	}
	return text
}

// Flow implements [operator.Operator].
func (w *Write) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		writing, err := w.prepare(q, inputs[0])
		if err != nil {
			return w.failure(err)
		}
		files, err := writing.carryOut(ctx)
		if err != nil {
			return err
		}
		return (&scan.Values{Rows: files}).Flow(q, output, nil)(ctx, to)
	}
}

func (w *writing) carryOut(ctx context.Context) ([][]types.Value, error) {
	run := w.run
	if w.Resumable != nil {
		run = w.resume
	}
	files, err := run(ctx)
	if err == nil {
		err = w.mark(ctx, w.client)
	}
	return report(files), err
}

// writing is one run of a write.
type writing struct {
	*Write
	query   *operator.Query
	input   operator.Input
	format  format.Format
	schema  types.Schema
	encoder format.Encoder
	client  *storage.Client
	parts   Parts // if the rows are on a cluster
	sharers int   // how many outputs share the memory limit
}

func (w *Write) prepare(q *operator.Query, input operator.Input) (_ *writing, err error) {
	r := &writing{Write: w, query: q, input: input, sharers: 1}
	if r.format, _ = formats.Named(w.Target.Format); r.format.NewEncoder == nil {
		return nil, fmt.Errorf("the format %q cannot be written", w.Target.Format)
	}
	for i, name := range w.Names {
		r.schema = append(r.schema, types.Field{Name: name, Type: input.Columns[i].Type})
	}
	if r.encoder, err = r.format.NewEncoder(at(r.schema, w.stored()), w.Target.Options); err != nil {
		return nil, err
	}
	r.client, err = q.Tables.Env.Storage.As(w.Target.Profile)
	return r, err
}

func (w *writing) destination() storage.Destination {
	return storage.Destination{
		Path: w.Target.Path, OneFile: w.Target.FileSize == 0, Mode: w.Target.Mode, PartitionBy: at(w.Names, w.PartitionBy),
		Extension: cmp.Or(w.Target.Extension, printer.Extension(w.format, w.Target.Options)), IsData: w.format.Matches,
	}
}

func (w *writing) run(ctx context.Context) ([]storage.Written, error) {
	transaction, err := w.client.Begin(ctx, w.destination())
	if err != nil {
		return nil, w.failure(err)
	}
	defer transaction.Abort()
	if w.parts != nil {
		err = w.adoptParts(transaction)
	} else {
		err = w.stage(ctx, transaction)
	}
	if err != nil {
		return nil, err
	}
	if transaction.IsEmpty() {
		err = w.stageEmpty(transaction)
	}
	if err == nil {
		err = transaction.Commit()
	}
	return transaction.Written(), w.failure(err)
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
func (w *writing) stage(ctx context.Context, transaction *storage.Transaction) error {
	out, ctx := newOutput(ctx, w, transaction)
	in := newCutter(w.Write, w.input.Columns, out)
	defer in.release()
	err := w.query.Link("write", w.input.Columns).InOrder(ctx, w.input.Flow, in.push)
	if err == nil {
		err = in.endPartition()
	}
	return out.wait(err)
}

// stageEmpty writes a file with no rows, so that the table can still be read. There is no directory to hold
// the partition columns, so the file does.
func (w *writing) stageEmpty(transaction *storage.Transaction) error {
	encoder, err := w.format.NewEncoder(w.schema, w.Target.Options)
	if err != nil {
		return err
	}
	staged, err := transaction.CreateEmpty()
	if err != nil {
		return err
	}
	empty, err := newFile(staged, encoder)
	if err != nil {
		return err
	}
	return empty.close()
}

// failure names the target in an error, if there is one.
func (w *Write) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", storage.Redact(w.Target.Path), err)
}

func report(files []storage.Written) (rows [][]types.Value) {
	for _, f := range files {
		rows = append(rows, []types.Value{types.StringValue(f.Path), types.IntValue(types.Int64, f.Rows), types.IntValue(types.Int64, f.Size)})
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
