package pyworker

import (
	"cmp"
	"context"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	// mostRows is where the cost of a call is lost in that of Python's quickest function of a row.
	mostRows = 16 << 10
	// leastBatch spares a batch function single rows, and mostBatch is the same for a function in NumPy.
	leastBatch, mostBatch = 16, 256 << 10
	// The coroutines of an async function, unless the user sets them. Each of a batch function's holds its batch.
	rowCoroutines, batchCoroutines = 64, 16
	// asyncBatches is how many batches of rows are in flight, so that one slow row leaves no coroutine idle.
	asyncBatches = 4
)

// Function is a [Definition] in a pool.
type Function struct {
	Definition
	crew *Crew
	id   int64
}

// Define returns a function of the crew's owner.
func (c *Crew) Define(d Definition) *Function {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	if d.Kind == Groups {
		d.Result.Type = types.List(d.Result.Type)
	}
	c.holders++
	c.pool.lastID++
	return &Function{d, c, c.pool.lastID}
}

// Drop has the workers forget the function.
func (f *Function) Drop() {
	f.crew.pool.mu.Lock()
	defer f.crew.pool.mu.Unlock()
	f.crew.pool.forget(f.id)
	f.crew.letGo()
}

func (f *Function) coroutines() int { return cmp.Or(f.crew.Concurrency, rowCoroutines) }

// stage returns how many batches to have in flight, and of what size.
func (f *Function) stage() (concurrency int, batching function.Batching) {
	batching = function.Batching{Least: 1, Most: mostRows}
	if f.Kind == Batches {
		batching = function.Batching{Least: cmp.Or(f.BatchSize, leastBatch), Most: cmp.Or(f.BatchSize, mostBatch), Overhead: true}
	}
	switch {
	case !f.Async:
		return f.crew.size(), batching
	case f.Kind == Batches:
		return cmp.Or(f.crew.Concurrency, batchCoroutines), batching
	default:
		batching.Least = min(mostRows/2, (2*f.coroutines()+asyncBatches-1)/asyncBatches)
		return asyncBatches, batching
	}
}

func typesOf(args []function.Arg) []types.Type {
	all := make([]types.Type, len(args))
	for i, arg := range args {
		all[i] = arg.Type
	}
	return all
}

// Scalar returns the declaration of a function that is no [Aggregate]. It takes any arguments, NULLs included.
func (f *Function) Scalar() function.Scalar {
	return function.Scalar{Name: f.Name, Digest: f.Digest, Foreign: f.foreign(), Bind: func(args []function.Arg) (function.Bound, error) {
		bound := function.Bound{
			Args: typesOf(args), Result: f.Result.Type,
			Properties: function.Properties{CanFail: true, Expensive: true, Waits: true},
		}
		bound.NewKernel = func(ctx context.Context) function.Kernel { return f.newKernel(ctx, bound.Args) }
		bound.Concurrency, bound.Batching = f.stage()
		return bound, nil
	}}
}

func (f *Function) newKernel(ctx context.Context, args []types.Type) function.Kernel {
	step, badValues := f.newStep(string(f.Kind), args, f.Result.Type), function.BadValuesOf(ctx)
	step.borrows = true // the rows are its stage's own copy
	if f.Nulls && badValues != nil {
		badValues.Expect(f.Rejects)
	}
	run := func(rows *vector.Batch, result *vector.Vector) error {
		bad, err := step.run(ctx, rows, result, rows.Len)
		for i := 0; i < len(bad) && err == nil && badValues != nil; i++ {
			bad[i].Function = f.Name
			err = badValues.Null(bad[i], f.Rejects)
		}
		return err
	}
	return func(result *vector.Vector, args []*vector.Vector) error {
		rows := &vector.Batch{Len: result.Len}
		for _, arg := range args {
			column := *arg // a constant need not know how many rows it stands for
			column.Len = rows.Len
			rows.Columns = append(rows.Columns, &column)
		}
		if f.BatchSize == 0 || rows.Len <= f.BatchSize {
			return run(rows, result)
		}
		// A stage bounds its rows, but not the elements of their lists, which a lambda passes here.
		part, results := &vector.Batch{}, vector.New(f.Result.Type)
		result.Reset(0)
		for from := 0; from < rows.Len; from += f.BatchSize {
			if err := run(part.Slice(rows, from, min(from+f.BatchSize, rows.Len)), results); err != nil {
				return err
			}
			result.Append(results, 0, results.Len)
		}
		return nil
	}
}
