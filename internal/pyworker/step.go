package pyworker

import (
	"context"
	"errors"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// step has workers take rows through one step of a function. It is for one goroutine, and of no use after an error.
type step struct {
	*Function
	name    string
	encoder *wire.Encoder
	decoder *wire.Decoder
	// borrows says that nothing changes the rows after a call is cancelled, when they may still be on their way.
	borrows bool
}

func (f *Function) newStep(name string, args []types.Type, result types.Type) *step {
	columns := make(types.Schema, len(args))
	for i, t := range args {
		columns[i] = types.Field{Name: fmt.Sprint("arg", i+1), Type: t}
	}
	return &step{Function: f, name: name, encoder: wire.NewEncoder(columns), decoder: wire.NewDecoder(types.Schema{{Name: "result", Type: result}})}
}

// run makes result the given number of values, and returns the rows that became NULL.
func (s *step) run(ctx context.Context, rows *vector.Batch, result *vector.Vector, results int) ([]function.BadValue, error) {
	r, err := s.retrying(ctx, rows)
	if err == nil && r.Raised != "" {
		err = &wire.Error{Kind: "raised", Payload: r.Payload, Err: errors.New(r.Raised)}
	}
	if result.Reset(0); err == nil {
		err = s.decoder.Each(r.body, func(b *vector.Batch) error {
			result.Append(b.Columns[0], 0, b.Len)
			return nil
		})
		r.from.Recycle(r.body)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("function %q: %w", s.Name, err)
	case result.Len != results:
		return nil, fmt.Errorf("internal error: function %q gave %d values in place of %d", s.Name, result.Len, results)
	}
	return r.Bad, nil
}

// retrying makes a call, again if its worker dies and the user allows that. A worker that was dead before it got to
// the call, as when it was killed while idle, costs no retry.
func (s *step) retrying(ctx context.Context, rows *vector.Batch) (reply, error) {
	add := s.encoder.Append
	if s.borrows {
		add = s.encoder.Borrow
	}
	for retries := s.Retries; ; {
		if err := add(rows); err != nil {
			return reply{}, err
		}
		w, setting, err := s.crew.acquire(ctx, s.Async)
		if err != nil {
			return reply{}, err
		}
		var r reply
		var isFirst bool
		header, done := map[string]any{"step": s.name, "of": s.id, "async": s.Async, "rows": rows.Len}, make(chan struct{})
		// The query need not wait for a call that it no longer wants.
		s.crew.pool.running.Go(func() {
			defer close(done)
			r, err = w.ask(ctx, func(id int64) error {
				header["call"], isFirst = id, id == 1
				return w.send(s.Function, setting, header, s.encoder)
			})
			s.crew.release(w, err == nil)
		})
		select {
		case <-done:
		case <-ctx.Done():
			return reply{}, ctx.Err()
		}
		death, ok := errors.AsType[died](err)
		if ok && (death.started || isFirst) {
			retries--
		}
		if !ok || retries < 0 {
			return r, err
		}
	}
}
