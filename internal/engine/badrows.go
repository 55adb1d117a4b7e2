package engine

import (
	"context"
	"iter"
	"log/slog"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

type badRowsKey struct{}

// WithBadRows returns a context whose queries, as they end, call report for each file of which they left rows out.
// Other queries log a warning.
func WithBadRows(ctx context.Context, report func(format.Skipped)) context.Context {
	return context.WithValue(ctx, badRowsKey{}, report)
}

// settling returns batches, after which it writes the query's rejects files and reports its bad rows. A query that
// fails does neither. One that is abandoned does both, for the rows that it got to.
func (q *query) settling(batches iter.Seq2[*vector.Batch, error]) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		ctx, env := q.env.Context, q.env.Tables.Env
		defer env.BadRows.Release()
		wanted := true
		for batch, err := range batches {
			if err != nil {
				yield(nil, redact(err))
				return
			}
			if wanted = yield(batch, nil); !wanted {
				break
			}
		}
		reportSkipped(ctx, env.BadRows.Skipped())
		switch err := env.BadRows.Save(ctx, env.Storage); {
		case err == nil:
		case wanted:
			yield(nil, err)
		default:
			slog.ErrorContext(ctx, "tailrace: "+err.Error())
		}
	}
}

func reportSkipped(ctx context.Context, files []format.Skipped) {
	report, _ := ctx.Value(badRowsKey{}).(func(format.Skipped))
	for _, file := range files {
		switch {
		case report != nil:
			report(file)
		case file.Nulled:
			slog.WarnContext(ctx, "tailrace: made values NULL", "rows", file.Rows, "first", file.First.String())
		default:
			slog.WarnContext(ctx, "tailrace: skipped bad rows", "rows", file.Rows, "first", file.First.String())
		}
	}
}

// redact returns err without the secrets of any URL in its message.
func redact(err error) error {
	if err == nil || storage.Redact(err.Error()) == err.Error() {
		return err
	}
	return redactedError{err}
}

type redactedError struct{ cause error }

func (e redactedError) Error() string { return storage.Redact(e.cause.Error()) }

func (e redactedError) Unwrap() error { return e.cause }
