package tailrace

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// NewFunc returns a function that is called for one row at a time. Fn is any Go function whose parameters and
// result have types that the package's documentation lists. It may be variadic, take the query's context first,
// and return an error last:
//
//	func(name string) string
//	func(ctx context.Context, url string, retries *int) ([]byte, error)
//
// Where an argument is NULL and its parameter cannot hold that, the result is NULL and fn is not called.
func NewFunc(name string, fn any, options ...FuncOption) *Func {
	s, err := newSignature(fn)
	f := &Func{baggage: baggage{err: err}}
	return f.define(name, options, func(args []types.Type) (function.Bound, error) {
		params, err := s.bind(args)
		if err != nil {
			return function.Bound{}, err
		}
		call := &scalarCall{f, s, params}
		bound := function.Bound{Result: s.result.t, NewKernel: func(ctx context.Context) function.Kernel {
			return func(result *vector.Vector, args []*vector.Vector) error { return f.blame(call.run(ctx, result, args)) }
		}}
		bound.Strict = !slices.ContainsFunc(params, func(p parameter) bool { return holdsNull(p.goType) })
		return bound, nil
	})
}

// signature is what reflection tells of a Go function.
type signature struct {
	fn           reflect.Value
	takesContext bool
	params       []reflect.Type // after the context; a variadic one is its element's type
	result       encoder
}

func newSignature(fn any) (*signature, error) {
	s := &signature{fn: reflect.ValueOf(fn)}
	if s.fn.Kind() != reflect.Func || s.fn.IsNil() {
		return nil, fmt.Errorf("expected a Go function that is not nil, but got %T", fn)
	}
	t := s.fn.Type()
	if t.NumOut() != 1 && (t.NumOut() != 2 || t.Out(1) != reflect.TypeFor[error]()) {
		return nil, fmt.Errorf("it must return a value, or a value and an error, but is %s", t)
	}
	s.params = slices.Collect(t.Ins())
	if len(s.params) > 0 && s.params[0] == reflect.TypeFor[context.Context]() {
		s.takesContext, s.params = true, s.params[1:]
	}
	if last := len(s.params) - 1; t.IsVariadic() {
		s.params[last] = s.params[last].Elem()
	}
	var err error
	if s.result, err = newEncoder(t.Out(0)); err != nil {
		return nil, fmt.Errorf("its result: %w", err)
	}
	return s, nil
}

// parameter is how one argument reaches the Go function.
type parameter struct {
	goType reflect.Type
	decode decoder
}

func (s *signature) bind(args []types.Type) ([]parameter, error) {
	if variadic := s.fn.Type().IsVariadic(); len(args) != len(s.params) && (!variadic || len(args) < len(s.params)-1) {
		return nil, fmt.Errorf("%d arguments do not suit a %s", len(args), s.fn.Type())
	}
	params := make([]parameter, len(args))
	for i, t := range args {
		goType := s.params[min(i, len(s.params)-1)]
		decode, err := newDecoder(t, goType)
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		params[i] = parameter{goType, decode}
	}
	return params, nil
}

// scalarCall is a Go function bound to the types of its arguments.
type scalarCall struct {
	*Func
	*signature
	params []parameter
}

// scalarBatch is the rows of one batch, which workers claim one at a time so that slow calls overlap.
type scalarBatch struct {
	args    []*vector.Vector
	rows    int64
	claimed atomic.Int64

	writing sync.Mutex
	result  *vector.Vector
}

func (c *scalarCall) run(query context.Context, result *vector.Vector, args []*vector.Vector) error {
	ctx, cancel := context.WithCancel(query)
	defer cancel()
	batch := &scalarBatch{args: args, rows: int64(result.Len), result: result}
	done := make(chan error, min(max(c.concurrency, 1), result.Len))
	workers := c.hire(ctx, batch, done)
	var failure error
	for range workers {
		if err := <-done; err != nil && failure == nil {
			failure = err
			cancel()
		}
	}
	return cmp.Or(failure, query.Err())
}

// hire starts up to cap(done) workers, for as long as there are rows to claim, and returns how many it started.
// Batches take turns, so that the slots finish the oldest batch soon and do not crawl through many at once.
func (c *scalarCall) hire(ctx context.Context, batch *scalarBatch, done chan<- error) (workers int) {
	hiring, stopHiring := context.WithCancel(ctx)
	defer stopHiring()
	if c.turn != nil {
		if c.turn.Acquire(ctx, 1) != nil {
			return 0
		}
		defer c.turn.Release(1)
	}
	work := func() error {
		defer stopHiring()
		return c.work(ctx, batch)
	}
	for workers < cap(done) && hiring.Err() == nil && c.start(hiring, done, work) == nil {
		workers++
	}
	return workers
}

func (c *scalarCall) work(ctx context.Context, batch *scalarBatch) error {
	defer batch.claimed.Store(batch.rows) // when one worker fails, the others take no more rows
	var in []reflect.Value
	if c.takesContext {
		in = append(in, reflect.ValueOf(ctx))
	}
	for _, p := range c.params {
		in = append(in, reflect.New(p.goType).Elem())
	}
	for {
		row := batch.claimed.Add(1) - 1
		if row >= batch.rows {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		out, err := c.call(in, batch.args, int(row))
		if err == nil {
			err = batch.write(c.result, int(row), out)
		}
		if err != nil {
			return err
		}
	}
}

// call returns the function's result for a row, or the zero Value if a NULL keeps it from being called.
func (c *scalarCall) call(in []reflect.Value, args []*vector.Vector, row int) (reflect.Value, error) {
	for i, p := range c.params {
		if !holdsNull(p.goType) && args[i].IsNull(row) {
			return reflect.Value{}, nil
		}
	}
	for i, target := range in[len(in)-len(args):] {
		if err := c.params[i].decode(target, args[i], row); err != nil {
			return reflect.Value{}, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	out := c.fn.Call(in)
	if len(out) == 2 && !out[1].IsNil() {
		return reflect.Value{}, out[1].Interface().(error)
	}
	return out[0], nil
}

func (b *scalarBatch) write(e encoder, row int, value reflect.Value) error {
	b.writing.Lock()
	defer b.writing.Unlock()
	if !value.IsValid() {
		b.result.SetNull(row)
	} else if err := e.encode(b.result, row, value); err != nil {
		return fmt.Errorf("its result: %w", err)
	}
	return nil
}
