package server

import (
	"iter"
	"sync"
	"time"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// A message of rows goes when it is large enough to make Python's cost for it small, or when its first row has
// waited for linger.
const (
	messageBytes = 1 << 20
	messageRows  = 1 << 17
	linger       = 5 * time.Millisecond
)

// sendRows sends batches to the client.
func (c *call) sendRows(schema types.Schema, batches iter.Seq2[*vector.Batch, error]) error {
	for _, err := range c.sending(schema, batches) {
		if err != nil {
			return err
		}
	}
	return nil
}

// sending returns batches, and sends each to the client as it passes.
func (c *call) sending(schema types.Schema, batches iter.Seq2[*vector.Batch, error]) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		out := &outbox{conn: c.conn, rows: wire.NewEncoder(schema)}
		out.timer = time.AfterFunc(linger, func() { _ = out.flush() }) // the next step returns its error
		defer out.timer.Stop()
		for batch, err := range batches {
			if err == nil {
				err = out.add(batch)
			}
			if err != nil {
				_ = out.flush() // the rows before an error are wanted too
			}
			if !yield(batch, err) || err != nil {
				return
			}
		}
		if err := out.flush(); err != nil {
			yield(nil, err)
		}
	}
}

// outbox gathers batches into messages.
type outbox struct {
	conn  *wire.Conn
	timer *time.Timer
	parts vector.Narrower

	mu   sync.Mutex
	rows *wire.Encoder
	err  error
}

// add takes a batch in parts if it is far larger than a message, as it is when its rows share one long value.
func (o *outbox) add(batch *vector.Batch) error {
	if batch.Size(0, batch.Len) <= 2*vector.BatchBytes {
		return o.addPart(batch)
	}
	for from, rows := 0, vector.RowsWithin(batch.Len, batch.MaxRowSize()); from < batch.Len; from += rows {
		if err := o.addPart(o.parts.Narrow(batch, vector.Sequence(from, min(from+rows, batch.Len)))); err != nil {
			return err
		}
	}
	return nil
}

func (o *outbox) addPart(batch *vector.Batch) error {
	o.mu.Lock()
	if o.rows.Len() == 0 {
		o.timer.Reset(linger)
	}
	if o.err == nil {
		o.err = o.rows.Append(batch)
	}
	due := o.err != nil || o.rows.Size() >= messageBytes || o.rows.Len() >= messageRows
	if o.mu.Unlock(); due {
		return o.flush()
	}
	return nil
}

func (o *outbox) flush() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil && o.rows.Len() > 0 {
		o.err = o.rows.Send(o.conn, map[string]bool{"rows": true})
	}
	return o.err
}
