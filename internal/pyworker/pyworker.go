// Package pyworker runs Python functions in processes that the engine starts and owns.
//
// A [Definition] and a [Setting] are plain data, so any engine with a Python to start can run the function. To the
// rest of the engine it is an ordinary scalar function that waits, or an aggregate with states to merge.
//
// A [Pool] holds the workers. Plain functions share theirs, which stay a while between queries. A class's instance,
// and a function that needs GPUs, has a crew of its own until it is dropped. A worker has one call at a time, or
// any number of one owner's async calls.
//
// A worker is `python -m tailrace.udf._worker`, and speaks package wire on its standard input and output. It is sent
// {"setting"}, {"owner"} and {"function"} when it lacks them, {"forget"} when they are dropped, and {"call": id,
// "step"} with rows. It answers a call with {"started"}, and then with {"done"} and rows, or {"raised"}. It may send
// a {"notice"} at any time, for [wire.Notify]. It exits when its input ends, which it does however the engine
// dies.
package pyworker

import "github.com/tailrace-engine/tailrace/internal/wire"

// Setting is what a function sees of its user's program. What the system holds as bytes is kept so.
type Setting struct {
	Python []byte   // the interpreter
	Path   [][]byte // sys.path
	Dir    []byte
	Env    [][]byte       // NAME=value
	Levels map[string]int // of the loggers, by name
	// Modules changes when the program has loaded a module anew. Workers follow the rest, but for that they are replaced.
	Modules int
}

// Owner is what calls have in common: a function, or the instance whose methods they call.
type Owner struct {
	// Code is a pickle that builds the instance. It is empty for a function.
	Code []byte `json:"-"`
	// GPUs and CPUs are what each worker takes: a fraction of one, or a whole number. Zero CPUs is no demand.
	GPUs, CPUs float64
	// Concurrency bounds the workers, or the coroutines of async calls. Zero leaves that to the engine.
	Concurrency int
}

// Kind is how a function takes its rows.
type Kind string

// The kinds.
const (
	Rows      Kind = "rows"      // a call for each row
	Batches   Kind = "batches"   // a call for many rows
	Groups    Kind = "groups"    // a call for each row, whose arguments and result are lists that stand for columns
	Aggregate Kind = "aggregate" // see [Function.Aggregate]
)

// Definition is a function of its owner's, with the arguments that are not columns.
type Definition struct {
	Name   string
	Code   []byte `json:"-"` // a pickle
	Digest string // of its code and its owner's, which unlike a pickle is the same in every process
	Kind   Kind
	Async  bool
	Result wire.Type
	State  *wire.Type // of an aggregate: a struct
	// BatchSize, unless zero, is the rows in each of its Batches.
	BatchSize int
	// Retries is how often a call is made again if its worker dies. The worker itself retries one that raises.
	Retries int
	// Nulls: a row for which it raises becomes NULL, and is written to the file Rejects if that is set.
	Nulls   bool
	Rejects string
}
