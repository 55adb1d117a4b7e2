// Package function is the registry through which SQL and DataFrames resolve every function.
//
// A function is one declaration: a name, and a Bind that looks at the arguments' types and returns the
// result's type, the function's properties and its kernel. Each family is a subpackage that exports its
// declarations, and package builtin lists the families. Plans hold only names, so a function is bound
// twice: to type the plan, and again wherever the plan runs.
package function

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Arg is what is known of an argument before a query runs.
type Arg struct {
	Type     types.Type
	Constant *types.Value // nil unless the argument is a literal
}

// Properties are all that the optimizer and the executor may assume of a call.
type Properties struct {
	// Strict: the result is NULL wherever an argument is, and the kernel need not look at NULLs.
	Strict bool `json:",omitempty"`
	// CanFail: some arguments are an error, so the call must not see rows that the query keeps from it.
	CanFail bool `json:",omitempty"`
	// Volatile: equal arguments may give different results, so the call is never folded, moved or repeated.
	Volatile bool `json:",omitempty"`
	// Expensive: the call runs at most once per row, after every filter and limit that can go first.
	Expensive bool `json:",omitempty"`
	// Waits: the call may block, so it runs in a stage of its own.
	Waits bool `json:",omitempty"`
	// Field, unless empty, says that the result is this field of the first argument, a struct, and that the
	// call reads no other.
	Field string `json:",omitempty"`
	// Scales: the call only brings its first argument to the size that the others, which are constants, give.
	Scales bool `json:",omitempty"`
	// Scaled, unless empty, names a function that gives nearly what scaling the result would, for less. It takes the
	// size, and then the arguments of this call.
	Scaled string `json:",omitempty"`
}

// Doc is a function's entry in docs/functions.md, which is generated from the declarations.
type Doc struct {
	Usage   string // such as "left(text, count)"; a line for each form
	Summary string // whole sentences
	// Example is what follows SELECT in a query that gives one value: "abs(-1)", or for an aggregate
	// "sum(x) FROM (VALUES (1), (2)) t(x)". Result is that value as text, or "error: " and the message
	// that the query fails with. Tests run every example here, and in DuckDB if that has the functions.
	Example, Result string
	// Difference, if DuckDB gives something else for the example, completes the sentence "In DuckDB, ...".
	Difference string
}

// Describe returns a [Doc] of its first four fields.
func Describe(usage, summary, example, result string) Doc {
	return Doc{Usage: usage, Summary: summary, Example: example, Result: result}
}

// InDuckDB returns d with a [Doc.Difference].
func (d Doc) InDuckDB(difference string) Doc {
	d.Difference = difference
	return d
}

// Scalar declares a function that gives one value for each row.
type Scalar struct {
	Name    string
	Aliases []string
	Doc     Doc
	// Digest, if known, stands for the code of a user's function, and is the same in every process.
	Digest  string
	Foreign *Foreign // nil for a function that is compiled in
	// Bind checks the arguments and prepares the call. Given the types that it asked for, it must
	// ask for the same again. Its error need not name the function.
	Bind func(args []Arg) (Bound, error)
}

// Foreign is what another machine needs to run a function that its program does not have.
type Foreign struct {
	Pack       func() ([]byte, error)
	CPUs, GPUs float64 // that each instance takes
}

// Bound is a scalar function prepared for particular arguments.
type Bound struct {
	Args   []types.Type // the caller casts the arguments to these
	Result types.Type
	Properties
	// Concurrency is how many batches of a call that waits may be in flight; 0 means one per thread.
	Concurrency int
	Batching    Batching // of a call that waits
	// NewKernel returns a kernel for one goroutine, which may keep scratch space. The context is the query's.
	NewKernel func(ctx context.Context) Kernel
}

// Kernel computes a function for a batch. The result has been Reset to the number of rows, and may
// borrow from the arguments. Each argument is flat, unless it was a literal when bound or the kernel's
// caller holds it constant for the batch: then it is constant, and has one element.
//
// A strict kernel ignores its arguments' NULL flags. If it can fail it is given no NULL rows, and
// otherwise the caller overwrites what it made of them. Any kernel may set NULLs of its own.
type Kernel func(result *vector.Vector, args []*vector.Vector) error

// Stateless adapts a kernel that needs no scratch space to [Bound.NewKernel].
func Stateless(kernel Kernel) func(context.Context) Kernel {
	return func(context.Context) Kernel { return kernel }
}

// Aggregate declares a function that gives one value for each group of rows.
type Aggregate struct {
	Name    string
	Aliases []string
	Doc     Doc
	Foreign *Foreign                                 // nil for a function that is compiled in
	Bind    func(args []Arg) (BoundAggregate, error) // under the same rules as [Scalar.Bind]
}

// BoundAggregate is an aggregate function prepared for particular arguments.
type BoundAggregate struct {
	Args   []types.Type
	Result types.Type
	State  []types.Type // the columns of an exported state
	// IgnoresRepeats: DISTINCT makes no difference, as with min.
	IgnoresRepeats bool
	// OrderMatters: the result shows the order of the rows, as with list, so the plan must keep that.
	OrderMatters bool
	// Collects: a state keeps all of its rows, and the accumulator is a [Collector].
	Collects bool
	New      func(*memory.Account) Accumulator
}

// Accumulator holds one aggregate's state for every group of one worker, in arrays indexed by dense
// group ids. Exporting and merging states is how workers combine their results, how an aggregation
// spills, and how it crosses a network.
//
// Vectors passed in are flat. Row i belongs to groups[i]; when groups is nil, all belong to group 0.
// Vectors passed for output have been Reset to the number of groups wanted, and may borrow from the
// accumulator until it next changes.
type Accumulator interface {
	// Resize sets the number of groups. New groups have seen no rows. Resize(0) forgets everything.
	Resize(groups int)
	// Update adds rows to their groups.
	Update(groups []uint32, rows int, args []*vector.Vector) error
	// Export writes the states of the groups from first on.
	Export(first int, state []*vector.Vector) error
	// Merge adds exported states to their groups.
	Merge(groups []uint32, state []*vector.Vector) error
	// Finalize writes the results of the groups from first on.
	Finalize(first int, result *vector.Vector) error
	// Release frees all memory.
	Release()
}

// Collector is an accumulator that keeps all of its rows.
type Collector interface {
	// Held returns how many bytes of them are in memory.
	Held() int
	// Spill moves them to disk, for one of so many workers. There must be one group, which cannot be exported afterwards.
	Spill(ctx context.Context, workers int) error
}
