package write

import (
	"context"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Part is one task's share of a write to a directory on a cluster. It stages files and gives a row for each, which
// [Write.Commit] takes. With a checkpoint it records its splits there, and gives nothing.
type Part struct {
	Write  *Write
	Share  string // names the transaction, or the checkpoint's job
	Splits []int  // with a checkpoint, those that are to be done
}

// PartTypes is the columns that a [Part] gives: the fields of a [storage.PartFile].
var PartTypes = []types.Type{types.String, types.String, types.Int64, types.Int64}

func (p *Part) String() string { return p.Write.String() + "; staged for the driver to commit" }

// Flow implements [operator.Operator].
func (p *Part) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		w, err := p.Write.prepare(q, inputs[0])
		if err != nil {
			return p.Write.failure(err)
		}
		if w.Resumable != nil {
			return p.record(ctx, w)
		}
		transaction, err := w.client.BeginPart(ctx, w.destination(), p.Share)
		if err != nil {
			return w.failure(err)
		}
		defer transaction.Abort()
		if err := w.stage(ctx, transaction); err != nil {
			return err
		}
		var files scan.Values
		for _, f := range transaction.HandOver() {
			files.Rows = append(files.Rows, []types.Value{
				types.StringValue(f.Name), types.StringValue(f.Partition), types.IntValue(types.Int64, f.Rows), types.IntValue(types.Int64, f.Size),
			})
		}
		return files.Flow(q, output, nil)(ctx, to)
	}
}

func (p *Part) record(ctx context.Context, w *writing) error {
	j, err := w.openJob(ctx)
	if err != nil {
		return err
	}
	if j.checkpoint.ID != p.Share {
		return w.failure(fmt.Errorf("the workers' %s is not the driver's: keep the checkpoint on a disk that all nodes share, or in S3", storage.Redact(w.Target.Checkpoint)))
	}
	return j.runAll(ctx, p.Splits)
}

// InParts reports whether the write can be done in parts, which it can unless there is to be one file.
func (w *Write) InParts() bool { return w.Target.FileSize > 0 }

// Parts runs a part on each task, and pushes what they give, in order, once all have ended.
type Parts func(part *Part, push pipeline.Push) error

// Commit carries out a write to a directory whose rows, of the given columns, are on a cluster. It returns the rows
// that the operator would give.
func (w *Write) Commit(ctx context.Context, q *operator.Query, columns []expr.Column, parts Parts) ([][]types.Value, error) {
	writing, err := w.prepare(q, operator.Input{Columns: columns})
	if err != nil {
		return nil, w.failure(err)
	}
	writing.parts = parts
	return writing.carryOut(ctx)
}

func (w *writing) adoptParts(transaction *storage.Transaction) error {
	err := w.parts(&Part{Write: w.Write, Share: transaction.Share()}, func(b *vector.Batch) error {
		for row := range b.Len {
			field := func(i int) types.Value { return b.Columns[i].Value(row) }
			transaction.Adopt(storage.PartFile{Name: field(0).String(), Partition: field(1).String(), Rows: field(2).Int(), Size: field(3).Int()})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.failure(transaction.CheckParts())
}
