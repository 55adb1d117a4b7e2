package pyworker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

func (s *Setting) lookup(name string) (string, bool) {
	if s != nil {
		for _, entry := range s.Env {
			if value, ok := bytes.CutPrefix(entry, []byte(name+"=")); ok {
				return string(value), true
			}
		}
	}
	return "", false
}

// env returns the user's environment with the worker's own variables after it, where they take precedence.
func (w *worker) env(s *Setting) [][]byte {
	env := slices.Clone(s.Env)
	if w.gpus != nil {
		env = append(env, []byte(visibleDevices+"="+strings.Join(w.gpus, ",")))
	}
	// Native libraries would otherwise start a thread for each core in every worker.
	if _, ok := s.lookup("OMP_NUM_THREADS"); !ok {
		env = append(env, []byte("OMP_NUM_THREADS="+strconv.Itoa(w.threads)))
	}
	return env
}

// firstEnv returns the environment in which the worker starts, and finds the same packages as its user.
func (w *worker) firstEnv() (env []string) {
	for _, entry := range w.env(w.born) {
		env = append(env, string(entry))
	}
	return append(env, "PYTHONPATH="+string(bytes.Join(w.born.Path, []byte{os.PathListSeparator})))
}

// send writes a call, after whatever the worker lacks for it.
func (w *worker) send(f *Function, setting *Setting, header map[string]any, body []byte) (err error) {
	w.sending.Lock()
	defer w.sending.Unlock()
	if w.setting != setting {
		own := *setting
		w.setting, own.Env = setting, w.env(setting)
		err = w.conn.Send(map[string]any{"setting": own}, nil)
	}
	if crew := f.crew; !w.knows[crew.id] {
		w.knows[crew.id] = true
		err = errors.Join(err, w.conn.Send(map[string]any{"owner": crew.id, "coroutines": f.coroutines()}, crew.Code))
	}
	if !w.knows[f.id] {
		w.knows[f.id] = true
		err = errors.Join(err, w.conn.Send(map[string]any{"function": f.id, "of": f.crew.id}, f.Code))
	}
	return errors.Join(err, w.conn.Send(header, body))
}

func (w *worker) forget(id int64) {
	w.sending.Lock()
	defer w.sending.Unlock()
	if w.knows[id] {
		delete(w.knows, id)
		_ = w.conn.Send(map[string]int64{"forget": id}, nil) // a worker that has gone has forgotten
	}
}

// run has a worker take rows through one step of the function, and returns the given number of results.
func (f *Function) run(ctx context.Context, step string, rows *vector.Batch, result types.Type, results int) (*vector.Vector, reply, error) {
	schema := make(types.Schema, len(rows.Columns))
	for i, column := range rows.Columns {
		schema[i] = types.Field{Name: fmt.Sprint("arg", i+1), Type: column.Type}
	}
	body, err := wire.Encode(schema, rows)
	var r reply
	if err == nil {
		r, err = f.retrying(ctx, map[string]any{"step": step, "of": f.id, "async": f.Async, "rows": rows.Len}, body)
	}
	var values *vector.Vector
	if err == nil {
		values, err = r.values(result, results)
	}
	if ctx.Err() != nil {
		return nil, r, ctx.Err()
	} else if err != nil {
		return nil, r, fmt.Errorf("function %q: %w", f.Name, err)
	}
	return values, r, nil
}

func (r reply) values(t types.Type, rows int) (*vector.Vector, error) {
	if r.Raised != "" {
		return nil, &wire.Error{Kind: "raised", Payload: r.Payload, Err: errors.New(r.Raised)}
	}
	schema, batches, err := wire.Decode(r.body)
	if err != nil {
		return nil, err
	}
	if len(schema) != 1 || !schema[0].Type.Equal(t) {
		return nil, fmt.Errorf("internal error: it gave %v in place of %s", schema, t)
	}
	values := vector.New(t)
	if len(batches) == 1 {
		values = batches[0].Columns[0]
	} else {
		for _, batch := range batches {
			values.Append(batch.Columns[0], 0, batch.Len)
		}
	}
	if values.Len != rows {
		return nil, fmt.Errorf("internal error: it gave %d rows in place of %d", values.Len, rows)
	}
	return values, nil
}

// retrying makes a call, again if its worker dies and the user allows that. A worker that was dead before it got to
// the call, as when it was killed while idle, costs no retry.
func (f *Function) retrying(ctx context.Context, header map[string]any, body []byte) (reply, error) {
	for retries := f.Retries; ; {
		w, setting, err := f.crew.acquire(ctx, f.Async)
		if err != nil {
			return reply{}, err
		}
		var r reply
		var first bool
		done := make(chan struct{})
		// The query need not wait for a call that it no longer wants.
		f.crew.pool.running.Go(func() {
			defer close(done)
			r, err = w.ask(ctx, func(id int64) error {
				header["call"], first = id, id == 1
				return w.send(f, setting, header, body)
			})
			f.crew.release(w, err == nil)
		})
		select {
		case <-done:
		case <-ctx.Done():
			return reply{}, ctx.Err()
		}
		death, ok := errors.AsType[died](err)
		if ok && (death.started || first) {
			retries--
		}
		if !ok || retries < 0 {
			return r, err
		}
	}
}
