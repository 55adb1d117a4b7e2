package tailrace

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/semaphore"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/arrowconv"
)

// Func is a Go function that queries can call: through [Func.Call], or by name after [Session.RegisterFunc].
//
// It runs at most once per row, never for a branch that a row does not take, and after every filter and limit
// that can go first. Under a limit that cannot go first, it may run a few batches of rows ahead for each call
// that its [Concurrency] allows. Results are not kept, so each run of a DataFrame calls it anew, as does each
// use of one within a plan.
//
// It runs in a stage of its own, so it may block while the rest of the query goes on. It is called from several
// goroutines at once, unless its Concurrency is 1. Its error or panic fails the query.
type Func struct {
	scalar     function.Scalar
	uniqueName string
	baggage

	volatile    bool
	concurrency int
	// These are nil if the threads set the number of calls.
	slots *semaphore.Weighted // one for each call that may be running
	turn  *semaphore.Weighted // held by the batch that gets the next free slots
}

// FuncOption changes how a [Func] is run.
type FuncOption func(*Func)

// maxConcurrency is more than a service would take from one client. Each call may hold a batch.
const maxConcurrency = 4096

// Concurrency lets up to n calls run at once, counted over all queries. Raise it for a function that mostly
// waits. The default is one for each thread of each query.
func Concurrency(n int) FuncOption {
	return func(f *Func) {
		if n < 1 || n > maxConcurrency {
			f.fail(fmt.Errorf("its concurrency must be from 1 to %d, but is %d", maxConcurrency, n))
		}
		f.concurrency, f.slots, f.turn = n, semaphore.NewWeighted(int64(n)), semaphore.NewWeighted(1)
	}
}

// Volatile says that equal arguments may give different results, or that calls have effects. Without it, rows
// with equal arguments may share one call.
func Volatile() FuncOption { return func(f *Func) { f.volatile = true } }

// define finishes a Func. Bind need only give the result's type, the kernel, and whether the call is strict.
func (f *Func) define(name string, options []FuncOption, bind func(args []types.Type) (function.Bound, error)) *Func {
	if name == "" {
		f.fail(errors.New("it needs a name"))
	}
	for _, option := range options {
		option(f)
	}
	if f.err != nil {
		f.err = fmt.Errorf("function %q: %w", name, f.err)
	}
	f.scalar = function.Scalar{Name: name, Foreign: onWorkers(f, name), Bind: func(args []function.Arg) (function.Bound, error) {
		argTypes := make([]types.Type, len(args))
		for i, arg := range args {
			argTypes[i] = arg.Type
		}
		bound, err := bind(argTypes)
		bound.Args, bound.Concurrency = argTypes, f.concurrency
		bound.CanFail, bound.Expensive, bound.Waits, bound.Volatile = true, true, true, f.volatile
		return bound, err
	}}
	uniqueName, attachment := engine.AttachFunction(f.scalar)
	f.uniqueName, f.attachments = uniqueName, []*engine.Attachment{attachment}
	return f
}

// Call is a call of f, which need not be registered. It names its column after the function.
func (f *Func) Call(args ...any) Expr {
	call := Call(f.uniqueName, args...)
	call.add(f.baggage)
	call.alias = f.scalar.Name
	return call
}

// start waits for a free slot, and then runs work on a goroutine of its own, which is the only way to outlast
// runtime.Goexit. Unless start fails, exactly one outcome is sent to done.
func (f *Func) start(ctx context.Context, done chan<- error, work func() error) error {
	if f.slots != nil {
		if err := f.slots.Acquire(ctx, 1); err != nil {
			return err
		}
	}
	go func() {
		err := errors.New("it called runtime.Goexit")
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v\n\n%s", p, debug.Stack())
			}
			if f.slots != nil {
				f.slots.Release(1)
			}
			done <- err
		}()
		err = work()
	}()
	return nil
}

// blame says that an error is the function's.
func (f *Func) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("function %q: %w", f.scalar.Name, err)
}

// NewBatchFunc returns a function that is called for many rows at once. The columns of args are its arguments,
// NULLs included; it may keep them, and need not release them. It returns an array of the given type, or of that
// type's storage if it is an extension, with a value for each row. The engine releases that array.
func NewBatchFunc(
	name string, result DataType, fn func(ctx context.Context, args arrow.RecordBatch) (arrow.Array, error), options ...FuncOption,
) *Func {
	f := &Func{baggage: baggage{err: result.err}}
	if fn == nil {
		f.fail(errors.New("it is nil"))
	}
	return f.define(name, options, func(args []types.Type) (function.Bound, error) {
		columns := make(types.Schema, len(args))
		for i, t := range args {
			columns[i] = types.Field{Name: fmt.Sprint("arg", i+1), Type: t}
		}
		call := batchCall{f, fn, arrowconv.SchemaToArrow(columns)}
		return function.Bound{Result: result.t, NewKernel: func(ctx context.Context) function.Kernel {
			return func(result *vector.Vector, args []*vector.Vector) error { return f.blame(call.run(ctx, result, args)) }
		}}, nil
	})
}

// batchCall is a batch function bound to the types of its arguments.
type batchCall struct {
	*Func
	fn     func(context.Context, arrow.RecordBatch) (arrow.Array, error)
	schema *arrow.Schema
}

func (c batchCall) run(ctx context.Context, result *vector.Vector, args []*vector.Vector) error {
	batch := &vector.Batch{Len: result.Len}
	for _, arg := range args {
		column := *arg // a constant need not know how many rows it stands for
		column.Len = result.Len
		batch.Columns = append(batch.Columns, &column)
	}
	record, err := arrowconv.ToArrow(c.schema, batch)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	err = c.start(ctx, done, func() error {
		values, err := c.fn(ctx, record)
		if err != nil {
			return err
		}
		return takeArray(result, values)
	})
	if err != nil {
		return err
	}
	return <-done
}

// takeArray checks what a batch function returned, copies it to result, and releases it.
func takeArray(result *vector.Vector, values arrow.Array) error {
	if values == nil {
		return errors.New("it returned neither an array nor an error")
	}
	defer values.Release()
	if t := TypeOfArrow(values.DataType()); !t.Equal(DataType{t: result.Type}) && !t.Equal(DataType{t: result.Type.Storage()}) {
		return fmt.Errorf("it was declared to return %s, but returned %s (the Arrow type %s)", result.Type, t, values.DataType())
	}
	if values.Len() != result.Len {
		return fmt.Errorf("it was given %d rows, but returned %d", result.Len, values.Len())
	}
	converted, err := arrowconv.VectorFromArrow(result.Type, values)
	if err != nil {
		return err
	}
	result.Gather(converted, vector.Sequence(0, converted.Len))
	return nil
}
